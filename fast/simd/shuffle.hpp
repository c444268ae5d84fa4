#pragma once

// Moving words between lanes, for any number of lanes. No word is changed on the way.

#include <utility>

#include "fast/simd/arithmetic.hpp"

SAMEBITS_TARGET_BEGIN

template <auto kSource, int... kArguments, class Vector, int... kLane>
SAMEBITS_INLINE Vector shuffle(Vector a, Vector b, std::integer_sequence<int, kLane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, kSource(kLane, kArguments...)...);
}

// Lane `i` is lane `kSource(i, kArguments...)` of `a` followed by `b`. `kSource` is a constexpr function.
template <auto kSource, int... kArguments, class Vector>
SAMEBITS_INLINE Vector shuffle(Vector a, Vector b) {
  return shuffle<kSource, kArguments...>(a, b, std::make_integer_sequence<int, sizeof(Vector) / sizeof(float)>());
}

constexpr int lane_partner(int lane, int distance) { return lane ^ distance; }

constexpr int mirrored_lane(int lane) { return kLanes - 1 - lane; }
SAMEBITS_INLINE Floats reversed(Floats v) { return shuffle<mirrored_lane>(v, v); }

// The greatest lane, by a tree of `greater_of`. So it may be either zero where both occur, and any lane if one is NaN.
template <int kDistance = kLanes / 2>
SAMEBITS_INLINE float greatest_lane(Floats v) {
  if constexpr (kDistance == 0) {
    return v[0];
  } else {
    return greatest_lane<kDistance / 2>(greater_of(v, shuffle<lane_partner, kDistance>(v, v)));
  }
}

// `quad` should be a constant once loops are unrolled.
SAMEBITS_INLINE Quad quad_of(Floats v, int quad) {
  constexpr int kSecond = 4 % kLanes;
  constexpr int kThird = 8 % kLanes;
  constexpr int kLast = kLanes - 4;
  if (quad == 0) return __builtin_shufflevector(v, v, 0, 1, 2, 3);
  if (quad == 1) return __builtin_shufflevector(v, v, kSecond, kSecond + 1, kSecond + 2, kSecond + 3);
  if (quad == 2) return __builtin_shufflevector(v, v, kThird, kThird + 1, kThird + 2, kThird + 3);
  return __builtin_shufflevector(v, v, kLast, kLast + 1, kLast + 2, kLast + 3);
}

// Four columns of kLanes rows: lane `j` of `columns[i]` is `rows[j][offset + i]`. The loads do the part of the
// transpose that crosses quads. `rows` is anything whose `[j]` is a pointer to row `j`.
template <class Rows>
SAMEBITS_INLINE void load_four_columns(const Rows& rows, std::int64_t offset, Floats* columns) {
  SAMEBITS_UNROLL for (int row = 0; row < 4; ++row) columns[row] = load_quads(rows, row, offset);
  transpose_quads(columns);
}

// The same for four columns or kLanes. The latter takes fewer loads and more shuffles.
template <int kColumns, class Rows>
SAMEBITS_INLINE void load_columns(const Rows& rows, std::int64_t offset, Floats* columns) {
  if constexpr (kColumns == kLanes) {
    SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) columns[lane] = load(rows[lane] + offset);
    transpose(columns);
  } else {
    load_four_columns(rows, offset, columns);
  }
}

// The inverse of `load_four_columns`: calls `put(j, quad)` with the four values of each row `j`. Clobbers `columns`.
template <class Put>
SAMEBITS_INLINE void for_each_row_quad(Floats* columns, const Put& put) {
  transpose_quads(columns);
  SAMEBITS_UNROLL for (int row = 0; row < kLanes; ++row) put(row, quad_of(columns[row % 4], row / 4));
}

SAMEBITS_TARGET_END
