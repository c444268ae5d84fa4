#pragma once

// The functions whose steps are in binary64, which leaves room to round only once, at the end. Each lane takes the
// reference's steps, with a select where the reference has a branch. docs/functions.md lists them.

#include <limits>
#include <numbers>
#include <utility>

#include "fast/simd/simd.hpp"

SAMEBITS_TARGET_BEGIN
namespace binary64 {

using Doubles = double __attribute__((vector_size(sizeof(Floats))));  // Half as many lanes.
using Bits = std::uint64_t __attribute__((vector_size(sizeof(Floats))));

inline constexpr double kRounder = 0x1.8p52;
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr std::uint64_t kSign = std::uint64_t{1} << 63;

template <int kFirst, int... kLane>
SAMEBITS_INLINE Doubles widened(Floats x, std::integer_sequence<int, kLane...> /*lanes*/) {
  using Wide = double __attribute__((vector_size(2 * sizeof(Floats))));
  const Wide wide = __builtin_convertvector(x, Wide);
  return __builtin_shufflevector(wide, wide, (kFirst + kLane)...);
}

template <int... kLane>
SAMEBITS_INLINE Floats narrowed(Doubles low, Doubles high, std::integer_sequence<int, kLane...> /*lanes*/) {
  return __builtin_convertvector(__builtin_shufflevector(low, high, kLane...), Floats);
}

// Applies a function of this file to floats.
template <auto kFunction, class... Operands>
SAMEBITS_INLINE Floats on_floats(Operands... x) {
  constexpr std::make_integer_sequence<int, kLanes / 2> kHalf;
  return narrowed(kFunction(widened<0>(x, kHalf)...), kFunction(widened<kLanes / 2>(x, kHalf)...),
                  std::make_integer_sequence<int, kLanes>());
}

SAMEBITS_INLINE Doubles each(double value) { return value - Doubles{}; }
SAMEBITS_INLINE Doubles magnitude(Doubles x) { return Doubles(Bits(x) & ~kSign); }
// `value`, negated where `x` has a sign.
SAMEBITS_INLINE Doubles signed_by(Doubles x, Doubles value) { return Doubles(Bits(value) ^ (Bits(x) & kSign)); }
// For at most 2^51.
SAMEBITS_INLINE Doubles nearest_whole(Doubles x) { return (x + kRounder) - kRounder; }
// Each keeps a NaN.
SAMEBITS_INLINE Doubles at_most(double bound, Doubles x) { return x > bound ? each(bound) : x; }
SAMEBITS_INLINE Doubles at_least(double bound, Doubles x) { return x < bound ? each(bound) : x; }

template <class... Lower>
SAMEBITS_INLINE Doubles polynomial(Doubles x, double highest, Lower... lower) {
  Doubles value = each(highest);
  ((value = value * x + lower), ...);
  return value;
}

// e^x is `scale * (1 + rest)`.
struct Exponential {
  SAMEBITS_INLINE explicit Exponential(Doubles x) {
    const Doubles bounded = at_most(300, at_least(-300, x));
    const Doubles shifted = bounded * std::numbers::log2e + kRounder;
    const Doubles r = bounded - (shifted - kRounder) * std::numbers::ln2;
    scale = Doubles((Bits(shifted) + 1023) << 52);
    rest = r * polynomial(r, 1.0 / 40320, 1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1.0);
  }

  Doubles scale, rest;
};

SAMEBITS_INLINE Doubles exp(Doubles x) {
  const Exponential e(x);
  return e.scale * (1.0 + e.rest);
}

SAMEBITS_INLINE Doubles exp2(Doubles x) { return exp(x * std::numbers::ln2); }

SAMEBITS_INLINE Doubles expm1(Doubles x) {
  const Exponential e(x);
  return x == 0 ? x : e.scale * e.rest + (e.scale - 1.0);
}

// No float is subnormal in binary64.
SAMEBITS_INLINE Doubles log(Doubles x) {
  constexpr std::uint64_t kRootHalf = 0x3fe6a09e667f3bcd, kFraction = (std::uint64_t{1} << 52) - 1;
  constexpr std::uint64_t kBias = std::uint64_t{1023} << 52;
  const Bits offset = Bits(x) + (kBias - kRootHalf);
  const Doubles k = Doubles(offset >> 52 | Bits(each(0x1p52))) - (0x1p52 + 1023);
  const Doubles m = Doubles((offset & kFraction) + kRootHalf);
  const Doubles s = (m - 1.0) / (m + 1.0);
  const Doubles series = polynomial(s * s, 2.0 / 13, 2.0 / 11, 2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2.0);
  const Doubles positive = x == kInfinity ? x : k * std::numbers::ln2 + s * series;
  return x > 0 ? positive : x == 0 ? each(-kInfinity) : each(kNan);
}

SAMEBITS_INLINE Doubles log2(Doubles x) { return log(x) * std::numbers::log2e; }
SAMEBITS_INLINE Doubles log10(Doubles x) { return log(x) * std::numbers::log10e; }
SAMEBITS_INLINE Doubles log1p(Doubles x) { return magnitude(x) < 0x1p-20 ? x * (1.0 - 0.5 * x) : log(1.0 + x); }

SAMEBITS_INLINE Doubles softplus(Doubles x) { return at_least(0, x) + log1p(exp(-magnitude(x))); }

SAMEBITS_INLINE Doubles tanh_gelu(Doubles x) {
  const Doubles bounded = at_least(-20, x);
  return bounded / (1.0 + exp(bounded * polynomial(bounded * bounded, -0.0713548162726002, -1.5957691216057308)));
}

SAMEBITS_INLINE Doubles pow(Doubles x, Doubles y) {
  const Doubles size = magnitude(x);
  const Doubles power = ((size == 1.0) & (y == y)) ? each(1) : exp(y * log(size));  // NOLINT(misc-redundant-expression)
  // Every float from 2^24 on is even.
  const Doubles bounded = at_most(0x1p24, magnitude(y));
  const Longs is_whole = nearest_whole(bounded) == bounded;
  const Longs is_even = nearest_whole(0.5 * bounded) == 0.5 * bounded;
  const Doubles result = is_whole & ~is_even ? signed_by(x, power) : power;
  return ((y == 0) | (x == 1.0)) ? each(1) : ((x < 0) & (x > -kInfinity) & ~is_whole) ? each(kNan) : result;
}

SAMEBITS_INLINE Doubles erfc_of_positive(Doubles x) {
  const Doubles a = at_most(10.5, x), u = 3.0 / (3.0 + a);
  return exp(-(a * a)) *
         (u * polynomial(u, -0.02700514338747124, 0.18125308980407812, -0.4858936843917502, 0.6578310757879262,
                         -0.5497151856986009, 0.4061419223276686, -0.057086729009472426, 0.17225122868698217,
                         0.14728608097986318, 0.17891268061232785, 0.1879576236096673, 0.18806704071935343));
}

SAMEBITS_INLINE Doubles erfc(Doubles x) {
  const Doubles tail = erfc_of_positive(magnitude(x));
  return x < 0 ? 2.0 - tail : tail;
}

SAMEBITS_INLINE Doubles erf(Doubles x) {
  const Doubles small = (2 * std::numbers::inv_sqrtpi * x) * polynomial(x * x, -1.0 / 42, 0.1, -1.0 / 3, 1.0);
  return magnitude(x) < 0.125 ? small : signed_by(x, 1.0 - erfc_of_positive(magnitude(x)));
}

SAMEBITS_INLINE Doubles erfinv(Doubles x) {
  const Doubles y = magnitude(x);
  Doubles a = log1p(-(y * y)) * (-0.25 * std::numbers::pi);
  for (int lane = 0; lane < kLanes / 2; ++lane) a[lane] = a[lane] > 0 ? __builtin_sqrt(a[lane]) : 0;
  for (int round = 0; round < 3; ++round) {
    const Doubles step = (erf(a) - y) * exp(a * a) * (0.5 / std::numbers::inv_sqrtpi);
    a = a - step / (1.0 + a * step);
  }
  return signed_by(x, y < 1.0 ? a : y == 1.0 ? each(kInfinity) : each(kNan));
}

// An angle that is not negative, as `quarters * pi / 2 + r`, and the sine and cosine of `r`.
struct Angle {
  SAMEBITS_INLINE explicit Angle(Doubles x) {
    quarters = nearest_whole(x * (2 * std::numbers::inv_pi));
    Doubles r = (x - quarters * 0x1.921fb544p0) - quarters * 0x1.0b4611a626331p-34;
    const Longs is_far = x >= 0x1p20;
    if (any(Ints(is_far))) {
      constexpr double kTwoOverPi[] = {0xa2f983p-24,  0x6e4e44p-48,  0x1529fcp-72,  0x2757d1p-96, 0xf534ddp-120,
                                       0xc0db62p-144, 0x95993cp-168, 0x439041p-192, 0xfe5163p-216};
      Doubles whole{}, fraction = x * 0.0;
      for (const double piece : kTwoOverPi) {
        const Doubles product = x * piece;
        fraction = fraction + (product < 0x1p50 ? product - 4.0 * nearest_whole(0.25 * product) : Doubles{});
        whole = whole + nearest_whole(fraction);
        fraction = fraction - nearest_whole(fraction);
      }
      quarters = is_far ? whole : quarters;
      r = is_far ? fraction * (0.5 * std::numbers::pi) : r;
    }
    const Doubles z = r * r;
    sine = r * polynomial(z, -1.0 / 39916800, 1.0 / 362880, -1.0 / 5040, 1.0 / 120, -1.0 / 6, 1.0);
    cosine = polynomial(z, -1.0 / 3628800, 1.0 / 40320, -1.0 / 720, 1.0 / 24, -0.5, 1.0);
  }

  // The sine of the angle plus this many quarter turns.
  SAMEBITS_INLINE Doubles sine_after(double turns) const {
    const Bits quadrant = Bits((quarters + turns) + kRounder), is_odd = -(quadrant & 1);
    return Doubles(((Bits(cosine) & is_odd) | (Bits(sine) & ~is_odd)) ^ (quadrant >> 1 << 63));
  }

  Doubles quarters, sine, cosine;
};

SAMEBITS_INLINE Doubles sin(Doubles x) { return signed_by(x, Angle(magnitude(x)).sine_after(0)); }
SAMEBITS_INLINE Doubles cos(Doubles x) { return Angle(magnitude(x)).sine_after(1); }
SAMEBITS_INLINE Doubles tan(Doubles x) {
  const Angle angle(magnitude(x));
  return signed_by(x, angle.sine_after(0) / angle.sine_after(1));
}

}  // namespace binary64
SAMEBITS_TARGET_END
