#pragma once

// The lane type on AVX2, and the markers of the regions that may use it. The rest of the library is compiled for the
// oldest x86-64. Include every other header before a region opens, and keep the region inside namespace avx2:
// otherwise the linker could pick an AVX2 copy of a shared inline function.

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <utility>

#if defined(__clang__)
#define SAMEBITS_AVX2_BEGIN _Pragma("clang attribute push(__attribute__((target(\"avx2\"))), apply_to = function)")
#define SAMEBITS_AVX2_END _Pragma("clang attribute pop")
#else
#define SAMEBITS_AVX2_BEGIN _Pragma("GCC push_options") _Pragma("GCC target(\"avx2\")")
#define SAMEBITS_AVX2_END _Pragma("GCC pop_options")
#endif

SAMEBITS_AVX2_BEGIN
namespace samebits::fast::avx2 {

inline constexpr int kLanes = 8;

#include "fast/runtime/lanes.inc"

SAMEBITS_INLINE Floats broadcast(float value) { return _mm256_set1_ps(value); }

// The first `count` floats, 0 <= count <= kLanes, then +0.0. Touches nothing past them.
SAMEBITS_INLINE Floats load_first(const float* source, std::int64_t count) {
  return _mm256_maskload_ps(source, __m256i(lane_numbers() < static_cast<std::int32_t>(count)));
}

// Stores the first `count` lanes, 0 <= count <= kLanes. In pieces: a masked store takes 40 micro-operations on Zen 3.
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

// A store that bypasses the cache, to an address aligned to a vector. A task that uses it ends with `finish_streams`.
SAMEBITS_INLINE void stream(float* target, Floats value) { _mm256_stream_ps(target, value); }
SAMEBITS_INLINE void finish_streams() { _mm_sfence(); }

// Bit `i` is set if lane `i` of a comparison's result is true.
SAMEBITS_INLINE unsigned lane_bits(Ints mask) { return static_cast<unsigned>(_mm256_movemask_ps(__m256(mask))); }

// `a > b ? a : b` and `a < b ? a : b`: so `b` if they are equal or either is NaN.
SAMEBITS_INLINE Floats greater_of(Floats a, Floats b) { return _mm256_max_ps(a, b); }
SAMEBITS_INLINE Floats lesser_of(Floats a, Floats b) { return _mm256_min_ps(a, b); }

// The even, or odd, lanes of `a` followed by those of `b`.
SAMEBITS_INLINE Floats evens(Floats a, Floats b) {
  return Floats(_mm256_permute4x64_pd(__m256d(_mm256_shuffle_ps(a, b, 0x88)), 0xd8));
}
SAMEBITS_INLINE Floats odds(Floats a, Floats b) {
  return Floats(_mm256_permute4x64_pd(__m256d(_mm256_shuffle_ps(a, b, 0xdd)), 0xd8));
}

// The first, or second, half of a0 b0 a1 b1 ...
SAMEBITS_INLINE Floats interleave_low(Floats a, Floats b) {
  return _mm256_permute2f128_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), 0x20);
}
SAMEBITS_INLINE Floats interleave_high(Floats a, Floats b) {
  return _mm256_permute2f128_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), 0x31);
}

// Transposes the 4x4 block in each 128-bit half of four vectors.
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

// Lane `j` of `v[i]` trades places with lane `i` of `v[j]`, for kLanes vectors.
SAMEBITS_INLINE void transpose(Floats* v) {
  transpose_quads(v);
  transpose_quads(v + 4);
  SAMEBITS_UNROLL for (int row = 0; row < 4; ++row) {
    const Floats upper = v[row];
    v[row] = _mm256_permute2f128_ps(upper, v[row + 4], 0x20);
    v[row + 4] = _mm256_permute2f128_ps(upper, v[row + 4], 0x31);
  }
}

// Four columns of kLanes rows: lane `j` of `columns[i]` is `rows[j][offset + i]`. The loads do the step of the
// transpose that crosses halves. `rows` is an array of pointers, or a `StridedRows`.
template <class Rows>
SAMEBITS_INLINE void load_four_columns(const Rows& rows, std::int64_t offset, Floats* columns) {
  SAMEBITS_UNROLL for (int row = 0; row < 4; ++row) {
    columns[row] = _mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps(rows[row] + offset)),
                                        _mm_loadu_ps(rows[row + 4] + offset), 1);
  }
  transpose_quads(columns);
}

}  // namespace samebits::fast::avx2
SAMEBITS_AVX2_END
