#include "samebits/gradient.hpp"

#include <algorithm>

#include "fast/gradient/request.hpp"
#include "fast/matmul/linear_shapes.hpp"
#include "fast/permute/contiguous.hpp"

namespace samebits {
namespace fast::gradient {
namespace {

Planes conv_planes(const Shape& dy) {
  count_elements("dy", dy);
  if (dy.size() == 3) return {1, dy[0], dy[1], dy[2]};
  if (dy.size() == 4) return {dy[0], dy[1], dy[2], dy[3]};
  refuse(ErrorCode::invalid_argument, "dy has shape ", dy, "; it must be [N, O, H, W] or [O, H, W]");
}

Planes linear_planes(const Shape& dy) {
  const std::int64_t rows = count_rows("dy", dy);
  return {rows, dy[dy.size() - 1], 1, 1};
}

ConvGeometry conv_layer(const Shape& input, const Shape& dy, const WeightGradSpec& spec) {
  require_range("group", spec.group, 1, kMaxGroup);
  return weight_grad_geometry(input, dy, spec.kernel, spec.window);
}

Shape linear_weight_shape(const ConvGeometry& layer) { return {layer.group_outputs, layer.group_inputs}; }

template <class Request>
void write_whole(const Request& request, const View& output, const Options& options, Fused fused = Fused::no) {
  with_call(options, fused, [&](const Call& call) {
    request.check_output(output);
    const Range batch{0, request.images()};
    request.run(call, {&batch, 1}, output.data());
  });
}

template <class Request>
Tensor make_whole(const Request& request, const Options& options, Fused fused = Fused::no) {
  Tensor output = Tensor::uninitialized(request.shape);
  write_whole(request, output, options, fused);
  return output;
}

}  // namespace

BiasRequest BiasRequest::of_conv(const ConstView& dy, std::int64_t group) {
  require_range("group", group, 1, kMaxGroup);
  const Planes planes = conv_planes(dy.shape());
  return {checked_input("dy", dy), dy, planes, group, {planes.channels}};
}

BiasRequest BiasRequest::of_linear(const ConstView& dy) {
  const Planes planes = linear_planes(dy.shape());
  return {checked_input("dy", dy), dy, planes, 1, {planes.channels}};
}

BiasRequest BiasRequest::of_values(const ConstView& values) {
  const Shape& shape = values.shape();
  if (shape.empty()) refuse(ErrorCode::invalid_argument, "values has shape []; it needs a first axis of images");
  const Region region = checked_input("values", values);
  const Shape each(std::span(shape.begin() + 1, shape.end()));
  return {region, values, {shape[0], element_count(each), 1, 1}, 1, each};
}

void BiasRequest::run(const Call& call, std::span<const Range> ranges, float* output) const {
  const std::int64_t image_floats = planes.channels * planes.rows * planes.columns;
  const Contiguous dense(call, dy);
  for (const Range images : ranges) {
    if (images.size() == 0 || image_floats == 0) {
      std::fill_n(output, planes.channels, 0.0F);
    } else {
      run_bias_grad(call, dense.data() + images.begin * image_floats,
                    {images.size(), planes.channels, planes.rows, planes.columns}, group, output);
    }
    output += planes.channels;
  }
}

WeightRequest WeightRequest::of_conv(const ConstView& input, const ConstView& dy, const WeightGradSpec& spec) {
  const ConvGeometry layer = conv_layer(input.shape(), dy.shape(), spec);
  return {checked_input("input", input), checked_input("dy", dy), input, dy, layer, spec.group, layer.weight_shape()};
}

WeightRequest WeightRequest::of_linear(const ConstView& input, const ConstView& dy) {
  const ConvGeometry layer = linear_weight_grad_geometry(input.shape(), dy.shape());
  return {checked_input("input", input), checked_input("dy", dy), input, dy, layer, 1, linear_weight_shape(layer)};
}

void WeightRequest::run(const Call& call, std::span<const Range> ranges, float* output) const {
  const std::int64_t elements = element_count(shape);
  const Contiguous dense_input(call, input);
  const Contiguous dense_dy(call, dy);
  for (const Range images : ranges) {
    ConvGeometry held = layer;
    held.images = images.size();
    if (images.size() == 0) {
      std::fill_n(output, elements, 0.0F);
    } else {
      run_weight_grad(call, dense_input.data() + images.begin * layer.input_channels() * layer.input_plane(),
                      dense_dy.data() + images.begin * layer.output_channels() * layer.output_plane(), held, group,
                      output);
    }
    output += elements;
  }
}

}  // namespace fast::gradient

using namespace fast::gradient;

Shape conv2d_bias_grad_shape(const Shape& dy) { return {conv_planes(dy).channels}; }

void conv2d_bias_grad(const ConstView& dy, std::int64_t group, const View& output, const Options& options) {
  write_whole(BiasRequest::of_conv(dy, group), output, options);
}

Tensor conv2d_bias_grad(const ConstView& dy, std::int64_t group, const Options& options) {
  return make_whole(BiasRequest::of_conv(dy, group), options);
}

Shape conv2d_weight_grad_shape(const Shape& input, const Shape& dy, const WeightGradSpec& spec) {
  return conv_layer(input, dy, spec).weight_shape();
}

void conv2d_weight_grad(const ConstView& input, const ConstView& dy, const WeightGradSpec& spec, const View& output,
                        const Options& options) {
  write_whole(WeightRequest::of_conv(input, dy, spec), output, options);
}

Tensor conv2d_weight_grad(const ConstView& input, const ConstView& dy, const WeightGradSpec& spec,
                          const Options& options) {
  return make_whole(WeightRequest::of_conv(input, dy, spec), options);
}

void conv2d_weight_grad(const ConstView& input, const ConstView& dy, const WeightGradSpec& spec, Fused fused,
                        const View& output, const Options& options) {
  write_whole(WeightRequest::of_conv(input, dy, spec), output, options, fused);
}

Tensor conv2d_weight_grad(const ConstView& input, const ConstView& dy, const WeightGradSpec& spec, Fused fused,
                          const Options& options) {
  return make_whole(WeightRequest::of_conv(input, dy, spec), options, fused);
}

Shape linear_bias_grad_shape(const Shape& dy) { return {linear_planes(dy).channels}; }

void linear_bias_grad(const ConstView& dy, const View& output, const Options& options) {
  write_whole(BiasRequest::of_linear(dy), output, options);
}

Tensor linear_bias_grad(const ConstView& dy, const Options& options) {
  return make_whole(BiasRequest::of_linear(dy), options);
}

Shape linear_weight_grad_shape(const Shape& input, const Shape& dy) {
  return linear_weight_shape(fast::linear_weight_grad_geometry(input, dy));
}

void linear_weight_grad(const ConstView& input, const ConstView& dy, const View& output, const Options& options) {
  write_whole(WeightRequest::of_linear(input, dy), output, options);
}

Tensor linear_weight_grad(const ConstView& input, const ConstView& dy, const Options& options) {
  return make_whole(WeightRequest::of_linear(input, dy), options);
}

}  // namespace samebits
