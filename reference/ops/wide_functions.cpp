// The functions whose steps are in binary64. Each result is within about 2^-30 of the true value before it is rounded
// to a float. Of <cmath> this uses only what IEEE 754 defines to the bit.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "reference/ops/functions.hpp"
#include "reference/ops/polynomial.hpp"

namespace samebits::reference {
namespace {

using std::numbers::ln2;
using std::numbers::pi;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

float narrow(double value) { return static_cast<float>(value); }

// e^x is scale (1 + rest). Past 300 every float result has overflowed or vanished.
struct WideExponential {
  double scale;
  double rest;
};

WideExponential split_exponential(double x) {
  if (std::isnan(x)) return {x, x};
  x = std::clamp(x, -300.0, 300.0);
  const double n = std::rint(x * std::numbers::log2e);
  const double r = x - n * ln2;
  return {std::ldexp(1.0, static_cast<int>(n)),
          r * polynomial({1.0 / 40320, 1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1.0}, r)};
}

double wide_exp(double x) {
  const auto [scale, rest] = split_exponential(x);
  return scale * (1.0 + rest);
}

double wide_log(double x) {
  if (std::isnan(x) || x < 0.0) return kNan;
  if (x == 0.0) return -kInfinity;
  if (x == kInfinity) return x;
  int k = 0;
  double m = std::frexp(x, &k);
  if (m < std::numbers::sqrt2 / 2) {
    m *= 2.0;
    k -= 1;
  }
  const double s = (m - 1.0) / (m + 1.0);
  return k * ln2 + s * polynomial({2.0 / 13, 2.0 / 11, 2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2.0}, s * s);
}

double wide_log1p(double x) { return std::abs(x) < 0x1p-20 ? x * (1.0 - 0.5 * x) : wide_log(1.0 + x); }

// For a >= 0. The polynomial is fitted to erfc(a) e^(a^2) / u.
double upper_tail(double a) {
  a = std::min(a, 10.5);
  const double u = 3.0 / (3.0 + a);
  return wide_exp(-(a * a)) *
         (u * polynomial({-0.02700514338747124, 0.18125308980407812, -0.4858936843917502, 0.6578310757879262,
                          -0.5497151856986009, 0.4061419223276686, -0.057086729009472426, 0.17225122868698217,
                          0.14728608097986318, 0.17891268061232785, 0.1879576236096673, 0.18806704071935343},
                         u));
}

double wide_erf(double x) {
  if (std::abs(x) < 0.125) {
    return (2 * std::numbers::inv_sqrtpi * x) * polynomial({-1.0 / 42, 1.0 / 10, -1.0 / 3, 1.0}, x * x);
  }
  return std::copysign(1.0 - upper_tail(std::abs(x)), x);
}

// The sine of `a >= 0` plus some quarter turns.
double sine_after(double a, int quarters) {
  if (!std::isfinite(a)) return kNan;
  double r = 0.0;
  if (a < 0x1p20) {
    // pi / 2 in two parts, of which the first has 33 bits.
    const double n = std::rint(a * (2 * std::numbers::inv_pi));
    r = (a - n * 1.5707963267341256) - n * 6.077100506506192e-11;
    quarters += static_cast<int>(n);
  } else {
    // 2 / pi in digits of 24 bits. Each product is exact, and whole turns are dropped from it.
    double place = 1.0;
    for (const double digit : {10680707, 7228996, 1387004, 2578385, 16069853, 12639074, 9804092, 4427841, 16666979}) {
      place /= 0x1p24;
      const double product = a * (digit * place);
      r += product - 4.0 * std::rint(product / 4.0);
      quarters += static_cast<int>(std::rint(r));
      r -= std::rint(r);
    }
    r *= pi / 2;
  }
  const double value =
      (quarters & 1) == 0
          ? r * polynomial({-1.0 / 39916800, 1.0 / 362880, -1.0 / 5040, 1.0 / 120, -1.0 / 6, 1.0}, r * r)
          : polynomial({-1.0 / 3628800, 1.0 / 40320, -1.0 / 720, 1.0 / 24, -1.0 / 2, 1.0}, r * r);
  return (quarters & 2) == 0 ? value : -value;
}

double odd(float x, double for_magnitude) { return std::signbit(x) ? -for_magnitude : for_magnitude; }

}  // namespace

float exp2_of(float x) { return narrow(wide_exp(x * ln2)); }

float expm1_of(float x) {
  const auto [scale, rest] = split_exponential(x);
  return x == 0.0F ? x : narrow(scale * rest + (scale - 1.0));
}

float log2_of(float x) { return narrow(wide_log(x) * std::numbers::log2e); }
float log10_of(float x) { return narrow(wide_log(x) * std::numbers::log10e); }
float log1p_of(float x) { return narrow(wide_log1p(x)); }

float softplus_of(float x) { return narrow(std::max(x, 0.0F) + wide_log1p(wide_exp(-std::abs(x)))); }

// x (1 + tanh u) / 2 is x / (1 + e^-2u), which does not cancel. The constants are -2 sqrt(2 / pi) and 0.044715 of that.
float tanh_gelu_of(float x) {
  const double wide = std::max(x, -20.0F);
  return narrow(wide / (1.0 + wide_exp(wide * (-0.0713548162726002 * (wide * wide) - 1.5957691216057308))));
}

float erf_of(float x) { return narrow(wide_erf(x)); }
float erfc_of(float x) { return narrow(x < 0.0F ? 2.0 - upper_tail(-x) : upper_tail(x)); }

// Three steps of Halley's method.
float erfinv_of(float x) {
  const double y = std::abs(x);
  if (!(y < 1.0)) return narrow(odd(x, y == 1.0 ? kInfinity : kNan));
  double a = std::sqrt(wide_log1p(-(y * y)) * (-pi / 4));
  for (int round = 0; round < 3; ++round) {
    const double step = (wide_erf(a) - y) * wide_exp(a * a) * (0.5 / std::numbers::inv_sqrtpi);
    a -= step / (1.0 + a * step);
  }
  return narrow(odd(x, a));
}

float sin_of(float x) { return narrow(odd(x, sine_after(std::abs(x), 0))); }
float cos_of(float x) { return narrow(sine_after(std::abs(x), 1)); }
float tan_of(float x) { return narrow(odd(x, sine_after(std::abs(x), 0) / sine_after(std::abs(x), 1))); }

// The special cases are those of C's `pow`.
float power(float base, float exponent) {
  if (exponent == 0.0F || base == 1.0F) return 1.0F;
  const bool is_whole = std::rint(exponent) == exponent;
  if (base < 0.0F && std::isfinite(base) && !is_whole) return narrow(kNan);
  const double size = base == -1.0F ? 1.0 : wide_exp(exponent * wide_log(std::abs(base)));
  const bool is_odd = is_whole && std::rint(exponent / 2.0) != exponent / 2.0;
  return narrow(is_odd ? odd(base, size) : size);
}

}  // namespace samebits::reference
