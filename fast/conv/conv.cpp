#include "samebits/conv.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "fast/conv/plan.hpp"
#include "fast/matmul/linear_shapes.hpp"
#include "fast/permute/contiguous.hpp"
#include "fast/simd/cache.hpp"
#include "fast/sum/plan.hpp"

namespace samebits::fast {

namespace {

WeightMatrix transposed(WeightMatrix matrix) {
  matrix.transposed = !matrix.transposed;
  std::swap(matrix.outputs, matrix.inputs);
  return matrix;
}

// Checked weights, as the kernels read them. Packing follows the strides of a linear layer's weights if their rows or
// their columns are contiguous. Other strided weights are copied.
class ReadableWeights {
 public:
  ReadableWeights(const Call& /*call*/, const PackedWeights& weight, std::int64_t /*groups*/)
      : matrix(WeightStore::of(weight).matrix) {}

  ReadableWeights(const Call& call, const ConstView& weight, std::int64_t groups) {
    const Shape& shape = weight.shape();
    const std::int64_t taps = shape.size() == 2 ? 1 : shape[2] * shape[3];
    matrix = {.data = weight.data(), .groups = groups, .outputs = shape[0] / groups, .inputs = shape[1], .taps = taps};
    if (weight.is_contiguous()) return;
    const Strides strides = weight.strides();
    if (shape.size() == 2 && strides[1] == 1) {
      matrix.row_gap = strides[0] - shape[1];
    } else if (shape.size() == 2 && strides[0] == 1) {
      matrix.transposed = true;
      matrix.row_gap = strides[1] - shape[0];
    } else {
      matrix.data = copy_.emplace(call, weight).data();
    }
  }

  WeightMatrix matrix;

 private:
  std::optional<Contiguous<float>> copy_;
};

void require_packed_for(const PackedWeights& weight, std::int64_t groups) {
  if (groups == weight.groups()) return;
  refuse(ErrorCode::shape_mismatch, "groups is ", groups, "; the weights were packed for ", weight.groups());
}

// `Weight` is a view or PackedWeights.
template <class Weight>
void convolve(const ConstView& input, const Weight& weight, const OptionalBias& bias, const ConvWindow& window,
              Fused fused, const View& output, const Options& options) {
  const ConvGeometry geometry = conv_geometry(input.shape(), weight.shape(), window);
  with_call(options, fused, [&](const Call& call) {
    const Region bias_region = checked_bias(bias, weight.shape());
    checked_output("output", output, geometry.output_shape(),
                   {checked_input("input", input), checked_weight(weight), bias_region});
    if (geometry.images == 0) return;
    conv::run(call, geometry, ReadableWeights(call, weight, geometry.groups).matrix,
              {Contiguous(call, input).data(), Contiguous(call, bias).data(), output.data()});
  });
}

std::shared_ptr<const WeightStore> pack(const Call& call, const ConstView& weight, std::int64_t groups) {
  checked_weight(weight);
  if (weight.shape().size() != 2) {
    check_weight_shape(weight.shape(), groups);
  } else if (groups != 1) {
    refuse(ErrorCode::invalid_argument, "groups is ", groups, "; it must be 1 for weight of shape ", weight.shape());
  } else {
    check_linear_weight_shape(weight.shape());
  }
  const ReadableWeights plain(call, weight, groups);
  WeightMatrix matrix = plain.matrix;
  const std::int64_t floats = matrix.packed_floats();
  // The last vector of a narrow panel reaches past it.
  Tensor panels = Tensor::uninitialized({floats + kCacheLineFloats});
  std::fill_n(panels.data() + floats, kCacheLineFloats, 0.0F);
  call.run(kernels::conv_pack_weights, PackWeightsPlan{matrix, panels.data()},
           Work{groups * matrix.panels(), call.workers_for(floats / 4), 0});
  matrix.data = panels.data();
  matrix.packed = true;
  matrix.transposed = false;
  matrix.are_finite = matrix.taps > 1 && are_surely_finite(call, panels.data(), floats);
  return std::make_shared<const WeightStore>(WeightStore{weight.shape(), matrix, std::move(panels)});
}

}  // namespace
}  // namespace samebits::fast

namespace samebits {

using namespace fast;

PackedWeights::PackedWeights(const ConstView& weight, std::int64_t groups, const Options& options)
    : store_(with_call(options, [&](const Call& call) { return pack(call, weight, groups); })) {}

const Shape& PackedWeights::shape() const noexcept { return store_->shape; }
std::int64_t PackedWeights::groups() const noexcept { return store_->matrix.groups; }

Shape conv2d_shape(const Shape& input, const Shape& weight, const ConvWindow& window) {
  return conv_geometry(input, weight, window).output_shape();
}

void conv2d(const ConstView& input, const ConstView& weight, const OptionalBias& bias, const ConvWindow& window,
            Fused fused, const View& output, const Options& options) {
  convolve(input, weight, bias, window, fused, output, options);
}

Tensor conv2d(const ConstView& input, const ConstView& weight, const OptionalBias& bias, const ConvWindow& window,
              Fused fused, const Options& options) {
  Tensor output = Tensor::uninitialized(conv2d_shape(input.shape(), weight.shape(), window));
  conv2d(input, weight, bias, window, fused, output, options);
  return output;
}

void conv2d(const ConstView& input, const ConstView& weight, const OptionalBias& bias, const ConvWindow& window,
            const View& output, const Options& options) {
  conv2d(input, weight, bias, window, Fused::no, output, options);
}

Tensor conv2d(const ConstView& input, const ConstView& weight, const OptionalBias& bias, const ConvWindow& window,
              const Options& options) {
  return conv2d(input, weight, bias, window, Fused::no, options);
}

void conv2d(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias, const ConvWindow& window,
            Fused fused, const View& output, const Options& options) {
  require_packed_for(weight, window.groups);
  convolve(input, weight, bias, window, fused, output, options);
}

Tensor conv2d(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias, const ConvWindow& window,
              Fused fused, const Options& options) {
  require_packed_for(weight, window.groups);
  Tensor output = Tensor::uninitialized(conv2d_shape(input.shape(), weight.shape(), window));
  conv2d(input, weight, bias, window, fused, output, options);
  return output;
}

void conv2d(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias, const ConvWindow& window,
            const View& output, const Options& options) {
  conv2d(input, weight, bias, window, Fused::no, output, options);
}

Tensor conv2d(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias, const ConvWindow& window,
              const Options& options) {
  return conv2d(input, weight, bias, window, Fused::no, options);
}

Shape conv2d_input_grad_shape(const Shape& dy, const Shape& weight, Size2 input_size, const ConvWindow& window) {
  return input_grad_geometry(dy, weight, input_size, window).input_shape();
}

void conv2d_input_grad(const ConstView& dy, const ConstView& weight, const ConvWindow& window, Fused fused,
                       const View& dx, const Options& options) {
  const Shape& shape = dx.shape();
  if (shape.size() != 3 && shape.size() != 4) {
    refuse(ErrorCode::invalid_argument, "dx has shape ", shape, "; it must be [N, C, H, W] or [C, H, W]");
  }
  const Size2 plane{shape[shape.size() - 2], shape[shape.size() - 1]};
  const ConvGeometry geometry = input_grad_geometry(dy.shape(), weight.shape(), plane, window);
  with_call(options, fused, [&](const Call& call) {
    checked_output("dx", dx, geometry.input_shape(), {checked_input("dy", dy), checked_weight(weight)});
    if (geometry.images == 0) return;
    conv::run(call, geometry, transposed(ReadableWeights(call, weight, geometry.groups).matrix),
              {Contiguous(call, dy).data(), nullptr, dx.data()});
  });
}

Tensor conv2d_input_grad(const ConstView& dy, const ConstView& weight, Size2 input_size, const ConvWindow& window,
                         Fused fused, const Options& options) {
  Tensor dx = Tensor::uninitialized(conv2d_input_grad_shape(dy.shape(), weight.shape(), input_size, window));
  conv2d_input_grad(dy, weight, window, fused, dx, options);
  return dx;
}

void conv2d_input_grad(const ConstView& dy, const ConstView& weight, const ConvWindow& window, const View& dx,
                       const Options& options) {
  conv2d_input_grad(dy, weight, window, Fused::no, dx, options);
}

Tensor conv2d_input_grad(const ConstView& dy, const ConstView& weight, Size2 input_size, const ConvWindow& window,
                         const Options& options) {
  return conv2d_input_grad(dy, weight, input_size, window, Fused::no, options);
}

}  // namespace samebits
