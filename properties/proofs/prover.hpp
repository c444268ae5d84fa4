#pragma once

#include <z3++.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "properties/proofs/product_lemmas.hpp"

namespace samebits::proofs {

// Z3 4.8's non-linear arithmetic times out on these goals, and crashes on some. So a product of two unknowns is an
// unknown of its own here, and Z3 reasons linearly from its expansion and from instances of the product lemmas. That
// only forgets facts, so what is proved this way holds for true products. An example counts only once every product in
// it has its true value.
class Prover {
 public:
  Prover();

  z3::context& context() { return context_; }

  z3::expr input(const std::string& name);
  z3::expr literal(bool negative, std::uint64_t magnitude);
  z3::expr times(const z3::expr& a, const z3::expr& b);
  z3::expr choice(const z3::expr& condition, const z3::expr& if_true, const z3::expr& if_false);
  // Rounded toward zero. Unconstrained unless `divisor > 0`.
  struct Division {
    z3::expr dividend;
    z3::expr divisor;
    z3::expr quotient;
    z3::expr remainder;
  };
  Division divide(const z3::expr& dividend, const z3::expr& divisor);

  void assume(const z3::expr& fact);
  // False if Z3 did not show it, be it untrue or too hard.
  bool prove(const z3::expr& claim);
  // Inputs for which the premises and `condition` hold, as text.
  std::optional<std::string> example(const z3::expr& condition);

  void push();
  void pop();

 private:
  struct Choice {
    z3::expr meaning;
    z3::expr value;
  };
  struct State {
    std::vector<z3::expr> inputs;
    std::vector<Product<z3::expr>> products;
    std::vector<z3::expr> polynomials;  // Of each product, in terms of unknowns that are not products.
    std::vector<Division> divisions;
    std::vector<Choice> choices;
    std::vector<z3::expr> constants;
  };

  z3::expr fresh(const std::string& name);
  z3::expr polynomial_of(z3::expr term);
  z3::expr linear_form(const z3::expr& polynomial);
  bool add_lemmas_broken_by(const z3::model& model);
  bool add_values_of_products_wrong_in(const z3::model& model);
  std::optional<std::string> search(const z3::expr& condition);

  z3::context context_;
  z3::solver solver_;
  State state_;
  std::vector<State> outer_states_;
  int names_ = 0;
};

}  // namespace samebits::proofs
