// The prover's own lemmas, and the ways in which a proof must fail.
#include <gtest/gtest-spi.h>

#include "fast/index/partition.hpp"
#include "properties/proofs/naturals.hpp"
#include "properties/proofs/proof.hpp"
#include "properties/proofs/prover.hpp"
#include "reference/model/base/words.hpp"

namespace samebits::proofs {
namespace {

static_assert(!std::is_constructible_v<bool, Truth> && !std::is_constructible_v<bool, Int64>,
              "a template that branches on a symbol must not compile");

void expect_refusal(const std::string& reason, const std::function<void(Proof&)>& theorem) {
  try {
    Proof proof;
    theorem(proof);
    ADD_FAILURE() << "accepted, although " << reason;
  } catch (const std::runtime_error& error) {
    EXPECT_NE(std::string(error.what()).find(reason), std::string::npos) << error.what();
  }
}

TEST(ProverChecks, EachProductLemmaHoldsForTrueProducts) {
  for (int lemma = 0; lemma < kProductLemmas; ++lemma) {
    z3::context context;
    const auto any_product = [&](const char* left, const char* right) {
      const z3::expr a = context.int_const(left);
      const z3::expr b = context.int_const(right);
      return Product<z3::expr>{a, b, a * b};
    };
    z3::solver solver(context);
    solver.set("rlimit", 10'000'000U);
    solver.add(!product_lemma(lemma, any_product("a", "b"), any_product("c", "d")));
    EXPECT_EQ(solver.check(), z3::unsat) << "lemma " << lemma;
  }
}

TEST(ProverChecks, AFalseClaimFailsWithItsCounterexample) {
  expect_refusal("it is false for a=2 b=2", [](Proof& proof) {
    const Integer a = proof.any("a", 2, 1000);
    const Integer b = proof.any("b", 2, 1000);
    proof.step(a + b < a * b);
  });
}

TEST(ProverChecks, ATrueClaimThatIsTooHardFails) {
  expect_refusal("no counterexample was found", [](Proof& proof) {
    const Integer a = proof.any("a", 1, 30);
    const Integer b = proof.any("b", 1, 30);
    proof.step(a * a != 2 * (b * b));
  });
}

TEST(ProverChecks, AnOverflowFailsEvenIfALaterPremiseRulesItOut) {
  expect_refusal("a multiplication does not overflow", [](Proof& proof) {
    const Int64 a = proof.any("a", 0, two_to(32));
    proof.assume(a * Int64(two_to(31)) < 100);
  });
  expect_refusal("a subtraction does not overflow",
                 [](Proof& proof) { proof.step(proof.any<Uint64>("a", 0, 9) - Uint64(1) < 9); });
}

TEST(ProverChecks, ADivisorThatCanBeZeroFails) {
  expect_refusal("a divisor is positive",
                 [](Proof& proof) { proof.step(0 <= fast::index::ceil_div(Int64(5), proof.any("size", 0, 9))); });
}

TEST(ProverChecks, PremisesThatCannotHoldAndAWrongVersionThatIsRightBothFail) {
  expect_refusal("refute the wrong version", [](Proof& proof) {
    const Integer a = proof.any("a", 0, 9);
    proof.assume(a * a == 2);
    proof.show(a < 10, a == 1);
  });
  expect_refusal("refute the wrong version", [](Proof& proof) {
    const Integer a = proof.any("a", 0, 9);
    proof.show(a < 10, a < 11);
  });
}

TEST(ProverChecks, AProofThatShowsNothingFails) { EXPECT_NONFATAL_FAILURE(Proof(), "must end with `show`"); }

TEST(ProverChecks, APartsPremisesDoNotOutliveIt) {
  expect_refusal("it is false for a=1", [](Proof& proof) {
    const Integer a = proof.any("a", 0, 1);
    proof.within([&] {
      proof.assume(a == 0);
      proof.show(a < 1, a < 0);
    });
    proof.step(a < 1);
  });
}

TEST(ProverChecks, SymbolsComputeAsTheNumbersTheyStandForDo) {
  namespace model = reference::model;
  Proof proof;
  for (const std::int64_t a : {-7, -6, 0, 5}) proof.step(Int64(a) / Int64(3) == a / 3 && Int64(a) % Int64(3) == a % 3);
  for (const std::uint32_t a : {0U, 3U, 7U, UINT32_MAX}) {
    for (const std::uint32_t b : {0U, 3U, UINT32_MAX}) {
      const auto [m, n] = std::pair(model::Nat(a), model::Nat(b));
      proof.step(Natural::sub(a, b) == model::Nat::sub(m, n).to_uint64() &&
                 Natural::div(a, b) == model::Nat::div(m, n).to_uint64() &&
                 Natural::mod(a, b) == model::Nat::mod(m, n).to_uint64() &&
                 Word::from_nat(Natural::mul(a, b)) == model::U32::from_nat(model::Nat::mul(m, n)).bits);
      const auto [v, w] = std::pair(model::U32(a), model::U32(b));
      proof.step(Word(a) + Word(b) == (v + w).bits && Word(a) - Word(b) == (v - w).bits &&
                 Word(a) * Word(b) == (v * w).bits && Word(a) / Word(b) == (v / w).bits);
    }
  }
  proof.show(Int64(-7) / Int64(3) == -2, Int64(-7) / Int64(3) == -3);
}

}  // namespace
}  // namespace samebits::proofs
