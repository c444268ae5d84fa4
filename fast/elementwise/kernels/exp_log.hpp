#pragma once

// exp and log on vectors. Every lane takes the reference's steps in the reference's order, with a select where the
// reference has a branch, and powers of two put together from bits.

#include "fast/simd/simd.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

// ln 2 in two parts. The first has 15 bits, so its product with any exponent is exact.
inline constexpr float kLn2High = 0x1.62e4p-1F;
inline constexpr float kLn2Low = 0x1.7f7d1cp-20F;

// A polynomial in `x` by Horner's rule, with the coefficient of the highest power first.
template <class Number, class... Lower>
SAMEBITS_INLINE Floats polynomial(Floats x, Number highest, Number next, Lower... lower) {
  Floats value = add(mul(highest, x), next);
  ((value = add(mul(value, x), lower)), ...);
  return value;
}

// e^x is `2^n * (1 + rest)`. A NaN gives NaNs.
struct Exponential {
  SAMEBITS_INLINE explicit Exponential(Floats x) : n(exponent_of(x)), rest(rest_of(x, mul(n, kLn2Low))) {}
  // Of a sum whose first term is exact, and whose second is small.
  SAMEBITS_INLINE Exponential(Floats head, Floats tail)
      : n(exponent_of(add(head, tail))), rest(rest_of(head, sub(mul(n, kLn2Low), tail))) {}

  Floats n, rest;

 private:
  static SAMEBITS_INLINE Floats exponent_of(Floats x) { return sub(add(mul(x, 0x1.715476p0F), kRounder), kRounder); }

  SAMEBITS_INLINE Floats rest_of(Floats x, Floats low) const {
    const Floats high = sub(x, mul(n, kLn2High));
    const Floats r = sub(high, low);
    const Floats series = polynomial(r, 1.0F / 5040, 1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F);
    return add(high, sub(mul(mul(r, r), series), low));
  }
};

// Keeps a NaN.
SAMEBITS_INLINE Floats between(float least, float most, Floats x) {
  return lesser_of(broadcast(most), greater_of(broadcast(least), x));
}

SAMEBITS_INLINE Floats exp_of(Floats x) {
  const Exponential e(between(-104.0F, 89.0F, x));
  // Masks make such inputs common, and an Intel core takes a hundred cycles to round a product down to zero.
  return times_power_of_two(zero_where(is_less(x, -104.0F), add(1.0F, e.rest)), e.n);
}

SAMEBITS_INLINE Floats log_of(Floats x) {
  constexpr std::int32_t kRootHalfBits = 0x3f3504f3;
  const Ints subnormal = is_less(x, 0x1p-126F);
  const Ints offset = (bits_of(select(subnormal, mul(x, 0x1p23F), x)) & 0x7fffffff) - kRootHalfBits;
  const Floats k = to_float((offset >> 23) - (subnormal & 23));
  const Floats f = sub(from_bits((offset & 0x7fffff) + kRootHalfBits), 1.0F);
  const Floats s = div(f, add(2.0F, f));
  const Floats z = mul(s, s);
  const Floats series = polynomial(z, 2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3);
  const Floats half_square = mul(mul(0.5F, f), f);
  const Floats small_terms = add(mul(s, add(half_square, mul(series, z))), mul(k, kLn2Low));
  const Floats finite = add(mul(k, kLn2High), sub(f, sub(half_square, small_terms)));
  const Floats positive = select(is_equal(x, kInfinity), x, finite);
  const Floats nan = from_bits(broadcast_int(kCanonicalNanBits));
  const Floats not_positive = select(is_equal(x, 0.0F), broadcast(kMinusInfinity), nan);
  return select(is_greater(x, 0.0F), positive, not_positive);
}

}  // namespace
SAMEBITS_TARGET_END
