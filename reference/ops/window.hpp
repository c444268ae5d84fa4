#pragma once

#include <cstdint>
#include <optional>
#include <vector>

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

  // The coordinates under a window's taps that lie in [begin, end).
  std::vector<std::int64_t> taps_within(std::int64_t window, std::int64_t begin, std::int64_t end) const {
    std::vector<std::int64_t> coordinates;
    for (std::int64_t tap = 0; tap < kernel; ++tap) {
      const std::int64_t under_tap = coordinate(window, tap);
      if (begin <= under_tap && under_tap < end) coordinates.push_back(under_tap);
    }
    return coordinates;
  }

  // The window that puts `tap` on an input coordinate. It may lie outside the output. There is none between strides.
  std::optional<std::int64_t> window_with_tap(std::int64_t input_coordinate, std::int64_t tap) const {
    const std::int64_t start = input_coordinate + pad_before - tap * dilation;
    if (start % stride != 0) return std::nullopt;
    return start / stride;
  }
};

struct Window {
  WindowAxis rows;         // along the height: its padding is top and bottom
  WindowAxis columns;      // along the width: its padding is left and right
  bool ceil_mode = false;  // for pooling only
  // For a convolution only: pads so that the output has the input's extents, with an odd cell last. The strides must be
  // 1 and the padding fields 0.
  bool same_padding = false;
};

inline Window square_window(std::int64_t kernel, std::int64_t stride, std::int64_t padding) {
  const WindowAxis axis{kernel, stride, 1, padding, padding};
  return {axis, axis};
}

// How many windows lie along an axis of the given extent. Rejects a field out of range, a span or padded extent above
// 2^34, and a count below 1. `name` is "height" or "width", for the message.
std::int64_t window_count(std::int64_t extent, const WindowAxis& axis, bool ceil_mode, const char* name);

}  // namespace samebits::reference
