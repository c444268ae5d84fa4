// The claims of reduction.bend.
#include "reference/spec/reduction.hpp"

#include <algorithm>
#include <type_traits>
#include <variant>

#include "properties/laws/laws.hpp"

namespace samebits::properties {
namespace {

using namespace reference::spec::reduction;

static_assert(!std::is_constructible_v<Fact<SameArray>, SameArray> && !std::is_aggregate_v<Fact<SameArray>>,
              "only a proof definition may make a Fact");

Core::Dynamic stored(const Extents& extents, const std::vector<float>& values) {
  return Core::from_values(to_words(extents), values).value();
}

const Storage::Owned& owned(const Core::Tensor& tensor) { return std::get<Storage::Owned>(tensor.storage); }

// Cell by cell against a fresh tree, so that shared nodes cannot hide a change.
void require_holds(const Core::Tensor& tensor, const std::vector<float>& values) {
  REQUIRE(Storage::length(tensor.storage) == Nat(values.size()));
  REQUIRE(std::holds_alternative<Storage::Empty>(tensor.storage) == values.empty());
  if (values.empty()) return;
  const auto& [depth, length, array, balanced, valid] = owned(tensor);
  REQUIRE(array == to_array(values) && depth == least_depth(values.size()) && Storage::bounds(depth, length));
  balanced.proves(depth, array);
}

template <class Value>
bool fails_with(const Result<Core::Error, Value>& result, Storage::Error error) {
  return result.failed() && result.error() == Core::Error(Core::StorageError{error});
}

// The `fuel` cells from `cursor` on, wrapping at the array's capacity.
List<F32> cells_from(const Array<F32>& array, std::int64_t cursor, std::int64_t fuel) {
  const std::vector<F32> cells = array.cells(array.size());
  std::vector<F32> terms;
  for (std::int64_t i = cursor; i < cursor + fuel; ++i) terms.push_back(cells[i % cells.size()]);
  return List<F32>(terms);
}

// An array with its proof of balance, and an equal one that shares no node with it.
struct Premises {
  std::vector<float> values = draw_values(draw(1, 70));
  Nat depth = least_depth(values.size());
  Array<F32> original = to_array(values);
  Model::Balanced balanced{depth, original};
  Array<F32> array = to_array(values);
  SameArray same{array, original};
};

std::int64_t draw_cursor() { return draw_from<std::int64_t>({0, kTwoTo32 - 20}) + draw(0, 40); }

// A tree of mostly even depth, and the depth of each of its leaves.
Array<F32> draw_tree(std::int64_t levels, std::vector<std::int64_t>& leaf_depths, std::int64_t depth = 0) {
  if (levels == 0 || draw_one_in(25)) {
    leaf_depths.push_back(depth);
    return Array<F32>::leaf(F32(draw_one_in(25) ? 1.0F : 0.0F));
  }
  Array<F32> left = draw_tree(levels - 1, leaf_depths, depth + 1);
  return Array<F32>::node(std::move(left), draw_tree(levels - 1, leaf_depths, depth + 1));
}

// The trees are drawn freely, and what is true of them is read from their leaves.
// Covers: reduction.kept_balanced, reduction.Fact
PROPERTY(ReductionLaws, BalanceIsShownOfExactlyTheArraysEqualToABalancedOne, 600) {
  const std::int64_t levels = draw(0, 3), depth = levels + (draw_one_in(8) ? 1 : 0);
  std::vector<std::int64_t> original_depths, kept_depths;
  const Array<F32> original = draw_tree(levels, original_depths), kept = draw_tree(levels, kept_depths);
  const bool is_perfect = std::ranges::all_of(kept_depths, [depth](std::int64_t leaf) { return leaf == depth; });
  const bool is_copy =
      kept_depths == original_depths && (!is_perfect || kept.cells(kept.size()) == original.cells(original.size()));
  bool is_shown = true;
  try {
    kept_balanced(Nat(depth), original, {Nat(depth), original}, kept, {kept, original}).proof.proves(Nat(depth), kept);
  } catch (const Disproved&) {
    is_shown = false;
  }
  count_kind("shown", is_shown);
  count_kind("equal, but not balanced", is_copy && !is_perfect);
  count_kind("balanced, but not equal", is_perfect && !is_copy);
  REQUIRE(is_shown == (is_perfect && is_copy));
}

// Covers: reduction.read_keeps, reduction.array_from
PROPERTY(ReductionLaws, ReadsRetainArrays, 800) {
  const Premises p;
  const U32 index(draw_cursor());
  count_kind("index inside", index.bits < p.values.size());
  count_kind("index that wraps", index.bits >= p.array.size());
  const Read pair = Array<F32>::get(p.array, index);
  REQUIRE(array_from(pair) == p.original);
  read_keeps(p.depth, p.original, p.balanced, p.array, index, pair, Equality(pair, pair), p.same)
      .proof.proves(pair.first, p.original);
}

// Covers: reduction.array_run_keeps, reduction.array_sum_keeps, reduction.array_run, reduction.array_sum
PROPERTY(ReductionLaws, RunsAndSumsRetainArrays, 800) {
  const Premises p;
  const Nat fuel(draw_one_in(8) ? 0 : draw(0, 100));
  const Nat cursor(draw_cursor());
  const F32 start(1.5F);
  count_kind("no fuel", fuel.is_zero());
  count_kind("wraps", fuel > Nat(p.array.size()));
  count_kind("crosses 2^32", cursor < Nat(kTwoTo32) && Nat::add(cursor, fuel) > Nat(kTwoTo32));
  const Read pair = Array<F32>::get(p.array, U32::from_nat(cursor));
  array_run_keeps(p.depth, p.original, p.balanced, fuel, cursor, start, p.array, pair, Equality(pair, pair), p.same)
      .proof.proves(array_run(fuel, cursor, start, pair).second, p.original);
  array_sum_keeps(p.depth, p.original, p.balanced, fuel, cursor, start, p.array, p.same)
      .proof.proves(array_sum(fuel, cursor, start, p.array).second, p.original);
}

// Covers: reduction.Fact, reduction.kept_balanced, reduction.read_keeps, reduction.array_run_keeps
// Covers: reduction.array_sum_keeps, reduction.owned_sum, reduction.sum_decided
TEST(ReductionLaws, AFalsePremiseYieldsNoFact) {
  const Nat depth(1);
  const Nat zero(0);
  const F32 start(0.0F);
  const Array<F32> a = to_array({1, 2});
  const Array<F32> other = to_array({1, 3});
  const Model::Balanced balanced(depth, a);
  const SameArray same(a, a);
  const Read first = Array<F32>::get(a, U32(0));
  const Equality exact(first, first);
  EXPECT_THROW(SameArray(a, other), Disproved);
  EXPECT_THROW(Model::Balanced(Nat(2), a), Disproved);
  EXPECT_THROW(Model::Balanced(Nat(2), Array<F32>::node(a, to_array({3}))), Disproved);
  EXPECT_THROW(kept_balanced(depth, a, balanced, other, same), Disproved);
  EXPECT_THROW(kept_balanced(Nat(2), a, balanced, a, same), Disproved);
  EXPECT_THROW(kept_balanced(depth, other, balanced, other, SameArray(other, other)), Disproved);
  EXPECT_THROW(read_keeps(depth, a, balanced, a, U32(1), first, exact, same), Disproved);
  EXPECT_THROW(array_run_keeps(depth, a, balanced, Nat(3), Nat(1), start, a, first, exact, same), Disproved);
  EXPECT_THROW(array_sum_keeps(depth, a, balanced, zero, zero, start, other, same), Disproved);

  const auto [shape, tensor] = stored({2}, {1, 2});
  const Fact kept = array_sum_keeps(depth, a, balanced, zero, zero, start, a, same);
  const Equality<bool>& valid = owned(tensor).valid;
  EXPECT_FALSE(owned_sum(shape, depth, Nat(2), a, balanced, valid, tensor.exact, {start, a}, kept).failed());
  EXPECT_THROW(owned_sum(shape, depth, Nat(2), a, balanced, valid, tensor.exact, {start, other}, kept), Disproved);
  EXPECT_THROW(owned_sum(shape, depth, Nat(1), a, balanced, valid, tensor.exact, {start, a}, kept), Disproved);
  EXPECT_THROW(sum_decided(shape, {}, tensor, Nat(1), U32(0), start, Shape::bool_case(true)), Disproved);
}

// Covers: reduction.sequential_sum, reduction.array_sum, reduction.array_run, reduction.natural_sum_loop
// Covers: reduction.sum_loop, reduction.sum_decided, reduction.read_step
PROPERTY(ReductionLaws, TheFourSumsAgreeWithinTheLength, 1200) {
  const std::vector<float> values = draw_values(draw(1, 80));
  count_value_kinds(values);
  const std::int64_t length = std::ssize(values);
  const auto [shape, tensor] = stored({length}, values);
  const std::int64_t cursor = draw(0, length);
  const std::int64_t fuel = draw(0, length - cursor);
  const F32 start(draw_values(1)[0]);
  count_kind("no fuel", fuel == 0);
  count_kind("to the last word", fuel > 0 && cursor + fuel == length);

  float plain = start.value;
  for (std::int64_t i = cursor; i < cursor + fuel; ++i) plain += values[i];
  const Array<F32>& array = owned(tensor).array;
  require_same_sum(sequential_sum(cells_from(array, cursor, fuel), start), F32(plain));
  require_same_sum(array_sum(Nat(fuel), Nat(cursor), start, array).first, F32(plain));
  for (const ValueResult& result : {natural_sum_loop(Nat(fuel), shape, tensor, Nat(cursor), start),
                                    sum_loop(Nat(fuel), shape, tensor, U32(cursor), start)}) {
    REQUIRE(!result.failed());
    require_same_sum(result.value().second, F32(plain));
    require_holds(result.value().first, values);
  }
}

// Covers: reduction.natural_sum_loop, reduction.sum_loop, reduction.read_step, reduction.array_sum
PROPERTY(ReductionLaws, PastTheLengthTheCheckedLoopsFailAndArraySumWraps, 800) {
  const std::int64_t length = draw(0, 20);
  const auto [shape, tensor] = stored({length}, draw_values(length));
  const std::int64_t cursor = draw(0, length + 3);
  const std::int64_t fuel = std::max<std::int64_t>(length - cursor, 0) + (draw_bool() ? 1 : draw(1, 40));
  const F32 start(0.0F);
  count_kind("empty", length == 0);
  count_kind("one past the length", cursor + fuel == length + 1);
  REQUIRE(fails_with(natural_sum_loop(Nat(fuel), shape, tensor, Nat(cursor), start), Storage::Error::kOutOfBounds));
  REQUIRE(fails_with(sum_loop(Nat(fuel), shape, tensor, U32(cursor), start), Storage::Error::kOutOfBounds));
  if (length == 0) return;
  const Array<F32>& array = owned(tensor).array;
  count_kind("past the capacity", Nat(cursor + fuel) > Nat(array.size()));
  require_same_sum(array_sum(Nat(fuel), Nat(cursor), start, array).first,
                   sequential_sum(cells_from(array, cursor, fuel), start));
}

// Covers: reduction.natural_sum_loop, reduction.sum_decided
PROPERTY(ReductionLaws, WithFuelLeftACursorThatDoesNotSurviveAWordIsAnInvalidIndex, 200) {
  const auto [shape, tensor] = stored({4}, draw_values(4));
  const Nat cursor = Nat::add(power_of_two(Nat(draw_from({32, 33, 64, 70}))), Nat(draw(0, 5)));
  const F32 start(2.0F);
  REQUIRE(fails_with(natural_sum_loop(Nat(draw(1, 3)), shape, tensor, cursor, start), Storage::Error::kInvalidIndex));
  REQUIRE(natural_sum_loop(Nat(0), shape, tensor, cursor, start).value().second == start);
  REQUIRE(fails_with(natural_sum_loop(Nat(2), shape, tensor, Nat(kTwoTo32 - 1), start), Storage::Error::kOutOfBounds));
}

// Covers: reduction.sum, reduction.tensor_sum, reduction.owned_sum, reduction.sum_result, reduction.scalar_result
// Covers: reduction.scalar_shape, reduction.sum_dynamic, reduction.pack_result, reduction.sum_observation
PROPERTY(ReductionLaws, SumAddsLeftToRightFromZeroAndHandsBackItsTensorWhole, 800) {
  const reference::Tensor x = draw_tensor(draw_extents(draw(0, 4), 0, 5));
  const Core::Dynamic dynamic = stored(x.shape, x.values);
  count_kind("empty", x.values.empty());
  count_kind("rank 0", x.shape.empty());
  count_kind("spare cells", x.values.size() > 2 && !std::has_single_bit(x.values.size()));
  const F32 expected = sequential_sum(List<F32>(std::vector<F32>(x.values.begin(), x.values.end())), F32(0.0F));

  const ScalarResult result = sum(dynamic.shape, dynamic.tensor);
  require_same_sum(sum_observation(dynamic.shape, result).value(), expected);
  require_holds(result.value().first, x.values);

  const auto [kept, scalar] = sum_dynamic(dynamic).value();
  REQUIRE(kept.shape == dynamic.shape && scalar.shape == Shape::make({}));
  require_holds(kept.tensor, x.values);
  require_same_sum(Core::observe(scalar.shape, scalar.tensor, U32(0)).value(), expected);
}

// Covers: reduction.sum_result, reduction.scalar_result, reduction.pack_result, reduction.sum_observation
TEST(ReductionLaws, AnErrorTravelsUnchangedAndIsObservedAsNothing) {
  const auto [shape, tensor] = stored({1}, {1});
  for (const auto error : {Storage::Error::kTooLarge, Storage::Error::kOutOfBounds, Storage::Error::kInvalidIndex}) {
    const Fail<Core::Error> failure(Core::StorageError{error});
    EXPECT_TRUE(fails_with(scalar_result(shape, tensor, failure), error));
    EXPECT_TRUE(fails_with(pack_result(shape, sum_result(shape, failure)), error));
    EXPECT_FALSE(sum_observation(shape, failure).has_value());
  }
}

// Covers: reduction.kept_balanced
PROPERTY(ReductionLaws, StorageIsBalancedAtTheLeastDepthThatFits, 400) {
  const std::int64_t length = std::max<std::int64_t>((std::int64_t{1} << draw(0, 9)) + draw(-1, 1), 1);
  const Core::Dynamic dynamic = stored({length}, draw_values(length));
  for (const Core::Tensor& tensor : {dynamic.tensor, Core::new_(dynamic.shape, F32(3)).value()}) {
    // Walks the tree, rather than trust the flag in its nodes.
    std::vector<Array<F32>> level{owned(tensor).array};
    for (Nat depth(0); depth < owned(tensor).depth; depth = successor(depth)) {
      std::vector<Array<F32>> below;
      for (const Array<F32>& node : level) {
        REQUIRE(!node.is_leaf());
        below.insert(below.end(), {node.left(), node.right()});
      }
      level = below;
    }
    for (const Array<F32>& node : level) REQUIRE(node.is_leaf());
    REQUIRE(length <= std::ssize(level) && std::ssize(level) < 2 * length);
  }
}

TEST(ReductionLaws, TheOriginalEnvelopeStopsAtRankFourAndTwoToTheTwentyElements) {
  const Extents too_many{1024, 1025};
  const Extents too_deep{1, 1, 1, 1, 1};
  EXPECT_TRUE(Shape::make(to_words({16, 64, 32, 32})).has_value());
  EXPECT_FALSE(Shape::make(to_words(too_many)).has_value());
  EXPECT_TRUE(Core::from_values(to_words(too_deep), {1}).error() == Core::Error(Core::ShapeError{}));
  EXPECT_TRUE(Core::from_values(to_words({2}), {1}).error() == Core::Error(Core::ValueCountMismatch{}));
  EXPECT_TRUE(fails_with(Core::new_({to_words(too_many), Nat(1024 * 1025)}, F32(0)), Storage::Error::kTooLarge));
  EXPECT_TRUE(Storage::bounds(Nat(20), Nat(1 << 20)));
  EXPECT_FALSE(Storage::bounds(Nat(21), Nat(1)) || Storage::bounds(Nat(2), Nat(5)) || Storage::bounds(Nat(2), Nat(0)));

  const EnvelopeScope wide(kWideEnvelope);
  EXPECT_TRUE(Shape::make(to_words(too_many)).has_value() && Shape::make(to_words(too_deep)).has_value());
}

// Covers: reduction.natural_sum_loop, reduction.sequential_sum, reduction.sum
TEST(LargeLaws, EverySumFinishesTwoToTheTwentyWordsOnTheDefaultStack) {
  const std::vector<float> values = make_values(ValueKind::normal, 1 << 20, run_seed());
  const auto [shape, tensor] = stored({1024, 1024}, values);
  const F32 expected = sequential_sum(cells_from(owned(tensor).array, 0, 1 << 20), F32(0.0F));
  require_same_sum(sum_loop(shape.elements, shape, tensor, U32(0), F32(0.0F)).value().second, expected);
  require_same_sum(sum_observation(shape, sum(shape, tensor)).value(), expected);
}

}  // namespace
}  // namespace samebits::properties
