#pragma once

// The AVX-512 target. Each function does what its namesake in portable.hpp does.

#include <immintrin.h>

#include "fast/simd/vectors.hpp"

SAMEBITS_TARGET_BEGIN

SAMEBITS_INLINE Floats broadcast(float value) { return _mm512_set1_ps(value); }

SAMEBITS_INLINE __mmask16 first_lanes(std::int64_t count) { return static_cast<__mmask16>((1U << count) - 1); }
SAMEBITS_INLINE Floats load_first(const float* source, std::int64_t count) {
  return _mm512_maskz_loadu_ps(first_lanes(count), source);
}
SAMEBITS_INLINE void store_first(float* target, Floats value, std::int64_t count) {
  _mm512_mask_storeu_ps(target, first_lanes(count), value);
}

template <class Rows>
SAMEBITS_INLINE Floats load_quads(const Rows& rows, int row, std::int64_t offset) {
  __m512 quads = _mm512_zextps128_ps512(_mm_loadu_ps(rows[row] + offset));
  quads = _mm512_insertf32x4(quads, _mm_loadu_ps(rows[row + 4] + offset), 1);
  quads = _mm512_insertf32x4(quads, _mm_loadu_ps(rows[row + 8] + offset), 2);
  return _mm512_insertf32x4(quads, _mm_loadu_ps(rows[row + 12] + offset), 3);
}

SAMEBITS_INLINE void stream(float* target, Floats value) { _mm512_stream_ps(target, value); }
SAMEBITS_INLINE void finish_streams() { _mm_sfence(); }

SAMEBITS_INLINE unsigned sign_bits(Ints mask) { return _mm512_movepi32_mask(__m512i(mask)); }

SAMEBITS_INLINE Floats native_fused_mul_add(Floats a, Floats b, Floats total) { return _mm512_fmadd_ps(a, b, total); }

// The masked forms, because GCC 12 warns of an uninitialised operand in the plain ones.
SAMEBITS_INLINE Floats native_max(Floats a, Floats b) { return _mm512_maskz_max_ps(first_lanes(kLanes), a, b); }
SAMEBITS_INLINE Floats native_min(Floats a, Floats b) { return _mm512_maskz_min_ps(first_lanes(kLanes), a, b); }
SAMEBITS_INLINE Floats native_square_root(Floats value) { return _mm512_maskz_sqrt_ps(first_lanes(kLanes), value); }
SAMEBITS_INLINE Floats look_up(const float* table, Ints entries) {
  return _mm512_maskz_permutexvar_ps(first_lanes(kLanes), __m512i(entries), load(table));
}
SAMEBITS_INLINE Floats pick(const float* window, Ints entries) {
  return _mm512_permutex2var_ps(load(window), __m512i(entries), load(window + kLanes));
}

SAMEBITS_INLINE Floats evens(Floats a, Floats b) {
  return __builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
}
SAMEBITS_INLINE Floats odds(Floats a, Floats b) {
  return __builtin_shufflevector(a, b, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
}
SAMEBITS_INLINE Floats interleave_low(Floats a, Floats b) {
  return __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}
SAMEBITS_INLINE Floats interleave_high(Floats a, Floats b) {
  return __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
}

SAMEBITS_INLINE void transpose_quads(Floats* v) {
  Floats low[2];
  Floats high[2];
  SAMEBITS_UNROLL for (int pair = 0; pair < 2; ++pair) {
    const Floats a = v[2 * pair];
    const Floats b = v[2 * pair + 1];
    low[pair] = __builtin_shufflevector(a, b, 0, 16, 1, 17, 4, 20, 5, 21, 8, 24, 9, 25, 12, 28, 13, 29);
    high[pair] = __builtin_shufflevector(a, b, 2, 18, 3, 19, 6, 22, 7, 23, 10, 26, 11, 27, 14, 30, 15, 31);
  }
  v[0] = _mm512_shuffle_ps(low[0], low[1], 0x44);
  v[1] = _mm512_shuffle_ps(low[0], low[1], 0xee);
  v[2] = _mm512_shuffle_ps(high[0], high[1], 0x44);
  v[3] = _mm512_shuffle_ps(high[0], high[1], 0xee);
}

// The even, or odd, quads of `a` followed by those of `b`.
SAMEBITS_INLINE Floats even_quads(Floats a, Floats b) {
  return __builtin_shufflevector(a, b, 0, 1, 2, 3, 8, 9, 10, 11, 16, 17, 18, 19, 24, 25, 26, 27);
}
SAMEBITS_INLINE Floats odd_quads(Floats a, Floats b) {
  return __builtin_shufflevector(a, b, 4, 5, 6, 7, 12, 13, 14, 15, 20, 21, 22, 23, 28, 29, 30, 31);
}

SAMEBITS_INLINE void transpose(Floats* v) {
  SAMEBITS_UNROLL for (int row = 0; row < kLanes; row += 4) transpose_quads(v + row);
  SAMEBITS_UNROLL for (int row = 0; row < 4; ++row) {
    const Floats even_upper = even_quads(v[row], v[row + 4]);
    const Floats odd_upper = odd_quads(v[row], v[row + 4]);
    const Floats even_lower = even_quads(v[row + 8], v[row + 12]);
    const Floats odd_lower = odd_quads(v[row + 8], v[row + 12]);
    v[row] = even_quads(even_upper, even_lower);
    v[row + 4] = even_quads(odd_upper, odd_lower);
    v[row + 8] = odd_quads(even_upper, even_lower);
    v[row + 12] = odd_quads(odd_upper, odd_lower);
  }
}

SAMEBITS_TARGET_END
