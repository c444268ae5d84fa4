#pragma once

// The target for any CPU, on the compiler's 128-bit vectors: SSE2 on x86-64, and NEON on AArch64.

#if defined(__aarch64__)
#include <arm_neon.h>
#else
#include <xmmintrin.h>
#endif

#include "fast/simd/vectors.hpp"

SAMEBITS_TARGET_BEGIN

SAMEBITS_INLINE Floats broadcast(float value) { return Floats{value, value, value, value}; }

// The first `count` floats, 0 <= count <= kLanes, and then +0.0. Touches nothing past them.
SAMEBITS_INLINE Floats load_first(const float* source, std::int64_t count) {
  if (count == kLanes) return load(source);
  return Floats{count > 0 ? source[0] : 0.0F, count > 1 ? source[1] : 0.0F, count > 2 ? source[2] : 0.0F, 0.0F};
}

// Stores the first `count` lanes, 0 <= count <= kLanes.
SAMEBITS_INLINE void store_first(float* target, Floats value, std::int64_t count) {
  if (count == kLanes) return store(target, value);
  if (count > 0) target[0] = value[0];
  if (count > 1) target[1] = value[1];
  if (count > 2) target[2] = value[2];
}

// Quad `q` is the four floats from `rows[row + 4 * q] + offset`.
template <class Rows>
SAMEBITS_INLINE Floats load_quads(const Rows& rows, int row, std::int64_t offset) {
  return load(rows[row] + offset);
}

// A store that may bypass the cache, to an address aligned to a vector. A task that uses it ends with `finish_streams`.
SAMEBITS_INLINE void stream(float* target, Floats value) { store(target, value); }
SAMEBITS_INLINE void finish_streams() {}

// Bit `i` is set if lane `i` of the mask, which is 0 or -1, is.
SAMEBITS_INLINE unsigned sign_bits(Ints mask) {
  Ints bits = mask & Ints{1, 2, 4, 8};
  bits |= __builtin_shufflevector(bits, bits, 2, 3, 0, 1);
  return static_cast<unsigned>(bits[0] | bits[1]);
}

// The C library's function uses the instruction where the CPU has it, and gives the same bits where it does not.
SAMEBITS_INLINE Floats native_fused_mul_add(Floats a, Floats b, Floats total) {
#if defined(__aarch64__)
  return vfmaq_f32(total, a, b);
#else
  for (int lane = 0; lane < kLanes; ++lane) total[lane] = __builtin_fmaf(a[lane], b[lane], total[lane]);
  return total;
#endif
}

SAMEBITS_INLINE Floats native_square_root(Floats value) {
#if defined(__aarch64__)
  return vsqrtq_f32(value);
#else
  return _mm_sqrt_ps(value);
#endif
}

// Each lane's entry of a table of 16.
SAMEBITS_INLINE Floats look_up(const float* table, Ints entries) {
  return Floats{table[entries[0]], table[entries[1]], table[entries[2]], table[entries[3]]};
}

// The same for a table of two vectors.
SAMEBITS_INLINE Floats pick(const float* window, Ints entries) { return look_up(window, entries); }

// Each gives `b` where the two are equal or either is NaN.
SAMEBITS_INLINE Floats native_max(Floats a, Floats b) { return a > b ? a : b; }
SAMEBITS_INLINE Floats native_min(Floats a, Floats b) { return a < b ? a : b; }

// The even, or odd, lanes of `a` followed by those of `b`.
SAMEBITS_INLINE Floats evens(Floats a, Floats b) { return __builtin_shufflevector(a, b, 0, 2, 4, 6); }
SAMEBITS_INLINE Floats odds(Floats a, Floats b) { return __builtin_shufflevector(a, b, 1, 3, 5, 7); }

// The first, or second, half of a0 b0 a1 b1 ...
SAMEBITS_INLINE Floats interleave_low(Floats a, Floats b) { return __builtin_shufflevector(a, b, 0, 4, 1, 5); }
SAMEBITS_INLINE Floats interleave_high(Floats a, Floats b) { return __builtin_shufflevector(a, b, 2, 6, 3, 7); }

// Transposes the 4x4 block in each quad of four vectors.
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

// Lane `j` of `v[i]` trades places with lane `i` of `v[j]`, for kLanes vectors.
SAMEBITS_INLINE void transpose(Floats* v) { transpose_quads(v); }

SAMEBITS_TARGET_END
