#include "reference/ops/conv_layer.hpp"

#include <algorithm>
#include <string>

#include "reference/ops/checks.hpp"

namespace samebits::reference {
namespace {

// The widest limits that the documents allow a machine.
constexpr std::int64_t kLargestDimension = std::int64_t{1} << 30;
constexpr std::int64_t kLargestBuffer = std::int64_t{1} << 30;
constexpr std::int64_t kLargestCoordinate = std::int64_t{1} << 31;

WindowAxis with_same_padding(WindowAxis axis, const char* name) {
  const std::string along = std::string(" along the ") + name;
  if (axis.stride != 1) reject("stride" + along, std::to_string(axis.stride), "it must be 1 with \"same\" padding");
  if (axis.pad_before != 0 || axis.pad_after != 0) {
    reject("padding" + along, to_text({axis.pad_before, axis.pad_after}), "it must be 0 with \"same\" padding");
  }
  check_range("kernel" + along, axis.kernel, 1, kLargestDimension);
  check_range("dilation" + along, axis.dilation, 1, kLargestCoordinate - 1);
  check_range("the window's span" + along, axis.span(), 1, kLargestDimension);
  axis.pad_before = (axis.span() - 1) / 2;
  axis.pad_after = axis.span() - 1 - axis.pad_before;
  return axis;
}

void check_weight_rank(const Extents& shape) {
  element_count(shape, "weight");
  if (shape.size() != 4) reject_shape("weight", shape, "it must be [O, C / groups, kernel height, kernel width]");
}

// The documents' bounds on one axis, with the span for the kernel. Returns the output extent.
std::int64_t admitted_extent(std::int64_t extent, const WindowAxis& axis, const char* name) {
  const std::string along = std::string(" along the ") + name;
  check_range(name, extent, 1, kLargestDimension);
  const std::int64_t count = window_count(extent, axis, false, name);
  check_range("the window's span" + along, axis.span(), 1, kLargestDimension);
  check_range("stride" + along, axis.stride, 1, kLargestDimension);
  check_range("leading padding" + along, axis.pad_before, 0, kLargestDimension);
  check_range("trailing padding" + along, axis.pad_after, 0, kLargestDimension);
  check_range("output extent * stride + span" + along, count * axis.stride + axis.span(), 1, kLargestCoordinate);
  return count;
}

std::int64_t per_group(const std::string& name, std::int64_t channels, std::int64_t groups) {
  if (channels % groups != 0) {
    reject("groups", std::to_string(groups), "it must divide the " + std::to_string(channels) + " " + name);
  }
  check_range("the number of " + name + " in a group", channels / groups, 1, kLargestDimension);
  return channels / groups;
}

void check_capacity(const char* name, const Extents& shape) {
  if (element_count(shape, name) > kLargestBuffer) {
    reject(name, to_text(shape), "it may hold at most 2^30 elements");
  }
}

}  // namespace

Images Images::of(const char* argument, const Extents& shape) {
  element_count(shape, argument);
  if (shape.size() == 3) return {false, 1, shape[0], shape[1], shape[2]};
  if (shape.size() == 4) return {true, shape[0], shape[1], shape[2], shape[3]};
  reject_shape(argument, shape, "it must be [N, C, H, W] or [C, H, W]");
}

ConvLayer::ConvLayer(const Images& images, std::int64_t outputs, const Window& conv_window, std::int64_t groups)
    : input(images), output(images), window(conv_window) {
  if (window.ceil_mode) reject("ceil mode", "on", "a convolution does not have it");
  if (window.same_padding) {
    window = {with_same_padding(window.rows, "height"), with_same_padding(window.columns, "width")};
  }
  check_range("groups", groups, 1, (std::int64_t{1} << 31) - 1);
  group_inputs = per_group("input channels", input.channels, groups);
  group_outputs = per_group("output channels", outputs, groups);
  output.channels = outputs;
  output.height = admitted_extent(input.height, window.rows, "height");
  output.width = admitted_extent(input.width, window.columns, "width");
  check_capacity("one group of an input image", {group_inputs, input.height, input.width});
  check_capacity("one group of the weights", {group_outputs, group_inputs, window.rows.kernel, window.columns.kernel});
  check_capacity("one group of an output image", {group_outputs, output.height, output.width});
  element_count(input.shape(), "the input");
  element_count(weight_shape(), "the weights");
  element_count(output.shape(), "the output");
}

ConvLayer ConvLayer::of_weights(const Images& input, const Extents& weight, Window window, std::int64_t groups) {
  check_weight_rank(weight);
  window.rows.kernel = weight[2];
  window.columns.kernel = weight[3];
  const ConvLayer layer(input, weight[0], window, groups);
  check_shape_is("weight", weight, layer.weight_shape());
  return layer;
}

ConvLayer ConvLayer::of_input_grad(const Extents& dy, const Extents& weight, std::int64_t height, std::int64_t width,
                                   const Window& window, std::int64_t groups) {
  check_weight_rank(weight);
  // There are no more groups than outputs, which keeps the product below in range.
  check_range("groups", groups, 1, std::max<std::int64_t>(weight[0], 1));
  const Images given = Images::of("dy", dy);
  const ConvLayer layer =
      of_weights({given.batched, given.count, weight[1] * groups, height, width}, weight, window, groups);
  check_shape_is("dy", dy, layer.output.shape());
  return layer;
}

ConvLayer ConvLayer::of_weight_grad(const Extents& x, const Extents& dy, const Window& window, std::int64_t groups) {
  const ConvLayer layer(Images::of("x", x), Images::of("dy", dy).channels, window, groups);
  check_shape_is("dy", dy, layer.output.shape());
  return layer;
}

}  // namespace samebits::reference
