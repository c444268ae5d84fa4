#pragma once

#include <string>

#include "properties/support/equivalence.hpp"
#include "reference/mirrored/mirrored.hpp"
#include "reference/ops/conv.hpp"
#include "reference/ops/linear.hpp"
#include "samebits/gradient.hpp"

// Convolutions to take gradients of.
namespace samebits::properties {

using reference::Extents;

struct Layer {
  std::int64_t images = 1;
  std::int64_t group_inputs = 1;
  std::int64_t group_outputs = 1;
  Size2 input = 1;
  Size2 output = 1;
  WeightGradSpec spec = {};
  bool fused = false;

  std::int64_t groups() const { return spec.window.groups; }
  std::int64_t taps() const { return spec.kernel.height * spec.kernel.width; }
  std::int64_t positions() const { return output.height * output.width; }
  Extents input_shape() const { return {images, groups() * group_inputs, input.height, input.width}; }
  Extents dy_shape() const { return {images, groups() * group_outputs, output.height, output.width}; }
  reference::Window window() const { return reference_window(spec.window, spec.kernel); }

  // The documents have only the rounded order.
  reference::Tensor reference_gradient(const reference::Tensor& x, const reference::Tensor& dy) const {
    return fused ? reference::conv2d_weight_grad(x, dy, window(), groups(), spec.group, true)
                 : reference::mirrored::conv2d_weight_grad(x, dy, window(), groups(), spec.group);
  }

  void note_window() const {
    const auto& [stride, padding, dilation, groups] = spec.window;
    note("kernel, stride, dilation " +
         list_text(Extents{spec.kernel.height, spec.kernel.width, stride.height, stride.width, dilation.height,
                           dilation.width}) +
         ", padding " + list_text(Extents{padding.top, padding.left, padding.bottom, padding.right}) +
         ", groups and group " + list_text(Extents{groups, spec.group}));
  }
};

// A group on either side of each edge of the rule that cuts a plane into runs.
inline std::int64_t draw_group(Size2 plane) {
  const std::int64_t positions = plane.height * plane.width;
  return std::max<std::int64_t>(
      draw_from({kDefaultGroup, draw(1, 9), plane.width + draw(-1, 1), draw(0, positions + 1), kMaxGroup}), 1);
}

// A layer of one image and one channel with this output plane and kernel, and any stride, dilation and padding.
inline Layer draw_layer(Size2 output, Size2 kernel) {
  Layer layer{.output = output, .spec = {.kernel = kernel, .group = draw_group(output)}};
  auto& [stride, padding, dilation, groups] = layer.spec.window;
  const bool padded = !draw_one_in(3);
  const auto draw_axis = [&](std::int64_t outputs, std::int64_t taps, std::int64_t& step, std::int64_t& spacing,
                             std::int64_t& before, std::int64_t& after) {
    step = draw_from<std::int64_t>({1, 1, 1, 2, 2, 3, 9});
    spacing = draw_from<std::int64_t>({1, 1, 1, 1, 2, 3, 23});
    const std::int64_t extent = (outputs - 1) * step + (taps - 1) * spacing + 1 + draw(0, step - 1);
    const std::int64_t most = padded ? draw_from<std::int64_t>({1, 3, 12}) : 0;
    before = draw(0, std::min(most, extent - 1));
    after = draw(0, std::min(most, extent - 1 - before));
    return extent - before - after;
  };
  layer.input.height =
      draw_axis(output.height, kernel.height, stride.height, dilation.height, padding.top, padding.bottom);
  layer.input.width = draw_axis(output.width, kernel.width, stride.width, dilation.width, padding.left, padding.right);
  return layer;
}

inline Layer draw_small_layer(std::int64_t most_images) {
  Layer layer = draw_layer({draw(1, 4), draw(1, 9)}, {draw(1, 3), draw(1, 3)});
  layer.images = draw(0, most_images);
  layer.spec.window.groups = draw_from<std::int64_t>({1, 1, 2, 5});
  layer.group_inputs = draw(1, 3);
  layer.group_outputs = draw(1, layer.groups() == 1 ? 10 : 3);
  layer.note_window();
  return layer;
}

}  // namespace samebits::properties
