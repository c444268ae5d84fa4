// The two facts about rounded addition that the speculative sum rests on, in Z3's theory of IEEE floats.
// They are slow to prove, so the format is bfloat16, or binary32 if SAMEBITS_LONG_PROOFS is set.
#include <gtest/gtest.h>
#include <z3++.h>

#include <cstdlib>

#include "fast/index/speculative_sum.hpp"

namespace samebits::proofs {
namespace {

namespace index = fast::index;

struct Format {
  unsigned exponent_bits;
  unsigned fraction_bits;
};

constexpr Format kBfloat16{8, 7};
constexpr Format kBinary32{8, 23};

bool is_long_run() { return std::getenv("SAMEBITS_LONG_PROOFS") != nullptr; }

// As in symbols.hpp, a truth that cannot steer a branch.
struct Claim {
  z3::expr term;

  friend Claim operator&&(const Claim& a, const Claim& b) { return {a.term && b.term}; }
};

// A float's bits with the accumulator's sign taken off, as a signed bit vector. Two spare bits keep the sum of any
// three from wrapping.
struct Pattern {
  static constexpr unsigned kSpareBits = 2;

  z3::expr term;

  friend Pattern operator+(const Pattern& a, const Pattern& b) { return {a.term + b.term}; }
  friend Pattern operator-(const Pattern& a, const Pattern& b) { return {a.term - b.term}; }
  // Only for `a >= 0`.
  friend Pattern operator%(const Pattern& a, const Pattern& b) { return {z3::urem(a.term, b.term)}; }
  friend Claim operator<(const Pattern& a, const Pattern& b) { return {z3::slt(a.term, b.term)}; }
  friend Claim operator<=(const Pattern& a, const Pattern& b) { return {z3::sle(a.term, b.term)}; }
};

// Any normal float `a`, of either sign, and any term `x`, infinities and NaNs included.
class AnyAddition {
 public:
  // All of a fraction but its last bit.
  z3::expr any_upper_fraction(const char* name) { return context_.bv_const(name, format_.fraction_bits - 1); }
  // The float with this fraction in the binade of `a`.
  z3::expr with_fraction(const z3::expr& fraction) const { return z3::concat(z3::concat(sign_, exponent_), fraction); }

  z3::expr plus_x(const z3::expr& word) {
    const z3::expr nearest_even(context_, Z3_mk_fpa_rne(context_));
    return {context_, Z3_mk_fpa_add(context_, nearest_even, value_of(word), x)};
  }
  z3::expr value_of(const z3::expr& word) const { return word.mk_from_ieee_bv(floats_); }
  z3::expr is_positive() const { return sign_ == 0; }

  // Whether a word is inside the binade of `a`, by the shipped rule.
  z3::expr is_inside(const z3::expr& word) const {
    const Pattern pattern = pattern_of(word);
    return index::stays_inside(index::binade_of(patterns_, pattern_of(a)), pattern, pattern).term;
  }

  z3::check_result counterexample(const z3::expr& premises, const z3::expr& claim) {
    z3::solver solver(context_);
    // Z3's own count of its work, which does not depend on the machine's load.
    solver.set("rlimit", is_long_run() ? 4'000'000'000U : 200'000'000U);
    solver.add(index::is_normal(patterns_, pattern_of(a)).term && premises && !claim);
    return solver.check();
  }

 private:
  Pattern pattern_of(const z3::expr& word) const {
    const unsigned top = word_bits_ - 1;
    return {z3::sext(z3::concat(word.extract(top, top) ^ sign_, word.extract(top - 1, 0)), Pattern::kSpareBits)};
  }
  Pattern first_of_binade(std::uint64_t exponent) {
    return {context_.bv_val(exponent << format_.fraction_bits, word_bits_ + Pattern::kSpareBits)};
  }

  z3::context context_;
  const Format format_ = is_long_run() ? kBinary32 : kBfloat16;
  const unsigned word_bits_ = 1 + format_.exponent_bits + format_.fraction_bits;
  const z3::sort floats_ = context_.fpa_sort(format_.exponent_bits, format_.fraction_bits + 1);
  const z3::expr sign_ = context_.bv_const("sign", 1);
  const z3::expr exponent_ = context_.bv_const("exponent", format_.exponent_bits);
  const index::FloatFormat<Pattern> patterns_{first_of_binade(1), first_of_binade((1U << format_.exponent_bits) - 1)};

 public:
  const z3::expr fraction = z3::concat(any_upper_fraction("a"), context_.bv_const("parity", 1));
  const z3::expr a = with_fraction(fraction);
  const z3::expr x = value_of(context_.bv_const("x", word_bits_));
};

// The one-step lemma. Z3 leaves the bits of a NaN open, but only among the NaNs, which are inside no binade.
// Covers: reduction.sequential_sum, reduction.array_run
TEST(RoundingProofs, OneAdditionMovesAnyTwoFloatsOfOneBinadeAndParityAlike) {
  AnyAddition any;
  const z3::expr last_bit = any.fraction.extract(0, 0);
  const auto counterexample = [&](const z3::expr& last_bit_of_b, bool ends_inside) {
    const z3::expr b = any.with_fraction(z3::concat(any.any_upper_fraction("b"), last_bit_of_b));
    const z3::expr r = any.plus_x(any.a).mk_to_ieee_bv();
    const z3::expr s = b + (r - any.a);
    const z3::expr ends = ends_inside ? any.is_inside(s) : s == any.with_fraction(any.fraction & 0);
    return any.counterexample(any.is_inside(r) && ends, any.plus_x(b) == any.value_of(s));
  };
  EXPECT_EQ(counterexample(last_bit, true), z3::unsat);
  // Neither the parity nor the margin can go.
  EXPECT_EQ(counterexample(~last_bit, true), z3::sat);
  EXPECT_EQ(counterexample(last_bit, false), z3::sat);
}

// The kernel bounds the even run from below and the odd run from above, so it needs them to stay in order. This is the
// step from one float to the next in its binade; any two are a chain of these.
TEST(RoundingProofs, AdditionIsMonotonic) {
  AnyAddition any;
  const z3::expr given = z3::ult(any.fraction, any.fraction + 1) && !any.x.mk_is_nan();
  const z3::expr inner = any.plus_x(any.a);
  const z3::expr outer = any.plus_x(any.with_fraction(any.fraction + 1));
  EXPECT_EQ(any.counterexample(given, z3::ite(any.is_positive(), inner <= outer, outer <= inner)), z3::unsat);
  EXPECT_EQ(any.counterexample(given, z3::ite(any.is_positive(), inner < outer, outer < inner)), z3::sat);
}

}  // namespace
}  // namespace samebits::proofs
