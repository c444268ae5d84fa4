#pragma once

// The lane type's functions on single floats, for any source of the library. Each is one IEEE operation, rounded to
// nearest even.

#include <bit>
#include <concepts>
#include <cstdint>

#include "fast/simd/constants.hpp"
#include "fast/simd/inline.hpp"

namespace samebits::fast {

SAMEBITS_INLINE std::int32_t bits_of(float value) { return std::bit_cast<std::int32_t>(value); }
SAMEBITS_INLINE float from_bits(std::int32_t bits) { return std::bit_cast<float>(bits); }
// The nearest float.
template <std::integral Integer>
SAMEBITS_INLINE float to_float(Integer number) {
  return static_cast<float>(number);
}
SAMEBITS_INLINE float to_float(double number) { return static_cast<float>(number); }
// Toward zero. Past the range it gives the nearer end, and for a NaN 0, since CPUs disagree on both.
SAMEBITS_INLINE std::int64_t to_integer(float value) {
  if (__builtin_fabsf(value) < 0x1p63F) return static_cast<std::int64_t>(value);
  return value > 0 ? INT64_MAX : value < 0 ? INT64_MIN : 0;
}
// Exact. Planners estimate in doubles, which never reach a result.
SAMEBITS_INLINE double to_double(float value) { return value; }

SAMEBITS_INLINE float add(float a, float b) { return a + b; }
SAMEBITS_INLINE float sub(float a, float b) { return a - b; }
SAMEBITS_INLINE float mul(float a, float b) { return a * b; }
SAMEBITS_INLINE float div(float a, float b) { return a / b; }
SAMEBITS_INLINE float square_root(float value) { return __builtin_sqrtf(value); }
// Two roundings: the product's, and then the sum's.
SAMEBITS_INLINE float mul_add(float a, float b, float total) { return add(total, mul(a, b)); }

// A branch on data goes through one of these. A comparison with a NaN is false.
SAMEBITS_INLINE bool is_less(float a, float b) { return a < b; }
SAMEBITS_INLINE bool is_greater(float a, float b) { return a > b; }
SAMEBITS_INLINE bool is_equal(float a, float b) { return a == b; }
SAMEBITS_INLINE bool is_nan(float value) { return __builtin_isnan(value); }
SAMEBITS_INLINE bool is_finite(float value) { return __builtin_isfinite(value); }

// Each gives `b` if the two are equal or either is NaN.
SAMEBITS_INLINE float greater_of(float a, float b) { return a > b ? a : b; }
SAMEBITS_INLINE float lesser_of(float a, float b) { return a < b ? a : b; }
// NaN if either is.
SAMEBITS_INLINE float greater_or_nan(float a, float b) { return is_nan(a) ? a : greater_of(a, b); }
SAMEBITS_INLINE float lesser_or_nan(float a, float b) { return is_nan(a) ? a : lesser_of(a, b); }

// CPUs disagree on a NaN's sign and payload, so every computed result passes through this.
SAMEBITS_INLINE float canonical(float value) { return is_nan(value) ? from_bits(kCanonicalNanBits) : value; }

}  // namespace samebits::fast
