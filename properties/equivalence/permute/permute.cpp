#include "samebits/permute.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "properties/support/equivalence.hpp"
#include "properties/support/shapes.hpp"
#include "properties/support/strided.hpp"
#include "reference/mirrored/mirrored.hpp"
#include "reference/ops/permute.hpp"

namespace samebits::properties {
namespace {

using reference::Extents;

template <class Input = Operand>
Outcome compare_permute(const Input& x, const Extents& axes) {
  note("axes " + list_text(axes));
  return require_equivalent({
      .reference = [&] { return reference::mirrored::permute(x.plain, axes); },
      .shape = [&] { return permute_shape(x.plain.shape, axes); },
      .fast = [&](const View& output, const Options& options) { permute(x.view(), axes, output, options); },
  });
}

// Every word differs, so none can stand in for another.
std::vector<float> distinct_words(std::int64_t count) {
  std::vector<float> words(count);
  for (std::int64_t at = 0; at < count; ++at)
    words[at] = std::bit_cast<float>(static_cast<std::uint32_t>(at) * 2654435761U);
  return words;
}

// Covers: permute_build.build, permute_build.source, permute_build.cell, permute_build.recipe
PROPERTY(PermuteEquivalence, SmallTensorsOfAnyValues, 600) {
  const std::int64_t rank = draw(0, 6);
  Extents shape = draw_shape(rank, draw(1, 1500));
  if (rank > 0 && draw_one_in(15)) shape[draw(0, rank - 1)] = 0;
  Extents axes = draw_permutation(rank);
  for (std::int64_t& axis : axes) axis -= draw_one_in(4) ? rank : 0;
  const Operand x(shape);
  count_value_kinds(x.plain.values);
  count_kind("empty", x.plain.values.empty());
  count_kind("rank 0", rank == 0);
  REQUIRE(!compare_permute(x, axes).rejected);
}

// Covers: permute_build.build, permute_build.splits
PROPERTY(PermuteEquivalence, TensorsOfManyTilesAndWorkers, 14) {
  const std::int64_t rank = draw(2, 5);
  const Extents shape = draw_shape(rank, draw(100'000, 400'000));
  const Outcome outcome = compare_permute({shape, distinct_words(element_count(shape))}, draw_permutation(rank));
  count_kind("2 workers or more", outcome.trace.threads >= 2);
}

PROPERTY(PermuteEquivalence, StridedViews, 500) {
  const std::int64_t rank = draw(1, 5);
  REQUIRE(!compare_permute(StridedOperand(draw_shape(rank, draw(1, 1500))), draw_permutation(rank)).rejected);
}

// Images with a few channels, pixel shuffles and their inverses: narrow tiles, and short cells.
PROPERTY(PermuteEquivalence, ShortAxesBetweenLongOnes, 120) {
  const Extents shape{draw(1, 3), draw(1, 19), draw(1, 3), draw(7, 26), draw_one_in(5) ? draw(5, 17) : draw(2, 4)};
  const Extents planes_first{0, 2, 4, 1, 3};
  const Extents planes_last{0, 3, 1, 4, 2};
  const Operand x(shape, distinct_words(element_count(shape)));
  const Extents axes = draw_bool() ? planes_first : draw_permutation(5);
  REQUIRE(!compare_permute(x, axes).rejected);
  REQUIRE(!compare_permute({reference::mirrored::permute(x.plain, planes_first).shape, x.plain.values}, planes_last)
               .rejected);
}

PROPERTY(PermuteEquivalence, ManyTinyBlocks, 60) {
  const Extents shape{draw(1, 4), draw(1, 90), draw(2, 5), draw(2, 5), draw(1, 3)};
  Extents axes = draw_permutation(3);
  for (std::int64_t& axis : axes) axis += 2;
  const std::int64_t first = draw(0, 1);
  axes.insert(axes.begin(), {first, 1 - first});
  const Outcome outcome = compare_permute({shape, distinct_words(element_count(shape))}, axes);
  REQUIRE(!outcome.rejected);
  count_kind("shuffled", ran(outcome.trace, "permute_shuffle"));
}

// The mirror needs seconds for each tensor past the cache, so these are compared with an odometer, which the next
// property holds to the mirror.
reference::Tensor odometer_permute(const reference::Tensor& x, const Extents& axes) {
  const std::size_t rank = axes.size();
  reference::Tensor result{{}, std::vector<float>(x.values.size())};
  std::int64_t strides[kMaxRank] = {};
  std::int64_t extents[kMaxRank] = {};
  std::int64_t place[kMaxRank] = {};
  for (std::size_t axis = 0; axis < rank; ++axis) {
    result.shape.push_back(extents[axis] = x.shape[axes[axis]]);
    strides[axis] =
        std::accumulate(x.shape.begin() + axes[axis] + 1, x.shape.end(), std::int64_t{1}, std::multiplies());
  }
  const float* source = x.values.data();
  for (float *word = result.values.data(), *end = word + result.values.size(); word != end; ++word) {
    *word = *source;
    for (std::size_t axis = rank; axis-- > 0; place[axis] = 0) {
      source += place[axis] + 1 < extents[axis] ? strides[axis] : -place[axis] * strides[axis];
      if (++place[axis] < extents[axis]) break;
    }
  }
  return result;
}

PROPERTY(PermuteEquivalence, TheOdometerIsTheMirror, 100) {
  const std::int64_t rank = draw(0, 5);
  const Extents shape = draw_shape(rank, draw(1, 300));
  const reference::Tensor x{shape, distinct_words(element_count(shape))};
  const Extents axes = draw_permutation(rank);
  require_same_bits(odometer_permute(x, axes).values, reference::mirrored::permute(x, axes).values);
}

// One shape for each way of building a tile and of writing it out.
PROPERTY(PermuteEquivalence, StagedAndStreamedTilesOnSevenWorkers, 1) {
  const std::int64_t more = draw(1, 15);
  const std::vector<std::pair<Extents, Extents>> cases{
      {{1450 + more, 1451}, {1, 0}},       {{1024, 1000 + more}, {1, 0}},        {{20, 37, 2900 + more}, {0, 2, 1}},
      {{14, 50'000 + more, 3}, {0, 2, 1}}, {{14, 3, 50'000 + more}, {0, 2, 1}},  {{700 + more, 1000, 3}, {1, 0, 2}},
      {{200 + more, 30, 355}, {1, 0, 2}},  {{11, 10, 20'000 + more}, {1, 0, 2}}, {{100'000 + more, 3, 3}, {0, 2, 1}},
      {{5, 420'000 + more}, {1, 0}},
  };
  for (const auto& [shape, axes] : cases) {
    const Operand x(shape, distinct_words(element_count(shape)));
    const Extents& order = axes;
    const Outcome outcome = require_equivalent({
        .reference = [&] { return odometer_permute(x.plain, order); },
        .shape = [&] { return permute_shape(x.plain.shape, order); },
        .fast = [&](const View& output, const Options& options) { permute(x.view(), order, output, options); },
    });
    REQUIRE(outcome.trace.threads == 7);
  }
}

PROPERTY(PermuteEquivalence, HighRanksOfTinyAxes, 30) {
  const std::int64_t rank = draw_from<std::int64_t>({7, 12, 30, 64});
  Extents shape(rank, 1);
  for (int axis = 0; axis < 9; ++axis) shape[draw(0, rank - 1)] = draw(2, 3);
  count_kind("rank 64", rank == 64);
  REQUIRE(!compare_permute({shape, distinct_words(element_count(shape))}, draw_permutation(rank)).rejected);
}

PROPERTY(PermuteEquivalence, AnyListOfAxesIsTakenOrRejectedAlike, 400) {
  const std::int64_t rank = draw(0, 3);
  const Operand x(draw_shape(rank, 12));
  Extents axes(draw_one_in(4) ? draw(0, 4) : rank);
  for (std::int64_t& axis : axes) axis = draw(-rank - 1, rank);
  const bool rejected = compare_permute(x, axes).rejected;
  count_kind("rejected", rejected);
  count_kind("accepted", !rejected);
}

TEST(Permute, NamesTheFirstRuleThatTheAxesBreak) {
  const auto message = [](const Axes& axes) {
    return require_error(ErrorCode::invalid_argument, [&] { permute_shape({2, 3, 4}, axes); });
  };
  EXPECT_EQ(message({9, 9}), "axes is [9, 9]; a tensor of shape [2, 3, 4] needs exactly 3 axes");
  EXPECT_EQ(message({0, 0, 3}), "axes is [0, 0, 3]; axis 3 is out of range: rank 3 allows -3 to 2");
  EXPECT_EQ(message({2, 0, -1}), "axes is [2, 0, -1]; axis 2 is repeated, and may stand only once");
}

TEST(Permute, ReturnsAnOwningTensor) {
  const Tensor transposed = permute(Tensor::of({2, 3}, {0, 1, 2, 3, 4, 5}), {1, 0});
  EXPECT_EQ(transposed.shape(), (Shape{3, 2}));
  require_same_bits(transposed.values(), std::vector<float>{0, 3, 1, 4, 2, 5});
}

}  // namespace
}  // namespace samebits::properties
