// Small inputs whose right results are known, each for a fault that tensor libraries have had, run on the reference.
#include <algorithm>
#include <bit>
#include <cfenv>
#include <limits>
#include <numeric>
#include <vector>

#include "properties/laws/laws.hpp"
#include "reference/mirrored/mirrored.hpp"
#include "reference/ops/ops.hpp"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace samebits::properties {
namespace {

using namespace reference;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::bit_cast<float>(0x7fc00000U);
constexpr float kOtherNan = std::bit_cast<float>(0xffa01234U);

void require_values(const Tensor& tensor, const std::vector<float>& values) {
  require_same_bits(tensor.values, values);
}

Tensor one_to_sixteen() {
  Tensor x = filled({1, 4, 4}, 0);
  std::iota(x.values.begin(), x.values.end(), 1.0F);
  return x;
}

Tensor row(const std::vector<float>& values) { return {{1, std::ssize(values)}, values}; }
Window along_row(std::int64_t kernel) { return {{}, {kernel, kernel}}; }

TEST(KnownResults, TheStrictSumGoesLeftToRight) {
  require_values(sum(row({0x1p24F, 1, 1, 1, 1})), {16777216});
  require_values(sum(row({1, 1, 1, 1, 0x1p24F})), {16777220});
}

TEST(KnownResults, SumsStartFromPositiveZero) {
  for (const SumOrder order : {SumOrder::kStrict, SumOrder::kGrouped}) {
    require_values(sum(row({-0.0F}), {.order = order}), {0.0F});
    require_values(sum(row({}), {.order = order}), {0.0F});
  }
}

TEST(LargeLaws, TheStrictSumDriftsAndTheGroupedSumDoesNot) {
  const Tensor tenths = filled({512, 512}, 0.1F);
  require_values(sum(tenths), {26149.62F});
  EXPECT_NEAR(sum(tenths, {.order = SumOrder::kGrouped}).values.at(0), 26214.4, 0.1);
}

#if defined(__x86_64__)
TEST(KnownResults, SubnormalsSurviveACallerWhoFlushesThem) {
  const Tensor tiny = filled({1, 1, 32, 32}, std::bit_cast<float>(1U));
  const unsigned before = _mm_getcsr();
  const unsigned flushing = before | 0x8040;  // flush-to-zero and denormals-are-zero
  _mm_setcsr(flushing);
  const Tensor results[] = {sum(tiny),
                            mirrored::sum(tiny),
                            conv2d_bias_grad(tiny),
                            mirrored::conv2d_bias_grad(tiny),
                            linear({{1024}, tiny.values}, filled({1, 1024}, 1)),
                            conv2d(tiny, filled({1, 1, 32, 32}, 1))};
  const Tensor averages[] = {avg_pool2d(tiny, square_window(32, 1, 0)),
                             mirrored::avg_pool2d(tiny, square_window(32, 1, 0))};
  const unsigned after = _mm_getcsr();
  _mm_setcsr(before);
  for (const Tensor& result : results) require_values(result, {std::bit_cast<float>(0x400U)});
  for (const Tensor& average : averages) require_values(average, {std::bit_cast<float>(1U)});
  EXPECT_EQ(after, flushing);
}
#endif

TEST(KnownResults, TheCallersRoundingModeIsIgnoredAndKept) {
  std::fesetround(FE_UPWARD);
  const Tensor total = sum(row({0x1p24F, 1}));
  const float paired = mean_loss({{2}, {0x1p24F, 1}});
  const int after = std::fegetround();
  std::fesetround(FE_TONEAREST);
  require_values(total, {0x1p24F});
  require_same_bits(paired, 0x1p23F);
  EXPECT_EQ(after, FE_UPWARD);
}

TEST(KnownResults, AProductIsRoundedBeforeItIsAdded) {
  const float a = 1 + 0x1p-12F;
  require_values(conv2d({{2, 1, 1}, {-1, a}}, {{1, 2, 1, 1}, {1, a}}), {0x1p-11F});
  require_values(linear(row({-1, a}), row({1, a})), {0x1p-11F});
  require_values(conv2d_weight_grad({{1, 1, 2}, {-1, a}}, {{1, 1, 2}, {1, a}}, {}), {0x1p-11F});
  require_values(conv2d_input_grad({{2, 1, 1}, {-1, a}}, {{2, 1, 1, 1}, {1, a}}, 1, 1), {0x1p-11F});
}

TEST(KnownResults, AFusedProductIsNotRoundedAndAFusedZeroIsPositive) {
  const auto require_dot = [](const std::vector<float>& x, const std::vector<float>& y, float expected) {
    require_values(matmul(row(x), {{2}, y}, true), {expected});
    require_values(linear(row(x), row(y), Tensor{{1}, {-0.0F}}, true), {expected});
    require_values(linear_input_grad(row(x), {{2, 1}, y}, true), {expected});
    require_values(conv2d({{2, 1, 1}, x}, {{1, 2, 1, 1}, y}, std::nullopt, {}, 1, true), {expected});
    require_values(conv2d_input_grad({{2, 1, 1}, x}, {{2, 1, 1, 1}, y}, 1, 1, {}, 1, true), {expected});
    require_values(conv2d_weight_grad({{1, 1, 2}, x}, {{1, 1, 2}, y}, {}, 1, 2, true), {expected});
  };
  const float a = 1 + 0x1p-12F;
  require_dot({-1, a}, {1, a}, 0x1p-11F + 0x1p-24F);
  require_dot({-1e-30F, -1e-30F}, {1e-30F, 1e-30F}, 0.0F);
}

TEST(KnownResults, UnevenAdaptiveWindowsOverlap) {
  require_values(adaptive_avg_pool2d({{1, 1, 5}, {1, 2, 4, 8, 16}}, 1, 3), {1.5F, 14.0F / 3, 12});
  require_values(adaptive_avg_pool2d_grad({{1, 1, 3}, {2, 6, 8}}, {1, 1, 5}), {1, 3, 2, 6, 4});
}

TEST(KnownResults, AConvolutionAddsTapsAscendingThenTheBiasAndItsInputGradientAddsThemDescending) {
  const Tensor ones = filled({1, 1, 3}, 1);
  require_values(conv2d(ones, {{1, 1, 1, 3}, {0x1p24F, 1, 1}}), {0x1p24F});
  require_values(conv2d(ones, {{1, 1, 1, 3}, {1, 1, 0}}, Tensor{{1}, {0x1p24F}}), {0x1p24F + 2});
  require_same_bits(conv2d_input_grad(ones, {{1, 1, 1, 3}, {0x1p24F, 1, 1}}, 1, 5).values.at(2), 0x1p24F + 2);
}

TEST(KnownResults, AConvolutionAndItsInputGradientKeepTheirOrdersAcrossRowsAndChannels) {
  const std::vector<float> large_first{0x1p24F, 1, 1};
  require_values(conv2d(filled({1, 3, 1}, 1), {{1, 1, 3, 1}, large_first}), {0x1p24F});
  require_values(conv2d(filled({3, 1, 1}, 1), {{1, 3, 1, 1}, large_first}), {0x1p24F});
  require_same_bits(conv2d_input_grad(filled({1, 3, 1}, 1), {{1, 1, 3, 1}, large_first}, 5, 1).values.at(2),
                    0x1p24F + 2);
  require_values(conv2d_input_grad(filled({3, 1, 1}, 1), {{3, 1, 1, 1}, large_first}, 1, 1), {0x1p24F});
}

TEST(KnownResults, AConvolutionAndItsInputGradientStartFromPositiveZero) {
  const Tensor minus_zero = filled({1, 1, 1}, -0.0F);
  const Tensor weight = filled({1, 1, 1, 1}, 1);
  require_values(conv2d(minus_zero, weight), {0.0F});
  require_values(conv2d(minus_zero, weight, filled({1}, -0.0F)), {0.0F});
  require_values(conv2d_input_grad(minus_zero, weight, 1, 1), {0.0F});
}

TEST(KnownResults, AWindowBeyondTheDocumentsAlsoAddsRowsFirst) {
  const Window unequal_strides{{2, 1}, {2, 2}};
  require_values(avg_pool2d({{2, 2}, {1e8F, 1, -1e8F, 1}}, unequal_strides), {0.0F});
}

TEST(KnownResults, AnAverageAddsRowsFirstAndDividesOnce) {
  require_values(avg_pool2d({{2, 2}, {1e8F, 1, -1e8F, 1}}, square_window(2, 2, 0)), {0.0F});
  ASSERT_NE(17.0F / 9, 17.0F * (1.0F / 9));
  require_values(avg_pool2d({{3, 3}, {9, 1, 1, 1, 1, 1, 1, 1, 1}}, square_window(3, 3, 0)), {17.0F / 9});
}

TEST(KnownResults, ANanSpreadsFromAnyPlaceInAWindowUnlessIgnored) {
  std::vector<float> window{kOtherNan, 1, 2, 3};
  for (int rotation = 0; rotation < 4; ++rotation) {
    std::vector<float> values;
    for (int copy = 0; copy < 19; ++copy) values.insert(values.end(), window.begin(), window.end());
    require_values(max_pool2d(row(values), along_row(4)), std::vector(19, kNan));
    require_values(max_pool2d(row(values), along_row(4), NanRule::kIgnore), std::vector(19, 3.0F));
    std::rotate(window.begin(), window.begin() + 1, window.end());
  }
}

TEST(KnownResults, AnIndexIsTheFirstMaximumOrTheLastNan) {
  const Tensor x = row({5, 7, 7, kNan, 9, kOtherNan, kNan, kNan, kNan, kNan, -kInfinity, kNan});
  EXPECT_EQ(max_pool2d_indices(x, along_row(3)).values, (Extents{1, 5, 8, 11}));
  EXPECT_EQ(max_pool2d_indices(x, along_row(3), NanRule::kIgnore).values, (Extents{1, 4, -1, 10}));
}

TEST(KnownResults, TheFirstOfEqualZerosIsTheMaximum) {
  require_values(max_pool2d(row({-0.0F, 0.0F, 0.0F, -0.0F}), along_row(2)), {-0.0F, 0.0F});
}

TEST(KnownResults, AMaximumStartsFromMinusInfinityAndPaddingIsNotZero) {
  const Tensor lowest = filled({2, 2}, -kInfinity);
  require_values(max_pool2d(lowest, square_window(2, 2, 0)), {-kInfinity});
  EXPECT_EQ(max_pool2d_indices(lowest, square_window(2, 2, 0)).values, Extents{0});
  require_values(max_pool2d({{2, 2}, {-1, -2, -3, -4}}, square_window(2, 2, 1)), {-1, -2, -3, -4});
}

TEST(KnownResults, CeilModeNeverCountsCellsPastThePadding) {
  Window window = square_window(3, 2, 1);
  window.ceil_mode = true;
  require_values(avg_pool2d(one_to_sixteen(), window), {1.5555556F, 3.3333333F, 2, 6.3333335F, 11, 6, 4.5F, 7.5F, 4});
  require_values(avg_pool2d(one_to_sixteen(), window, Divisor::kExcludePadding),
                 {3.5F, 5, 6, 9.5F, 11, 12, 13.5F, 15, 16});
}

TEST(KnownResults, AWindowOfOnlyPaddingHasNoIndexAndPassesNoGradient) {
  const WindowAxis axis{3, 6, 2, 1, 1};
  const Window window{axis, axis, true};
  const Tensor ones = filled({1, 5}, 1);
  require_values(max_pool2d(ones, window), {-kInfinity});
  require_values(avg_pool2d(ones, window, Divisor::kExcludePadding), {0.0F});
  const Indices indices = max_pool2d_indices(ones, window);
  EXPECT_EQ(indices.values, Extents{-1});
  require_values(max_pool2d_grad(row({kNan}), indices, ones.shape), std::vector(5, 0.0F));
  require_values(avg_pool2d_grad(row({kNan}), ones.shape, window), std::vector(5, 0.0F));
}

TEST(KnownResults, WindowsThatDoNotFitOrWouldOverflowAreRefused) {
  const WindowAxis spans_five{3, 2, 2};
  EXPECT_THROW(max_pool2d(one_to_sixteen(), {spans_five, spans_five}), Rejected);
  EXPECT_THROW(conv2d(one_to_sixteen(), filled({1, 1, 3, 3}, 1), {}, {spans_five, spans_five}), Rejected);
  const Window vast = square_window(3, 3, std::numeric_limits<std::int32_t>::max());
  EXPECT_THROW(max_pool2d(filled({8, 8}, 1), vast), Rejected);
  EXPECT_THROW(conv2d(filled({1, 8, 8}, 1), filled({1, 1, 3, 3}, 1), {}, vast), Rejected);
}

TEST(KnownResults, PaddingTakesPartInAConvolutionAtEveryBatchSize) {
  Tensor weight = filled({1, 1, 3, 3}, 1);
  weight.values[0] = kInfinity;
  std::vector<float> expected;
  for (std::int64_t batch = 1; batch <= 4; ++batch) {
    expected.insert(expected.end(), {kNan, kNan, kNan, kNan, kInfinity, kInfinity, kNan, kInfinity, kInfinity});
    require_values(conv2d(filled({batch, 1, 3, 3}, 1), weight, {}, square_window(3, 1, 1)), expected);
  }
}

TEST(KnownResults, GradientsFormProductsOutsideThePlaneButNotBetweenStrides) {
  require_values(conv2d_weight_grad(filled({1, 1, 1}, 1), filled({1, 1, 1}, kInfinity), {{}, {3, 1, 1, 1, 1}}),
                 {kNan, kInfinity, kNan});
  require_values(conv2d_input_grad(filled({1, 1, 1}, 1), {{1, 1, 1, 3}, {1, 2, kInfinity}}, 1, 3, {{}, {3, 2}}),
                 {kNan, 2, kInfinity});
}

TEST(KnownResults, BatchNormDividesTheWeightBeforeItScales) {
  const Tensor nine = filled({1}, 9);
  const Tensor five = filled({1}, 5);
  ASSERT_NE(5.0F / 3, 5.0F * (1.0F / 3));
  require_values(batch_norm(row({3}), filled({1}, 2), filled({1}, 8), five, std::nullopt, 1), {5.0F / 3});
  require_values(batch_norm(row({5}), filled({1}, 0), nine, std::nullopt, std::nullopt, 0), {5.0F * (1.0F / 3)});
  require_values(batch_norm_input_grad(row({-0.0F}), nine, five, 0), {-0.0F});
}

TEST(KnownResults, AStepOfDescentDecaysThenAddsMomentumThenLooksAhead) {
  const SgdState before{row({8}), row({4})};
  const SgdState after = sgd_step(before, row({1}), {.learning_rate = 2, .momentum = 0.5F, .weight_decay = 0.25F});
  require_values(after.velocity, {5});
  require_values(after.parameter, {-2});
  require_values(sgd_step(before, row({1}), {2, 0.5F, 0.25F, true}).parameter, {-3});
}

TEST(KnownResults, TheLossTakesTheLargestLogitAwayFirst) {
  const CrossEntropy result = cross_entropy(row({1000, -1000, 1000}), {{1}, {1}}, 4);
  require_values(result.losses, {logarithm(2) + 2000});
  require_values(result.gradient, {0.125F, -0.25F, 0.125F});
}

TEST(KnownResults, AWholeLayer) {
  const Tensor features = conv2d(one_to_sixteen(), filled({1, 1, 3, 3}, 1), {}, square_window(3, 1, 1));
  require_values(max_pool2d(features, square_window(2, 2, 0)), {54, 63, 90, 99});
}

TEST(KnownResults, PermuteTransposesAndLeavesNanBitsAlone) {
  require_values(permute({{2, 3}, {0, 1, 2, 3, 4, kOtherNan}}, {1, 0}), {0, 3, 1, 4, 2, kOtherNan});
}

}  // namespace
}  // namespace samebits::properties
