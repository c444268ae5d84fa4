// The rules by which the symbolic runs make two expressions equal, and what they infer about kinds of values, for all
// binary32 values. Z3's floats have one NaN and two zeros, which is the runs' own notion of a value.

#include <gtest/gtest.h>
#include <z3++.h>

#include <algorithm>
#include <bit>

#include "properties/symbolic/engine/kinds.hpp"
#include "properties/symbolic/engine/rules.hpp"

namespace samebits::proofs {
namespace {

using namespace symbolic;
using z3::expr;

class Floats : public testing::Test {
 protected:
  static constexpr unsigned kMilliseconds = 300'000;

  // Z3's operators round to nearest even.
  expr any(const char* name) { return context_.fpa_const(name, 8, 24); }
  expr constant(float value) { return context_.fpa_val(value); }
  expr minus_infinity() { return context_.fpa_inf(a.get_sort(), true); }
  expr always() { return context_.bool_val(true); }
  expr same(const expr& x, const expr& y) { return {context_, Z3_mk_eq(context_, x, y)}; }
  static expr is_number(const expr& x) { return !x.mk_is_nan(); }
  static expr max(const expr& kept, const expr& value) { return ite(value > kept, value, kept); }
  expr fused(const expr& x, const expr& y, const expr& total) { return fma(x, y, total, context_.fpa_rounding_mode()); }
  expr same_but_for_a_zero(const expr& x, const expr& y) { return same(x, y) || (x.mk_is_zero() && y.mk_is_zero()); }
  static expr nan_or(const expr& x, const expr& y) { return ite(x.mk_is_nan(), x, y); }

  expr is_of(Kinds kinds, const expr& x) {
    const expr finite = is_number(x) && !x.mk_is_inf(), below = x<constant(0.0F), above = x> constant(0.0F);
    const expr tests[] = {x.mk_is_inf() && below, finite && below,        x.mk_is_zero(),
                          finite && above,        x.mk_is_inf() && above, x.mk_is_nan()};
    expr any_holds = !always();
    for (std::size_t kind = 0; kind < std::size(kEachKind); ++kind) {
      if ((kinds & kEachKind[kind]) != 0) any_holds = any_holds || tests[kind];
    }
    return any_holds;
  }

  z3::check_result search_against(const expr& claim) {
    // With their operands sorted, the two sides of a commuted product share one multiplier.
    z3::params sorted(context_);
    sorted.set("bv_sort_ac", true);
    const auto step = [&](const char* name) { return z3::tactic(context_, name); };
    z3::solver solver =
        (step("simplify") & step("fpa2bv") & with(step("simplify"), sorted) & step("bit-blast") & step("sat"))
            .mk_solver();
    solver.set("timeout", kMilliseconds);
    solver.add(!claim);
    return solver.check();
  }

  // `wrong` is the rule without its premise, or a rule like it that does not hold.
  void show(const expr& claim, const expr& wrong) {
    EXPECT_EQ(search_against(claim), z3::unsat);
    EXPECT_EQ(search_against(wrong), z3::sat);
  }
  void show(const expr& premise, const expr& left, const expr& right) {
    show(implies(premise, same(left, right)), same(left, right));
  }

  // Z3 does not finish on binary32's fused multiplier. So it proves `claim(a, b, c, +0.0)` bit by bit where a factor is
  // a zero, or an operand is not finite. Otherwise IEEE 754 defines a result as the rounding of an exact value, and
  // `by_definition(round, a, b, c)` says the same of real numbers. As a check, it also proves the whole for bfloat16.
  template <class Claim, class Definition>
  void show_in_two_cases(const Claim& claim, const Definition& by_definition) {
    const auto is_ordinary = [&](const expr& x) { return is_of(kNegative | kPositive, x); };
    EXPECT_EQ(search_against((is_ordinary(a) && is_ordinary(b) && is_of(kFinite, c)) || claim(a, b, c, zero)),
              z3::unsat);
    z3::solver reals(context_);
    const auto real = [&](const char* name) { return context_.real_const(name); };
    reals.add(!by_definition(z3::function("round", context_.real_sort(), context_.bv_sort(32)), real("x"), real("y"),
                             real("z")));
    EXPECT_EQ(reals.check(), z3::unsat);
    const auto small = [&](const char* name) { return context_.fpa_const(name, 8, 8); };
    const expr small_zero(context_, Z3_mk_fpa_zero(context_, small("p").get_sort(), false));
    EXPECT_EQ(search_against(claim(small("p"), small("q"), small("r"), small_zero)), z3::unsat);
  }

  // Whether `claim(kind of a, kind of b)` holds for all values of each two kinds.
  template <class Claim>
  expr for_all_kinds(const Claim& claim) {
    expr all = always();
    for (const Kinds first : kEachKind) {
      for (const Kinds second : kEachKind)
        all = all && implies(is_of(first, a) && is_of(second, b), claim(first, second));
    }
    return all;
  }

  z3::context context_;
  const expr a = any("a"), b = any("b"), c = any("c"), zero = constant(0.0F), minus_zero = -zero;
};

class RewriteRules : public Floats, public testing::WithParamInterface<std::size_t> {};

TEST_P(RewriteRules, HoldForBinary32) {
  SCOPED_TRACE(kRuleTexts[GetParam()]);
  switch (static_cast<Rule>(GetParam())) {
    case Rule::commute_sum:
      return show(same(a + b, b + a), same(a - b, b - a));
    case Rule::commute_product:
      return show(same(a * b, b * a), same(a * b, b * -a));
    case Rule::zero_moves_out:
      return show(same((a + zero) + b, (a + b) + zero), same((a + zero) + b, a + b));
    case Rule::zero_twice:
      return show(same((a + zero) + zero, a + zero), same(a + zero, a));
    case Rule::zero_term:
      return show(implies(b.mk_is_zero(), same((a + zero) + b, a + zero) && same(b + zero, zero)),
                  implies(b.mk_is_zero(), same(a + b, a)));
    case Rule::add_minus_zero:
      return show(same(a + minus_zero, a), same(a + zero, a));
    case Rule::subtract_zero:
      return show(same(a - zero, a), same(a - minus_zero, a));
    case Rule::sole_value: {
      const auto is_one_value = [&](Kinds kind) { return implies(is_of(kind, a) && is_of(kind, b), same(a, b)); };
      return show(is_one_value(kNan) && is_one_value(kMinusInfinite) && is_one_value(kPlusInfinite),
                  is_one_value(kZero));
    }
    case Rule::settled_comparison:
      return show(for_all_kinds([&](Kinds first, Kinds second) {
                    const Truth truth = exceeds_of_kinds(first, second);
                    return truth == Truth::sometimes ? always() : truth == Truth::always ? a > b : !(a > b);
                  }),
                  for_all_kinds([&](Kinds first, Kinds second) { return first > second ? a > b : always(); }));
    case Rule::start_of_maximum:
      return show(is_number(a), max(minus_infinity(), a), a);
    case Rule::join_maxima:
      return show(is_number(b), max(a, max(b, c)), max(max(a, b), c));
    case Rule::reorder_maximum: {
      // Up to the sign of a zero, a maximum of numbers is the greatest of them, and so depends on their set alone.
      const expr greatest = max(a, b), numbers = is_number(a) && is_number(b);
      return show(implies(numbers, greatest >= a && greatest >= b && (same(greatest, a) || same(greatest, b))) &&
                      implies(a >= b && b >= a && !a.mk_is_zero(), same(a, b)),
                  implies(numbers, same(max(a, b), max(b, a))));
    }
    case Rule::no_nan_to_spread:
      return show(is_number(a), nan_or(a, b), b);
    case Rule::start_of_spreading:
      return show(same(nan_or(a, max(minus_infinity(), a)), a), same(nan_or(a, max(zero, a)), a));
    case Rule::commute_fused:
      EXPECT_EQ(search_against(same(fused(a, b, zero), fused(a, zero, b))), z3::sat);
      return show_in_two_cases([&](auto x, auto y, auto z, auto) { return same(fused(x, y, z), fused(y, x, z)); },
                               [](auto round, auto x, auto y, auto z) { return round(x * y + z) == round(y * x + z); });
    case Rule::start_of_fusing:
      show(same(a + zero, b + zero) == same_but_for_a_zero(a, b), same(fused(a, b, zero), a * b + zero));
      EXPECT_EQ(search_against(same_but_for_a_zero(fused(a, b, zero), fused(a, b, minus_zero))), z3::unsat);
      return show_in_two_cases(
          [&](auto x, auto y, auto z, auto nought) {
            return implies(z.mk_is_zero(), same_but_for_a_zero(fused(x, y, nought), x * y));
          },
          [](auto round, auto x, auto y, auto) { return round(x * y + 0) == round(x * y); });
    case Rule::fused_zero_term: {
      const expr premise = a.mk_is_zero() && is_of(kFinite, b), sum = fused(a, b, c);
      return show(implies(premise, same(sum, c) || (same(c, minus_zero) && same(sum, zero))),
                  implies(premise, same(sum, c)));
    }
  }
  FAIL() << "the rule has no proof";
}

INSTANTIATE_TEST_SUITE_P(Symbolic, RewriteRules, testing::Range<std::size_t>(0, std::size(kRuleTexts)));

using KindsOfResults = Floats;

TEST_F(KindsOfResults, HoldForBinary32) {
  const std::pair<Op, expr> steps[] = {
      {Op::add, a + b},           {Op::mul, a * b},  {Op::greater, ite(a > b, a, b)}, {Op::lesser, ite(a < b, a, b)},
      {Op::nan_or, nan_or(a, b)}, {Op::canonical, a}};
  for (int number = 0; number < static_cast<int>(Op::input); ++number) {
    const auto op = static_cast<Op>(number);
    if (op == Op::exact_product || op == Op::fused_sum) continue;
    const auto* const step =
        std::find_if(std::begin(steps), std::end(steps), [&](auto& each) { return each.first == op; });
    // Of any other step nothing may be claimed, so a value that has nothing to do with its operands stands for it.
    const expr result = step == std::end(steps) ? c : step->second;
    const auto within_table = [&](Kinds without) {
      return for_all_kinds(
          [&](Kinds first, Kinds second) { return is_of(result_of_kinds(op, first, second) & ~without, result); });
    };
    SCOPED_TRACE(number);
    show(within_table(0), within_table(kPlusInfinite));
  }
}

// An exact product has one kind, so the table's two steps say just this.
TEST_F(KindsOfResults, HoldForAFusedMultiplyAdd) {
  const expr result = fused(a, b, c);
  const auto within_table = [&](Kinds without) {
    return for_all_kinds([&](Kinds first, Kinds second) {
      const Kinds product = result_of_kinds(Op::exact_product, first, second);
      EXPECT_TRUE(std::has_single_bit(product));
      expr all = always();
      for (const Kinds third : kEachKind) {
        all = all && implies(is_of(third, c), is_of(result_of_kinds(Op::fused_sum, product, third) & ~without, result));
      }
      return all;
    });
  };
  show(within_table(0), within_table(kNan));
}

}  // namespace
}  // namespace samebits::proofs
