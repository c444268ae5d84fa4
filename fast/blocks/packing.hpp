#pragma once

// Packs an operand of the micro-kernel into a panel: for each k, the values of all lanes side by side. Words are only
// moved. Lanes past the end of the matrix hold a copy of the last lane or +0.0, and their sums are never written out.

#include <algorithm>
#include <cstdint>

#include "fast/blocks/rows.hpp"
#include "fast/blocks/transpose.hpp"

SAMEBITS_TARGET_BEGIN

// A row in memory for each lane, with k running along it. Packing such an operand is a transposing copy.
struct LaneRows {
  const float* rows[kLanes];

  // Rows from `first` on. Lanes from `end` on repeat the row before it.
  template <class Rows>
  static SAMEBITS_INLINE LaneRows of(const Rows& matrix, std::int64_t first, std::int64_t end) {
    LaneRows lanes;
    SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) lanes.rows[lane] =
        matrix[std::min(first + lane, end - 1)];
    return lanes;
  }

  // For each `k < count`, `panel[k]` receives the float at `offset + k` of every row.
  template <class Panel>
  SAMEBITS_INLINE void pack(std::int64_t offset, std::int64_t count, const Panel& panel) const {
    if (count < 4) return pack_strided(offset, 1, count, panel);
    const Shifted<Panel> columns{panel, offset};
    std::int64_t k = 0;
    // The rows can evict each other from the cache between two visits, so whole vectors are read where there are any.
    for (; k + kLanes <= count; k += kLanes) transpose_square(rows, 0, columns, offset + k);
    for (; k < count; k += 4) {
      transpose_block<1>(rows, 0, columns, offset + index::stepped_back<std::int64_t>(count, 4, k));
    }
  }

  // The same for the floats at `offset + k * step`.
  template <class Panel>
  SAMEBITS_INLINE void pack_strided(std::int64_t offset, std::int64_t step, std::int64_t count,
                                    const Panel& panel) const {
    for (std::int64_t k = 0; k < count; ++k, offset += step) {
      float* const to = panel[k];
      SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) to[lane] = rows[lane][offset];
    }
  }

 private:
  template <class Panel>
  struct Shifted {
    const Panel& panel;
    std::int64_t offset;

    SAMEBITS_INLINE float* operator[](std::int64_t column) const { return panel[column - offset]; }
  };
};

// For an operand whose lanes are neighbours in memory already. For each `k < count`, `panel[k]` receives the first
// `lanes` floats of `matrix[k]`, and then +0.0 up to `width`, which is a whole number of vectors.
template <class Rows, class Panel>
SAMEBITS_INLINE void pack_neighbours(const Rows& matrix, std::int64_t count, std::int64_t lanes, const Panel& panel,
                                     std::int64_t width) {
  for (std::int64_t k = 0; k < count; ++k) {
    const float* const from = matrix[k];
    float* const to = panel[k];
    std::int64_t lane = 0;
    for (; lane + kLanes <= lanes; lane += kLanes) {
      store(to + lane, load(from + lane));
      loop_barrier();
    }
    for (; lane < width; lane += kLanes) {
      store(to + lane, lane < lanes ? load_first(from + lane, lanes - lane) : Floats{});
    }
  }
}

SAMEBITS_TARGET_END
