// Small layers with drawn sizes, for the laws of the plain loops.
#pragma once

#include <algorithm>
#include <cstdint>

#include "properties/laws/laws.hpp"
#include "reference/ops/conv.hpp"
#include "reference/ops/pool.hpp"

namespace samebits::properties {

using reference::Window;
using reference::WindowAxis;

inline WindowAxis draw_axis() {
  const WindowAxis axis{draw(1, 3), draw(1, 3), draw(1, 2), draw(0, 2), draw(0, 2)};
  note("window axis " + list_text(Extents{axis.kernel, axis.stride, axis.dilation, axis.pad_before, axis.pad_after}));
  return axis;
}

inline std::int64_t draw_extent_for(const WindowAxis& axis) {
  return std::max<std::int64_t>(axis.span() - axis.pad_before - axis.pad_after, 1) + draw(0, 4);
}

struct Layer {
  Window window{draw_axis(), draw_axis()};
  std::int64_t groups = draw(1, 3);
  Extents x{draw(0, 5), draw(1, 2) * groups, draw_extent_for(window.rows), draw_extent_for(window.columns)};
  Extents weight{groups * draw(1, 2), x[1] / groups, window.rows.kernel, window.columns.kernel};
  Extents y = reference::conv2d_shape(x, weight, window, groups);
};

struct Pooling {
  Window window{draw_axis(), draw_axis(), draw_bool()};
  Extents x{draw(0, 2), draw_extent_for(window.rows), draw_extent_for(window.columns)};
  Extents y = reference::pool2d_shape(x, window);
};

struct LinearLayer {
  LinearLayer() {
    x.push_back(weight[1]);
    y.push_back(weight[0]);
  }

  Extents weight{draw(1, 5), draw(1, 5)};
  Extents x = draw_extents(draw(0, 3), draw_one_in(6) ? 0 : 1, 3);
  Extents y = x;
};

}  // namespace samebits::properties
