// exp and log on vectors. Every lane takes the reference's steps in the reference's order, with a select where the
// reference has a branch, and powers of two put together from bits.

// ln 2 in two parts. The first has 15 bits, so its product with any exponent is exact.
inline constexpr float kLn2High = 0x1.62e4p-1F;
inline constexpr float kLn2Low = 0x1.7f7d1cp-20F;
inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

SAMEBITS_INLINE Floats power_of_two(Ints exponent) { return Floats((exponent + 127) << 23); }

SAMEBITS_INLINE Floats exp_of(Floats x) {
  constexpr float kRounder = 0x1.8p23F;
  // A NaN becomes the lower bound here, which keeps the integers below in range, and comes back at the end.
  const Floats bounded = lesser_of(greater_of(x, broadcast(-104.0F)), broadcast(89.0F));
  const Floats shifted = bounded * 0x1.715476p0F + kRounder;
  const Floats n = shifted - kRounder;
  const Floats high = bounded - n * kLn2High;
  const Floats low = n * kLn2Low;
  const Floats r = high - low;
  Floats series = r * (1.0F / 5040) + 1.0F / 720;
  series = series * r + 1.0F / 120;
  series = series * r + 1.0F / 24;
  series = series * r + 1.0F / 6;
  series = series * r + 0.5F;
  const Floats near_one = 1.0F + (high + (r * r * series - low));
  // The first factor keeps the product normal and exact, so a subnormal result is rounded only once more.
  const Ints exponent = Ints(shifted) - Ints(broadcast(kRounder));
  const Ints half = exponent >> 1;
  const Floats result = near_one * power_of_two(half) * power_of_two(exponent - half);
  return x != x ? x : result;  // NOLINT(misc-redundant-expression)
}

SAMEBITS_INLINE Floats log_of(Floats x) {
  constexpr std::int32_t kRootHalfBits = 0x3f3504f3;
  const Ints subnormal = x < 0x1p-126F;
  const Ints offset = (Ints(subnormal ? x * 0x1p23F : x) & 0x7fffffff) - kRootHalfBits;
  const Floats k = __builtin_convertvector((offset >> 23) - (subnormal & 23), Floats);
  const Floats f = Floats((offset & 0x7fffff) + kRootHalfBits) - 1.0F;
  const Floats s = f / (2.0F + f);
  const Floats z = s * s;
  Floats series = z * (2.0F / 9) + 2.0F / 7;
  series = series * z + 2.0F / 5;
  series = series * z + 2.0F / 3;
  const Floats half_square = 0.5F * f * f;
  const Floats small_terms = s * (half_square + series * z) + k * kLn2Low;
  const Floats finite = k * kLn2High + (f - (half_square - small_terms));
  const Floats not_positive = x == 0.0F ? broadcast(-kInfinity) : Floats(Ints{} + kCanonicalNanBits);
  return x > 0.0F ? (x == kInfinity ? x : finite) : not_positive;
}
