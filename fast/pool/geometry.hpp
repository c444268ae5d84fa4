#pragma once

#include <cstdint>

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
  // The constant lets the compiler drop the divisions.
  Range taps(std::int64_t window) const {
    if (dilation > 1) return index::taps_inside(*this, window);
    return index::taps_inside<std::int64_t>({extent, kernel, stride, 1, pad_before, pad_after}, window);
  }
  // This axis's factor of an average's count.
  std::int64_t counted_taps(std::int64_t window, Divisor divisor) const {
    if (divisor == Divisor::exclude_padding) return taps(window).size();
    return window + 1 < windows ? kernel : index::taps_padded(*this, window).size();
  }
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
};

// The product of all extents but the last two. Refuses a rank below 2 and a shape past the limits.
std::int64_t count_planes(const char* name, const Shape& shape);

Geometry checked_geometry(const Shape& input, const PoolWindow& window);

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

// A box of cells: some rows and columns of some planes.
struct Tile {
  Range planes;
  Range rows;
  Range columns;
};

struct Box {
  std::int64_t planes = 1;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
};

// The cells of `whole`, cut into tasks of at most `each`.
struct Tiling {
  Box whole;
  Box each;

  bool is_one_task() const {
    return each.planes >= whole.planes && each.rows >= whole.rows && each.columns >= whole.columns;
  }
  std::int64_t tasks() const {
    if (is_one_task()) return 1;
    return index::ceil_div(whole.planes, each.planes) * index::ceil_div(whole.rows, each.rows) *
           index::ceil_div(whole.columns, each.columns);
  }
  Tile tile(std::int64_t task) const {
    if (is_one_task()) return {{0, whole.planes}, {0, whole.rows}, {0, whole.columns}};
    const std::int64_t across = index::ceil_div(whole.columns, each.columns);
    const std::int64_t down = index::ceil_div(whole.rows, each.rows);
    return {index::tile_of(whole.planes, each.planes, task / across / down),
            index::tile_of(whole.rows, each.rows, task / across % down),
            index::tile_of(whole.columns, each.columns, task % across)};
  }
};

// The size of the fewest pieces, nearly equal, of at most `most` that cover `count >= 1`.
inline std::int64_t even_piece(std::int64_t count, std::int64_t most) {
  return count <= most ? count : index::ceil_div(count, index::ceil_div(count, std::max<std::int64_t>(most, 1)));
}

// Cuts `whole`, which is not empty, into several tasks for each worker: by planes, then by rows, then by columns.
// A task has at most `most_columns`, and a multiple of `plane_multiple` planes.
Tiling tile_for(const Box& whole, int workers, std::int64_t most_columns, std::int64_t plane_multiple = 1);

// About how long one thread takes over both sweeps, given the cost of a tap.
std::int64_t sweep_nanoseconds(const Geometry& geometry, double tap_nanoseconds);

}  // namespace samebits::fast::pool
