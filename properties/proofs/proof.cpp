#include "properties/proofs/proof.hpp"

#include <stdexcept>
#include <utility>

#include "properties/proofs/prover.hpp"

namespace samebits::proofs {
namespace {

struct Obligation {
  z3::expr claim;
  std::string text;
};

// The proof under way. Operators have no other way to reach it.
Prover* prover = nullptr;
std::vector<z3::expr> terms;
std::vector<Obligation> obligations;

Term keep(const z3::expr& expression) {
  terms.push_back(expression);
  return static_cast<Term>(terms.size() - 1);
}

z3::expr of(Term term) { return terms.at(static_cast<std::size_t>(term)); }
z3::expr of(Truth truth) { return of(truth.term); }
z3::expr of(Integer integer) { return of(integer.term()); }

Prover::Division divided(Integer a, Integer b) {
  obligations.push_back({of(b) > 0, "a divisor is positive"});
  return prover->divide(of(a), of(b));
}

void require_proved(const z3::expr& claim, const std::string& text, int line) {
  if (prover->prove(claim)) return;
  const std::optional<std::string> example = prover->example(!claim);
  throw std::runtime_error("line " + std::to_string(line) + ": not proved that " + text + "; " +
                           (example ? "it is false for" + *example : "no counterexample was found either"));
}

void discharge_obligations(int line) {
  for (const auto& [claim, text] : std::exchange(obligations, {})) {
    if (!claim.simplify().is_true()) require_proved(claim, text, line);
  }
}

}  // namespace

Truth operator!(Truth a) { return {keep(!of(a))}; }
Truth operator&&(Truth a, Truth b) { return {keep(of(a) && of(b))}; }
Truth operator||(Truth a, Truth b) { return {keep(of(a) || of(b))}; }
Truth operator==(Truth a, Truth b) { return {keep(of(a) == of(b))}; }

Term Integer::literal(bool negative, std::uint64_t magnitude) { return keep(prover->literal(negative, magnitude)); }

Integer operator+(Integer a, Integer b) { return Integer(keep((of(a) + of(b)).simplify())); }
Integer operator-(Integer a, Integer b) { return Integer(keep((of(a) - of(b)).simplify())); }
Integer operator*(Integer a, Integer b) { return Integer(keep(prover->times(of(a), of(b)))); }
Integer operator/(Integer a, Integer b) { return Integer(keep(divided(a, b).quotient)); }
Integer operator%(Integer a, Integer b) { return Integer(keep(divided(a, b).remainder)); }
Truth operator==(Integer a, Integer b) { return {keep(of(a) == of(b))}; }
Truth operator<=(Integer a, Integer b) { return {keep(of(a) <= of(b))}; }

Term chosen(Truth condition, Integer if_true, Integer if_false) {
  return keep(prover->choice(of(condition), of(if_true), of(if_false)));
}

Term fitted(Integer value, std::int64_t lowest, std::uint64_t highest, const char* operation) {
  z3::context& context = prover->context();
  obligations.push_back({context.int_val(lowest) <= of(value) && of(value) <= context.int_val(highest),
                         std::string(operation) + " does not overflow"});
  return value.term();
}

Proof::Proof() {
  if (prover != nullptr) throw std::logic_error("another proof is under way");
  prover_ = std::make_unique<Prover>();
  prover = prover_.get();
}

Proof::~Proof() {
  if (std::uncaught_exceptions() == 0 && !(concluded_ && obligations.empty())) {
    ADD_FAILURE() << "a proof must end with `show`";
  }
  obligations.clear();
  terms.clear();
  prover = nullptr;
}

Term Proof::input(const char* name, Integer lowest, Integer highest, int line) {
  const Integer value(keep(prover_->input(name)));
  assume(lowest <= value && value <= highest, line);
  return value.term();
}

void Proof::assume(Truth premise, int line) {
  discharge_obligations(line);
  prover_->assume(of(premise));
  concluded_ = false;
}

void Proof::step(Truth claim, int line) {
  discharge_obligations(line);
  require_proved(of(claim), "the claim holds", line);
}

void Proof::show(Truth claim, Truth wrong, int line) {
  show(claim, wrong, {keep(prover_->context().bool_val(true))}, line);
}

void Proof::show(Truth claim, Truth wrong, Truth near, int line) {
  step(claim, line);
  if (!prover_->example(!of(wrong) && of(near))) {
    throw std::runtime_error("line " + std::to_string(line) +
                             ": no inputs meet the premises and refute the wrong version");
  }
  concluded_ = true;
}

void Proof::within(const std::function<void()>& part) {
  discharge_obligations(0);
  prover_->push();
  concluded_ = false;
  part();
  if (!concluded_ || !obligations.empty()) throw std::logic_error("a part of a proof must end with `show`");
  prover_->pop();
}

}  // namespace samebits::proofs
