#pragma once

#include "fast/pool/workspace.hpp"

// Adaptive average pooling and its gradient, where the windows are uneven.
namespace samebits::fast {
namespace pool {

struct AdaptiveAxis {
  std::int64_t extent;
  std::int64_t windows;

  Range cells_of(std::int64_t window) const { return index::adaptive_window(extent, windows, window); }
  Range cells_of(Range some) const { return {cells_of(some.begin).begin, cells_of(some.end - 1).end}; }
  Range windows_over(std::int64_t cell) const { return index::adaptive_window(windows, extent, cell); }
  Range windows_over(Range cells) const { return {windows_over(cells.begin).begin, windows_over(cells.end - 1).end}; }
  // Every window has this many cells, or one more.
  std::int64_t least_cells() const { return index::ceil_div(extent, windows); }
};

}  // namespace pool

// Its tiles cover what it writes: the averages, or `dx`.
struct AdaptivePlan {
  pool::AdaptiveAxis rows;
  pool::AdaptiveAxis columns;
  const float* source;
  float* target;
  pool::Tiling tiling = {};
  std::int64_t tile_windows = 0;  // More than a tile meets in a row.
};

std::string describe(const AdaptivePlan& plan);

namespace pool {

struct AdaptiveWorkspace : Workspace {
  // `row_count` is the rows of scratch that the kernel asks for.
  AdaptiveWorkspace(const AdaptivePlan& plan, std::int64_t row_count, float* scratch)
      : Workspace(scratch),
        pitch(index::round_up(std::max(plan.tile_windows, plan.tiling.each.columns), kCacheLineFloats)) {
    counts = take<float>(2 * pitch);
    ranges = take<Range>(plan.tiling.each.columns);
    rows = take<float>(row_count * pitch);
  }

  std::int64_t pitch;
  float* counts;  // Each window's, in a row of the least height and in a taller one.
  Range* ranges;  // For each column of the tile, its cells or its windows.
  float* rows;
};

}  // namespace pool
}  // namespace samebits::fast
