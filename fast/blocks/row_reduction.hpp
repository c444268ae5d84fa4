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
    const float* const next = pointer_barrier(address_past(first, floats + floats_read));
    SAMEBITS_UNROLL for (int line = 0; line < kCount; line += kCacheLineFloats) prefetch<kCache>(next, line);
  }
};

struct Add {
  SAMEBITS_INLINE Floats operator()(Floats sum, Floats term) const { return add(sum, term); }
};

// Hands out the columns of kVectors * kLanes rows. The loop is bound by its count of instructions, and there are too
// few registers for the addresses of all rows, so each kind of rows has its cheapest way to them. These lie anywhere.
template <int kVectors, class Rows>
class ColumnReader {
 public:
  SAMEBITS_INLINE ColumnReader(const Rows& rows, std::int64_t /*at*/) : rows_(rows) {}

  SAMEBITS_INLINE void step_back(std::int64_t /*columns*/) {}

  // Calls `take(i, column)` for kColumns columns of one vector of rows, from position `at` on.
  template <int kColumns, class Take>
  SAMEBITS_INLINE void read(int vector, std::int64_t at, const Take& take) {
    const float* lanes[kLanes];
    if constexpr (std::is_same_v<Rows, ListedRows>) {
      const ListedRows moved{pointer_barrier(rows_.base + at), rows_.offsets + vector * kLanes};
      SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = moved[lane];
    } else {
      SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) {
        lanes[lane] = pointer_barrier(rows_[vector * kLanes + lane] + at);
      }
    }
    // Whole vectors take half as many loads, and sum [32, 64, 56, 56] over its planes in 0.7 ms instead of 1.2 (Zen 4).
    constexpr int kAtOnce = kColumns == kLanes ? kLanes : 4;
    SAMEBITS_UNROLL for (int first = 0; first < kColumns; first += kAtOnce) {
      Floats columns[kAtOnce];
      load_columns<kAtOnce>(lanes, first, columns);
      SAMEBITS_UNROLL for (int column = 0; column < kAtOnce; ++column) take(first + column, columns[column]);
    }
  }

 private:
  const Rows& rows_;
};

// Each four of these rows lie `rows.stride` floats apart, and share one moving pointer.
template <int kVectors, class Rows>
requires requires(Rows rows) { rows.stride; }
class ColumnReader<kVectors, Rows> {
 public:
  SAMEBITS_INLINE ColumnReader(const Rows& rows, std::int64_t at)
      : offsets_{0, rows.stride, 2 * rows.stride, offset_barrier(3 * rows.stride)} {
    SAMEBITS_UNROLL for (int four = 0; four < kVectors * kQuads; ++four) fours_[four] = rows[4 * four] + at;
  }

  SAMEBITS_INLINE void step_back(std::int64_t columns) {
    SAMEBITS_UNROLL for (const float*& four : fours_) four -= columns;
  }

  template <int kColumns, class Take>
  SAMEBITS_INLINE void read(int vector, std::int64_t /*at*/, const Take& take) {
    const float** const fours = fours_ + vector * kQuads;
    SAMEBITS_UNROLL for (int first = 0; first < kColumns; first += 4) {
      const float* lanes[kLanes];
      SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = fours[lane / 4] + offsets_[lane % 4];
      Floats columns[4];
      load_four_columns(lanes, 0, columns);
      SAMEBITS_UNROLL for (int four = 0; four < kQuads; ++four) fours[four] = pointer_barrier(fours[four] + 4);
      SAMEBITS_UNROLL for (int column = 0; column < 4; ++column) take(first + column, columns[column]);
    }
  }

 private:
  std::int64_t offsets_[4];
  const float* fours_[kVectors * kQuads];
};

// Folds kColumns columns from `at` on, less the first `skipped`.
template <int kVectors, int kColumns, class Reader, class State, class Fold, class Ahead>
SAMEBITS_INLINE void fold_columns(Reader& reader, std::int64_t at, std::int64_t skipped, State* states,
                                  const Fold& fold, const Ahead& ahead) {
  ahead.template fetch<kVectors * kColumns * kLanes>(at * kVectors * kLanes);
  SAMEBITS_UNROLL for (int vector = 0; vector < kVectors; ++vector) {
    State state = states[vector];  // A barrier on an element would keep the whole array in memory.
    reader.template read<kColumns>(vector, at, [&](int column, Floats values) SAMEBITS_INLINED {
      if (column >= skipped) state = fold(state, values);
      if constexpr (kVectors > 1 && std::is_same_v<State, Floats>) {
        if (column % 4 == 3) value_barrier(state);
      }
    });
    states[vector] = state;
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
  ColumnReader<kVectors, Rows> reader(rows, begin);
  std::int64_t at = begin;
  for (; at + 8 <= end; at += 8) fold_columns<kVectors, 8>(reader, at, 0, states, fold, ahead);
  if (at + 4 <= end) {
    fold_columns<kVectors, 4>(reader, at, 0, states, fold, ahead);
    at += 4;
  }
  if (at >= end) return;
  const std::int64_t skipped = 4 - (end - at);
  if (skipped < 1 || skipped > 3) __builtin_unreachable();
  reader.step_back(skipped);
  fold_columns<kVectors, 4>(reader, end - 4, skipped, states, fold, ahead);
}

// Lane `j` folds the first `length` floats of `rows[j]`, for `j < count`. Spare lanes repeat the last row.
template <class Rows, class Fold = Add>
SAMEBITS_INLINE Floats fold_some_rows(const Rows& rows, std::int64_t count, std::int64_t length, Floats start,
                                      const Fold& fold = {}, const ReadAhead<>& ahead = {}) {
  const float* starts[kLanes];
  for (int lane = 0; lane < kLanes; ++lane) starts[lane] = rows[lane < count ? lane : count - 1];
  fold_rows<1>(starts, 0, length, &start, fold, ahead);
  return start;
}

SAMEBITS_TARGET_END
