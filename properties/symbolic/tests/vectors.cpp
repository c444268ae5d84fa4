// The cases of `samebits vectors` catch the usual ways to get other bits. Each way is tried on the recorded steps of
// each operation that has steps which it could change.

#include <cmath>
#include <map>
#include <set>

#include "properties/symbolic/prove/excuses.hpp"
#include "properties/symbolic/tests/support.hpp"

namespace samebits::symbolic {
namespace {

using operations::Case;

enum class Fault { none, order, fused, flushed };

// The reference's steps for a case, worked out on the case's own values.
class Replay {
 public:
  explicit Replay(const Case& each) : operands_(each.call) {
    const Id inputs = operands_.fill_with_symbols({});
    outputs_ = record_run(each, operands_, inputs, operations::Engine::reference, {}, usual_answers, tape_);
    values_.resize(kFirstInputId);
    for (const operations::AnyConstView& input : each.call.inputs) {
      const ConstView* view = input.get_if<float>();
      if (view != nullptr) values_.insert(values_.end(), view->values().begin(), view->values().end());
    }
    values_.resize(tape_.end());
  }

  // Whether the fault had a step to act on.
  bool applied() const { return applied_; }

  std::vector<Word> run(Fault fault) {
    fault_ = fault;
    applied_ = false;
    for (Id id = tape_.first_step(); id < tape_.end(); ++id) values_[id] = flush(compute(tape_[id]));
    std::vector<Word> words;
    for (const Word word : outputs_)
      words.push_back(std::bit_cast<Word>(is_symbol_word(word) ? values_[id_of(word)] : std::bit_cast<float>(word)));
    return words;
  }

 private:
  float flush(float value) const {
    return fault_ == Fault::flushed && std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value;
  }
  float value_of(Word word) const {
    return flush(is_symbol_word(word) ? values_[id_of(word)] : std::bit_cast<float>(word));
  }
  const Step* made_by(Op op, Word word) const {
    return is_symbol_word(word) && id_of(word) >= tape_.first_step() && tape_[id_of(word)].op == op
               ? &tape_[id_of(word)]
               : nullptr;
  }

  float compute(const Step& taken) {
    const float a = value_of(taken.a), b = value_of(taken.b);
    if (taken.op == Op::exact_product) return 0.0F;
    if (taken.op == Op::fused_sum) {
      const Step& product = tape_[id_of(taken.a)];
      return std::fma(value_of(product.a), value_of(product.b), b);
    }
    const bool adds_two =
        (taken.op == Op::add || taken.op == Op::sub) && is_symbol_word(taken.a) && is_symbol_word(taken.b);
    applied_ = applied_ || fault_ == Fault::flushed;
    if (fault_ == Fault::fused && adds_two) {
      const float sign = taken.op == Op::sub ? -1.0F : 1.0F;
      if (const Step* product = made_by(Op::mul, taken.b))
        return changed(std::fma(sign * value_of(product->a), value_of(product->b), a));
      if (const Step* product = made_by(Op::mul, taken.a))
        return changed(std::fma(value_of(product->a), value_of(product->b), sign * b));
    }
    if (fault_ == Fault::order && taken.op == Op::add && adds_two) {
      if (const Step* total = made_by(Op::add, taken.a)) return changed(value_of(total->a) + (value_of(total->b) + b));
    }
    // The other of two equal values.
    if (fault_ == Fault::order && taken.op == Op::greater) return changed(a >= b ? a : b);
    return step(taken.op, a, b);
  }

  float changed(float value) {
    applied_ = true;
    return value;
  }

  Operands operands_;
  Tape tape_;
  std::vector<Word> outputs_;
  std::vector<float> values_;
  Fault fault_ = Fault::none;
  bool applied_ = false;
};

TEST(Vectors, CatchAnotherOrderAFusedProductAndFlushedSubnormals) {
  std::map<std::pair<std::string_view, Fault>, bool> caught;
  std::set<std::string_view> operations_seen;
  operations::for_each_vector([&](const Case& each) {
    operations_seen.insert(each.call.operation().name);
    if (!excuse_for(each.call).empty() && each.call.operation().name != "pool2d") return;
    Replay replay(each);
    const std::vector<Word> right = replay.run(Fault::none);
    for (const Fault fault : {Fault::order, Fault::fused, Fault::flushed}) {
      const bool differs = replay.run(fault) != right;
      if (replay.applied()) caught[{each.call.operation().name, fault}] |= differs;
    }
  });
  EXPECT_EQ(operations_seen.size(), operations::table().size());
  EXPECT_GT(caught.size(), operations::table().size());
  constexpr const char* kFaults[] = {"", "another order", "a fused product", "flushed subnormals"};
  // A subnormal is lost in these anyway, and the last two meet a tie only between zeros of one sign.
  const std::set<std::pair<std::string_view, Fault>> harmless{
      {"cos", Fault::flushed},    {"hardsigmoid", Fault::flushed}, {"log_softmax", Fault::flushed},
      {"round", Fault::flushed},  {"trunc", Fault::flushed},       {"hardsigmoid", Fault::order},
      {"hardswish", Fault::order}};
  for (const auto& [key, is_caught] : caught) {
    EXPECT_NE(is_caught, harmless.contains(key))
        << "whether a case of " << key.first << " catches " << kFaults[static_cast<int>(key.second)];
  }
}

}  // namespace
}  // namespace samebits::symbolic
