// Inputs aimed at each way in which the speculative sum could go wrong.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "properties/equivalence/sum/compare_sum.hpp"

namespace samebits::properties {
namespace {

enum class Aim { ties, lower_edge, upper_edge, sign_changes, stalls, overflow, specials, excursions };

// The first term places the accumulator; the others are measured in steps of its grid.
std::vector<float> aimed_terms(Aim aim, std::int64_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto between = [&](int lowest, int highest) {
    return static_cast<float>(lowest + static_cast<int>(random() % (highest - lowest + 1)));
  };
  const int exponent = aim == Aim::overflow ? 127 : std::array{-126, -120, 0, 24, 60}[random() % 5];
  const float edge = std::ldexp(1.0F, exponent);
  const float step = std::ldexp(1.0F, exponent - 23);
  float start = edge + step * between(1 << 20, 7 << 20);
  if (aim == Aim::lower_edge) start = edge + step * between(1, 6);
  if (aim == Aim::upper_edge || aim == Aim::overflow) start = edge + step * between((1 << 23) - 30, (1 << 23) - 1);

  std::vector<float> terms{start};
  float sum = start;
  while (static_cast<std::int64_t>(terms.size()) < count) {
    float term = step * between(-6, 6) / 2;
    const bool rarely = random() % 300 == 0;
    // Mostly still, so that whole segments touch the edge without passing it.
    if (aim == Aim::lower_edge) term = random() % 24 != 0 ? 0.0F : edge - sum + step * between(-3, 20) / 8;
    if (aim == Aim::upper_edge) term = random() % 24 != 0 ? 0.0F : edge - sum + edge + step * between(-20, 6) / 4;
    if (aim == Aim::stalls) term = step * between(-4, 4) / 8;
    if (aim == Aim::sign_changes && rarely) term = -2 * sum;
    if (aim == Aim::specials && random() % count < 2) term = std::array{INFINITY, -INFINITY, NAN, -NAN}[random() % 4];
    if (aim == Aim::excursions && rarely) {
      // Out of the binade and back within one segment, losing low bits on the way.
      const float leap = edge * between(-40, 40) / 16;
      terms.insert(terms.end(), {leap, step * between(-7, 7) / 4});
      term = -leap;
    }
    terms.push_back(term);
    sum += aim == Aim::excursions ? 0.0F : term;
  }
  terms.resize(count);
  if (random() % 2 == 0) std::ranges::transform(terms, terms.begin(), std::negate());
  return terms;
}

// What the plain loop meets on these terms.
void count_events(const std::vector<float>& terms) {
  bool tie = false, at_edge = false, changed_binade = false, changed_sign = false, stalled = false, overflowed = false;
  float sum = terms[0];
  for (std::size_t at = 1; at < terms.size(); ++at) {
    const float next = sum + terms[at];
    const auto changed = std::bit_cast<std::uint32_t>(sum) ^ std::bit_cast<std::uint32_t>(next);
    tie |= std::isnormal(next) && std::abs(double{sum} + terms[at] - next) == std::ldexp(1.0, std::ilogb(next) - 24);
    at_edge |= std::isnormal(next) && (std::bit_cast<std::uint32_t>(next) & 0x7fffff) == 0;
    changed_binade |= (changed & 0x7f800000) != 0;
    changed_sign |= (changed >> 31) != 0;
    stalled |= changed == 0 && terms[at] != 0;
    overflowed |= std::isinf(next) && std::isfinite(sum) && std::isfinite(terms[at]);
    sum = next;
  }
  count_kind("tie", tie);
  count_kind("lands on a binade's edge", at_edge);
  count_kind("changes binade", changed_binade);
  count_kind("changes sign", changed_sign);
  count_kind("stalls", stalled);
  count_kind("overflows", overflowed);
  count_kind("ends in NaN", std::isnan(sum));
}

Aim draw_aim() { return static_cast<Aim>(draw(0, static_cast<int>(Aim::excursions))); }

// Covers: reduction.sequential_sum, reduction.array_sum, reduction.array_run
PROPERTY(SpeculativeSum, EqualsThePlainLoopAtTiesEdgesStallsAndOverflow, 600) {
  const std::int64_t count = draw(1100, 3500);
  const Operand x({count}, aimed_terms(draw_aim(), count, draw_seed()));
  count_events(x.plain.values);
  REQUIRE(ran(compare_sum(x, {}).trace, "sum_lanes"));
}

// A late rounding can hide an early mistake, so every prefix that ends a segment or so later is compared.
// Covers: reduction.sequential_sum
PROPERTY(SpeculativeSum, EveryPrefixEqualsThePlainLoop, 200) {
  const std::vector<float> terms = aimed_terms(draw_aim(), 3000, draw_seed());
  std::vector<float> expected{0.0F};
  for (const float term : terms) expected.push_back(expected.back() + term);
  for (const Isa isa : {Isa::portable, Isa::avx2}) {
    for (std::int64_t count = 1024; count <= 3000 && is_supported(isa) && !std::isnan(expected[count]); count += 32) {
      require_same_bits(*sum(ConstView(terms.data(), {count}), {}, {.isa = isa}).data(), expected[count]);
    }
  }
}

// One term among the idle ones moves the sum: down by half a step only, if it rests on a power of two.
PROPERTY(SpeculativeSum, ASumAtRestNoticesTheOneTermThatMovesIt, 100) {
  const float rest = draw_from({0x1p24F, -0x1p24F, 0.0F, std::numeric_limits<float>::infinity()});
  std::vector<float> terms(draw(8000, 12'000), rest == 0 ? -0.0F : std::copysign(0.75F, rest));
  terms[0] = rest;
  terms[draw(1, std::ssize(terms) - 1)] = std::isinf(rest) ? -rest : std::copysign(1.0F, -rest);
  REQUIRE(ran(compare_sum({{std::ssize(terms)}, terms}, {}).trace, "sum_lanes"));
}

// Covers: reduction.sum, reduction.array_sum
PROPERTY(SpeculativeSum, BlocksOfThreadsEqualThePlainLoopWhenTheirGuessFails, 5) {
  const std::int64_t count = draw(530'000, 700'000);
  std::vector<float> terms = draw_one_in(3) ? draw_values(ValueKind::non_negative, count)
                                            : aimed_terms(draw_from({Aim::ties, Aim::stalls}), count, draw_seed());
  // Jumps that no forecast sees coming, the second one back again.
  const float jump = terms[0] * draw_from({0.75F, 3e6F, -2.0F});
  const std::int64_t first = draw(40'000, count / 2);
  terms[first] = jump;
  terms[first + draw(1, count / 3)] = -jump;
  const Trace trace = compare_sum({{count}, terms}, {}).trace;
  count_kind("blocks on several workers", ran(trace, "sum_segments") && trace.threads > 1);
}

}  // namespace
}  // namespace samebits::properties
