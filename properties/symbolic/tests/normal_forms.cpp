// Z3 proves the rules. This tests the code that applies them: a drawn program must have, on drawn values, the value of
// its normal form, under premises that those values meet.

#include "properties/symbolic/engine/normal_forms.hpp"

#include <random>

#include "properties/support/property.hpp"
#include "properties/symbolic/prove/claim.hpp"

namespace samebits::symbolic {
namespace {

using namespace properties;

constexpr Id kInputs = 4;
constexpr Word kValues[] = {0x00000000, 0x80000000, 0x3f800000, 0xbf800000, 0x7f800000, 0xff800000, 0x7fc00001,
                            0x7f7fffff, 0xff7fffff, 0x00000001, 0x80000001, 0x3dcccccd, 0x4b800001};
constexpr Op kOps[] = {Op::add,     Op::add,    Op::add,    Op::sub,       Op::mul,       Op::greater,  Op::greater,
                       Op::greater, Op::lesser, Op::nan_or, Op::canonical, Op::fused_sum, Op::fused_sum};

float number(Word word) { return std::bit_cast<float>(word); }
Word as_value(float value) { return std::bit_cast<Word>(step(Op::canonical, value)); }

float value_of(const Terms& terms, Term term, const std::vector<float>& inputs) {
  const Node& node = terms[term];
  const auto of = [&](Term operand) { return value_of(terms, operand, inputs); };
  const auto fused = [&](const Node& product) {
    return product.op == Op::exact_product ? fused_step(of(product.a), of(product.b), of(node.b))
                                           : step(Op::add, of(node.a), of(node.b));
  };
  const float value = node.op == Op::input       ? inputs[node_of(term) - kFirstInputId]
                      : node.op == Op::constant  ? number(node.a)
                      : node.op == Op::fused_sum ? fused(terms[node.a])
                                                 : step(node.op, of(node.a), of(node.b));
  return has_zero_added(term) ? step(Op::add, value, 0.0F) : value;
}

// The results of some steps, each on inputs, constants and earlier results.
std::vector<float> run_program(std::uint64_t seed, std::vector<float> values) {
  std::mt19937_64 random(seed);
  const auto operand = [&] {
    return random() % 5 == 0 ? number(kValues[random() % 7]) : values[random() % values.size()];
  };
  for (int count = 0; count < 14; ++count) {
    const Op op = kOps[random() % std::size(kOps)];
    const float a = operand();
    const float b = op == Op::canonical                     ? 0.0F
                    : op == Op::nan_or && random() % 2 == 0 ? step(Op::greater, a, operand())
                                                            : operand();
    values.push_back(op == Op::fused_sum ? fused_step(a, b, operand()) : step(op, a, b));
  }
  return values;
}

TEST(NormalForms, KeepTheValue) {
  std::mt19937_64 random(run_seed());
  Tape tape;
  Terms terms;
  for (int round = 0; round < 40000 * soak_factor(); ++round) {
    const std::uint64_t seed = random();
    std::vector<float> inputs, symbols;
    for (Id input = 0; input < kInputs; ++input) {
      inputs.push_back(number(kValues[random() % std::size(kValues)]));
      symbols.push_back(number(word_of(kFirstInputId + input)));
    }
    const std::vector<float> values = run_program(seed, inputs);
    std::vector<Word> words;
    tape.record(kInputs, usual_answers, [&] {
      if (round % 2 == 0) tape.is_unusual(Predicate::equal);  // Such a question has the premises looked at twice.
      for (const float result : run_program(seed, symbols)) {
        const Kinds kind = kind_of(std::bit_cast<Word>(values[words.size()]));
        words.push_back(std::bit_cast<Word>(result));
        if (is_symbol(result) && random() % 2 == 0) tape.assume(words.back(), kind | (random() & kNumber));
      }
    });
    terms.reset(kInputs, 0);
    const auto cells = normal_forms(tape, words, terms);
    if (!cells) fail("premises that hold were found to contradict each other, in round " + std::to_string(round));
    for (std::size_t i = 0; i < words.size(); ++i) {
      const Term term = (*cells)[i].term;
      if (term == Terms::kUnknown) continue;
      const auto known = [&](float value) {
        return as_value(is_either_zero(term) ? step(Op::add, value, 0.0F) : value);
      };
      ASSERT_EQ(known(value_of(terms, term, inputs)), known(values[i])) << "round " << round << ", step " << i;
      ASSERT_NE(terms.kinds(term) & kind_of(as_value(values[i])), 0) << "round " << round << ", step " << i;
      for (std::size_t j = 0; j < i; ++j) {
        ASSERT_TRUE(!terms.same_value(term, (*cells)[j].term) || as_value(values[i]) == as_value(values[j])) << round;
      }
    }
  }
  EXPECT_TRUE(terms.rules().all()) << "a rule was never used: " << terms.rules();
}

}  // namespace
}  // namespace samebits::symbolic
