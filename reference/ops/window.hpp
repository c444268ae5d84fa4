#pragma once

#include <cstdint>

namespace samebits::reference {

// Each field is at most 2^31 - 1. Padding may be 0; the others are positive.
struct WindowAxis {
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t pad_before = 0;
  std::int64_t pad_after = 0;

  bool operator==(const WindowAxis&) const = default;

  std::int64_t span() const { return dilation * (kernel - 1) + 1; }

  // The input coordinate under one tap of one window. It lies outside the input where the tap reads padding.
  std::int64_t coordinate(std::int64_t window, std::int64_t tap) const {
    return window * stride + tap * dilation - pad_before;
  }
};

struct Window {
  WindowAxis rows;     // along the height: its padding is top and bottom
  WindowAxis columns;  // along the width: its padding is left and right
  bool ceil_mode = false;
};

inline Window square_window(std::int64_t kernel, std::int64_t stride, std::int64_t padding) {
  const WindowAxis axis{kernel, stride, 1, padding, padding};
  return {axis, axis, false};
}

// How many windows lie along an axis of the given extent. Rejects a field out of range, a span or padded extent above
// 2^34, and a count below 1. `name` is "height" or "width", for the message.
std::int64_t window_count(std::int64_t extent, const WindowAxis& axis, bool ceil_mode, const char* name);

}  // namespace samebits::reference
