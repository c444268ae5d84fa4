#pragma once

// Adds rows to the lanes of some sums, each from left to right. It is the ordered row reduction, with
// ways to keep many long rows from evicting each other.

#include <algorithm>
#include <cstdint>

#include "fast/blocks/row_reduction.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

inline constexpr int kRowVectors = kRowsAtOnce / kLanes;
// With this lead 1024 x 1024 rows take 130 us, and without it 470 (Zen 3).
inline constexpr std::int64_t kLeadFloats = 64;

// Where a vector is a cache line, whole lines take the fewest instructions. The offsets are read again at each step,
// since there are too few registers for all, and GCC would keep the rest in vectors.
SAMEBITS_INLINE void add_lines(const float* base, const volatile std::int64_t* offsets, std::int64_t ahead,
                               Floats& sum) {
  base = pointer_barrier(base);
  Floats columns[kLanes];
  SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) {
    const float* const row = base + offsets[lane];
    columns[lane] = load_once(row);
    prefetch(row, ahead);
  }
  transpose(columns);
  SAMEBITS_UNROLL for (const Floats column : columns) sum = add(sum, column);
}

// Adds `count` floats of each of kVectors * kLanes rows to that row's lane of `sums`. Unless `ahead` is 0, it
// fetches as much memory as it reads, from that far past the first row.
template <int kVectors>
SAMEBITS_INLINE void add_rows(const float* base, const std::int64_t* offsets, std::int64_t count, std::int64_t ahead,
                              float* sums) {
  Floats sum[kVectors];
  SAMEBITS_UNROLL for (int vector = 0; vector < kVectors; ++vector) sum[vector] = load(sums + vector * kLanes);
  std::int64_t at = 0;
  if constexpr (kLanes == kCacheLineFloats && kVectors == 1) {
    // Rows that share a cache set would evict each other's next lines.
    const std::int64_t along = (offsets[1] - offsets[0]) % kPageFloats == 0 ? 0 : 3 * kCacheLineFloats;
    for (; at + kLanes <= count; at += kLanes) add_lines(base + at, offsets, along, *sum);
  }
  fold_rows<kVectors>(ListedRows{base, offsets}, at, count, sum, Add{}, ReadAhead<>{base + offsets[0], ahead});
  SAMEBITS_UNROLL for (int vector = 0; vector < kVectors; ++vector) store(sums + vector * kLanes, sum[vector]);
}

// Rows that lie a multiple of 4 KiB apart share one set of the first-level cache, which holds only eight lines.
// So the first half of them is given a lead over the second: on long rows, enough to part them in the next cache too.
inline void add_staggered_rows(const float* base, const std::int64_t* offsets, std::int64_t count, std::int64_t ahead,
                               float* sums) {
  constexpr int kHalf = kRowsAtOnce / 2;
  constexpr int kHalfVectors = (kRowVectors + 1) / 2;
  const std::int64_t lead = count >= 16 * kPageFloats ? kPageFloats + kLeadFloats : kLeadFloats;
  std::int64_t staggered[kRowsAtOnce];
  for (int row = 0; row < kRowsAtOnce; ++row) staggered[row] = offsets[row] + (row < kHalf ? lead : 0);
  add_rows<kHalfVectors>(base, offsets, lead, ahead, sums);
  add_rows<kRowVectors>(base, staggered, count - lead, ahead, sums);
  add_rows<kHalfVectors>(base + count - lead, offsets + kHalf, lead, ahead, sums + kHalf);
}

// The same for any number of vectors.
inline void add_rows(const float* base, const std::int64_t* offsets, std::int64_t vectors, std::int64_t count,
                     std::int64_t ahead, float* sums) {
  for (; vectors >= kRowVectors; vectors -= kRowVectors, offsets += kRowsAtOnce, sums += kRowsAtOnce) {
    if (kRowVectors > 1 && count >= 2 * kLeadFloats && (offsets[1] - offsets[0]) % 512 == 0) {
      add_staggered_rows(base, offsets, count, ahead, sums);
    } else {
      add_rows<kRowVectors>(base, offsets, count, ahead, sums);
    }
  }
  for (; vectors > 0; --vectors, offsets += kLanes, sums += kLanes) add_rows<1>(base, offsets, count, ahead, sums);
}

// The hardware follows sixteen long rows better than prefetch instructions do (2.8 ms against 4.7 for 64 MB, Zen 3),
// but loses track of short rows that share a page. Those are fetched two pages or tiles ahead.
SAMEBITS_INLINE std::int64_t prefetch_floats(std::int64_t row_floats, std::int64_t row_stride) {
  return row_floats == row_stride && row_stride < kPageFloats ? 2 * std::max(kPageFloats, kRowsAtOnce * row_stride) : 0;
}

}  // namespace
SAMEBITS_TARGET_END
