#include <algorithm>
#include <bit>
#include <cmath>

#include "properties/equivalence/sum/compare_sum.hpp"
#include "properties/support/shapes.hpp"
#include "properties/support/strided.hpp"

namespace samebits::properties {
namespace {

using reference::Extents;

SumSpec draw_spec(std::int64_t rank) {
  SumSpec spec{.keepdims = draw_bool(), .order = draw_from({SumOrder::strict, SumOrder::grouped})};
  spec.group = draw_one_in(3) ? draw(1, 40) : draw_from<std::int64_t>({256, 256, 1, 4, 16, 1000, kMaxGroup});
  if (rank == 0 || draw_one_in(5)) return spec;
  Extents axes = draw_permutation(rank);
  axes.resize(draw(1, rank));
  for (std::int64_t& axis : axes) axis -= draw_one_in(4) ? rank : 0;
  spec.axes = axes;
  return spec;
}

float sum_of(const std::vector<float>& values, const SumSpec& spec, const Options& options) {
  return *sum(ConstView(values, {static_cast<std::int64_t>(values.size())}), spec, options).data();
}

// Covers: reduction.sum, reduction.tensor_sum, reduction.array_sum, reduction.sequential_sum
PROPERTY(SumEquivalence, SmallTensorsOverAnyAxes, 800) {
  const std::int64_t rank = draw(0, 5);
  Extents shape = draw_shape(rank, draw(1, 2000));
  if (rank > 0 && draw_one_in(15)) shape[draw(0, rank - 1)] = 0;
  const Operand x(shape);
  count_value_kinds(x.plain.values);
  count_kind("empty", x.plain.values.empty());
  REQUIRE(!compare_sum(x, draw_spec(rank)).rejected);
}

// Covers: reduction.sum
PROPERTY(SumEquivalence, TensorsOfManyTasksAndWorkers, 10) {
  const std::int64_t rank = draw(2, 4);
  const Operand x(draw_shape(rank, draw(490'000, 600'000)));
  count_kind("several workers", compare_sum(x, draw_spec(rank)).trace.threads > 1);
}

PROPERTY(SumEquivalence, StridedViews, 500) {
  const std::int64_t rank = draw(1, 4);
  const StridedOperand x(draw_shape(rank, draw(1, 1500)));
  const Trace trace = compare_sum(x, draw_spec(rank)).trace;
  const bool copied = std::ranges::any_of(trace.kernels, [](auto* row) { return row->operation == "permute"; });
  count_kind("copied", copied);
  count_kind("read in place", !copied && !x.view().is_contiguous());
}

TEST(Sum, ReadsATransposedOrBroadcastMatrixInPlace) {
  const Tensor x({40, 1, 50}, 1.0F);
  for (const ConstView& view : {ConstView(x.data(), {40, 50}).transposed(), x.view().broadcast_to({40, 9, 50})}) {
    for (const std::int64_t axis : {0, 1}) {
      Trace trace;
      sum(view, {Axes{axis}}, {.trace = &trace});
      for (const KernelVariant* row : trace.kernels) EXPECT_EQ(row->operation, "sum");
    }
  }
}

// Each kernel, on a shape made for it that is large enough to be cut into parts for seven workers.
PROPERTY(SumEquivalence, EveryKernelOnSevenWorkers, 1) {
  const std::int64_t extra = draw(0, 9);
  const std::vector<float> values = draw_values(ValueKind::wide_range, 1'800'000);
  const auto check = [&](const char* kernel, const Extents& shape, const Axes& axes, std::int64_t group) {
    const Operand x(shape, {values.begin(), values.begin() + element_count(shape)});
    const Trace trace = compare_sum(x, {axes, false, SumOrder::grouped, group}).trace;
    REQUIRE(ran(trace, kernel) && trace.threads == 7);
  };
  check("sum_runs", {1'700'000 + extra}, {0}, 50);
  check("sum_streams", {1'700'000 + extra}, {0}, 100);
  check("sum_rows", {31, 19 + extra, 1'700'000 / 31 / (19 + extra) + 1}, {0, 2}, 256);
  check("sum_streams", {4400 + extra, 390}, {1}, 130);
  check("sum_columns", {341, 5000 + extra}, {0}, 7);
}

PROPERTY(SumEquivalence, RowsAPowerOfTwoApartAndManyShortRuns, 20) {
  const Operand x({draw(1, 35), draw_from<std::int64_t>({512, 1024})});
  const SumSpec spec{draw_from({Axes{1}, Axes{0}, Axes{0, 1}}), false, SumOrder::grouped,
                     draw_from<std::int64_t>({2, 9, 200, 512})};
  REQUIRE(!compare_sum(x, spec).rejected);
}

PROPERTY(SumEquivalence, DenseRowsOfWholeRuns, 12) {
  const std::int64_t group = draw_from<std::int64_t>({128, 131, 512});
  const std::int64_t runs = draw_from({1, 2, 3, 19});
  const Operand x({draw(48, runs == 19 ? 56 : 120), runs * (runs == 19 ? 128 : group)});
  const SumSpec spec{Axes{1}, false, runs == 1 ? SumOrder::strict : SumOrder::grouped, x.plain.shape[1] / runs};
  REQUIRE(ran(compare_sum(x, spec).trace, "sum_streams"));
}

PROPERTY(SumEquivalence, RowsLongEnoughForTheLongerStagger, 1) {
  const Operand x({17, 16384}, draw_values(ValueKind::wide_range, 17 * 16384));
  REQUIRE(ran(compare_sum(x, {Axes{1}}).trace, "sum_rows"));
}

PROPERTY(SumEquivalence, FewOutputsOfManyPieces, 30) {
  const Operand x({draw(1, 4), draw(2, 3), draw_one_in(3) ? draw(2, 300) : draw(4096, 9000)});
  const Trace trace =
      compare_sum(x, {Axes{0, 2}, false, draw_from({SumOrder::strict, SumOrder::grouped}), draw(1, 300)}).trace;
  count_kind("speculative sum", ran(trace, "sum_lanes"));
  count_kind("packed runs", ran(trace, "sum_runs"));
}

PROPERTY(SumEquivalence, AnyAxesAndGroupAreTakenOrRejectedAlike, 300) {
  const std::int64_t rank = draw(0, 3);
  const Operand x(draw_shape(rank, 12));
  Extents axes(draw(0, 3));
  for (std::int64_t& axis : axes) axis = draw(-rank - 1, rank);
  const std::int64_t group = draw_from<std::int64_t>({1, 2, 3, 0, -1, kMaxGroup, kMaxGroup + 1});
  const bool rejected = compare_sum(x, {axes, false, draw_from({SumOrder::strict, SumOrder::grouped}), group}).rejected;
  count_kind("rejected", rejected);
  count_kind("accepted", !rejected);
}

TEST(Sum, AddsFromLeftToRight) {
  for_every_variant([](const Options& options) {
    require_same_bits(sum_of({0x1p24F, 1, 1, 1, 1}, {}, options), 16777216.0F);
    require_same_bits(sum_of({1, 1, 1, 1, 0x1p24F}, {}, options), 16777220.0F);
  });
}

TEST(Sum, StartsFromPositiveZero) {
  for_every_variant([](const Options& options) {
    for (const SumOrder order : {SumOrder::strict, SumOrder::grouped}) {
      for (const std::size_t count : {0, 1, 5000}) {
        require_same_bits(sum_of(std::vector(count, -0.0F), {.order = order}, options), 0.0F);
      }
      for (const std::int64_t axis : {0, 1}) {
        require_same_bits(sum(Tensor({20, 20}, -0.0F), {Axes{axis}, false, order}, options).values(),
                          std::vector(20, 0.0F));
      }
    }
  });
}

TEST(Sum, StrictDriftsWhereGroupedDoesNot) {
  const std::vector tenths(512 * 512, 0.1F);
  for_every_variant([&](const Options& options) {
    require_same_bits(sum_of(tenths, {}, options), 26149.62F);
    REQUIRE(std::abs(sum_of(tenths, {.order = SumOrder::grouped}, options) - 26214.4) < 0.1);
  });
}

}  // namespace
}  // namespace samebits::properties
