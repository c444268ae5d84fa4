#pragma once

#include <cstdint>
#include <string>

#include "fast/index/window.hpp"
#include "samebits/pool.hpp"

namespace samebits::fast::pool {

using Range = index::Interval<std::int64_t>;

struct Axis : index::PoolAxis<std::int64_t> {
  std::int64_t windows;

  std::int64_t span() const { return index::pool_span(*this); }
  std::int64_t coordinate(std::int64_t window, std::int64_t tap = 0) const {
    return index::tap_coordinate(*this, window, tap);
  }
  // These two set a dilation of 1 apart, since the constant lets the compiler drop the divisions.
  Range taps(std::int64_t window) const {
    return dilation > 1 ? index::taps_inside(*this, window) : index::taps_inside(undilated(), window);
  }
  // This axis's factor of an average's count.
  std::int64_t counted_taps(std::int64_t window, Divisor divisor) const {
    if (divisor == Divisor::exclude_padding) return taps(window).size();
    if (window + 1 < windows) return kernel;
    return (dilation > 1 ? index::taps_padded(*this, window) : index::taps_padded(undilated(), window)).size();
  }
  PoolAxis undilated() const { return {extent, kernel, stride, 1, pad_before, pad_after}; }
  // Whether one window holds the whole axis and nothing else.
  bool is_global() const { return windows == 1 && kernel == extent && span() == extent && pad_before == 0; }
};

// A window that has been checked against an input's shape.
struct Geometry {
  std::int64_t planes;
  Axis rows;
  Axis columns;

  std::int64_t plane_cells() const { return rows.extent * columns.extent; }
  std::int64_t plane_windows() const { return rows.windows * columns.windows; }
  bool is_global() const { return rows.is_global() && columns.is_global(); }
};

std::string describe(const Geometry& geometry);

// The product of all extents but the last two. Refuses a rank below 2 and a shape past the limits.
std::int64_t count_planes(const char* name, const Shape& shape);

Geometry checked_geometry(const Shape& input, const PoolWindow& window);

// The same checks for the axis before the planes, in a 3-D pooling.
Axis checked_depth(const index::PoolAxis<std::int64_t>& axis, bool ceil_mode);

// `shape` with other extents for its planes.
inline Shape with_plane(const Shape& shape, std::int64_t height, std::int64_t width) {
  Shape result = shape;
  result[shape.size() - 2] = height;
  result[shape.size() - 1] = width;
  return result;
}

// Stands for: tensor_window.pool_planes
inline Shape pooled_shape(const Shape& input, const Geometry& geometry) {
  return with_plane(input, geometry.rows.windows, geometry.columns.windows);
}

}  // namespace samebits::fast::pool
