#include "samebits/conv.hpp"

#include "fast/conv/linear_shapes.hpp"
#include "fast/conv/plan.hpp"

namespace samebits::fast {

struct WeightStore {
  Shape shape;
  std::int64_t groups;
  Tensor panels;

  static const WeightStore& of(const PackedWeights& weights) { return *weights.store_; }
};

namespace {

// A convolution's weights, plain or packed.
struct Weights {
  explicit Weights(const ConstView& plain)
      : shape(plain.shape()), data(plain.data()), region(checked_input("weight", plain)) {}
  Weights(const PackedWeights& packed, std::int64_t groups)
      : shape(packed.shape()), data(WeightStore::of(packed).panels.data()), is_packed(true) {
    if (groups != packed.groups()) {
      refuse(ErrorCode::shape_mismatch, "groups is ", groups, "; the weights were packed for ", packed.groups());
    }
  }

  const Shape& shape;
  const float* data;
  Region region;
  bool is_packed = false;
};

Filters forward_filters(const float* data, const Shape& shape, std::int64_t groups) {
  return {
      .data = data, .groups = groups, .targets = shape[0] / groups, .sources = shape[1], .taps = shape[2] * shape[3]};
}

void forward(const ConvGeometry& geometry, const Shape& output_shape, const ConstView& input, const Weights& weights,
             const OptionalBias& bias, const View& output, const Options& options) {
  with_call(options, [&](const Call& call) {
    if (bias && bias->shape() != Shape{geometry.output_channels()}) {
      refuse(ErrorCode::shape_mismatch, "bias has shape ", bias->shape(), "; weight of shape ", weights.shape,
             " needs ", Shape{geometry.output_channels()});
    }
    checked_output("output", output, output_shape,
                   {checked_input("input", input), weights.region, bias ? checked_input("bias", *bias) : Region{}});
    Filters filters = forward_filters(weights.data, geometry.weight_shape(), geometry.groups);
    filters.packed = weights.is_packed;
    run_conv(call, geometry, filters, {input.data(), bias ? bias->data() : nullptr, output.data()});
  });
}

void convolve(const ConstView& input, const Weights& weights, const OptionalBias& bias, const ConvWindow& window,
              const View& output, const Options& options) {
  const ConvGeometry geometry = conv_geometry(input.shape(), weights.shape, window);
  forward(geometry, geometry.output_shape(), input, weights, bias, output, options);
}

void multiply(const ConstView& input, const Weights& weights, const OptionalBias& bias, const View& output,
              const Options& options) {
  const ConvGeometry geometry = linear_geometry(input.shape(), weights.shape);
  forward(geometry, with_columns(input.shape(), geometry.group_outputs), input, weights, bias, output, options);
}

void backward(const ConvGeometry& geometry, const Shape& dx_shape, const ConstView& dy, const ConstView& weight,
              const View& dx, const Options& options) {
  with_call(options, [&](const Call& call) {
    checked_output("dx", dx, dx_shape, {checked_input("dy", dy), checked_input("weight", weight)});
    Filters filters = forward_filters(weight.data(), geometry.weight_shape(), geometry.groups);
    filters.transposed = true;
    std::swap(filters.targets, filters.sources);
    run_conv(call, geometry, filters, {dy.data(), nullptr, dx.data()});
  });
}

std::shared_ptr<const WeightStore> pack(const Call& call, const ConstView& weight, std::int64_t groups) {
  checked_input("weight", weight);
  const bool is_matrix = weight.shape().size() == 2;
  if (is_matrix && groups != 1) {
    refuse(ErrorCode::invalid_argument, "groups is ", groups, "; it must be 1 for weight of shape ", weight.shape());
  }
  if (is_matrix) check_linear_weight_shape(weight.shape());
  const Shape shape = is_matrix ? Shape{weight.shape()[0], weight.shape()[1], 1, 1} : weight.shape();
  check_weight_shape(shape, groups);
  const Filters filters = forward_filters(weight.data(), shape, groups);
  const std::int64_t floats = filters.floats();
  Tensor panels = Tensor::uninitialized({floats + kSlackFloats});
  std::fill_n(panels.data() + floats, kSlackFloats, 0.0F);
  call.run(kernels::conv_pack_weights, PackJob{filters, panels.data()},
           Work{groups * filters.panels(), call.workers_for(floats / 4), 0});
  return std::make_shared<const WeightStore>(WeightStore{weight.shape(), groups, std::move(panels)});
}

}  // namespace
}  // namespace samebits::fast

namespace samebits {

using namespace fast;

PackedWeights::PackedWeights(const ConstView& weight, std::int64_t groups, const Options& options)
    : store_(with_call(options, [&](const Call& call) { return pack(call, weight, groups); })) {}

const Shape& PackedWeights::shape() const noexcept { return store_->shape; }
std::int64_t PackedWeights::groups() const noexcept { return store_->groups; }

Shape conv2d_shape(const Shape& input, const Shape& weight, const ConvWindow& window) {
  return conv_geometry(input, weight, window).output_shape();
}

void conv2d(const ConstView& input, const ConstView& weight, const OptionalBias& bias, const ConvWindow& window,
            const View& output, const Options& options) {
  convolve(input, Weights(weight), bias, window, output, options);
}

Tensor conv2d(const ConstView& input, const ConstView& weight, const OptionalBias& bias, const ConvWindow& window,
              const Options& options) {
  Tensor output = Tensor::uninitialized(conv2d_shape(input.shape(), weight.shape(), window));
  conv2d(input, weight, bias, window, output, options);
  return output;
}

void conv2d(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias, const ConvWindow& window,
            const View& output, const Options& options) {
  convolve(input, Weights(weight, window.groups), bias, window, output, options);
}

Tensor conv2d(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias, const ConvWindow& window,
              const Options& options) {
  const Weights weights(weight, window.groups);
  Tensor output = Tensor::uninitialized(conv2d_shape(input.shape(), weight.shape(), window));
  convolve(input, weights, bias, window, output, options);
  return output;
}

Shape conv2d_input_grad_shape(const Shape& dy, const Shape& weight, Size2 input_size, const ConvWindow& window) {
  return input_grad_geometry(dy, weight, input_size, window).input_shape();
}

void conv2d_input_grad(const ConstView& dy, const ConstView& weight, const ConvWindow& window, const View& dx,
                       const Options& options) {
  const Shape& shape = dx.shape();
  if (shape.size() != 3 && shape.size() != 4) {
    refuse(ErrorCode::invalid_argument, "dx has shape ", shape, "; it must be [N, C, H, W] or [C, H, W]");
  }
  const Size2 plane{shape[shape.size() - 2], shape[shape.size() - 1]};
  const ConvGeometry geometry = input_grad_geometry(dy.shape(), weight.shape(), plane, window);
  backward(geometry, geometry.input_shape(), dy, weight, dx, options);
}

Tensor conv2d_input_grad(const ConstView& dy, const ConstView& weight, Size2 input_size, const ConvWindow& window,
                         const Options& options) {
  Tensor dx = Tensor::uninitialized(conv2d_input_grad_shape(dy.shape(), weight.shape(), input_size, window));
  conv2d_input_grad(dy, weight, window, dx, options);
  return dx;
}

Shape linear_shape(const Shape& input, const Shape& weight) {
  return with_columns(input, linear_geometry(input, weight).group_outputs);
}

void linear(const ConstView& input, const ConstView& weight, const OptionalBias& bias, const View& output,
            const Options& options) {
  multiply(input, Weights(weight), bias, output, options);
}

Tensor linear(const ConstView& input, const ConstView& weight, const OptionalBias& bias, const Options& options) {
  Tensor output = Tensor::uninitialized(linear_shape(input.shape(), weight.shape()));
  linear(input, weight, bias, output, options);
  return output;
}

void linear(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias, const View& output,
            const Options& options) {
  multiply(input, Weights(weight, weight.groups()), bias, output, options);
}

Tensor linear(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias, const Options& options) {
  Tensor output = Tensor::uninitialized(linear_shape(input.shape(), weight.shape()));
  linear(input, weight, bias, output, options);
  return output;
}

Shape linear_input_grad_shape(const Shape& dy, const Shape& weight) {
  return with_columns(dy, linear_input_grad_geometry(dy, weight).group_inputs);
}

void linear_input_grad(const ConstView& dy, const ConstView& weight, const View& dx, const Options& options) {
  const ConvGeometry geometry = linear_input_grad_geometry(dy.shape(), weight.shape());
  backward(geometry, with_columns(dy.shape(), geometry.group_inputs), dy, weight, dx, options);
}

Tensor linear_input_grad(const ConstView& dy, const ConstView& weight, const Options& options) {
  Tensor dx = Tensor::uninitialized(linear_input_grad_shape(dy.shape(), weight.shape()));
  linear_input_grad(dy, weight, dx, options);
  return dx;
}

}  // namespace samebits
