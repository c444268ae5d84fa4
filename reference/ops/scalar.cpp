// Of <cmath> this uses only what IEEE 754 defines to the bit: rounding to an integer, and taking out or putting in a
// power of two.
#include "reference/ops/scalar.hpp"

#include <cmath>
#include <initializer_list>
#include <limits>

namespace samebits::reference {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kLog2OfE = 1.44269502F;
constexpr float kRootOfHalf = 0.707106769F;
// ln 2 is the sum of these. The head is short, so a whole number up to 2^9 times it is exact.
constexpr float kLn2Head = 22713.0F / 32768;
constexpr float kLn2Tail = 1.42860677e-6F;

// Horner's rule, from the highest power down.
float polynomial(std::initializer_list<float> coefficients, float x) {
  float value = 0.0F;
  for (const float coefficient : coefficients) value = value * x + coefficient;
  return value;
}

}  // namespace

// x = n ln 2 + r with |r| <= ln 2 / 2, so e^x = 2^n e^r, and Taylor's series for e^r up to r^7 is enough.
float exponential(float x) {
  if (std::isnan(x)) return x;
  if (x > 89.0F) return kInfinity;
  if (x < -104.0F) return 0.0F;
  const float n = std::rint(x * kLog2OfE);
  const float head = x - n * kLn2Head;
  const float tail = n * kLn2Tail;
  const float r = head - tail;
  const float rest = (r * r) * polynomial({1.0F / 5040, 1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 1.0F / 2}, r);
  return std::ldexp(1.0F + (head + (rest - tail)), static_cast<int>(n));
}

// x = 2^k (1 + f) with 1 + f between the roots of 1/2 and 2. With s = f / (2 + f), ln(1 + f) is
// 2s + 2s^3/3 + 2s^5/5 + ..., and 2s is written f - (f^2/2 - s f^2/2) so that the exact f carries most of it.
float logarithm(float x) {
  if (std::isnan(x) || x < 0.0F) return std::numeric_limits<float>::quiet_NaN();
  if (x == 0.0F) return -kInfinity;
  if (x == kInfinity) return kInfinity;
  int exponent = 0;
  float significand = std::frexp(x, &exponent);
  if (significand < kRootOfHalf) {
    significand *= 2.0F;
    exponent -= 1;
  }
  const auto k = static_cast<float>(exponent);
  const float f = significand - 1.0F;
  const float s = f / (2.0F + f);
  const float rest = polynomial({2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3}, s * s) * (s * s);
  const float h = (0.5F * f) * f;
  return k * kLn2Head + (f - (h - (s * (h + rest) + k * kLn2Tail)));
}

}  // namespace samebits::reference
