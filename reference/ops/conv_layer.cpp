#include "reference/ops/conv_layer.hpp"

#include "reference/ops/checks.hpp"
#include "reference/ops/conv_shape.hpp"

namespace samebits::reference {
namespace {

// The documents' bounds on one axis, with the span for the kernel. Returns the output extent.
std::int64_t admitted_extent(std::int64_t extent, const WindowAxis& axis, const char* name) {
  const std::string along = std::string(" along the ") + name;
  check_range(name, extent, 1, kWidestLimits.dimension);
  const std::int64_t count = window_count(extent, axis, false, name);
  check_range("the window's span" + along, axis.span(), 1, kWidestLimits.dimension);
  check_range("stride" + along, axis.stride, 1, kWidestLimits.dimension);
  check_range("leading padding" + along, axis.pad_before, 0, kWidestLimits.dimension);
  check_range("trailing padding" + along, axis.pad_after, 0, kWidestLimits.dimension);
  check_range("output extent * stride + span" + along, count * axis.stride + axis.span(), 1, kWidestLimits.coordinate);
  return count;
}

std::int64_t per_group(const std::string& name, std::int64_t channels, std::int64_t groups) {
  if (channels % groups != 0) {
    reject("groups", std::to_string(groups), "it must divide the " + std::to_string(channels) + " " + name);
  }
  check_range("the number of " + name + " in a group", channels / groups, 1, kWidestLimits.dimension);
  return channels / groups;
}

void check_capacity(const char* name, const Extents& shape) {
  if (element_count(shape, name) > kWidestLimits.capacity) {
    reject(name, to_text(shape), "it may hold at most 2^30 elements");
  }
}

}  // namespace

Images Images::of(const char* argument, const Extents& shape) {
  element_count(shape, argument);
  if (shape.size() == 3) return {false, 1, shape[0], shape[1], shape[2]};
  if (shape.size() == 4) return {true, shape[0], shape[1], shape[2], shape[3]};
  reject(std::string("the shape of ") + argument, to_text(shape), "it must be [N, C, H, W] or [C, H, W]");
}

ConvLayer::ConvLayer(const Images& images, std::int64_t outputs, const Window& conv_window, std::int64_t groups)
    : input(images), output(images), window(conv_window) {
  if (window.ceil_mode) reject("ceil mode", "on", "a convolution does not have it");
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

}  // namespace samebits::reference
