// Of <cmath> this uses only what IEEE 754 defines to the bit: rounding to an integer, and taking out or putting in a
// power of two. This file has the functions whose steps are in binary32.
#include "reference/ops/functions.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "reference/ops/polynomial.hpp"

namespace samebits::reference {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kLog2OfE = 1.44269502F;
constexpr float kRootOfHalf = 0.707106769F;
// ln 2 is the sum of these. The head is short, so a whole number up to 2^9 times it is exact.
constexpr float kLn2Head = 22713.0F / 32768;
constexpr float kLn2Tail = 1.42860677e-6F;

// e^x is 2^n (1 + rest).
struct Exponential {
  int n;
  float rest;
};

// x + small = n ln 2 + r with |r| <= ln 2 / 2, and Taylor's series for e^r up to r^7 is enough.
Exponential split_exponential(float x, float small = 0.0F) {
  const float n = std::rint((x + small) * kLog2OfE);
  const float head = x - n * kLn2Head;
  const float tail = n * kLn2Tail - small;
  const float r = head - tail;
  const float rest = (r * r) * polynomial({1.0F / 5040, 1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 1.0F / 2}, r);
  return {static_cast<int>(n), head + (rest - tail)};
}

// numerator / (1 + e^-x). The larger of 1 and 2^n is taken out of the sum, and what 1 + small loses is added back.
float over_logistic_sum(float numerator, float x) {
  if (std::isnan(x)) return x;
  const auto [n, rest] = split_exponential(std::clamp(-x, -110.0F, 110.0F));
  const float small = std::ldexp(1.0F, -std::min(std::abs(n), 60));
  const float head = 1.0F + small;
  const float lost = small - (head - 1.0F);
  return std::ldexp(numerator / (head + ((n < 0 ? small * rest : rest) + lost)), -std::max(n, 0));
}

// With P the normal distribution, ln P(-a) + a^2 / 2 is `head` plus a fitted polynomial in `a - middle`.
struct GeluInterval {
  float end;
  float middle;
  float head;  // A multiple of 2^-15.
  float coefficients[6];
};

constexpr GeluInterval kGeluIntervals[] = {
    {0.5F,
     0.25F,
     -28895.0F / 32768,
     {-0.000205099568F, 0.00464614388F, -0.0315903313F, 0.156226352F, -0.713553965F, -6.34585876e-06F}},
    {1.0F,
     0.75F,
     -39426.0F / 32768,
     {-0.000405673898F, 0.00380980456F, -0.0230434127F, 0.115466319F, -0.578777969F, -1.21948797e-05F}},
    {1.5F,
     1.25F,
     -48050.0F / 32768,
     {-0.000377094926F, 0.00280940742F, -0.0164385624F, 0.086106874F, -0.478816628F, -6.04811567e-06F}},
    {2.0F,
     1.75F,
     -55252.0F / 32768,
     {-0.000282742723F, 0.00197587465F, -0.0116963815F, 0.065214552F, -0.403747737F, 9.23099742e-06F}},
    {3.0F,
     2.5F,
     -64115.0F / 32768,
     {-0.000168477563F, 0.0011429732F, -0.00714616571F, 0.0444861688F, -0.322744817F, -1.37453144e-05F}},
    {4.0F,
     3.5F,
     -73435.0F / 32768,
     {-7.69349863e-05F, 0.0005584553F, -0.00391677907F, 0.0284661632F, -0.251391262F, -6.95387098e-06F}},
    {5.0F,
     4.5F,
     -80852.0F / 32768,
     {-3.62538667e-05F, 0.000289048825F, -0.00229916791F, 0.0194069017F, -0.20431985F, -1.25070064e-05F}},
    {6.0F,
     5.5F,
     -86979.0F / 32768,
     {-1.77983802e-05F, 0.000159532196F, -0.00143654516F, 0.0139308302F, -0.171410307F, 1.20760851e-05F}},
    {8.0F,
     7.0F,
     -94513.0F / 32768,
     {-7.14270436e-06F, 7.38293456e-05F, -0.000781332084F, 0.00913057104F, -0.13754563F, 3.8406651e-07F}},
    {10.0F,
     9.0F,
     -102503.0F / 32768,
     {-2.44863713e-06F, 3.06618203e-05F, -0.000398438598F, 0.00575728389F, -0.108523108F, -5.79658763e-06F}},
    {12.0F,
     11.0F,
     -108951.0F / 32768,
     {-9.92036576e-07F, 1.47111332e-05F, -0.000227903933F, 0.00394030288F, -0.0894650295F, -1.34379825e-05F}},
    {14.0F,
     13.0F,
     -114351.0F / 32768,
     {-4.59161441e-07F, 7.85457178e-06F, -0.000141682016F, 0.00285841012F, -0.0760385618F, -4.39399309e-06F}},
    {18.0F,
     14.5F,
     -117892.0F / 32768,
     {-2.16940805e-07F, 5.16337741e-06F, -0.00010346443F, 0.00231281994F, -0.0683245584F, -9.83400059e-06F}},
};

}  // namespace

float exponential(float x) {
  if (std::isnan(x)) return x;
  if (x > 89.0F) return kInfinity;
  if (x < -104.0F) return 0.0F;
  const auto [n, rest] = split_exponential(x);
  return std::ldexp(1.0F + rest, n);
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

float abs_of(float x) { return std::abs(x); }
float neg_of(float x) { return -x; }
float sign_of(float x) { return x > 0.0F ? 1.0F : x < 0.0F ? -1.0F : 0.0F; }
float floor_of(float x) { return std::floor(x); }
float ceil_of(float x) { return std::ceil(x); }
float round_of(float x) { return std::rint(x); }
float trunc_of(float x) { return std::trunc(x); }

std::int64_t truncated(float x) {
  if (std::isnan(x)) return 0;
  if (x >= 0x1p63F) return std::numeric_limits<std::int64_t>::max();
  return static_cast<std::int64_t>(std::max(x, -0x1p63F));
}

// Near zero the formula would cancel, so a fitted polynomial takes its place.
float tanh_of(float x) {
  const float a = std::min(std::abs(x), 10.0F);
  if (a >= 0.625F) return std::copysign(1.0F - 2.0F / (exponential(a + a) + 1.0F), x);
  const float series = polynomial({-0.00571620278F, 0.0206497088F, -0.0537431724F, 0.133314863F, -0.333332837F}, a * a);
  return std::copysign(a + a * ((a * a) * series), x);
}

float sigmoid_of(float x) { return over_logistic_sum(1.0F, x); }
float silu_of(float x) { return over_logistic_sum(std::max(x, -110.0F), x); }

// The result is max(x, 0) - a P(-a) with a = |x|. The exponent of P(-a) reaches -116, so most of it is kept exact.
float gelu_of(float x) {
  if (std::isnan(x)) return x;
  const float a = std::min(std::abs(x), 15.0F);
  const GeluInterval* interval = kGeluIntervals;
  while (a + 2.0F >= interval->end + 2.0F) ++interval;
  const float series = polynomial(interval->coefficients, a - interval->middle);
  const float short_a = std::rint(a * 128.0F) / 128.0F;
  const auto [n, rest] =
      split_exponential(interval->head - 0.5F * (short_a * short_a), series - (0.5F * (a - short_a)) * (a + short_a));
  const float tail = std::ldexp(a + a * rest, n);
  return x < 0.0F ? -tail : x - tail;
}

}  // namespace samebits::reference
