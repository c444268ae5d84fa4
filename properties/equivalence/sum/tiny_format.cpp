// The shipped rule of the speculative sum, checked exhaustively on a float format small enough to enumerate:
// every accumulator against every segment of up to three terms.

#include <array>
#include <cmath>
#include <cstdint>

#include "fast/index/speculative_sum.hpp"
#include "properties/support/property.hpp"

namespace samebits::properties {
namespace {

namespace rule = fast::index;

// A sign, 3 exponent bits and 3 fraction bits, with subnormals, infinities and NaNs as in IEEE 754.
constexpr int kBinadeSize = 8;
constexpr int kInfinity = 7 * kBinadeSize;
constexpr int kSign = 8 * kBinadeSize;
constexpr int kPatterns = 2 * kSign;
constexpr rule::FloatFormat<int> kFormat{kBinadeSize, kInfinity};

// Infinity's pattern stands for the next power of two here, which is where rounding puts the threshold of overflow.
double magnitude_of(int bits) {
  const int exponent = bits / kBinadeSize;
  return exponent == 0 ? bits : std::ldexp(kBinadeSize + bits % kBinadeSize, exponent - 1);
}

double value_of(int bits) {
  const int magnitude = bits % kSign;
  const double value = magnitude > kInfinity ? NAN : magnitude == kInfinity ? INFINITY : magnitude_of(magnitude);
  return bits >= kSign ? -value : value;
}

int rounded(double exact) {
  if (std::isnan(exact)) return kInfinity + 1;
  int below = 0;
  while (below < kInfinity && magnitude_of(below + 1) <= std::abs(exact)) ++below;
  const double halfway = (magnitude_of(below) + magnitude_of(below + 1)) / 2;
  const bool up = below < kInfinity && (std::abs(exact) > halfway || (std::abs(exact) == halfway && below % 2 == 1));
  return (std::signbit(exact) ? kSign : 0) + below + (up ? 1 : 0);
}

class Enumeration {
 public:
  Enumeration() {
    for (int a = 0; a < kPatterns; ++a) {
      values_[a] = value_of(a);
      for (int b = 0; b < kPatterns; ++b) sums_[a][b] = static_cast<std::uint8_t>(rounded(value_of(a) + value_of(b)));
    }
  }

  void check_binade(int sign, const rule::Binade<int>& binade) {
    sign_ = sign;
    binade_ = binade;
    const int even = sign + rule::even_start(binade);
    State state{even, even + 1, even, even + 1, {}};
    for (int place = 0; place < kBinadeSize; ++place) state.serial[place] = sign + binade.first + place;
    extend(state, 3);
  }

  std::int64_t skipped = 0;
  std::int64_t refused = 0;
  std::int64_t wrong = 0;

 private:
  // The two runs as the kernel keeps them, and the plain loop from each accumulator of the binade.
  struct State {
    int even, odd, lowest, highest;
    std::array<int, kBinadeSize> serial;
  };

  int pattern_of(int bits) const { return (bits ^ sign_) >= kSign ? (bits ^ sign_) - kPatterns : bits ^ sign_; }
  double outward(int bits) const { return sign_ == 0 ? values_[bits] : -values_[bits]; }

  void extend(const State& before, int terms_left) {
    for (int term = 0; term < kPatterns; ++term) {
      State state = before;
      state.even = sums_[state.even][term];
      state.odd = sums_[state.odd][term];
      state.lowest = outward(state.lowest) < outward(state.even) ? state.lowest : state.even;
      state.highest = outward(state.highest) > outward(state.odd) ? state.highest : state.odd;
      const rule::SegmentRuns<int> runs{pattern_of(state.even), pattern_of(state.odd), pattern_of(state.lowest),
                                        pattern_of(state.highest)};
      for (int place = 0; place < kBinadeSize; ++place) {
        state.serial[place] = sums_[state.serial[place]][term];
        const bool skips = rule::can_skip_segment(binade_, runs, binade_.first + place);
        ++(skips ? skipped : refused);
        if (skips && sign_ + rule::after_segment(binade_, runs, binade_.first + place) != state.serial[place]) ++wrong;
      }
      if (terms_left > 1) extend(state, terms_left - 1);
    }
  }

  std::array<double, kPatterns> values_{};
  std::array<std::array<std::uint8_t, kPatterns>, kPatterns> sums_{};
  int sign_ = 0;
  rule::Binade<int> binade_{};
};

// Covers: reduction.sequential_sum
TEST(SpeculativeSum, EverySkipIsRightOnASevenBitFloat) {
  Enumeration all;
  int binades = 0;
  for (int pattern = 0; pattern < kSign; ++pattern) {
    if (!rule::is_normal(kFormat, pattern) || rule::binade_of(kFormat, pattern).first != pattern) continue;
    ++binades;
    for (const int sign : {0, kSign}) all.check_binade(sign, rule::binade_of(kFormat, pattern));
  }
  EXPECT_EQ(binades, 6);
  EXPECT_EQ(all.wrong, 0);
  EXPECT_GT(all.skipped, 1'000'000);
  EXPECT_GT(all.refused, 1'000'000);
}

}  // namespace
}  // namespace samebits::properties
