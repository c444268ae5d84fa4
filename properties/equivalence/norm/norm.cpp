#include "samebits/norm.hpp"

#include <cmath>
#include <limits>

#include "properties/support/strided.hpp"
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

Extents draw_shape(std::int64_t most_images) {
  Extents shape{draw(0, most_images), draw(0, 35)};
  for (std::int64_t axis = draw(0, 3); axis > 0; --axis) shape.push_back(draw(1, 6));
  return shape;
}

float draw_epsilon() { return draw_from({1e-5F, 0.0F, 0.25F}); }
float draw_any_epsilon() {
  return draw_one_in(4) ? draw_from({-1.0F, std::numeric_limits<float>::infinity(), std::nanf("")}) : 1;
}

// `extents` are those of the mean, the variance and the weight. Returns how many of the three gradients were rejected.
int compare_gradients(const Operand& x, const Operand& dy, const Extents& extents, float epsilon, std::int64_t group) {
  const Operand mean({extents[0]});
  const Operand variance({extents[1]}, draw_variances(extents[1]));
  const Operand weight({extents[2]});
  const bool weighted = !draw_one_in(4);
  const Comparison gradients[] = {
      {[&] {
         return reference::batch_norm_input_grad(dy.plain, variance.plain,
                                                 weighted ? std::optional(weight.plain) : std::nullopt, epsilon);
       },
       [&] {
         return batch_norm_input_grad_shape(dy.plain.shape, variance.plain.shape,
                                            weighted ? std::optional<Shape>(weight.plain.shape) : std::nullopt,
                                            epsilon);
       },
       [&](const View& output, const Options& options) {
         batch_norm_input_grad(dy.view(), variance.view(), weighted ? std::optional(weight.view()) : std::nullopt,
                               epsilon, output, options);
       }},
      {[&] { return reference::batch_norm_weight_grad(x.plain, dy.plain, mean.plain, variance.plain, epsilon, group); },
       [&] {
         return batch_norm_weight_grad_shape(x.plain.shape, dy.plain.shape, mean.plain.shape, variance.plain.shape,
                                             epsilon);
       },
       [&](const View& output, const Options& options) {
         batch_norm_weight_grad(x.view(), dy.view(), mean.view(), variance.view(), epsilon, group, output, options);
       }},
      {[&] { return reference::batch_norm_bias_grad(dy.plain, group); },
       [&] { return batch_norm_bias_grad_shape(dy.plain.shape); },
       [&](const View& output, const Options& options) { batch_norm_bias_grad(dy.view(), group, output, options); }}};
  int rejected = 0;
  for (const Comparison& gradient : gradients) rejected += require_equivalent(gradient).rejected ? 1 : 0;
  return rejected;
}

PROPERTY(NormEquivalence, SmallTensorsOfAnyRank, 400) {
  const Extents shape = draw_shape(3);
  const Operand x(shape);
  count_value_kinds(x.plain.values);
  const Outcome outcome = compare_norm(x, Extents(4, shape[1]), draw_epsilon());
  REQUIRE(!outcome.rejected);
  count_kind("empty", x.plain.values.empty());
  count_kind("planes", ran(outcome.trace, "batch_norm_planes"));
  count_kind("planes of one cell", ran(outcome.trace, "batch_norm_channels"));
}

PROPERTY(NormEquivalence, TasksThatEndInsideAPlaneOrARow, 2) {
  for (const Extents& shape : {Extents{3, 11, draw(350, 370)}, Extents{draw(50, 70), 101}}) {
    const Operand x(shape, draw_values(ValueKind::normal, element_count(shape)));
    REQUIRE(compare_norm(x, Extents(4, shape[1]), 1e-5F).trace.threads == 7);
  }
}

PROPERTY(NormEquivalence, AnyShapesAndEpsilonAreTakenOrRejectedAlike, 200) {
  const Operand x(Extents(draw(0, 3), 2));
  Extents extents(4, 2);
  extents[draw(0, 3)] = draw(1, 3);
  const bool rejected = compare_norm(x, extents, draw_any_epsilon()).rejected;
  count_kind("rejected", rejected);
  count_kind("accepted", !rejected);
}

PROPERTY(NormGradients, EqualTheReference, 200) {
  const Extents shape = draw_shape(5);
  const Operand dy(shape);
  count_value_kinds(dy.plain.values);
  const auto group = draw_from<std::int64_t>({kDefaultGroup, 1, 4, 7});
  REQUIRE(compare_gradients(Operand(shape), dy, Extents(3, shape[1]), draw_epsilon(), group) == 0);
  count_kind("a plane of several rows and runs", shape.size() == 4 && shape[2] > 1 && shape[2] * shape[3] > group);
}

PROPERTY(NormGradients, AnyArgumentsAreTakenOrRejectedAlike, 200) {
  const Operand dy(Extents(draw(0, 3), 2));
  const Operand x(draw_one_in(4) ? Extents(draw(0, 3), 2) : dy.plain.shape);
  Extents extents(3, 2);
  extents[draw(0, 2)] = draw(1, 3);
  const int rejected = compare_gradients(x, dy, extents, draw_any_epsilon(), draw(0, 5));
  count_kind("all rejected", rejected == 3);
  count_kind("some rejected", rejected == 1 || rejected == 2);
  count_kind("all accepted", rejected == 0);
}

PROPERTY(NormGradients, AnyPartitionGivesTheWholeBatchsBits, 100) {
  Extents shape = draw_shape(12);
  const std::int64_t batch = shape[0];
  const Operand x(shape);
  const Operand dy(shape);
  const Operand mean({shape[1]});
  const Operand variance({shape[1]}, draw_variances(shape[1]));
  const std::int64_t group = draw(1, 9);
  std::vector<PartialGradient> of_weight;
  std::vector<PartialGradient> of_bias;
  ImageRange images{batch, 0, 0};
  do {
    images = {batch, images.end, batch - draw(0, batch - images.end)};
    shape[0] = images.begin;
    const std::int64_t first = element_count(shape);
    shape[0] = images.end - images.begin;
    const ConstView x_part(x.plain.values.data() + first, shape);
    const ConstView dy_part(dy.plain.values.data() + first, shape);
    of_weight.push_back(
        batch_norm_weight_grad_partial(x_part, dy_part, mean.view(), variance.view(), 1e-5F, images, group));
    of_bias.push_back(batch_norm_bias_grad_partial(dy_part, images, group));
  } while (images.end < batch);
  count_kind("three parts or more", of_bias.size() >= 3);
  require_same_bits(
      finish_partials(of_weight).values(),
      reference::batch_norm_weight_grad(x.plain, dy.plain, mean.plain, variance.plain, 1e-5F, group).values);
  require_same_bits(finish_partials(of_bias).values(), reference::batch_norm_bias_grad(dy.plain, group).values);
}

PROPERTY(NormEquivalence, StridedInputsGiveTheBitsOfTheirCopies, 100) {
  const Extents shape = draw_shape(3);
  const StridedOperand x(shape);
  const StridedOperand dy(shape);
  const StridedOperand mean({shape[1]});
  const StridedOperand variance({shape[1]});
  const StridedOperand weight({shape[1]});
  const StridedOperand bias({shape[1]});
  const float epsilon = 5;  // Makes up for most negative variances.
  const std::vector<reference::Tensor> expected{
      reference::batch_norm<float>(x.plain, mean.plain, variance.plain, weight.plain, bias.plain, epsilon),
      reference::batch_norm_input_grad<float>(dy.plain, variance.plain, weight.plain, epsilon),
      reference::batch_norm_weight_grad(x.plain, dy.plain, mean.plain, variance.plain, epsilon, 4),
      reference::batch_norm_bias_grad(dy.plain, 4)};
  const BatchNormSpec spec{mean.view(), variance.view(), weight.view(), bias.view(), epsilon};
  for_every_variant([&](const Options& options) {
    require_same_bits(batch_norm(x.view(), spec, options).values(), expected[0].values);
    require_same_bits(batch_norm_input_grad(dy.view(), spec.variance, spec.weight, epsilon, options).values(),
                      expected[1].values, "input's gradient");
    require_same_bits(
        batch_norm_weight_grad(x.view(), dy.view(), spec.mean, spec.variance, epsilon, 4, options).values(),
        expected[2].values, "weight's gradient");
    require_same_bits(batch_norm_bias_grad(dy.view(), 4, options).values(), expected[3].values, "bias's gradient");
  });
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
  require_error(ErrorCode::overlap, [&] { batch_norm_input_grad(x, statistics, std::nullopt, 1, x); });
  const View channels(x.data(), {2});
  require_error(ErrorCode::overlap,
                [&] { batch_norm_weight_grad(x, Tensor(x), statistics, statistics, 1, 4, channels); });
  require_error(ErrorCode::overlap, [&] { batch_norm_bias_grad(x, 4, channels); });
}

}  // namespace
}  // namespace samebits::properties
