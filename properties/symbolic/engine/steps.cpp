#include "properties/symbolic/engine/steps.hpp"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <string>

#include "properties/symbolic/engine/tape.hpp"
#include "reference/ops/scalar.hpp"

namespace samebits::symbolic {
namespace {

constexpr Word kUnknown = word_of(kUnknownId);

Word bits(float value) { return std::bit_cast<Word>(value); }
float number(Word word) { return std::bit_cast<float>(word); }
bool is_nan_word(Word word) { return kind_of(word) == kNan; }

// Not inlined, so that no compiler starts it before the operands are known to be constants.
[[gnu::noinline]] Word compute(Op op, Word a, Word b) {
  switch (op) {
    case Op::add:
      return bits(number(a) + number(b));
    case Op::sub:
      return bits(number(a) - number(b));
    case Op::mul:
      return bits(number(a) * number(b));
    case Op::div:
      return bits(number(a) / number(b));
    case Op::greater:
      return number(a) > number(b) ? a : b;
    case Op::lesser:
      return number(a) < number(b) ? a : b;
    case Op::nan_or:
      return is_nan_word(a) ? a : b;
    case Op::power:
      return bits(reference::power(number(a), number(b)));
    case Op::function:
      return bits(reference::kFunctions[static_cast<int>(number(b))].function(number(a)));
    case Op::below:
      return bits(number(a) < number(b) ? 1.0F : 0.0F);
    case Op::keep:
      return a != 0 ? b : 0;
    case Op::drop:
      return a != 0 ? 0 : b;
    case Op::either:
      return a | b;
    case Op::root:
      return bits(std::sqrt(number(a)));
    case Op::exp:
      return bits(reference::exponential(number(a)));
    case Op::log:
      return bits(reference::logarithm(number(a)));
    case Op::canonical:
      return is_nan_word(a) ? kCanonicalNan : a;
    default:
      throw std::logic_error("that step has no value");
  }
}

[[gnu::noinline]] Word compute_fused(Word a, Word b, Word total) {
  return bits(std::fma(number(a), number(b), number(total)));
}

// The invalid flag must stay the sign of arithmetic that went around the lane type.
template <class Compute>
Word quietly(bool is_safe, const Compute& computation) {
  if (is_safe) return computation();
  const bool was_raised = std::fetestexcept(FE_INVALID) != 0;
  const Word result = computation();
  if (!was_raised && std::fetestexcept(FE_INVALID) != 0) std::feclearexcept(FE_INVALID);
  return result;
}

Word step_on(Tape* tape, Op op, Word a, Word b) {
  const bool has_value = !is_symbol_word(a) && !is_symbol_word(b) && op != Op::fold && op != Op::exact_product;
  if (tape == nullptr || has_value) {
    return quietly(op <= Op::mul && within(kind_of(a) | kind_of(b), kFinite), [&] { return compute(op, a, b); });
  }
  const bool knows_a = is_symbol_word(a) && tape->is_known(a), knows_b = is_symbol_word(b) && tape->is_known(b);
  if (is_symbol_word(a) && !knows_a) a = kUnknown;
  if (is_symbol_word(b) && !knows_b) b = kUnknown;
  // A step on the unknown is kept only where a premise can make use of it: a sum or a maximum that is asked about says
  // something of its other operand, and a minimum with -inf is how a kernel hides a lane.
  const bool may_matter = op == Op::lesser || (op != Op::mul && op != Op::exact_product && (knows_a || knows_b));
  return (a == kUnknown || b == kUnknown) && !may_matter ? kUnknown : tape->append(op, a, b);
}

bool is_constant(const Comparison& comparison) { return !is_symbol(comparison.a) && !is_symbol(comparison.b); }

[[gnu::noinline]] bool compare(const Comparison& comparison) {
  const auto [predicate, a, b] = comparison;
  if (predicate == Predicate::nan) return is_nan_word(bits(a));
  if (predicate == Predicate::finite) return within(kind_of(bits(a)), kFinite);
  if (predicate == Predicate::equal) return a == b;
  return predicate == Predicate::less ? std::isless(a, b) : std::isgreater(a, b);
}

// The kinds that `a` can be if the comparison has this truth.
Kinds kinds_if(bool truth, const Comparison& comparison) {
  const Kinds other = is_symbol(comparison.b) ? kAny : kind_of(bits(comparison.b));
  Kinds kinds = 0;
  if (comparison.predicate == Predicate::nan) kinds = kNan;
  if (comparison.predicate == Predicate::finite) kinds = kFinite;
  if (comparison.predicate == Predicate::equal && within(other, kZero | kInfinite)) kinds = other;
  return kinds == 0 ? kAny : truth ? kinds : kAny & ~kinds;
}

}  // namespace

float unknown() { return number(kUnknown); }

bool is_symbol(float value) { return Tape::recording() != nullptr && is_symbol_word(bits(value)); }

float step(Op op, float a, float b) { return number(step_on(Tape::recording(), op, bits(a), bits(b))); }

void step_lanes(Op op, const float* a, const float* b, float* results, int lanes) {
  Tape* const tape = Tape::recording();
  for (int lane = 0; lane < lanes; ++lane) results[lane] = number(step_on(tape, op, bits(a[lane]), bits(b[lane])));
}

float fused_step(float a, float b, float total) {
  if (is_symbol(a) || is_symbol(b) || is_symbol(total))
    return step(Op::fused_sum, step(Op::exact_product, a, b), total);
  const bool is_safe = within(kind_of(bits(a)) | kind_of(bits(b)) | kind_of(bits(total)), kFinite);
  return number(quietly(is_safe, [&] { return compute_fused(bits(a), bits(b), bits(total)); }));
}

float place_of(float (*function)(float)) {
  const auto* const found = std::ranges::find(reference::kFunctions, function, &reference::NamedFunction::function);
  if (found == std::end(reference::kFunctions)) throw Unprovable("the code calls a function that no sweep settles");
  return static_cast<float>(found - reference::kFunctions);
}

float choose(const Comparison& condition, float if_true, float if_false) {
  if (is_constant(condition)) return compare(condition) ? if_true : if_false;
  const auto [predicate, a, b] = condition;
  if (predicate == Predicate::nan && bits(if_true) == bits(a)) return step(Op::nan_or, a, if_false);
  if (predicate == Predicate::less || predicate == Predicate::greater) {
    const bool less = predicate == Predicate::less;
    if (bits(if_true) == bits(a) && bits(if_false) == bits(b)) return step(less ? Op::lesser : Op::greater, a, b);
    if (bits(if_true) == bits(b) && bits(if_false) == bits(a)) return step(less ? Op::greater : Op::lesser, b, a);
    const float truth = less ? step(Op::below, a, b) : step(Op::below, b, a);
    return step(Op::either, step(Op::keep, truth, if_true), step(Op::drop, truth, if_false));
  }
  throw Unprovable("the code selects by a test of data that is no comparison of sizes");
}

bool any_is(bool truth, const Comparison* lanes, int count) {
  int open = 0;
  for (int lane = 0; lane < count; ++lane) {
    if (!is_constant(lanes[lane])) {
      ++open;
    } else if (compare(lanes[lane]) == truth) {
      return true;
    }
  }
  if (open == 0) return false;
  Tape& tape = *Tape::recording();
  const bool usual_truth = lanes->predicate == Predicate::finite;
  const bool found = tape.is_unusual(lanes->predicate) != (truth == usual_truth);
  // Of several lanes, "one has" does not say which.
  for (int lane = 0; lane < count && (!found || open == 1); ++lane) {
    if (is_symbol(lanes[lane].a)) tape.assume(bits(lanes[lane].a), kinds_if(found == truth, lanes[lane]));
  }
  return found;
}

float constant_for(const char* use, float value) {
  if (is_symbol(value)) throw Unprovable(std::string("the code ") + use);
  return value;
}

bool same_steps(float a, float b) {
  while (bits(a) != bits(b)) {
    if (!is_symbol(a) || !is_symbol(b)) return false;
    const Tape& tape = *Tape::recording();
    if (std::min(id_of(bits(a)), id_of(bits(b))) < tape.first_step()) return false;
    const Step &first = tape[id_of(bits(a))], &second = tape[id_of(bits(b))];
    if (first.op != second.op || !same_steps(number(first.b), number(second.b))) return false;
    a = number(first.a);
    b = number(second.a);
  }
  return true;
}

}  // namespace samebits::symbolic
