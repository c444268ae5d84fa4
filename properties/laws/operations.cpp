// Laws of the reference operations that go beyond the documents.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "properties/laws/layers.hpp"
#include "reference/mirrored/mirrored.hpp"
#include "reference/ops/ops.hpp"

namespace samebits::properties {
namespace {

using namespace reference;

// Every sum and product of these is exact, so identities of real arithmetic hold to the bit.
Tensor draw_integers(const Extents& shape) {
  return {shape, draw_values(ValueKind::small_integers, element_count(shape))};
}

double dot(const Tensor& a, const Tensor& b) {
  REQUIRE(a.shape == b.shape);
  return std::inner_product(a.values.begin(), a.values.end(), b.values.begin(), 0.0, std::plus<double>(),
                            std::multiplies<double>());
}

Tensor image_of(const Tensor& batch, std::int64_t image) {
  const std::int64_t size = std::ssize(batch.values) / batch.shape[0];
  const auto first = batch.values.begin() + image * size;
  return {Extents(batch.shape.begin() + 1, batch.shape.end()), std::vector<float>(first, first + size)};
}

PROPERTY(OperationLaws, ASumOverAxesIsTheSumOfEachOutputsOwnElements, 600) {
  const Tensor x = draw_tensor(draw_extents(draw(1, 5), draw_one_in(6) ? 0 : 1, 4));
  const Axes shuffled = draw_permutation(std::ssize(x.shape));
  const std::int64_t kept = draw(0, std::ssize(shuffled) - 1);
  SumOptions options{Axes(shuffled.begin() + kept, shuffled.end()), draw_bool(),
                     draw_from({SumOrder::kStrict, SumOrder::kGrouped}), draw(1, 5)};
  const Tensor y = sum(x, options);
  REQUIRE(std::ssize(y.shape) == (options.keepdims ? std::ssize(x.shape) : kept));
  count_kind("nothing to add", x.values.empty() && !y.values.empty());

  Axes kept_first = shuffled;
  std::sort(kept_first.begin(), kept_first.begin() + kept);
  std::sort(kept_first.begin() + kept, kept_first.end());
  Tensor rows = permute(x, kept_first);
  rows.shape = {element_count(Extents(rows.shape.begin(), rows.shape.begin() + kept)),
                element_count(Extents(rows.shape.begin() + kept, rows.shape.end()))};
  std::vector<float> expected;
  for (std::int64_t output = 0; output < rows.shape[0]; ++output) {
    const std::vector<float> terms = image_of(rows, output).values;
    const std::size_t run = options.order == SumOrder::kStrict ? terms.size() : options.group;
    std::vector<float> runs;
    for (std::size_t first = 0; first < terms.size(); first += run) {
      runs.push_back(std::accumulate(&terms[first], terms.data() + std::min(first + run, terms.size()), 0.0F));
    }
    expected.push_back(canonical(in_pairs(runs)));
  }
  require_same_bits(y.values, expected);
}

PROPERTY(OperationLaws, AnImageAloneEqualsThatImageInABatch, 400) {
  const Layer layer;
  const Tensor x = draw_tensor(layer.x);
  const Tensor weight = draw_tensor(layer.weight);
  const Tensor bias = draw_tensor({layer.weight[0]});
  const Tensor dy = draw_tensor(layer.y);
  const Tensor y = conv2d(x, weight, bias, layer.window, layer.groups);
  const Tensor dx = conv2d_input_grad(dy, weight, layer.x[2], layer.x[3], layer.window, layer.groups);
  count_kind("several images", layer.x[0] > 1);
  for (std::int64_t image = 0; image < layer.x[0]; ++image) {
    require_same_bits(conv2d(image_of(x, image), weight, bias, layer.window, layer.groups).values,
                      image_of(y, image).values);
    require_same_bits(
        conv2d_input_grad(image_of(dy, image), weight, layer.x[2], layer.x[3], layer.window, layer.groups).values,
        image_of(dx, image).values);
  }
}

PROPERTY(OperationLaws, ConvolutionGradientsAreTheAdjointsOfTheForwardMap, 600) {
  const Layer layer;
  const Tensor x = draw_integers(layer.x);
  const Tensor weight = draw_integers(layer.weight);
  const Tensor bias = draw_integers({layer.weight[0]});
  const Tensor dy = draw_integers(layer.y);
  const std::int64_t group = draw(1, 9);
  count_kind("empty batch", layer.x[0] == 0);
  count_kind("groups", layer.groups > 1);
  const double forward = dot(conv2d(x, weight, {}, layer.window, layer.groups), dy);
  REQUIRE(dot(conv2d_input_grad(dy, weight, layer.x[2], layer.x[3], layer.window, layer.groups), x) == forward);
  REQUIRE(dot(conv2d_weight_grad(x, dy, layer.window, layer.groups, group), weight) == forward);
  REQUIRE(dot(conv2d_bias_grad(dy, group), bias) ==
          dot(conv2d(x, weight, bias, layer.window, layer.groups), dy) - forward);
}

PROPERTY(OperationLaws, TheWeightGradientOverOnesIsTheBiasGradient, 200) {
  const Tensor dy = draw_tensor(draw_extents(4, 1, 5));
  Tensor ones{{dy.shape[0], 1, dy.shape[2], dy.shape[3]}, {}};
  ones.values.assign(element_count(ones.shape), 1);
  const std::int64_t group = draw(1, 12);
  require_same_bits(conv2d_weight_grad(ones, dy, {}, 1, group).values, conv2d_bias_grad(dy, group).values);
}

PROPERTY(OperationLaws, LinearGradientsAreTheAdjointsOfTheForwardMap, 200) {
  const LinearLayer layer;
  const Tensor x = draw_integers(layer.x);
  const Tensor weight = draw_integers(layer.weight);
  const Tensor bias = draw_integers({layer.weight[0]});
  const Tensor dy = draw_integers(layer.y);
  const double forward = dot(linear(x, weight), dy);
  REQUIRE(dot(linear_input_grad(dy, weight), x) == forward);
  REQUIRE(dot(linear_weight_grad(x, dy), weight) == forward);
  REQUIRE(dot(linear_bias_grad(dy), bias) == dot(linear(x, weight, bias), dy) - forward);
}

PROPERTY(OperationLaws, SamePaddingKeepsTheExtentsAndPutsTheOddCellLast, 200) {
  const WindowAxis rows{draw(1, 4), 1, draw(1, 3)};
  const WindowAxis columns{draw(1, 4), 1, draw(1, 3)};
  const Window same{.rows = rows, .columns = columns, .same_padding = true};
  Window padded{rows, columns};
  for (WindowAxis* axis : {&padded.rows, &padded.columns}) {
    for (std::int64_t cell = 1; cell < axis->span(); ++cell) ++(cell % 2 == 1 ? axis->pad_after : axis->pad_before);
    count_kind("an odd cell", axis->pad_after != axis->pad_before);
  }
  const Tensor x = draw_tensor({draw(1, 2), 2, draw(1, 5), draw(1, 5)});
  const Tensor weight = draw_tensor({2, 2, rows.kernel, columns.kernel});
  const Tensor dy = draw_tensor(x.shape);
  require_same(conv2d(x, weight, {}, same), conv2d(x, weight, {}, padded));
  require_same(conv2d_weight_grad(x, dy, same), conv2d_weight_grad(x, dy, padded));
  require_same(conv2d_input_grad(dy, weight, x.shape[2], x.shape[3], same),
               conv2d_input_grad(dy, weight, x.shape[2], x.shape[3], padded));
}

PROPERTY(OperationLaws, AnIndexPointsAtItsMaximum, 800) {
  const Pooling pooling;
  const Tensor x = draw_tensor(pooling.x);
  const NanRule nans = draw_from({NanRule::kPropagate, NanRule::kIgnore});
  count_value_kinds(x.values);
  const Tensor y = max_pool2d(x, pooling.window, nans);
  const Indices indices = max_pool2d_indices(x, pooling.window, nans);
  REQUIRE(y.shape == pooling.y && indices.shape == pooling.y);
  for (std::int64_t output = 0; output < std::ssize(y.values); ++output) {
    const std::int64_t index = indices.values[output];
    const Tensor plane = image_of(x, output / (pooling.y[1] * pooling.y[2]));
    count_kind("no cell", index < 0);
    require_same_bits(y.values[output], index < 0 ? -INFINITY : canonical(plane.values.at(index)));
  }
}

PROPERTY(OperationLaws, PoolingGradientsAreTheAdjointsOfTheForwardMap, 600) {
  const Pooling pooling;
  Tensor x = draw_integers(pooling.x);
  Tensor dy = draw_integers(pooling.y);
  for (Tensor* tensor : {&x, &dy}) {
    for (float& value : tensor->values) value *= 36;  // every count of cells divides 36
  }
  const Divisor divisor = draw_from({Divisor::kIncludePadding, Divisor::kExcludePadding});
  REQUIRE(dot(avg_pool2d(x, pooling.window, divisor), dy) ==
          dot(avg_pool2d_grad(dy, pooling.x, pooling.window, divisor), x));

  Tensor maxima = max_pool2d(x, pooling.window);
  std::replace(maxima.values.begin(), maxima.values.end(), -INFINITY, 0.0F);
  REQUIRE(dot(maxima, dy) == dot(max_pool2d_grad(dy, max_pool2d_indices(x, pooling.window), pooling.x), x));
}

PROPERTY(OperationLaws, WindowCountIsTheNumberOfStartsThatTheModeAllows, 500) {
  const WindowAxis axis{draw(1, 5), draw(1, 7), draw(1, 3), draw(0, 4), draw(0, 4)};
  const std::int64_t extent = draw(0, 12);
  const bool ceil_mode = draw_bool();
  std::int64_t count = 0;
  const auto overhang = [&] { return axis.coordinate(count, axis.kernel - 1) + 1 - extent - axis.pad_after; };
  while (overhang() <= 0) ++count;
  const bool partial = ceil_mode && overhang() < axis.stride && axis.coordinate(count, 0) < extent;
  count_kind("a partial window", partial);
  count_kind("only a partial window", partial && count == 0);
  count_kind("no window", !partial && count == 0);
  if (partial) ++count;
  if (count == 0) return REQUIRE(throws<Rejected>([&] { window_count(extent, axis, ceil_mode, "height"); }));
  REQUIRE(window_count(extent, axis, ceil_mode, "height") == count);
}

TEST(OperationLaws, EmptyTensorsMayHaveExtentsThatNoWordHolds) {
  const Tensor empty{{0, 2, 4 * kTwoTo32, 1}, {}};
  EXPECT_EQ(permute(empty, {2, 0, 1, 3}).shape, (Extents{4 * kTwoTo32, 0, 2, 1}));
  EXPECT_EQ(max_pool2d(empty, {}).shape, empty.shape);
  require_same_bits(sum(empty, {Axes{0, 2}}).values, std::vector(2, 0.0F));
  require_same_bits(conv2d_bias_grad(empty).values, std::vector(2, 0.0F));
  require_same(mirrored::permute(empty, {2, 0, 1, 3}), permute(empty, {2, 0, 1, 3}));
  require_same(mirrored::sum(empty, {Axes{0, 2}}), sum(empty, {Axes{0, 2}}));
  require_same(mirrored::conv2d_bias_grad(empty), conv2d_bias_grad(empty));
  require_same_bits(conv2d_bias_grad({{4 * kTwoTo32, 2, 0, 1}, {}}).values, std::vector(2, 0.0F));
}

TEST(LargeLaws, ProgressRisesToOne) {
  const Tensor x{{2, 2, 256, 256}, std::vector<float>(1 << 18, 1)};
  std::vector<double> reports;
  const mirrored::ProgressScope scope([&reports](double fraction) { reports.push_back(fraction); });
  const auto expect_rising = [&reports](const Tensor&) {
    ASSERT_GE(reports.size(), 2U);
    EXPECT_TRUE(std::is_sorted(reports.begin(), reports.end()));
    EXPECT_LT(reports.end()[-2], 1);
    EXPECT_EQ(reports.back(), 1);
    reports.clear();
  };
  expect_rising(mirrored::permute(x, {0, 2, 3, 1}));
  expect_rising(mirrored::sum(x, {}));
  expect_rising(mirrored::conv2d_bias_grad(x, kDefaultGroup));
  expect_rising(mirrored::max_pool2d(x, square_window(2, 2, 0), NanRule::kPropagate));
  expect_rising(mirrored::conv2d_weight_grad(x, x, {}, 2, kDefaultGroup));
}

// Covers: permute_build.build
TEST(LargeLaws, PermuteFinishesTwoToTheTwentyWordsOnTheDefaultStack) {
  const Tensor x{{1024, 1024}, make_values(ValueKind::any_bits, 1 << 20, run_seed())};
  std::vector<float> transposed(x.values.size());
  for (std::size_t i = 0; i < transposed.size(); ++i) transposed[i] = x.values[i % 1024 * 1024 + i / 1024];
  require_same_bits(mirrored::permute(x, {1, 0}).values, transposed);
}

}  // namespace
}  // namespace samebits::properties
