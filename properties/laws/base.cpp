// The model of Bend's base library behaves as the mirror assumes.
#include <limits>

#include "properties/laws/laws.hpp"

namespace samebits::properties {
namespace {

// Up to six limbs, most of them at the edges where carries and borrows happen.
Nat draw_natural() {
  Nat n;
  for (std::int64_t limbs = draw(0, 6); limbs > 0; --limbs) {
    const std::int64_t limb = draw_from<std::int64_t>({0, 1, kTwoTo32 - 1, draw(0, kTwoTo32 - 1)});
    n = Nat::add(Nat::mul(n, Nat(kTwoTo32)), Nat(limb));
  }
  note(n.to_string());
  return n;
}

PROPERTY(BaseLaws, NaturalsAreASemiringWithExactDivision, 1200) {
  const Nat a = draw_natural();
  const Nat b = draw_natural();
  const Nat c = draw_natural();
  count_kind("product past 2^128", Nat::mul(a, b) > power_of_two(Nat(128)));
  count_kind("zero divisor", b.is_zero());
  REQUIRE(Nat::mul(a, Nat::add(b, c)) == Nat::add(Nat::mul(b, a), Nat::mul(c, a)));
  REQUIRE(Nat::sub(Nat::add(a, b), b) == a);
  REQUIRE(Nat::sub(a, Nat::add(a, b)).is_zero());
  REQUIRE(a < successor(Nat::add(a, b)));
  if (b.is_zero()) {
    REQUIRE(Nat::div(a, b).is_zero() && Nat::mod(a, b) == a);
  } else {
    const Nat remainder = Nat::mod(c, b);
    REQUIRE(remainder < b);
    REQUIRE(Nat::div(Nat::add(Nat::mul(a, b), remainder), b) == a);
  }
}

TEST(BaseLaws, NaturalsDoNotWrap) {
  const Nat largest(std::numeric_limits<std::uint64_t>::max());
  EXPECT_EQ(successor(largest).to_string(), "18446744073709551616");
  EXPECT_EQ(Nat::mul(largest, largest).to_string(), "340282366920938463426481119284349108225");
  EXPECT_THROW(successor(largest).to_uint64(), std::overflow_error);
}

TEST(BaseLaws, WordsWrapAndDivideByZero) {
  EXPECT_TRUE(U32(0) - U32(1) == U32(0xffffffff));
  EXPECT_TRUE(U32(1U << 31) * U32(2) + U32(5) == U32(5));
  EXPECT_TRUE(U32(7) / U32(0) == U32(0));
  EXPECT_TRUE(U32(7) % U32(0) == U32(7));
  EXPECT_TRUE(U32::from_nat(Nat::add(power_of_two(Nat(100)), Nat(kTwoTo32 + 9))) == U32(9));
}

TEST(BaseLaws, MaxKeepsItsFirstArgumentAndMinItsSecondUnlessTheFirstIsLess) {
  const F32 nan(std::numeric_limits<float>::quiet_NaN());
  for (const auto& [a, b] : {std::pair(nan, F32(1)), {F32(1), nan}, {F32(-0.0F), F32(0.0F)}, {F32(2), F32(1)}}) {
    EXPECT_TRUE(F32::max(a, b) == a && F32::min(a, b) == b);
  }
  EXPECT_TRUE(F32::max(F32(1), F32(2)) == F32(2) && F32::min(F32(1), F32(2)) == F32(1));
}

PROPERTY(BaseLaws, ArrayIndicesWrapAndSetChangesOneCellOfACopy, 800) {
  std::vector<float> values = draw_values(std::int64_t{1} << draw(0, 6));
  const Array<F32> array = to_array(values);
  const U32 index(draw_bool() ? draw(0, kTwoTo32 - 1) : draw(0, 63));
  count_kind("index past the end", index.bits >= values.size());
  count_kind("index inside", index.bits < values.size());
  require_same_bits(Array<F32>::get(array, index).second.value, values[index.bits % values.size()]);

  const Array<F32> changed = Array<F32>::set(array, index, F32(42.5F));
  REQUIRE(array == to_array(values) && changed.is_balanced());
  values[index.bits % values.size()] = 42.5F;
  require_same_bits(to_floats(changed.cells(values.size())), values);
}

TEST(BaseLaws, ALopsidedNodeIsUnbalancedAndTwiceTheSizeOfItsLeftChild) {
  const Array<F32> lopsided = Array<F32>::node(to_array({1, 2}), to_array({3}));
  EXPECT_FALSE(lopsided.is_balanced());
  EXPECT_FALSE(Array<F32>::node(lopsided, lopsided).is_balanced());
  EXPECT_EQ(lopsided.size(), 4U);
  EXPECT_EQ(lopsided.at(U32(3)).value, 3);
  EXPECT_FALSE(lopsided == to_array({1, 2, 3, 3}));
  EXPECT_FALSE(to_array({0.0F, 1}) == to_array({-0.0F, 1}));
}

TEST(BaseLaws, CloningAndComparingDoNotVisitTheCells) {
  const Array<F32> huge = Array<F32>::new_(Nat(60), F32(1));
  const auto [one, other] = Array<F32>::clone(huge);
  EXPECT_TRUE(one == other && one.is_balanced());
}

TEST(BaseLaws, TakeStopsAtTheEndOfTheList) {
  EXPECT_TRUE(List<U32>::take(to_words({4, 5, 6}), Nat(2)) == to_words({4, 5}));
  EXPECT_TRUE(List<U32>::take(to_words({4, 5, 6}), Nat(9)) == to_words({4, 5, 6}));
}

}  // namespace
}  // namespace samebits::properties
