#pragma once

// The lane type for any CPU, on the compiler's 128-bit vectors: SSE2 on x86-64, NEON on AArch64.
// Each function does what its namesake in lanes_avx2.hpp does.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <utility>

namespace samebits::fast::portable {

inline constexpr int kLanes = 4;

#include "fast/runtime/lanes.inc"

SAMEBITS_INLINE Floats broadcast(float value) { return Floats{value, value, value, value}; }

SAMEBITS_INLINE Floats load_first(const float* source, std::int64_t count) {
  if (count == kLanes) return load(source);
  return Floats{count > 0 ? source[0] : 0.0F, count > 1 ? source[1] : 0.0F, count > 2 ? source[2] : 0.0F, 0.0F};
}

SAMEBITS_INLINE void store_first(float* target, Floats value, std::int64_t count) {
  if (count == kLanes) return store(target, value);
  if (count > 0) target[0] = value[0];
  if (count > 1) target[1] = value[1];
  if (count > 2) target[2] = value[2];
}

SAMEBITS_INLINE void stream(float* target, Floats value) { store(target, value); }
SAMEBITS_INLINE void finish_streams() {}

SAMEBITS_INLINE unsigned lane_bits(Ints mask) {
  Ints bits = mask & Ints{1, 2, 4, 8};
  bits |= __builtin_shufflevector(bits, bits, 2, 3, 0, 1);
  return static_cast<unsigned>(bits[0] | bits[1]);
}

SAMEBITS_INLINE Floats greater_of(Floats a, Floats b) { return a > b ? a : b; }
SAMEBITS_INLINE Floats lesser_of(Floats a, Floats b) { return a < b ? a : b; }

SAMEBITS_INLINE Floats evens(Floats a, Floats b) { return __builtin_shufflevector(a, b, 0, 2, 4, 6); }
SAMEBITS_INLINE Floats odds(Floats a, Floats b) { return __builtin_shufflevector(a, b, 1, 3, 5, 7); }
SAMEBITS_INLINE Floats interleave_low(Floats a, Floats b) { return __builtin_shufflevector(a, b, 0, 4, 1, 5); }
SAMEBITS_INLINE Floats interleave_high(Floats a, Floats b) { return __builtin_shufflevector(a, b, 2, 6, 3, 7); }

SAMEBITS_INLINE void transpose_quads(Floats* v) {
  const Floats low02 = interleave_low(v[0], v[2]);
  const Floats high02 = interleave_high(v[0], v[2]);
  const Floats low13 = interleave_low(v[1], v[3]);
  const Floats high13 = interleave_high(v[1], v[3]);
  v[0] = interleave_low(low02, low13);
  v[1] = interleave_high(low02, low13);
  v[2] = interleave_low(high02, high13);
  v[3] = interleave_high(high02, high13);
}

SAMEBITS_INLINE void transpose(Floats* v) { transpose_quads(v); }

template <class Rows>
SAMEBITS_INLINE void load_four_columns(const Rows& rows, std::int64_t offset, Floats* columns) {
  SAMEBITS_UNROLL for (int row = 0; row < 4; ++row) columns[row] = load(rows[row] + offset);
  transpose_quads(columns);
}

}  // namespace samebits::fast::portable
