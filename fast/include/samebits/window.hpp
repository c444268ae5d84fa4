#pragma once

#include <cstdint>
#include <optional>

namespace samebits {

/// The largest kernel extent, stride, dilation or padding.
inline constexpr std::int64_t kMaxWindowValue = (std::int64_t{1} << 31) - 1;

/// A number for each axis of a plane.
struct Size2 {
  /// The same number for both axes.
  constexpr Size2(std::int64_t both) noexcept : height(both), width(both) {}
  /// A number for each axis.
  constexpr Size2(std::int64_t rows, std::int64_t columns) noexcept : height(rows), width(columns) {}

  std::int64_t height;  ///< Along the second-to-last axis.
  std::int64_t width;   ///< Along the last axis.

  /// Whether both numbers are equal.
  bool operator==(const Size2&) const = default;
};

/// The cells added around a plane.
struct Padding {
  /// The same on all four sides.
  constexpr Padding(std::int64_t all = 0) noexcept : Padding(all, all) {}
  /// `rows` above and below, `columns` on the left and the right.
  constexpr Padding(std::int64_t rows, std::int64_t columns) noexcept : Padding(rows, columns, rows, columns) {}
  /// Each side on its own, in ONNX's order.
  constexpr Padding(std::int64_t above, std::int64_t before, std::int64_t below, std::int64_t after) noexcept
      : top(above), left(before), bottom(below), right(after) {}

  std::int64_t top;     ///< Rows above.
  std::int64_t left;    ///< Columns before.
  std::int64_t bottom;  ///< Rows below.
  std::int64_t right;   ///< Columns after.

  /// Whether all four sides are equal.
  bool operator==(const Padding&) const = default;
};

/// The window of a pooling. Along each axis it spans `dilation * (kernel - 1) + 1` cells, and there are
/// `floor((extent + both paddings - span) / stride) + 1` outputs, which must be at least 1.
struct PoolWindow {
  Size2 kernel = 1;                            ///< Cells in a window. The plane's extents give global pooling.
  std::optional<Size2> stride = std::nullopt;  ///< The step between windows; the kernel if absent.
  Padding padding = 0;                         ///< May be more than half the kernel.
  Size2 dilation = 1;                          ///< The step between a window's cells.
  bool ceil_mode = false;                      ///< Adds a last, partial window if it starts before the input ends.
};

/// The window of a convolution, whose kernel extents come from its weights. Outputs are counted as for a pooling.
struct ConvWindow {
  Size2 stride = 1;         ///< The step between windows.
  Padding padding = 0;      ///< Cells of +0.0, whose products are formed like any other's.
  Size2 dilation = 1;       ///< The step between a window's cells.
  std::int64_t groups = 1;  ///< Splits the input and output channels into this many independent convolutions.
};

}  // namespace samebits
