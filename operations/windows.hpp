// What poolings and convolutions share: the attributes of a window, and the window as the reference takes it.
#pragma once

#include "operations/parameters.hpp"
#include "reference/ops/window.hpp"

namespace samebits::operations {

inline constexpr Attribute<Size2> kDilation{{"dilation", "The step between a window's cells: one number or H,W", 1}};

inline reference::Window to_plain(const PoolWindow& window) {
  const Size2 stride = window.stride.value_or(window.kernel);
  return {{window.kernel.height, stride.height, window.dilation.height, window.padding.top, window.padding.bottom},
          {window.kernel.width, stride.width, window.dilation.width, window.padding.left, window.padding.right},
          window.ceil_mode};
}

}  // namespace samebits::operations
