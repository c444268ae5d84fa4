// Every rewrite that can make two expressions equal. None changes the order of a sum. Z3 proves each for binary32, with
// its premise, in properties/proofs/rewrite_rules.cpp. "Equal" takes all NaNs as one value and tells the zeros apart.
#pragma once

#include <bitset>
#include <iterator>
#include <string_view>

namespace samebits::symbolic {

enum class Rule {
  commute_sum,
  commute_product,
  zero_moves_out,
  zero_twice,
  zero_term,
  add_minus_zero,
  subtract_zero,
  sole_value,
  settled_comparison,
  start_of_maximum,
  join_maxima,
  reorder_maximum,
  no_nan_to_spread,
  start_of_spreading,
  commute_fused,
  start_of_fusing,
  fused_zero_term,
};

// In the order of Rule. max(a, b) keeps `a` unless `b` is greater.
inline constexpr std::string_view kRuleTexts[] = {
    "a + b = b + a",
    "a * b = b * a",
    "(a + 0) + b = (a + b) + 0",
    "(a + 0) + 0 = a + 0",
    "(a + 0) + z = a + 0, if z is a zero",
    "a + -0 = a",
    "a - 0 = a",
    "a value that can only be one infinity, or only NaN, is that constant",
    "a comparison that the operands' kinds settle selects its operand",
    "max(-inf, a) = a, if a is not NaN",
    "max(a, max(b, c)) = max(max(a, b), c), if b is not NaN",
    "the order of a maximum is free, if it meets no NaN and is not a zero",
    "(a is NaN ? NaN : b) = b, if a is not NaN",
    "(a is NaN ? NaN : max(-inf, a)) = a",
    "fma(a, b, c) = fma(b, a, c)",
    "fma(a, b, z) + 0 = a * b + 0, if z is a zero",
    "fma(z, b, c + 0) = c + 0, if z is a zero and b is finite",
};

using Rules = std::bitset<std::size(kRuleTexts)>;

}  // namespace samebits::symbolic
