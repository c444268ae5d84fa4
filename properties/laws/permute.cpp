// The claims of permute_build.bend.
#include <algorithm>
#include <numeric>

#include "properties/laws/laws.hpp"
#include "reference/mirrored/mirrored.hpp"
#include "reference/model/bendtorch/values.hpp"
#include "reference/spec/permute_build.hpp"

namespace samebits::properties {
namespace {

using namespace reference::spec::permute_build;
using bendtorch::values::permute_source_index;

Request<Nat> request_for(const Extents& extents, const Axes& axes) {
  return {Shape::make(to_words(extents)).value(), to_words(axes)};
}

Request<Nat> draw_valid_request(std::int64_t largest_extent) {
  const Extents extents = draw_extents(draw(0, 4), 1, largest_extent);
  const Axes axes = draw_permutation(std::ssize(extents));
  note("axes " + list_text(axes));
  return request_for(extents, axes);
}

// Steps to the next list of digits from 0 to `highest`. False after the last one.
bool next_digits(std::vector<std::int64_t>& digits, std::int64_t highest) {
  for (std::int64_t& digit : digits) {
    if (digit++ < highest) return true;
    digit = 0;
  }
  return false;
}

// At every index of the tensor, and at two past its end.
void require_theorem(const Extents& extents, const Axes& axes) {
  const Request<Nat> request = request_for(extents, axes);
  const Recipe<Nat> prepared = recipe(request);
  for (Nat i(0); i < Nat::add(request.input.elements, Nat(2)); i = successor(i)) {
    if (source(prepared, i) != permute_source_index(request.input, request.axes, i)) {
      fail("extents " + list_text(extents) + ", axes " + list_text(axes) + ", index " + i.to_string());
    }
  }
}

// Covers: permute_build.source, permute_build.found, permute_build.recipe, permute_build.Recipe, permute_build.Request
// Covers: permute_build.picks, permute_build.located, permute_build.offset, permute_build.strides
PROPERTY(PermuteLaws, SourceEqualsPermuteSourceIndex, 2000) {
  const EnvelopeScope wide(kWideEnvelope);
  const Extents extents = draw_extents(draw(0, 6), draw_one_in(5) ? 0 : 1, 30);
  const std::int64_t rank = std::ssize(extents);
  Axes axes = draw_permutation(rank);
  if (draw_one_in(3)) axes.insert(axes.begin() + draw(0, rank), draw(0, rank + 1));
  if (!axes.empty() && draw_one_in(3)) axes.erase(axes.begin() + draw(0, std::ssize(axes) - 1));
  const std::int64_t count = reference::element_count(extents);
  const std::int64_t index = draw(0, draw_from<std::int64_t>({count, 3 * count, kTwoTo32 - 1, 4 * kTwoTo32}));
  note("axes " + list_text(axes) + ", index " + std::to_string(index));

  Axes sorted = axes;
  std::sort(sorted.begin(), sorted.end());
  const bool repeated = std::adjacent_find(sorted.begin(), sorted.end()) != sorted.end();
  const bool out_of_range = !sorted.empty() && sorted.back() >= rank;
  count_kind("valid axes, index inside", std::ssize(axes) == rank && !repeated && !out_of_range && index < count);
  count_kind("wrong number of axes", std::ssize(axes) != rank);
  count_kind("repeated axis", repeated);
  count_kind("axis out of range", out_of_range);
  count_kind("zero extent", count == 0);
  count_kind("index past the end", index >= count && index < kTwoTo32);
  count_kind("index past 2^32", index >= kTwoTo32);

  const Request<Nat> request = request_for(extents, axes);
  REQUIRE(source(recipe(request), Nat(index)) == permute_source_index(request.input, request.axes, Nat(index)));
}

// Covers: permute_build.source, permute_build.recipe
TEST(LargeLaws, SourceEqualsPermuteSourceIndexForAllShapesUpToRankAndExtentFour) {
  int requests = 0;
  for (int rank = 0; rank <= 4; ++rank) {
    Extents extents(rank);
    do {
      Axes axes(rank);
      std::iota(axes.begin(), axes.end(), 0);
      do {
        require_theorem(extents, axes);
        ++requests;
      } while (std::next_permutation(axes.begin(), axes.end()));
    } while (next_digits(extents, 4));
  }
  EXPECT_EQ(requests, 1 + 5 + 25 * 2 + 125 * 6 + 625 * 24);
}

// Covers: permute_build.picks, permute_build.located, permute_build.found
TEST(LargeLaws, SourceEqualsPermuteSourceIndexForAllShortListsOfAxes) {
  for (const Extents& extents : {Extents{}, {3}, {2, 3}, {2, 3, 4}, {2, 1, 3, 2}}) {
    for (std::size_t length = 0; length <= extents.size() + 1; ++length) {
      Axes axes(length);
      do {
        require_theorem(extents, axes);
      } while (next_digits(axes, std::ssize(extents)));
    }
  }
}

// Covers: permute_build.Pick, permute_build.pick_at, permute_build.widen, permute_build.widened, permute_build.digit
// Covers: permute_build.coordinate
PROPERTY(PermuteLaws, APickTakesOneDigitAndThereIsNonePastTheLastDimension, 1200) {
  const List<Nat> dims = Shape::naturals(to_words(draw_extents(draw(0, 5), 0, 7)));
  const Nat k(draw(0, 5));
  const Nat x(draw(0, 5000));
  const Maybe<Nat> expected = Axis::nth(Shape::digits(dims, x), k);
  const Maybe<Pick<Nat>> pick = pick_at(dims, k);
  count_kind("past the last dimension", !expected);
  count_kind("a nonzero inner digit", expected && !k.is_zero() && !expected->is_zero());
  REQUIRE(pick.has_value() == expected.has_value());
  if (pick) REQUIRE(coordinate(*pick, x) == *expected && List<Nat>::length(pick->mods) == k);
}

// Covers: permute_build.source, permute_build.at
PROPERTY(PermuteLaws, SourceIsABijectionForValidAxes, 400) {
  const Request<Nat> request = draw_valid_request(7);
  const Recipe<Nat> prepared = recipe(request);
  std::vector<int> reads(request.input.elements.to_uint64());
  for (std::size_t i = 0; i < reads.size(); ++i) ++reads.at(at(prepared, Nat(i)).bits);
  REQUIRE(std::count(reads.begin(), reads.end(), 1) == std::ssize(reads));
}

// Covers: permute_build.build, permute_build.source
PROPERTY(PermuteLaws, PermutesComposeAndInvert, 400) {
  const reference::Tensor x = draw_tensor(draw_extents(draw(0, 6), draw_one_in(8) ? 0 : 1, 4));
  const Axes first = draw_permutation(std::ssize(x.shape));
  const Axes second = draw_permutation(std::ssize(x.shape));
  Axes composed(first.size());
  Axes inverse(first.size());
  for (std::size_t k = 0; k < first.size(); ++k) {
    composed[k] = first[second[k]];
    inverse[first[k]] = static_cast<std::int64_t>(k) - std::ssize(first);  // counted from the end
  }
  count_kind("rank above 4", x.shape.size() > 4);
  count_kind("empty", x.values.empty());
  const reference::Tensor y = reference::mirrored::permute(x, first);
  const reference::Tensor twice = reference::mirrored::permute(y, second);
  const reference::Tensor once = reference::mirrored::permute(x, composed);
  const reference::Tensor back = reference::mirrored::permute(y, inverse);
  REQUIRE(twice.shape == once.shape && back.shape == x.shape);
  require_same_bits(twice.values, once.values);
  require_same_bits(back.values, x.values);
}

// Covers: permute_build.split, permute_build.halves
PROPERTY(PermuteLaws, SplitGivesEqualStates, 200) {
  const State state(to_array(draw_values(draw(2, 40))), to_array(draw_values(1)));
  const auto [left, right] = split(state);
  REQUIRE(left == state && right == state);
  REQUIRE(halves(state, state) == std::pair(State(state.first, state.first), State(state.second, state.second)));
}

// Covers: permute_build.cell, permute_build.read, permute_build.take, permute_build.at
PROPERTY(PermuteLaws, ACellHoldsItsSourceWordAndRetainsTheState, 800) {
  const Request<Nat> request = draw_valid_request(4);
  const std::vector<float> values = draw_values(request.input.elements.to_uint64());
  const State state(to_array(values), to_array({7}));
  const Nat position(draw(0, std::ssize(values) - 1));
  const F32 word(values[permute_source_index(request.input, request.axes, position).to_uint64()]);
  REQUIRE(cell(recipe(request), position, state, true) == std::pair(word, state));
  REQUIRE(cell(recipe(request), position, state, false) == std::pair(F32(0.0F), state));
}

// `build` with any number of splits, counting the recipes that it prepares.
Array<F32> build_with(const Nat& forks, const Nat& depth, const Request<Nat>& request, const Nat& count,
                      const Array<F32>& a, std::uint64_t& prepared) {
  const auto prepare = [&prepared](const Request<Nat>& asked) {
    ++prepared;
    return recipe(asked);
  };
  return Parallel::build(prepare, &split, &cell, request, depth, forks, count, Nat(0), State(a, to_array({0})));
}

// Covers: permute_build.build, permute_build.balanced, permute_build.cell
PROPERTY(PermuteLaws, BuildIsBalancedPadsWithZeroAndIsTheSameForAnySplits, 400) {
  const Request<Nat> request = draw_valid_request(4);
  const Nat count = request.input.elements;
  const std::vector<float> values = draw_values(count.to_uint64());
  const Array<F32> a = to_array(values);
  const Nat depth = Nat::add(least_depth(values.size()), Nat(draw(0, 1)));
  const Array<F32> built = build(depth, request, count, a);
  balanced(depth, request, count, a).proves(depth, built);

  std::vector<float> expected(power_of_two(depth).to_uint64(), 0.0F);
  for (std::size_t i = 0; i < values.size(); ++i) {
    expected[i] = values[permute_source_index(request.input, request.axes, Nat(i)).to_uint64()];
  }
  require_same_bits(to_floats(built.cells(built.size())), expected);

  const Nat forks(draw(0, 10));
  count_kind("padded", values.size() < expected.size());
  count_kind("full", values.size() == expected.size());
  count_kind("more splits than levels", forks > depth);
  count_kind("fewer splits than levels", !forks.is_zero() && forks < depth);
  std::uint64_t prepared = 0;
  REQUIRE(build_with(forks, depth, request, count, a, prepared) == built);
  REQUIRE(Nat(prepared) == power_of_two(std::min(forks, depth)));
}

// Covers: permute_build.splits
TEST(PermuteLaws, ASubtreeBelowTheForksHoldsAtMostTwoToTheFifteenCells) {
  for (std::uint64_t depth = 0; depth <= 20; ++depth) {
    EXPECT_EQ(depth - splits(Nat(depth)).to_uint64(), std::min<std::uint64_t>(depth, 15));
  }
}

// Covers: permute_build.build, permute_build.splits, permute_build.split, permute_build.balanced
TEST(LargeLaws, BuildIsTheSameForAnySplitsOnBothSidesOfTheLeafSize) {
  for (const Extents& extents : {Extents{151, 217}, {128, 256}, {99, 331}, {257, 256}}) {  // 2^15 - 1, 2^15, 2^15 + 1
    const Request<Nat> request = request_for(extents, {1, 0});
    const Nat count = request.input.elements;
    const std::vector<float> values = make_values(ValueKind::any_bits, count.to_uint64(), run_seed());
    const Array<F32> a = to_array(values);
    const Nat depth = least_depth(values.size());
    const Array<F32> built = build(depth, request, count, a);
    balanced(depth, request, count, a).proves(depth, built);
    std::vector<float> transposed(built.size(), 0.0F);
    for (std::size_t i = 0; i < values.size(); ++i)
      transposed[i % extents[1] * extents[0] + i / extents[1]] = values[i];
    require_same_bits(to_floats(built.cells(built.size())), transposed);
    for (const int forks : {0, 3}) {
      std::uint64_t prepared = 0;
      EXPECT_TRUE(build_with(Nat(forks), depth, request, count, a, prepared) == built);
    }
  }
}

}  // namespace
}  // namespace samebits::properties
