#pragma once

// All that the prover tells Z3 about the order of products. Z3 proves each lemma once, on true products.
// They also run on plain integers, to find the instances that a candidate counterexample breaks.

namespace samebits::proofs {

template <class Number>
struct Product {
  Number left;
  Number right;
  Number value;

  Product swapped() const { return {right, left, value}; }
};

inline constexpr int kProductLemmas = 5;

template <class Number>
auto product_lemma(int lemma, const Product<Number>& first, const Product<Number>& second) {
  const auto& [a, b, ab] = first;
  const auto& [c, d, cd] = second;
  switch (lemma) {
    case 0:
      return !(b == d && a == c) || ab == cd;
    case 1:
      return !(b == d && a + 1 == c) || ab + b == cd;
    case 2:
      return !(b == d && 0 <= b && a < c) || ab + b <= cd;
    case 3:
      return !(0 <= a && a <= c && 0 <= b && b <= d) || ab <= cd;
    default:
      return !(0 <= a && a < c && 0 <= b && b <= d) || ab + d <= cd;
  }
}

}  // namespace samebits::proofs
