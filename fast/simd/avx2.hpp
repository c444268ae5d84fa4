#pragma once

// The AVX2 target. Each function does what its namesake in portable.hpp does.

#include <immintrin.h>

#include "fast/simd/vectors.hpp"

SAMEBITS_TARGET_BEGIN

SAMEBITS_INLINE Floats broadcast(float value) { return _mm256_set1_ps(value); }

SAMEBITS_INLINE Floats load_first(const float* source, std::int64_t count) {
  if (__builtin_constant_p(count) && count == kLanes) return load(source);
  return _mm256_maskload_ps(source, __m256i(lane_numbers() < static_cast<std::int32_t>(count)));
}

// In pieces: a masked store takes 40 micro-operations on Zen 3.
SAMEBITS_INLINE void store_first(float* target, Floats value, std::int64_t count) {
  if (count == kLanes) return store(target, value);
  __m128 rest = _mm256_castps256_ps128(value);
  if ((count & 4) != 0) {
    _mm_storeu_ps(target, rest);
    rest = _mm256_extractf128_ps(value, 1);
    target += 4;
  }
  if ((count & 2) != 0) {
    std::memcpy(target, &rest, 2 * sizeof(float));
    rest = _mm_movehl_ps(rest, rest);
    target += 2;
  }
  if ((count & 1) != 0) _mm_store_ss(target, rest);
}

template <class Rows>
SAMEBITS_INLINE Floats load_quads(const Rows& rows, int row, std::int64_t offset) {
  return _mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps(rows[row] + offset)),
                              _mm_loadu_ps(rows[row + 4] + offset), 1);
}

SAMEBITS_INLINE void stream(float* target, Floats value) { _mm256_stream_ps(target, value); }
SAMEBITS_INLINE void finish_streams() { _mm_sfence(); }

SAMEBITS_INLINE unsigned sign_bits(Ints mask) { return static_cast<unsigned>(_mm256_movemask_ps(__m256(mask))); }

SAMEBITS_INLINE Floats native_fused_mul_add(Floats a, Floats b, Floats total) { return _mm256_fmadd_ps(a, b, total); }

SAMEBITS_INLINE Floats native_square_root(Floats value) { return _mm256_sqrt_ps(value); }

SAMEBITS_INLINE Floats look_up(const float* table, Ints entries) {
  return _mm256_blendv_ps(_mm256_permutevar8x32_ps(load(table), __m256i(entries)),
                          _mm256_permutevar8x32_ps(load(table + kLanes), __m256i(entries)), __m256(entries > 7));
}
SAMEBITS_INLINE Floats pick(const float* window, Ints entries) { return look_up(window, entries); }

SAMEBITS_INLINE Floats native_max(Floats a, Floats b) { return _mm256_max_ps(a, b); }
SAMEBITS_INLINE Floats native_min(Floats a, Floats b) { return _mm256_min_ps(a, b); }

SAMEBITS_INLINE Floats evens(Floats a, Floats b) {
  return Floats(_mm256_permute4x64_pd(__m256d(_mm256_shuffle_ps(a, b, 0x88)), 0xd8));
}
SAMEBITS_INLINE Floats odds(Floats a, Floats b) {
  return Floats(_mm256_permute4x64_pd(__m256d(_mm256_shuffle_ps(a, b, 0xdd)), 0xd8));
}

SAMEBITS_INLINE Floats interleave_low(Floats a, Floats b) {
  return _mm256_permute2f128_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), 0x20);
}
SAMEBITS_INLINE Floats interleave_high(Floats a, Floats b) {
  return _mm256_permute2f128_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), 0x31);
}

SAMEBITS_INLINE void transpose_quads(Floats* v) {
  const __m256 low01 = _mm256_unpacklo_ps(v[0], v[1]);
  const __m256 high01 = _mm256_unpackhi_ps(v[0], v[1]);
  const __m256 low23 = _mm256_unpacklo_ps(v[2], v[3]);
  const __m256 high23 = _mm256_unpackhi_ps(v[2], v[3]);
  v[0] = _mm256_shuffle_ps(low01, low23, 0x44);
  v[1] = _mm256_shuffle_ps(low01, low23, 0xee);
  v[2] = _mm256_shuffle_ps(high01, high23, 0x44);
  v[3] = _mm256_shuffle_ps(high01, high23, 0xee);
}

SAMEBITS_INLINE void transpose(Floats* v) {
  transpose_quads(v);
  transpose_quads(v + 4);
  SAMEBITS_UNROLL for (int row = 0; row < 4; ++row) {
    const Floats upper = v[row];
    v[row] = _mm256_permute2f128_ps(upper, v[row + 4], 0x20);
    v[row + 4] = _mm256_permute2f128_ps(upper, v[row + 4], 0x31);
  }
}

SAMEBITS_TARGET_END
