#include "samebits/train.hpp"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <limits>
#include <map>

#include "properties/support/equivalence.hpp"
#include "reference/ops/train.hpp"

namespace samebits::properties {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::bit_cast<float>(0x7fc00000U);

// Mostly around a vector's length; sometimes of several tasks of the usual size.
std::int64_t draw_count() { return draw_one_in(20) ? draw(8200, 8300) : draw(0, 70); }

void count_reach(const Trace& trace) { count_kind("several workers", trace.threads > 1); }

std::vector<std::int64_t> draw_labels(std::int64_t rows, std::int64_t classes) {
  std::vector<std::int64_t> labels = reference::random_permutation(draw_seed(), 0, rows).values;
  const std::int64_t first = draw(0, classes - 1);
  for (std::int64_t& label : labels) label = (first + label * 7) % classes;
  return labels;
}

PROPERTY(CrossEntropy, EqualsTheReference, 300) {
  const bool large = draw_one_in(20);
  const std::int64_t classes = large ? draw_from<std::int64_t>({10, 1000, 4099}) : draw(1, 37);
  const std::int64_t rows = large ? 9000 / classes + draw(0, 19) : draw(0, 40);
  const std::int64_t batch = rows + draw_from<std::int64_t>({0, 1, 100, 20'000'001});
  const Operand logits({rows, classes});
  count_value_kinds(logits.plain.values);
  const std::vector<std::int64_t> plain_labels = draw_labels(rows, classes);
  const GuardedInput<std::int64_t> labels({rows}, plain_labels, draw_placement());
  const reference::CrossEntropy expected = reference::cross_entropy(logits.plain, {{rows}, plain_labels}, batch);
  GuardedOutput losses({rows}, draw_placement());
  count_reach(require_equivalent({[&] { return expected.gradient; }, [&] { return logits.view().shape(); },
                                  [&](const View& gradient, const Options& options) {
                                    losses.poison();
                                    cross_entropy(logits.view(), labels.view(), batch, losses.view(), gradient,
                                                  options);
                                    require_same_bits(losses.view().values(), expected.losses.values, "losses");
                                    losses.require_slack_untouched();
                                  }})
                  .trace);
}

PROPERTY(CrossEntropy, IsCloseToTheTextbookInDoublePrecision, 50) {
  const std::int64_t classes = draw(1, 30);
  const std::int64_t label = draw(0, classes - 1);
  const std::vector<float> logits = draw_values(ValueKind::small_integers, classes);
  const CrossEntropy result = cross_entropy(ConstView(logits, {1, classes}), IndexTensor({1}, label), 3);
  double total = 0;
  for (const double logit : logits) total += std::exp(logit);
  REQUIRE(std::abs(*result.losses.data() - (std::log(total) - logits[label])) < 4e-6);
  for (std::int64_t c = 0; c < classes; ++c) {
    REQUIRE(std::abs(result.gradient.data()[c] - (std::exp(double{logits[c]}) / total - (c == label)) / 3) < 1e-6);
  }
}

PROPERTY(CrossEntropy, AnyPartitionGivesTheWholeBatchsLossAndGradient, 100) {
  const std::int64_t batch = draw(0, 40);
  const std::int64_t classes = draw(1, 12);
  const std::vector<float> logits = draw_values(batch * classes);
  const std::vector<std::int64_t> labels = draw_labels(batch, classes);
  const reference::CrossEntropy whole = reference::cross_entropy({{batch, classes}, logits}, {{batch}, labels}, batch);
  std::vector<PartialGradient> parts;
  std::int64_t begin = 0;
  do {
    const std::int64_t rows = batch - begin - draw(0, batch - begin);
    const CrossEntropy part = cross_entropy({logits.data() + begin * classes, {rows, classes}},
                                            ConstIndexView(labels.data() + begin, {rows}), batch);
    require_same_bits(part.gradient.values(),
                      std::span(whole.gradient.values).subspan(begin * classes, rows * classes));
    parts.push_back(image_sum_partial(part.losses, {batch, begin, begin + rows}));
    begin += rows;
  } while (begin < batch);
  count_kind("three parts or more", parts.size() >= 3);
  require_same_bits(mean_loss(parts), reference::mean_loss(whole.losses));
}

TEST(CrossEntropy, TakesHugeAndMaskedLogits) {
  for_every_variant([](const Options& options) {
    const CrossEntropy result = cross_entropy(Tensor::of({2, 3}, {1e30F, 0, -kInfinity, 1e30F, 0, -kInfinity}),
                                              IndexTensor::of({2}, {0, 1}), 4, options);
    require_same_bits(result.losses.values(), std::vector{0.0F, 1e30F});
    require_same_bits(result.gradient.values(), std::vector{0.0F, 0.0F, 0.0F, 0.25F, -0.25F, 0.0F});
  });
}

TEST(CrossEntropy, RefusesBadArgumentsAndWritesNothing) {
  Tensor logits({2, 3});
  Tensor losses({2}, 7.0F);
  Tensor gradient({2, 3}, 7.0F);
  const auto refusal = [&](ErrorCode code, const IndexTensor& labels, std::int64_t batch, const View& output) {
    return require_error(code, [&] { cross_entropy(logits, labels, batch, losses, output); });
  };
  EXPECT_EQ(refusal(ErrorCode::invalid_argument, IndexTensor::of({2}, {0, 3}), 2, gradient),
            "labels[1] is 3; it must be from 0 to 2");
  refusal(ErrorCode::invalid_argument, IndexTensor({2}, -1), 2, gradient);
  refusal(ErrorCode::invalid_argument, IndexTensor({2}), 0, gradient);
  refusal(ErrorCode::shape_mismatch, IndexTensor({3}), 3, gradient);
  refusal(ErrorCode::overlap, IndexTensor({2}), 2, logits);
  require_error(ErrorCode::invalid_argument, [] { cross_entropy(Tensor({2, 0}), IndexTensor({2}), 2); });
  require_error(ErrorCode::invalid_argument, [] { cross_entropy(Tensor({2}), IndexTensor({2}), 2); });
  require_same_bits(losses.values(), std::vector(2, 7.0F));
  require_same_bits(gradient.values(), std::vector(6, 7.0F));
}

PROPERTY(Sgd, EqualsTheReference, 300) {
  const std::int64_t count = draw_count();
  SgdSpec spec{draw_from({0.1F, 0.0F, 3.7F}), draw_from({0.0F, 0.9F, 0.3F}), draw_from({0.0F, 5e-4F, 0.7F})};
  const bool has_momentum = spec.momentum != 0;
  spec.nesterov = has_momentum && draw_bool();
  count_kind("nesterov", spec.nesterov);
  const Operand gradient({count});
  const reference::SgdState before{{{count}, draw_values(count)}, {{count}, draw_values(count)}};
  count_value_kinds(before.parameter.values);
  const reference::SgdState after = reference::sgd_step(
      before, gradient.plain, {spec.learning_rate, spec.momentum, spec.weight_decay, spec.nesterov});
  const GuardedOutput velocity({count}, draw_placement());
  const auto step = [&](const View& parameter, const Options& options) {
    std::ranges::copy(before.parameter.values, parameter.data());
    std::ranges::copy(before.velocity.values, velocity.view().data());
    sgd_step(parameter, gradient.view(), has_momentum ? std::optional(velocity.view()) : std::nullopt, spec, options);
    require_same_bits(velocity.view().values(), after.velocity.values, "velocity");
    velocity.require_slack_untouched();
  };
  count_reach(require_equivalent({[&] { return after.parameter; }, [&] { return Shape{count}; }, step}).trace);
}

TEST(Sgd, RoundsTheProductBeforeSubtracting) {
  for_every_variant([](const Options& options) {
    // The product is 1 + 2^-11 + 2^-24, so a fused step would leave -2^-24.
    Tensor parameter({9}, 1 + 0x1p-11F);
    sgd_step(parameter, Tensor({9}, 1 + 0x1p-12F), std::nullopt, {.learning_rate = 1 + 0x1p-12F}, options);
    require_same_bits(parameter.values(), std::vector(9, 0.0F));
  });
}

TEST(Sgd, RefusesBadArguments) {
  Tensor parameter({2});
  Tensor velocity({2});
  const Tensor gradient({2});
  EXPECT_EQ(require_error(ErrorCode::invalid_argument, [&] { sgd_step(parameter, gradient, {}, {-0.1F}); }),
            "learning_rate is -0.1; it must be finite and not negative");
  for (const SgdSpec& spec : {SgdSpec{1, 0.9F}, SgdSpec{1, 0, kNan}, SgdSpec{kInfinity}, SgdSpec{1, 0, 0, true}}) {
    require_error(ErrorCode::invalid_argument, [&] { sgd_step(parameter, gradient, {}, spec); });
  }
  require_error(ErrorCode::invalid_argument, [&] { sgd_step(parameter, gradient, velocity.view(), {1}); });
  require_error(ErrorCode::overlap, [&] { sgd_step(parameter, gradient, parameter.view(), {1, 0.9F}); });
  require_error(ErrorCode::shape_mismatch, [&] { sgd_step(parameter, Tensor({3}), {}, {1}); });
}

TEST(Training, ReadsStridedInputs) {
  const std::vector<float> values = make_values(ValueKind::normal, 24, run_seed());
  const ConstView x = ConstView(values, {6, 4}).transposed();
  const std::vector<std::int64_t> numbers{5, 0, 3, 0, 1, 0, 4};
  const ConstIndexView labels(numbers.data() + 6, {4}, {-2});
  const CrossEntropy expected = cross_entropy(Tensor(x), IndexTensor(labels), 20);
  Tensor updated({4, 6}, 1);
  sgd_step(updated, Tensor(x), std::nullopt, {0.1F});
  for_every_variant([&](const Options& options) {
    const CrossEntropy actual = cross_entropy(x, labels, 20, options);
    require_same_bits(actual.losses.values(), expected.losses.values());
    require_same_bits(actual.gradient.values(), expected.gradient.values());
    Tensor parameter({4, 6}, 1);
    sgd_step(parameter, x, std::nullopt, {0.1F}, options);
    require_same_bits(parameter.values(), updated.values());
  });
}

TEST(Training, RefusesStridedOutputs) {
  Tensor floats({2, 2});
  IndexTensor order({4});
  const View strided = floats.view().transposed();
  require_error(ErrorCode::invalid_argument, [&] { sgd_step(strided, Tensor({2, 2}), {}, {1}); });
  require_error(ErrorCode::invalid_argument, [&] { random_uniform({}, 0, 1, strided); });
  require_error(ErrorCode::invalid_argument, [&] { random_permutation({}, IndexView(order.data(), {2}, {2})); });
}

TEST(Training, IgnoresTheCallersRoundingMode) {
  const auto run = [](const Options& options) {
    Tensor values = random_uniform({1, 2}, -0.3F, 1.9F, Shape{7, 9}, options);
    const CrossEntropy loss = cross_entropy(log(exp(values, options), options), IndexTensor({7}), 20'000'001, options);
    sgd_step(values, loss.gradient, std::nullopt, {0.1F, 0, 0.3F}, options);
    *values.data() = mean_loss({image_sum_partial(loss.losses, {7, 0, 7}, options)}, options);
    return values;
  };
  const Tensor expected = run({});
  for (const int mode : {FE_UPWARD, FE_DOWNWARD}) {
    for_every_variant([&](const Options& options) {
      std::fesetround(mode);
      const Tensor actual = run(options);
      std::fesetround(FE_TONEAREST);
      require_same_bits(actual.values(), expected.values());
    });
  }
}

// The answers that the generator's authors publish for zeros, ones and the digits of pi.
TEST(Random, TheGeneratorIsThreefry) {
  EXPECT_EQ(reference::threefry(0, 0), 0x99ba4efe6b200159U);
  EXPECT_EQ(reference::threefry(~std::uint64_t{0}, ~std::uint64_t{0}), 0xbb002be71cb996fcU);
  EXPECT_EQ(reference::threefry(0x0370734413198a2eU, 0x85a308d3243f6a88U), 0x483df7a0c4923a9cU);
}

PROPERTY(Random, UniformEqualsTheReferenceAndStaysInRange, 200) {
  const RandomStream random{draw_seed(), draw_seed()};
  const std::int64_t count = draw_count();
  const float low = draw_from({-0.3F, 0.0F, -0x1p-140F, 1.0F, -3e38F, kNan});
  const float high = draw_from({1.7F, 1.0F, 0x1p-141F, 3e38F});
  const Outcome outcome = require_equivalent(
      {[&] { return reference::random_uniform(random.seed, random.stream, low, high, {count}); },
       [&] { return Shape{count}; },
       [&](const View& output, const Options& options) { random_uniform(random, low, high, output, options); }});
  count_kind("rejected", outcome.rejected);
  count_reach(outcome.trace);
  if (outcome.rejected) return;
  const Tensor values = random_uniform(random, low, high, Shape{count});
  REQUIRE(std::ranges::all_of(values.values(), [&](float value) { return low <= value && value <= high; }));
}

PROPERTY(Random, PermutationEqualsTheReferenceAndHoldsEachNumberOnce, 200) {
  const RandomStream random{draw_seed(), draw_seed()};
  const std::int64_t count = draw(0, 300);
  IndexTensor order = random_permutation(random, count);
  REQUIRE(std::ranges::equal(order.values(), reference::random_permutation(random.seed, random.stream, count).values));
  std::ranges::sort(order.values());
  for (std::int64_t place = 0; place < count; ++place) REQUIRE(order.data()[place] == place);
}

// Each tally expects 1000 with a standard deviation of about 31.
TEST(Random, IsEvenOverValuesAndOverOrders) {
  std::map<std::int64_t, int> tenths;
  const Tensor values = random_uniform({1, 2}, 0, 10, Shape{10'000});
  for (const float value : values.values()) ++tenths[static_cast<int>(value)];
  std::map<std::int64_t, int> orders;
  for (std::uint64_t stream = 0; stream < 24'000; ++stream) {
    const IndexTensor order = random_permutation({1, stream}, 4);
    ++orders[order.data()[0] * 16 + order.data()[1] * 4 + order.data()[2]];
  }
  EXPECT_EQ(tenths.size(), 10U);
  EXPECT_EQ(orders.size(), 24U);
  for (const auto& tallies : {tenths, orders}) {
    for (const auto& [outcome, tally] : tallies) EXPECT_NEAR(tally, 1000, 130) << outcome;
  }
}

}  // namespace
}  // namespace samebits::properties
