#include "properties/proofs/prover.hpp"

#include <algorithm>
#include <cstdint>

namespace samebits::proofs {
namespace {

// Z3's own count of its work, which does not depend on the machine's load.
constexpr unsigned kWorkPerCheck = 20'000'000;
constexpr int kMostRounds = 500;

// Values from a model only choose which lemmas to add, so saturating them cannot make a proof wrong.
__extension__ using Wide = __int128;
constexpr Wide kSaturated = Wide{1} << 122;

Wide value_in(const z3::model& model, const z3::expr& term) {
  std::string digits;
  model.eval(term, true).is_numeral(digits);
  Wide value = 0;
  for (const char digit : digits) value = digit == '-' ? 0 : std::min(value * 10 + (digit - '0'), kSaturated);
  return digits[0] == '-' ? -value : value;
}

void remember(std::vector<z3::expr>& terms, const z3::expr& term) {
  if (std::ranges::none_of(terms, [&](const z3::expr& known) { return z3::eq(known, term); })) terms.push_back(term);
}

}  // namespace

Prover::Prover() : solver_(context_, z3::solver::simple()) {
  solver_.set("rlimit", kWorkPerCheck);
  solver_.set("arith.solver", 2U);  // The older simplex, which takes half the time here.
  state_.constants = {context_.int_val(0), context_.int_val(1)};
}

z3::expr Prover::fresh(const std::string& name) {
  return context_.int_const((name + "#" + std::to_string(names_++)).c_str());
}

z3::expr Prover::input(const std::string& name) { return state_.inputs.emplace_back(fresh(name)); }

z3::expr Prover::literal(bool negative, std::uint64_t magnitude) {
  if (negative) return (-context_.int_val(magnitude)).simplify();
  // Z3 4.8.12 can crash in a greatest common divisor once 2^31 - 1 turns up as a coefficient. So in the lemmas a
  // somewhat larger bound stands in for the constants that lead there.
  const bool is_near_the_fault = magnitude >= 1U << 30 && magnitude <= 1U << 31;
  remember(state_.constants, context_.int_val(is_near_the_fault ? magnitude + magnitude / 7 : magnitude));
  return context_.int_val(magnitude);
}

z3::expr Prover::polynomial_of(z3::expr term) {
  z3::expr_vector products(context_);
  z3::expr_vector polynomials(context_);
  for (std::size_t product = 0; product < state_.products.size(); ++product) {
    products.push_back(state_.products[product].value);
    polynomials.push_back(state_.polynomials[product]);
  }
  z3::params sum_of_monomials(context_);
  sum_of_monomials.set("som", true);
  sum_of_monomials.set("som_blowup", 1000U);
  return term.substitute(products, polynomials).simplify(sum_of_monomials);
}

z3::expr Prover::linear_form(const z3::expr& polynomial) {
  const Z3_decl_kind kind = polynomial.decl().decl_kind();
  if (kind != Z3_OP_ADD && kind != Z3_OP_MUL) return polynomial;
  std::vector<z3::expr> parts;
  for (unsigned part = 0; part < polynomial.num_args(); ++part) parts.push_back(linear_form(polynomial.arg(part)));
  // In one fixed order, with the coefficient last, so that equal monomials become the same unknown.
  std::ranges::sort(parts, {}, [](const z3::expr& part) { return std::pair(part.is_numeral(), part.id()); });
  z3::expr whole = parts[0];
  for (std::size_t part = 1; part < parts.size(); ++part) {
    whole = kind == Z3_OP_ADD ? whole + parts[part] : times(whole, parts[part]);
  }
  return whole;
}

z3::expr Prover::times(const z3::expr& a, const z3::expr& b) {
  if (a.is_numeral() || b.is_numeral()) return (a * b).simplify();
  for (const auto& [left, right, value] : state_.products) {
    if ((z3::eq(left, a) && z3::eq(right, b)) || (z3::eq(left, b) && z3::eq(right, a))) return value;
  }
  const z3::expr polynomial = polynomial_of(a * b);
  z3::expr value = fresh("product");
  state_.products.push_back({a, b, value});
  state_.polynomials.push_back(polynomial);
  solver_.add(value == linear_form(polynomial));
  return value;
}

z3::expr Prover::choice(const z3::expr& condition, const z3::expr& if_true, const z3::expr& if_false) {
  const z3::expr meaning = z3::ite(condition, if_true, if_false);
  if (const z3::expr plain = condition.simplify(); plain.is_true() || plain.is_false()) return meaning.simplify();
  for (const Choice& known : state_.choices) {
    if (z3::eq(known.meaning, meaning)) return known.value;
  }
  state_.choices.push_back({meaning, fresh("choice")});
  assume(state_.choices.back().value == meaning);
  return state_.choices.back().value;
}

Prover::Division Prover::divide(const z3::expr& dividend, const z3::expr& divisor) {
  for (const Division& known : state_.divisions) {
    if (z3::eq(known.dividend, dividend) && z3::eq(known.divisor, divisor)) return known;
  }
  const z3::expr quotient = fresh("quotient");
  const z3::expr remainder = fresh("remainder");
  assume(z3::implies(divisor > 0, dividend == times(quotient, divisor) + remainder &&
                                      z3::ite(dividend >= 0, 0 <= quotient && 0 <= remainder && remainder < divisor,
                                              quotient <= 0 && -divisor < remainder && remainder <= 0)));
  return state_.divisions.emplace_back(Division{dividend, divisor, quotient, remainder});
}

void Prover::assume(const z3::expr& fact) { solver_.add(fact); }

bool Prover::add_lemmas_broken_by(const z3::model& model) {
  struct Valued {
    Product<z3::expr> terms;
    Product<Wide> values;
  };
  std::vector<Valued> products;
  for (const Product<z3::expr>& terms : state_.products) {
    const Product<Wide> values{value_in(model, terms.left), value_in(model, terms.right), value_in(model, terms.value)};
    products.push_back({terms, values});
    products.push_back({terms.swapped(), values.swapped()});
  }
  int added = 0;
  const auto compare = [&](const Valued& first, const Valued& second) {
    for (int lemma = 0; lemma < kProductLemmas; ++lemma) {
      if (product_lemma(lemma, first.values, second.values)) continue;
      solver_.add(product_lemma(lemma, first.terms, second.terms));
      ++added;
      return true;
    }
    return false;
  };
  // First against the linear products of each factor with the theorem's constants: signs, units and bounds.
  for (const z3::expr& constant : state_.constants) {
    const Wide factor = value_in(model, constant);
    for (const Valued& product : products) {
      Wide value = 0;
      if (__builtin_mul_overflow(factor, product.values.right, &value)) continue;
      const Valued linear{{constant, product.terms.right, constant * product.terms.right},
                          {factor, product.values.right, value}};
      if (!compare(product, linear)) compare(linear, product);
    }
    if (added > 0 && factor == 1) return true;
  }
  for (const Valued& first : products) {
    for (const Valued& second : products) {
      if (compare(first, second)) break;
    }
  }
  return added > 0;
}

bool Prover::prove(const z3::expr& claim) {
  const z3::expr denied = context_.bool_const(("denied#" + std::to_string(names_++)).c_str());
  solver_.add(z3::implies(denied, !claim));
  z3::expr_vector assumptions(context_);
  assumptions.push_back(denied);
  z3::check_result result = solver_.check(assumptions);
  for (int round = 0; result == z3::sat && round < kMostRounds && add_lemmas_broken_by(solver_.get_model()); ++round) {
    result = solver_.check(assumptions);
  }
  solver_.add(!denied);
  if (result == z3::unsat) solver_.add(claim);
  return result == z3::unsat;
}

bool Prover::add_values_of_products_wrong_in(const z3::model& model) {
  bool added = false;
  for (const auto& [left, right, value] : state_.products) {
    if (model.eval(value == left * right, true).is_true()) continue;
    for (const auto& [fixed, free] : {std::pair(left, right), std::pair(right, left)}) {
      const z3::expr factor = model.eval(fixed, true);
      if (const Wide number = value_in(model, fixed); number == INT32_MAX || number == -INT32_MAX) continue;
      solver_.add(z3::implies(fixed == factor, value == factor * free));
    }
    added = true;
  }
  return added;
}

std::optional<std::string> Prover::search(const z3::expr& condition) {
  std::optional<std::string> text;
  solver_.push();
  solver_.add(condition);
  for (int round = 0; !text && round < kMostRounds && solver_.check() == z3::sat; ++round) {
    const z3::model model = solver_.get_model();
    if (add_values_of_products_wrong_in(model)) {
      add_lemmas_broken_by(model);
      continue;
    }
    text = "";
    for (const z3::expr& input : state_.inputs) {
      const std::string name = input.decl().name().str();
      *text += " " + name.substr(0, name.find('#')) + "=" + model.eval(input, true).get_decimal_string(0);
    }
  }
  solver_.pop();
  return text;
}

std::optional<std::string> Prover::example(const z3::expr& condition) {
  for (const int largest : {2, 4, 16}) {
    z3::expr is_small = condition;
    for (const z3::expr& input : state_.inputs) is_small = is_small && -largest <= input && input <= largest;
    if (std::optional<std::string> text = search(is_small)) return text;
  }
  return search(condition);
}

void Prover::push() {
  outer_states_.push_back(state_);
  solver_.push();
}

void Prover::pop() {
  state_ = outer_states_.back();
  outer_states_.pop_back();
  solver_.pop();
}

}  // namespace samebits::proofs
