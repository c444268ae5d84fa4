#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "fast/pool/geometry.hpp"

// How a pooling is cut into tasks. A task computes one tile of the result.
namespace samebits::fast {

class Call;

namespace pool {

// Some rows and columns of some planes.
struct Tile {
  Range planes;
  Range rows;
  Range columns;
};

// The size of a tile, or of a whole tensor.
struct Box {
  std::int64_t planes = 1;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
};

inline Box outputs_of(const Geometry& geometry) {
  return {geometry.planes, geometry.rows.windows, geometry.columns.windows};
}

// `whole`, cut into tiles of at most `each`. Their widths differ by at most one, so none is too narrow for its kernel.
struct Tiling {
  Box whole;
  Box each;
  std::int64_t lane_planes = 1;  // For small planes: so many neighbours share a lane, to fill its transposes.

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
            index::share_of(whole.columns, across, task % across)};
  }
};

std::string describe(const Tiling& tiling);

// The size of the fewest pieces, nearly equal, of at most `most` that cover `count >= 1`.
inline std::int64_t even_piece(std::int64_t count, std::int64_t most) {
  return count <= most ? count : index::ceil_div(count, index::ceil_div(count, std::max<std::int64_t>(most, 1)));
}

// About how long one thread takes over both sweeps, given the cost of a tap.
std::int64_t sweep_nanoseconds(const Geometry& geometry, double tap_nanoseconds);

// How many workers to use, and how many tasks to aim for.
struct Split {
  int workers;
  std::int64_t tasks;
};

// For work that would take one thread about this long.
Split split_for(const Call& call, std::int64_t nanoseconds);

// Cuts `whole`, which is not empty, by planes, then by rows, then by columns. A tile has at most `most_columns`, and a
// multiple of `plane_multiple` planes.
Tiling tile_for(const Box& whole, const Split& split, std::int64_t most_columns, std::int64_t plane_multiple = 1);

}  // namespace pool
}  // namespace samebits::fast
