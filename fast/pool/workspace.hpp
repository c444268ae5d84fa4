#pragma once

#include <algorithm>
#include <cstdint>

#include "fast/pool/plan.hpp"
#include "fast/pool/row_table.hpp"
#include "fast/simd/cache.hpp"

// How each kernel divides its scratch memory. The planner makes one over no memory to learn the size.
namespace samebits::fast::pool {

class Workspace {
 public:
  std::int64_t floats() const { return used_; }

 protected:
  explicit Workspace(float* scratch) : scratch_(scratch) {}

  // Each part starts a cache line.
  template <class Element>
  Element* take(std::int64_t count) {
    Element* const part = scratch_ == nullptr ? nullptr : reinterpret_cast<Element*>(scratch_ + used_);
    used_ += index::round_up<std::int64_t>(count * sizeof(Element) / sizeof(float), kCacheLineFloats);
    return part;
  }

 private:
  float* scratch_;
  std::int64_t used_ = 0;
};

inline std::int64_t cells_under(const Axis& axis, std::int64_t windows) {
  return index::cells_spanned(axis, {0, windows}).size();
}

// The most windows whose span can meet `cells` consecutive cells.
inline std::int64_t windows_over(const Axis& axis, std::int64_t cells) {
  return std::min(axis.windows, index::ceil_div(cells + axis.span() - 1, axis.stride));
}

// The columns that strips read for some windows.
inline Range columns_read(const Axis& axis, const Range& windows) {
  const Range spanned = index::cells_spanned(axis, windows);
  return {spanned.begin, spanned.end + (axis.stride == 3 ? 1 : 0)};
}

struct StripWorkspace : Workspace {
  StripWorkspace(const PoolPlan& plan, float* scratch) : Workspace(scratch) {
    const Box& windows = plan.tiling.each;
    const std::int64_t height = cells_under(plan.geometry.rows, windows.rows);
    const std::int64_t width = columns_read(plan.geometry.columns, {0, windows.columns}).size();
    input = {take<float*>(height), take<std::int64_t>(height), take<float>(width),
             take<float>((plan.layouts.input.is_banded() ? height : 2) * width)};
    output = {take<float*>(windows.rows), take<std::int64_t>(windows.rows)};
    row_factors = take<float>(windows.rows);
    column_factors = take<float>(windows.columns);
  }

  RowTable::Memory input;
  RowTable::Memory output;
  float* row_factors;
  float* column_factors;
};

struct RingWorkspace : Workspace {
  RingWorkspace(const PoolRingPlan& plan, std::int64_t lanes, float* scratch) : Workspace(scratch) {
    const std::int64_t windows = plan.tiling.each.columns;
    const std::int64_t cells = cells_under(plan.geometry.columns, windows);
    packed = take<float>(cells * lanes);
    ring = take<float>(plan.ring_lines * windows * lanes * (plan.fold.indices != nullptr ? 2 : 1));
    row_in_slot = take<std::int64_t>(plan.ring_lines);
    lines = take<const void*>(plan.geometry.rows.kernel);
    column_factors = take<float>(windows);
    padding_row = take<float>(cells);
  }

  float* packed;
  float* ring;
  std::int64_t* row_in_slot;
  const void** lines;
  float* column_factors;
  float* padding_row;
};

// The input with as much padding as the windows reach.
inline std::int64_t packed_extent(const Axis& axis) {
  return std::max(axis.pad_before + axis.extent, cells_under(axis, axis.windows));
}

struct SmallPlaneWorkspace : Workspace {
  SmallPlaneWorkspace(const PoolPlan& plan, std::int64_t lanes, float* scratch)
      : SmallPlaneWorkspace(plan.geometry, plan.tiling, cells_under(plan.geometry.rows, plan.tiling.each.rows),
                            plan.tiling.each.rows, lanes, scratch) {}
  SmallPlaneWorkspace(const AvgPoolGradPlan& plan, std::int64_t lanes, float* scratch)
      : SmallPlaneWorkspace(plan.geometry, plan.tiling, plan.tiling.each.rows + 2 * (plan.geometry.rows.span() - 1),
                            windows_over(plan.geometry.rows, plan.tiling.each.rows), lanes, scratch) {}

  std::int64_t width;
  float* packed;
  float** cells;            // Where each cell of the input is packed.
  float** windows;          // Where each window's first tap is,
  float* counts;            // what its average divides by,
  std::int32_t* positions;  // and the position of that tap, were it in the plane.
  float* values;            // A vector for each window: its result, or its `dy`.

 private:
  // Takes the rows that a tile needs of one plane. Planes that share a lane are packed whole instead.
  SmallPlaneWorkspace(const Geometry& geometry, const Tiling& tiling, std::int64_t rows, std::int64_t window_rows,
                      std::int64_t lanes, float* scratch)
      : Workspace(scratch), width(packed_extent(geometry.columns)) {
    if (tiling.lane_planes > 1) {
      rows = tiling.lane_planes * packed_extent(geometry.rows);
      window_rows = tiling.lane_planes * geometry.rows.windows;
    }
    const std::int64_t count = window_rows * geometry.columns.windows;
    packed = take<float>(rows * width * lanes);
    cells = take<float*>(rows * geometry.columns.extent);
    windows = take<float*>(count);
    counts = take<float>(count);
    positions = take<std::int32_t>(count);
    values = take<float>(count * lanes);
  }
};

struct GlobalWorkspace : Workspace {
  GlobalWorkspace(const PoolGlobalPlan& plan, std::int64_t lanes, float* scratch) : Workspace(scratch) {
    const std::int64_t planes = index::round_up(plan.batch_planes, lanes);
    lines = take<float>(planes * std::max(plan.batch_rows, lanes));
    totals = take<float>(planes);
  }

  float* lines;  // Or, for a maximum, a vector for each plane.
  float* totals;
};

// `pool_scalar_columns` keeps a value and a position for each row of a plane.
inline constexpr std::int64_t kFloatsPerScalarLine = 4;

struct SpreadWorkspace : Workspace {
  SpreadWorkspace(const AvgPoolGradPlan& plan, std::int64_t lanes, float* scratch) : Workspace(scratch) {
    const Geometry& geometry = plan.geometry;
    const Box& cells = plan.tiling.each;
    const std::int64_t share_rows = windows_over(geometry.rows, cells.rows);
    pitch = pitch_of(plan, lanes);
    shares = take<float>(share_rows * pitch);
    row_factors = take<float>(share_rows);
    column_factors = take<float>(windows_over(geometry.columns, cells.columns) + lanes);
    sources = take<const float*>(cells.rows * std::min(geometry.rows.kernel, windows_over(geometry.rows, 1)));
    source_ends = take<const float**>(cells.rows);
  }

  // A row of shares has a span on either side of the tile, and room for the last two vectors.
  static std::int64_t pitch_of(const AvgPoolGradPlan& plan, std::int64_t lanes) {
    return index::round_up(plan.tiling.each.columns + 2 * plan.geometry.columns.span() + 2 * lanes, lanes);
  }

  std::int64_t pitch;
  float* shares;
  float* row_factors;
  float* column_factors;
  const float** sources;       // For each row of the tile, the share rows that it adds.
  const float*** source_ends;  // Where each row's list ends.
};

struct WideSpreadWorkspace : Workspace {
  // More than the columns that the kernel takes at once.
  static constexpr std::int64_t kMargin = 4 * kCacheLineFloats;

  WideSpreadWorkspace(const AvgPoolGradPlan& plan, float* scratch) : Workspace(scratch) {
    const std::int64_t windows = windows_over(plan.geometry.columns, plan.tiling.each.columns) + kCacheLineFloats;
    gaps = take<std::int32_t>(plan.geometry.columns.span() + 2 * kMargin);
    shares = take<float>(windows);
    column_factors = take<float>(windows);
  }

  std::int32_t* gaps;  // A mask of the cells that are no tap of a window, from kMargin before its first.
  float* shares;
  float* column_factors;
};

}  // namespace samebits::fast::pool
