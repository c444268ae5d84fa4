#pragma once

// Packs rectangles of cells, from one plane or from a plane for each lane. Words are only moved.

#include <algorithm>
#include <cstdint>

#include "fast/blocks/copy.hpp"
#include "fast/blocks/packing.hpp"

SAMEBITS_TARGET_BEGIN

// Cells of a plane, and where their copies go. In floats.
struct Rectangle {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_step;
  std::int64_t column_step;
  std::int64_t row_pitch;
  std::int64_t cell_pitch;
};

// A plane for each lane.
struct LanePlanes : LaneRows {
  LanePlanes(const LaneRows& lanes, const float* end)
      : LaneRows(lanes), readable(end - *std::ranges::max_element(lanes.rows)) {}

  std::int64_t readable;  // In every lane, before the tensor ends.
};

// Calls `put` with a vector for each of `count` cells. Words after those may be read, and are dropped.
template <class Put>
SAMEBITS_INLINE void transpose_cells(const LanePlanes& planes, std::int64_t offset, std::int64_t count,
                                     const Put& put) {
  // Read again at each step, since there are too few registers for all, and GCC would keep the rest in vectors.
  const float* const volatile* const rows = planes.rows;
  const std::int64_t end = offset + count;
  for (; offset + kLanes <= end; offset += kLanes) {
    Floats square[kLanes];
    SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) {
      const float* const row = rows[lane] + offset;
      square[lane] = load_once(row);
      prefetch(row, 4 * kCacheLineFloats);
    }
    transpose(square);
    SAMEBITS_UNROLL for (const Floats cell : square) put(cell);
  }
  for (; offset < end && offset + 4 <= planes.readable; offset += 4) {
    Floats cells[4];
    load_four_columns(rows, offset, cells);
    SAMEBITS_UNROLL for (int cell = 0; cell < 4; ++cell) {
      if (offset + cell < end) put(cells[cell]);
    }
  }
  for (; offset < end; ++offset) put(load_column(rows, offset));
}

// A packed cell is a vector. Rows that follow each other are transposed as one, so that short ones fill whole vectors.
[[gnu::noinline]] inline void pack_cells(const LanePlanes& planes, std::int64_t offset, const Rectangle cells,
                                         float* target) {
  const std::int64_t gap = cells.row_pitch - cells.columns * cells.cell_pitch;
  const auto put = [&](Floats cell) SAMEBITS_INLINED {
    store(target, cell);
    target = pointer_barrier(target + cells.cell_pitch);
  };
  if (cells.column_step == 1 && cells.row_step == cells.columns && cells.rows > 1) {
    std::int64_t left_in_row = cells.columns;
    return transpose_cells(planes, offset, cells.rows * cells.columns, [&](Floats cell) SAMEBITS_INLINED {
      put(cell);
      if (--left_in_row > 0) return;
      left_in_row = offset_barrier(cells.columns);
      target += gap;
    });
  }
  for (std::int64_t row = 0; row < cells.rows; ++row, offset += cells.row_step, target += gap) {
    if (cells.column_step == 1) {
      transpose_cells(planes, offset, cells.columns, put);
      continue;
    }
    for (std::int64_t at = 0; at < cells.columns; ++at) put(load_column(planes.rows, offset + at * cells.column_step));
  }
}

// From one plane. A packed cell is a float.
SAMEBITS_INLINE void pack_cells(const float* plane, std::int64_t offset, const Rectangle cells, float* target) {
  const StridedRows source{plane + offset, cells.row_step};
  for (std::int64_t row = 0; row < cells.rows; ++row, target += cells.row_pitch) {
    if (cells.column_step == 1) {
      copy_floats(source[row], target, cells.columns);
    } else {
      copy_strided(source[row], cells.column_step, target, cells.columns);
    }
  }
}

SAMEBITS_TARGET_END
