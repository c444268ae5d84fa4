#pragma once

#include <bit>
#include <cstdint>
#include <tuple>

#include "fast/pool/job.hpp"
#include "fast/pool/row_table.hpp"

// How each kernel divides its scratch memory. The plan makes one over no memory to learn the size.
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
    used_ += index::round_up<std::int64_t>(count * sizeof(Element), 64) / sizeof(float);
    return part;
  }

 private:
  float* scratch_;
  std::int64_t used_ = 0;
};

inline std::int64_t cells_under(const Axis& axis, std::int64_t windows) {
  return index::cells_spanned(axis, {0, windows}).size();
}

// The columns that strips read for some windows.
inline Range columns_read(const Axis& axis, const Range& windows) {
  const Range spanned = index::cells_spanned(axis, windows);
  return {spanned.begin, spanned.end + (axis.stride == 3 ? 1 : 0)};
}

struct StripWorkspace : Workspace {
  StripWorkspace(const PoolJob& job, float* scratch) : Workspace(scratch) {
    const Box& windows = job.tiling.each;
    const std::int64_t height = cells_under(job.geometry.rows, windows.rows);
    const std::int64_t width = columns_read(job.geometry.columns, {0, windows.columns}).size();
    input = {take<float*>(height), take<std::int64_t>(height), take<float>(width),
             take<float>((job.layouts.input.is_banded() ? height : 2) * width)};
    output = {take<float*>(windows.rows), take<std::int64_t>(windows.rows)};
    row_factors = take<float>(windows.rows);
    column_factors = take<float>(windows.columns);
  }

  RowTable::Memory input;
  RowTable::Memory output;
  float* row_factors;
  float* column_factors;
};

// Lines that windows share are kept by their row number, in a power of two of slots; others by their tap.
inline std::int64_t ring_lines_of(const PoolJob& job) {
  const Axis& rows = job.geometry.rows;
  return job.shares_lines ? static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(rows.span())))
                          : rows.kernel;
}

struct PlaneWorkspace : Workspace {
  PlaneWorkspace(const PoolJob& job, std::int64_t lanes, float* scratch)
      : Workspace(scratch), ring_lines(ring_lines_of(job)) {
    const std::int64_t windows = job.tiling.each.columns;
    const std::int64_t cells = cells_under(job.geometry.columns, windows);
    staged = take<float>(cells * lanes);
    ring = take<float>(ring_lines * windows * lanes * (job.fold.indices != nullptr ? 2 : 1));
    row_in_slot = take<std::int64_t>(ring_lines);
    lines = take<const void*>(job.geometry.rows.kernel);
    column_factors = take<float>(windows);
    padding_row = take<float>(cells);
  }

  std::int64_t ring_lines;
  float* staged;
  float* ring;
  std::int64_t* row_in_slot;
  const void** lines;
  float* column_factors;
  float* padding_row;
};

// The input with as much padding as the windows reach.
inline std::int64_t staged_extent(const Axis& axis) {
  return std::max(axis.pad_before + axis.extent, cells_under(axis, axis.windows));
}

struct SmallPlaneWorkspace : Workspace {
  SmallPlaneWorkspace(const Geometry& geometry, std::int64_t lanes, float* scratch)
      : Workspace(scratch), height(staged_extent(geometry.rows)), width(staged_extent(geometry.columns)) {
    staged = take<float>(height * width * lanes);
    cells = take<float*>(geometry.plane_cells());
    windows = take<const float*>(geometry.plane_windows());
    counts = take<float>(geometry.plane_windows());
    positions = take<std::int32_t>(geometry.plane_windows());
  }

  std::int64_t height;
  std::int64_t width;
  float* staged;
  float** cells;            // Where each cell of the input is staged.
  const float** windows;    // Where each window's first tap is,
  float* counts;            // what its average divides by,
  std::int32_t* positions;  // and the position of that tap, were it in the plane.
};

// Global pooling keeps this many lines, and as many totals, between its sweeps.
inline constexpr std::int64_t kGlobalLines = 1024;
inline constexpr std::int64_t kGlobalScratchFloats = 2 * (kGlobalLines + 8);

// The most windows whose span can meet `cells` consecutive cells.
inline std::int64_t windows_over(const Axis& axis, std::int64_t cells) {
  return std::min(axis.windows, index::ceil_div(cells + axis.span() - 1, axis.stride));
}

struct SpreadWorkspace : Workspace {
  SpreadWorkspace(const AvgPoolGradJob& job, float* scratch) : Workspace(scratch) {
    const Geometry& geometry = job.geometry;
    const Box& cells = job.tiling.each;
    const std::int64_t share_rows = windows_over(geometry.rows, cells.rows);
    pitch = pitch_of(job);
    shares = take<float>(share_rows * pitch);
    row_factors = take<float>(share_rows);
    column_factors = take<float>(windows_over(geometry.columns, cells.columns) + 8);
    sources = take<const float*>(cells.rows * std::min(geometry.rows.kernel, windows_over(geometry.rows, 1)));
    source_ends = take<const float**>(cells.rows);
  }

  // A row of shares has a span on either side of the tile, and room for the last two vectors.
  static std::int64_t pitch_of(const AvgPoolGradJob& job) {
    return index::round_up<std::int64_t>(job.tiling.each.columns + 2 * job.geometry.columns.span() + 16, 8);
  }

  std::int64_t pitch;
  float* shares;
  float* row_factors;
  float* column_factors;
  const float** sources;       // For each row of the tile, the share rows that it adds.
  const float*** source_ends;  // Where each row's list ends.
};

}  // namespace samebits::fast::pool
