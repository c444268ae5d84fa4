#include "samebits/norm.hpp"

#include <cmath>
#include <limits>

#include "properties/support/equivalence.hpp"
#include "reference/ops/norm.hpp"

namespace samebits::properties {
namespace {

using reference::Extents;

// Mostly positive: otherwise half of the channels would be NaN.
std::vector<float> draw_variances(std::int64_t count) {
  return draw_one_in(4) ? draw_values(count) : draw_values(ValueKind::non_negative, count);
}

// `extents` are those of the mean, the variance, the weight and the bias.
Outcome compare_norm(const Operand& x, const Extents& extents, float epsilon) {
  const Operand mean({extents[0]});
  const Operand variance({extents[1]}, draw_variances(extents[1]));
  const Operand weight({extents[2]});
  const Operand bias({extents[3]});
  BatchNormSpec spec{.mean = mean.view(), .variance = variance.view(), .epsilon = epsilon};
  if (!draw_one_in(4)) spec.weight = weight.view();
  if (!draw_one_in(4)) spec.bias = bias.view();
  return require_equivalent({
      .reference =
          [&] {
            return reference::batch_norm(x.plain, mean.plain, variance.plain,
                                         spec.weight ? std::optional(weight.plain) : std::nullopt,
                                         spec.bias ? std::optional(bias.plain) : std::nullopt, epsilon);
          },
      .shape = [&] { return batch_norm_shape(x.plain.shape, spec); },
      .fast = [&](const View& output, const Options& options) { batch_norm(x.view(), spec, output, options); },
  });
}

PROPERTY(NormEquivalence, SmallTensorsOfAnyRank, 400) {
  Extents shape{draw(0, 3), draw(0, 19)};
  for (std::int64_t axis = draw(0, 3); axis > 0; --axis) shape.push_back(draw(1, 6));
  const Operand x(shape);
  count_value_kinds(x.plain.values);
  const Outcome outcome = compare_norm(x, Extents(4, shape[1]), draw_from({1e-5F, 0.0F, 0.25F}));
  REQUIRE(!outcome.rejected);
  count_kind("empty", x.plain.values.empty());
  count_kind("planes", ran(outcome.trace, "batch_norm_planes"));
  count_kind("planes of one cell", ran(outcome.trace, "batch_norm_channels"));
}

PROPERTY(NormEquivalence, TasksThatEndInsideAPlaneOrARow, 2) {
  for (const Extents& shape : {Extents{3, 11, draw(35'000, 35'020)}, Extents{draw(1150, 1170), 1001}}) {
    const Operand x(shape, draw_values(ValueKind::normal, element_count(shape)));
    REQUIRE(compare_norm(x, Extents(4, shape[1]), 1e-5F).trace.threads == 7);
  }
}

PROPERTY(NormEquivalence, AnyShapesAndEpsilonAreTakenOrRejectedAlike, 200) {
  const Operand x(Extents(draw(0, 3), 2));
  Extents extents(4, 2);
  extents[draw(0, 3)] = draw(1, 3);
  const float epsilon = draw_one_in(4) ? draw_from({-1.0F, std::numeric_limits<float>::infinity(), std::nanf("")}) : 1;
  const bool rejected = compare_norm(x, extents, epsilon).rejected;
  count_kind("rejected", rejected);
  count_kind("accepted", !rejected);
}

TEST(Norm, SubtractsBeforeItScalesAndKeepsNegativeZeroWithoutABias) {
  const Tensor mean({1}, 0x1p24F);
  const Tensor variance({1}, 9);
  const Tensor weight({1}, -1);
  for_every_variant([&](const Options& options) {
    const Tensor y = batch_norm(Tensor::of({1, 1, 2}, {0x1p24F + 2, 0x1p24F}),
                                {.mean = mean, .variance = variance, .weight = weight.view(), .epsilon = 0}, options);
    require_same_bits(y.values(), std::vector{-2.0F / 3, -0.0F});
  });
}

TEST(Norm, RefusesAnOutputThatOverlapsAnInput) {
  Tensor x({1, 2}, 1);
  const Tensor statistics({2}, 1);
  require_error(ErrorCode::overlap, [&] { batch_norm(x, {statistics, statistics}, x); });
}

}  // namespace
}  // namespace samebits::properties
