#pragma once

// Takes the place of fast/simd/scalar.hpp in the symbolic build.

#include <bit>
#include <concepts>
#include <cstdint>

#include "fast/simd/constants.hpp"
#include "fast/simd/inline.hpp"
#include "properties/symbolic/engine/steps.hpp"
#include "reference/ops/functions.hpp"

namespace samebits::fast {

inline std::int32_t bits_of(float value) {
  return std::bit_cast<std::int32_t>(symbolic::constant_for("reads the bits of data", value));
}
inline float from_bits(std::int32_t bits) { return std::bit_cast<float>(bits); }
template <std::integral Integer>
float to_float(Integer number) {
  return static_cast<float>(number);
}
inline float to_float(double number) { return static_cast<float>(number); }
inline std::int64_t to_integer(float value) {
  return reference::truncated(symbolic::constant_for("makes an integer of data", value));
}
inline double to_double(float value) { return symbolic::constant_for("plans by the values of data", value); }

inline float add(float a, float b) { return symbolic::step(symbolic::Op::add, a, b); }
inline float sub(float a, float b) { return symbolic::step(symbolic::Op::sub, a, b); }
inline float mul(float a, float b) { return symbolic::step(symbolic::Op::mul, a, b); }
inline float div(float a, float b) { return symbolic::step(symbolic::Op::div, a, b); }
inline float square_root(float value) { return symbolic::step(symbolic::Op::root, value); }
inline float mul_add(float a, float b, float total) { return add(total, mul(a, b)); }

inline bool is_less(float a, float b) { return symbolic::holds({symbolic::Predicate::less, a, b}); }
inline bool is_greater(float a, float b) { return symbolic::holds({symbolic::Predicate::greater, a, b}); }
inline bool is_equal(float a, float b) { return symbolic::holds({symbolic::Predicate::equal, a, b}); }
inline bool is_nan(float value) { return symbolic::holds({symbolic::Predicate::nan, value}); }
inline bool is_finite(float value) { return symbolic::holds({symbolic::Predicate::finite, value}); }

inline float greater_of(float a, float b) { return symbolic::step(symbolic::Op::greater, a, b); }
inline float lesser_of(float a, float b) { return symbolic::step(symbolic::Op::lesser, a, b); }
inline float greater_or_nan(float a, float b) { return symbolic::step(symbolic::Op::nan_or, a, greater_of(a, b)); }
inline float lesser_or_nan(float a, float b) { return symbolic::step(symbolic::Op::nan_or, a, lesser_of(a, b)); }

inline float canonical(float value) { return symbolic::step(symbolic::Op::canonical, value); }

}  // namespace samebits::fast
