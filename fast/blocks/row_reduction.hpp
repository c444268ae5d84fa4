#pragma once

// The ordered row reduction: each lane folds one row from left to right. Transposes bring a column of the rows into a
// vector, and lanes never mix, so each lane makes the very steps that a scalar loop over its row makes.

#include <cstdint>
#include <type_traits>

#include "fast/blocks/rows.hpp"
#include "fast/simd/simd.hpp"

SAMEBITS_TARGET_BEGIN

// The hardware does not foresee many short rows that follow each other in memory. So a reduction can ask for as many
// floats as it reads, in the order of their addresses, from `floats` past `first` on. It does not if `floats` is 0.
template <Cache kCache = Cache::l2>
struct ReadAhead {
  const float* first = nullptr;
  std::int64_t floats = 0;

  template <int kCount>
  SAMEBITS_INLINE void fetch(std::int64_t floats_read) const {
    if (floats == 0) return;
    SAMEBITS_UNROLL for (int line = 0; line < kCount; line += kCacheLineFloats) {
      prefetch<kCache>(first, floats + floats_read + line);
    }
  }
};

struct Add {
  SAMEBITS_INLINE Floats operator()(Floats sum, Floats term) const { return add(sum, term); }
};

// Folds kColumns columns from `at` on, less the first `skipped`. There are too few registers for the addresses of all
// rows, so those of one vector are made at a time.
template <int kVectors, int kColumns, class Rows, class State, class Fold, class Ahead>
SAMEBITS_INLINE void fold_columns(const Rows& rows, std::int64_t at, std::int64_t skipped, State* states,
                                  const Fold& fold, const Ahead& ahead) {
  SAMEBITS_UNROLL for (int vector = 0; vector < kVectors; ++vector) {
    ahead.template fetch<kColumns * kLanes>((at * kVectors + vector * kColumns) * kLanes);
    const float* lanes[kLanes];
    SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) {
      lanes[lane] = rows[vector * kLanes + lane] + at;
      if constexpr (kVectors > 1 && !std::is_same_v<Rows, StridedRows>) lanes[lane] = pointer_barrier(lanes[lane]);
    }
    SAMEBITS_UNROLL for (int four = 0; four < kColumns; four += 4) {
      Floats columns[4];
      load_four_columns(lanes, four, columns);
      SAMEBITS_UNROLL for (int column = 0; column < 4; ++column) {
        if (four + column >= skipped) states[vector] = fold(states[vector], columns[column]);
      }
      if constexpr (kVectors > 1 && std::is_same_v<State, Floats>) value_barrier(states[vector]);
    }
  }
}

// Lane `j` of `states[v]` takes positions `begin` to `end - 1` of `rows[v * kLanes + j]`, as `fold(state, value)`.
// Positions from 0 on may be read. With several vectors, none waits for its own last step.
template <int kVectors, class Rows, class State, class Fold = Add, class Ahead = ReadAhead<>>
SAMEBITS_INLINE void fold_rows(const Rows& rows, std::int64_t begin, std::int64_t end, State* states,
                               const Fold& fold = {}, const Ahead& ahead = {}) {
  if (end < 4) {
    for (std::int64_t at = begin; at < end; ++at) {
      SAMEBITS_UNROLL for (int vector = 0; vector < kVectors; ++vector) {
        const float* lanes[kLanes];
        SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = rows[vector * kLanes + lane];
        states[vector] = fold(states[vector], load_column(lanes, at));
      }
    }
    return;
  }
  std::int64_t at = begin;
  for (; at + 8 <= end; at += 8) fold_columns<kVectors, 8>(rows, at, 0, states, fold, ahead);
  if (at + 4 <= end) {
    fold_columns<kVectors, 4>(rows, at, 0, states, fold, ahead);
    at += 4;
  }
  if (at < end) fold_columns<kVectors, 4>(rows, end - 4, 4 - (end - at), states, fold, ahead);
}

SAMEBITS_TARGET_END
