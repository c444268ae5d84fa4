#pragma once

// Loops over consecutive cells, a vector at a time, for kernels whose lanes are independent. A kernel writes its step
// once, and the loop takes care of the cells that do not fill a vector.

#include "fast/index/partition.hpp"
#include "fast/simd/simd.hpp"

SAMEBITS_TARGET_BEGIN

// The place of one vector in an array: `lanes` cells from `first` on. For a whole vector `lanes` is a constant, so its
// loads and stores need no mask.
struct VectorSlot {
  std::int64_t first;
  std::int64_t lanes;

  // Spare lanes hold +0.0.
  SAMEBITS_INLINE Floats read(const float* cells) const {
    return lanes == kLanes ? load(cells + first) : load_first(cells + first, lanes);
  }
  // The same for cells that lie `step` apart. Spare lanes may repeat a cell.
  SAMEBITS_INLINE Floats read(const float* cells, std::int64_t step) const {
    if (step == 1) return read(cells);
    if (step == 0) return broadcast(*cells);
    Floats values{};
    for (int lane = 0; lane < lanes; ++lane) values[lane] = cells[(first + lane) * step];
    return values;
  }
  SAMEBITS_INLINE Ints read(const bool* cells, std::int64_t step) const {
    if (step == 1) return load_truths(cells + first, lanes);
    if (step == 0) return broadcast_int(*cells ? -1 : 0);
    Ints mask{};
    for (int lane = 0; lane < lanes; ++lane) mask[lane] = cells[(first + lane) * step] ? -1 : 0;
    return mask;
  }
  // Stores a computed value, with its NaNs made canonical.
  SAMEBITS_INLINE void write(float* cells, Floats value) const { write_unchanged(cells, canonical(value)); }
  SAMEBITS_INLINE void write_unchanged(float* cells, Floats value) const {
    if (lanes == kLanes) return store(cells + first, value);
    store_first(cells + first, value, lanes);
  }
};

// Calls `step(slot)` on slots that hold each of the cells once.
template <class Step>
SAMEBITS_INLINE void for_each_vector(const index::Interval<std::int64_t>& cells, const Step& step) {
  std::int64_t first = cells.begin;
  for (; first + kLanes <= cells.end; first += kLanes) step(VectorSlot{first, kLanes});
  if (first < cells.end) step(VectorSlot{first, cells.end - first});
}

// The same with one copy of a long step, beside which the test for a whole vector costs nothing.
template <class Step>
SAMEBITS_INLINE void for_each_long_step(std::int64_t count, const Step& step) {
  for (std::int64_t first = 0; first < count; first += kLanes) {
    step(VectorSlot{first, index::smaller<std::int64_t>(kLanes, count - first)});
  }
}

// Writes `compute(slot)` for the first `count` cells, kTogether vectors at a time. A core overlaps too few rounds of a
// long chain of steps by itself. A slot is read before it is written.
template <int kTogether, class Compute>
SAMEBITS_INLINE void map_vectors(std::int64_t count, float* output, const Compute& compute) {
  std::int64_t first = 0;
  for (; first + kTogether * kLanes <= count; first += kTogether * kLanes) {
    Floats results[kTogether];
    SAMEBITS_UNROLL for (int v = 0; v < kTogether; ++v) results[v] = compute(VectorSlot{first + v * kLanes, kLanes});
    SAMEBITS_UNROLL for (int v = 0; v < kTogether; ++v) store(output + first + v * kLanes, results[v]);
  }
  for (; first < count; first += kLanes) {
    const VectorSlot slot{first, index::smaller<std::int64_t>(kLanes, count - first)};
    slot.write_unchanged(output, compute(slot));
  }
}

// As many as the registers hold of an exponential's steps.
inline constexpr int kLongChainsTogether = kVectorRegisters / 8;

// As `for_each_vector`, for the first `count` cells, where a step does not read what it writes. The last vector then
// steps back over cells that are done, which costs less than a partial one.
template <class Step>
SAMEBITS_INLINE void cover_with_vectors(std::int64_t count, const Step& step) {
  if (count < kLanes) return step(VectorSlot{0, count});
  const std::int64_t last = index::stepped_back<std::int64_t>(count, kLanes, count);
  for (std::int64_t first = 0; first < last; first += kLanes) step(VectorSlot{first, kLanes});
  step(VectorSlot{last, kLanes});
}

SAMEBITS_TARGET_END
