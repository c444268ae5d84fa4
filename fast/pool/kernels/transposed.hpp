#pragma once

// What the kernels share whose lanes go across planes. They transpose their input into a vector for each cell, fold
// several windows at a time, and transpose the results back. Transposes move words and change none.

#include <cstdint>
#include <type_traits>

#include "fast/blocks/transpose.hpp"
#include "fast/pool/kernels/folds.hpp"
#include "fast/pool/kernels/lane_order.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

// Packed cells that join the NaN flags on their way. A pass of its own made small planes 15% to 30% slower (Zen 4).
template <class Packed>
struct WatchedCells {
  Packed packed;
  Floats& sum;

  SAMEBITS_INLINE float* operator[](std::int64_t cell) const { return packed[cell]; }
  SAMEBITS_INLINE void inspect(const Floats* four) const {
    sum = add(sum, add(add(four[0], four[1]), add(four[2], four[3])));
  }
};

// Transposes `count` cells of each lane's row into the vectors at `packed[cell]`, and returns `sum` with them added.
// If `pace` is 1 and not 0, it prefetches as many floats from `upcoming` on.
template <class Rows, class Packed>
SAMEBITS_INLINE Floats pack_cells(const Rows& rows, std::int64_t count, const Packed& packed, Floats sum,
                                  const float* upcoming, std::int64_t pace) {
  const auto moved = [&](std::int64_t floats) SAMEBITS_INLINED {
    SAMEBITS_UNROLL for (std::int64_t line = 0; line < floats; line += kCacheLineFloats) prefetch(upcoming, line);
    upcoming = address_past(upcoming, floats * pace);
  };
  // Four columns at a time, wide vectors take four loads each, and loads are the limit.
  if (kLanes == 16 && count >= 2 * kLanes) {
    for (std::int64_t begin = 0; begin < count; begin += kLanes) {
      transpose_square(rows, 0, WatchedCells<Packed>{packed, sum},
                       index::stepped_back<std::int64_t>(count, kLanes, begin));
      moved(kLanes * kLanes);
    }
    return sum;
  }
  if (count >= 4) {
    transpose_blocks(rows, kLanes, WatchedCells<Packed>{packed, sum}, count, moved);
    return sum;
  }
  for (std::int64_t cell = 0; cell < count; ++cell) {
    const Floats column = load_column(rows, cell);
    store(packed[cell], column);
    sum = add(sum, column);
  }
  moved(4 * kLanes);
  return sum;
}

// Calls `body(first, size)` for groups of up to kMost, 4 or 8, that cover `count`; the last may step back. Fewer than
// four go one by one.
template <int kMost, class Body>
SAMEBITS_INLINE void in_groups(std::int64_t count, const Body& body) {
  std::int64_t at = 0;
  if (count < 4) {
    for (; at < count; ++at) body(at, std::integral_constant<int, 1>());
    return;
  }
  if constexpr (kMost == 8) {
    for (; at + 8 <= count; at += 8) body(at, std::integral_constant<int, 8>());
  }
  for (; at < count; at += 4) body(index::stepped_back<std::int64_t>(count, 4, at), std::integral_constant<int, 4>());
}

// Folds `item(i, window)` for `i` from 0 to `count - 1 >= 0` into the state of each of kSize windows.
template <class F, int kSize, class Count, class Item>
SAMEBITS_INLINE void fold_items(Count count, const Item& item, typename F::State* states) {
  if constexpr (F::kTrustsNoNan) {
    SAMEBITS_UNROLL for (int w = 0; w < kSize; ++w) states[w] = item(count - 1, w);
    for (std::int64_t at = count - 2; at >= 0; --at) {
      SAMEBITS_UNROLL for (int w = 0; w < kSize; ++w) states[w] = F::next(item(at, w), states[w]);
    }
  } else {
    SAMEBITS_UNROLL for (int w = 0; w < kSize; ++w) states[w] = F::start(item(0, w));
    for (std::int64_t at = 1; at < count; ++at) {
      SAMEBITS_UNROLL for (int w = 0; w < kSize; ++w) states[w] = F::next(states[w], item(at, w));
    }
  }
}

// Calls `put(lane, quad)` with each lane's words of one vector or four.
template <int kColumns, class Put>
SAMEBITS_INLINE void for_each_lane(Floats* columns, const Put& put) {
  if constexpr (kColumns == 4) {
    for_each_row_quad(columns, put);
  } else {
    SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) put(lane, Quad{columns[0][lane]});
  }
}

// Stores the results of one window or four from `target(lane)` on. An average divides by `count(window)`. The results
// are transposed straight from their registers, by the parts that `copy_transposed` is made of.
template <class F, int kColumns, class Count, class Target>
SAMEBITS_INLINE void put_results(const PoolPlan& plan, const typename F::State* states, const Count& count,
                                 const Target& target, NanFlags& flags) {
  Floats columns[kColumns];
  SAMEBITS_UNROLL for (int window = 0; window < kColumns; ++window) {
    columns[window] = F::result(states[window], F::kAverages ? count(window) : Floats{});
  }
  for_each_lane<kColumns>(columns,
                          [&](int lane, Quad values) SAMEBITS_INLINED { store_quad<kColumns>(target(lane), values); });
  if constexpr (F::kLocates) {
    SAMEBITS_UNROLL for (int window = 0; window < kColumns; ++window) {
      flags.least = lesser_of(flags.least, states[window].value);
      columns[window] = from_bits(states[window].position);
    }
    std::int64_t* const indices = plan.fold.indices;
    const float* const output = plan.dense_output();
    for_each_lane<kColumns>(columns, [&](int lane, Quad positions) SAMEBITS_INLINED {
      store_positions<kColumns>(indices + (target(lane) - output), positions);
    });
  }
}

}  // namespace
SAMEBITS_TARGET_END
