#include <cmath>

#include "properties/support/drawn_call.hpp"
#include "properties/support/drawn_lines.hpp"
#include "samebits/indexing.hpp"

namespace samebits::properties {
namespace {

PROPERTY(Indexing, ScattersEqualTheReference, 600) {
  const auto [line, length] = scatter_line(6000);
  const bool may_miss = draw_one_in(10);
  const bool rejected = require_equivalent(line, length + (may_miss ? 1 : 0)).rejected;
  REQUIRE(may_miss || !rejected);
  count_kind("an index past the axis is rejected", rejected);
}

PROPERTY(Indexing, SortsEqualTheReference, 600) {
  count_kind("too large a k is rejected",
             require_equivalent(along_axis_line(draw_bool() ? "sort" : "topk", 3000)).rejected);
}

TEST(Indexing, AScatterTakesItsElementsInTheirOrder) {
  const IndexTensor index = IndexTensor::of({3}, {1, 1, 1});
  const Tensor source = row_of({0x1p24F, 1, -0x1p24F});
  require_everywhere(
      [&](auto& options) {
        return scatter(row_of({5, 0}), 0, index, source, ScatterFold::sum, options);
      },
      {5, 0});
  require_everywhere(
      [&](auto& options) {
        return scatter(row_of({5, 0}), 0, index, source, ScatterFold::replace, options);
      },
      {5, -0x1p24F});
}

TEST(Indexing, ABadIndexIsNamedAndNothingIsWritten) {
  Tensor output({2}, 7.0F);
  EXPECT_EQ(require_error(
                ErrorCode::invalid_argument,
                [&] {
                  scatter(row_of({1, 2}), 0, IndexTensor::of({2}, {0, -1}), row_of({3, 4}), ScatterFold::sum, output);
                }),
            "index holds -1; the axis has 2 cells");
  require_same_bits(output.values(), std::vector{7.0F, 7.0F});
}

TEST(Indexing, TiesKeepTheirOrderInBothDirections) {
  const auto places = [](const SortSpec& spec) {
    const IndexTensor found = sort(row_of({0.0F, NAN, 1, -0.0F, -NAN, 1, -2}), spec).indices;
    return std::vector(found.values().begin(), found.values().end());
  };
  EXPECT_EQ(places({}), (std::vector<std::int64_t>{6, 0, 3, 2, 5, 1, 4}));
  EXPECT_EQ(places({.descending = true, .count = 6}), (std::vector<std::int64_t>{1, 4, 2, 5, 0, 3}));
}

}  // namespace
}  // namespace samebits::properties
