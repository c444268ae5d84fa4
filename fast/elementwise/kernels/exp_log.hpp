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
template <class... Lower>
SAMEBITS_INLINE Floats polynomial(Floats x, float highest, Lower... lower) {
  Floats value = broadcast(highest);
  ((value = add(mul(value, x), lower)), ...);
  return value;
}

SAMEBITS_INLINE Floats power_of_two(Ints exponent) { return from_bits((exponent + 127) << 23); }

SAMEBITS_INLINE Floats exp_of(Floats x) {
  constexpr float kRounder = 0x1.8p23F;
  // A NaN becomes the lower bound here, which keeps the integers below in range, and comes back at the end.
  const Floats bounded = lesser_of(greater_of(x, broadcast(-104.0F)), broadcast(89.0F));
  const Floats shifted = add(mul(bounded, 0x1.715476p0F), kRounder);
  const Floats n = sub(shifted, kRounder);
  const Floats high = sub(bounded, mul(n, kLn2High));
  const Floats low = mul(n, kLn2Low);
  const Floats r = sub(high, low);
  const Floats series = polynomial(r, 1.0F / 5040, 1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F);
  const Floats near_one = add(1.0F, add(high, sub(mul(mul(r, r), series), low)));
  // The first factor keeps the product normal and exact, so a subnormal result is rounded only once more.
  const Ints exponent = bits_of(shifted) - bits_of(kRounder);
  const Ints half = exponent >> 1;
  const Floats result = mul(mul(near_one, power_of_two(half)), power_of_two(exponent - half));
  return select(is_nan(x), x, result);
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
