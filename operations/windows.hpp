// What poolings and convolutions share: the attributes of a window, and the window as the reference takes it.
#pragma once

#include "operations/parameters.hpp"
#include "reference/ops/window.hpp"

namespace samebits::operations {

inline constexpr Attribute<Size2> kDilation{{"dilation", "The step between a window's cells: one number or H,W", 1}};

inline constexpr Attribute<std::int64_t> kGroups{{.name = "groups",
                                                  .help = "Split the channels into N independent convolutions",
                                                  .fallback = 1,
                                                  .least = 1,
                                                  .most = kMaxWindowValue}};

// For windows of any number of axes.
inline constexpr Attribute<Dims> kPaddings{{"padding", "Cells on both sides: one number, or one for each axis", 0}};
inline constexpr Attribute<Dims> kDilations{
    {"dilation", "The step between a window's cells: one number, or one for each axis", 1}};

inline Dims last_of(const Dims& list, std::size_t count) { return std::span(list.end() - count, list.end()); }

inline reference::Window to_plain(const PoolWindow& window) {
  const Size2 stride = window.stride.value_or(window.kernel);
  return {{window.kernel.height, stride.height, window.dilation.height, window.padding.top, window.padding.bottom},
          {window.kernel.width, stride.width, window.dilation.width, window.padding.left, window.padding.right},
          window.ceil_mode};
}

}  // namespace samebits::operations
