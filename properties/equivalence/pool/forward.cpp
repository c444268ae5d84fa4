#include <bit>
#include <numeric>

#include "properties/equivalence/pool/pool_cases.hpp"

namespace samebits::properties {
namespace {

Outcome compare_max(const Operand& x, const PoolWindow& window, NanPolicy nan) {
  return require_equivalent({
      .reference = [&] { return expected_max_pool(x.plain, window, nan); },
      .shape = [&] { return pool2d_shape(x.plain.shape, window); },
      .fast =
          [&](const View& y, const Options& options) {
            max_pool2d(x.view(), {window, nan}, y, options);
          },
  });
}

Outcome compare_average(const Operand& x, const PoolWindow& window, Divisor divisor) {
  return require_equivalent({
      .reference = [&] { return expected_avg_pool(x.plain, window, divisor); },
      .shape = [&] { return pool2d_shape(x.plain.shape, window); },
      .fast =
          [&](const View& y, const Options& options) {
            avg_pool2d(x.view(), {window, divisor}, y, options);
          },
  });
}

Outcome compare_with_indices(const Operand& x, const PoolWindow& window, NanPolicy nan) {
  const reference::Indices expected = reference::max_pool2d_indices(x.plain, reference_window(window), plain_rule(nan));
  GuardedOutput<std::int64_t> indices(expected.shape, draw_placement());
  return require_equivalent({
      .reference = [&] { return expected_max_pool(x.plain, window, nan); },
      .shape = [&] { return pool2d_shape(x.plain.shape, window); },
      .fast =
          [&](const View& y, const Options& options) {
            indices.poison();
            max_pool2d_with_indices(x.view(), {window, nan}, y, indices.view(), options);
            REQUIRE(std::equal(expected.values.begin(), expected.values.end(), indices.view().data()));
            indices.require_slack_untouched();
          },
  });
}

void count_case_kinds(const PoolCase& pooling, const Operand& x, const Trace& trace) {
  count_value_kinds(x.plain.values);
  count_kind("no planes", pooling.shape[0] == 0);
  count_kind("empty planes", pooling.shape[0] > 0 && x.plain.values.empty());
  const bool strips = ran(trace, "pool_strips");
  for (const auto& [kernel, stride] : {std::pair(2, 1), {2, 2}, {3, 2}, {3, 1}, {5, 1}, {3, 3}, {4, 4}}) {
    count_kind(
        "strips " + list_text(Extents{kernel, stride}) + " with one that is at neither side",
        strips && pooling.window.kernel == kernel && pooling.window.stride == stride && pooling.pooled()[3] > 24);
  }
  const bool planes = ran(trace, "pool_planes");
  count_kind("planes that fill the lanes", planes && pooling.shape[0] * pooling.shape[1] > 8);
  count_kind("stretches of one plane", planes && pooling.shape[0] * pooling.shape[1] == 1 && pooling.height() > 40);
  count_kind("planes narrower than a transpose", planes && pooling.width() < 4);
  for (const int kernel : {2, 3, 4}) {
    count_kind("small planes, kernel " + std::to_string(kernel),
               ran(trace, "pool_small_planes") && pooling.window.kernel == kernel);
  }
  for (const auto& [least, most] : {std::pair(1, 7), {8, 64}, {65, 400}}) {
    const std::int64_t cells = pooling.height() * pooling.width();
    count_kind("global, from " + std::to_string(least) + " cells",
               ran(trace, "pool_global") && least <= cells && cells <= most);
  }
  count_kind("dilated planes", planes && pooling.window.dilation != 1);
}

// Covers: tensor_window.pool2d, tensor_window.pool_planes, tensor_window.pool_middle, tensor_window.pooled
PROPERTY(PoolEquivalence, Maximum, 700) {
  const PoolCase pooling = draw_case();
  const Operand x(pooling.shape, draw_pooled_values(element_count(pooling.shape)));
  const Outcome outcome = compare_max(x, pooling.window, draw_nan_policy());
  REQUIRE(!outcome.rejected);
  count_forward_kernels(outcome.trace);
  count_case_kinds(pooling, x, outcome.trace);
}

// Covers: tensor_window.pool2d, tensor_window.middle_shape
PROPERTY(PoolEquivalence, Average, 700) {
  const PoolCase pooling = draw_case();
  const Operand x(pooling.shape);
  const Outcome outcome = compare_average(x, pooling.window, draw_divisor());
  REQUIRE(!outcome.rejected);
  count_forward_kernels(outcome.trace);
  count_case_kinds(pooling, x, outcome.trace);
}

PROPERTY(PoolEquivalence, MaximumWithIndices, 700) {
  const PoolCase pooling = draw_case();
  const Operand x(pooling.shape, draw_pooled_values(element_count(pooling.shape)));
  count_case_kinds(pooling, x, compare_with_indices(x, pooling.window, draw_nan_policy()).trace);
}

// The quick maximum passes over NaN and only looks out for it, so each cell must be looked at.
PROPERTY(PoolEquivalence, OneNanAnywhereSpreads, 40) {
  const Size2 plane{5, draw_from({draw(17, 24), draw(40, 70)})};
  const PoolWindow window =
      draw_from<PoolWindow>({draw_common_window(), draw_common_window(), draw_common_window(), {plane}, {4, 2, 1}});
  Tensor x({plane.height, plane.width}, 1.0F);
  for (float& cell : x.values()) {
    cell = kNan;
    const Tensor average = avg_pool2d(x, {window});
    for (const Isa isa : {Isa::portable, default_isa()}) {
      require_same_bits(max_pool2d(x, {window}, {.isa = isa}).values(), [&] {
        std::vector<float> expected;
        for (const float mean : average.values()) expected.push_back(std::isnan(mean) ? kNan : 1.0F);
        return expected;
      }());
    }
    cell = 1.0F;
  }
}

PROPERTY(PoolEquivalence, ManyTilesAndWorkers, 1) {
  for (const PoolCase& pooling : large_cases()) {
    noted(pooling);
    std::vector<float> values = draw_values(ValueKind::wide_range, element_count(pooling.shape));
    values[values.size() / 3] = kNan;
    const Operand x(pooling.shape, values);
    const Trace trace = compare_max(x, pooling.window, NanPolicy::propagate).trace;
    compare_average(x, pooling.window, draw_divisor());
    compare_with_indices(x, pooling.window, NanPolicy::ignore);
    count_forward_kernels(trace);
    for (const char* name : {"pool_strips", "pool_planes", "pool_small_planes", "pool_global"}) {
      count_kind(std::string(name) + " on several workers", ran(trace, name) && trace.threads > 1);
    }
    count_kind("7 workers", trace.threads == 7);
  }
}

// Covers: tensor_window.out_extent, tensor_window.geometry, tensor_window.planes, tensor_window.leading
// Covers: tensor_window.pool_counts, tensor_window.pool_status
PROPERTY(PoolEquivalence, AnyWindowIsTakenOrRejectedAlike, 1500) {
  const auto number = [](std::int64_t lowest) {
    if (!draw_one_in(25)) return draw(lowest, 4);
    return draw_from<std::int64_t>({0, -1, kMaxWindowValue + 1, std::numeric_limits<std::int64_t>::max(),
                                    std::numeric_limits<std::int64_t>::min()});
  };
  Extents shape(draw_one_in(10) ? draw(0, 1) : draw(2, 5));
  for (std::int64_t& extent : shape) extent = draw(0, 5);
  const PoolWindow window{{number(1), number(1)},
                          Size2{number(1), number(1)},
                          {number(0), number(0), number(0), number(0)},
                          {number(1), number(1)},
                          draw_bool()};
  noted({shape, window});
  const Operand x(shape);
  const bool rejected = compare_max(x, window, NanPolicy::propagate).rejected;
  REQUIRE(compare_average(x, window, draw_divisor()).rejected == rejected);
  count_kind("rejected", rejected);
  count_kind("accepted", !rejected);
}

// Shapes alone, since these results could not be held.
PROPERTY(PoolEquivalence, ShapesAgreeAtTheLimits, 2000) {
  const auto near = [](std::initializer_list<std::int64_t> powers) {
    return (std::int64_t{1} << draw_from(powers)) - draw(0, 1);
  };
  const Extents shape{draw(0, 2), near({0, 2, 17, 34}), near({1, 2, 17, 34})};
  const PoolWindow window{{near({1, 4, 31}), near({1, 31})},
                          near({1, 31}),
                          {near({0, 16, 31}), near({0, 31})},
                          near({1, 4, 30}),
                          draw_bool()};
  noted({shape, window});
  std::optional<Shape> expected;
  std::optional<Shape> actual;
  try {
    expected = reference::pool2d_shape(shape, reference_window(window));
  } catch (const reference::Rejected&) {
  }
  try {
    actual = pool2d_shape(shape, window);
  } catch (const Error&) {
  }
  REQUIRE(actual == expected);
  count_kind("rejected", !expected);
  count_kind("accepted", expected.has_value());
}

// A window that is nearly all padding, or all gaps.
PROPERTY(PoolEquivalence, SparseWindows, 40) {
  const std::int64_t far = draw(100, 300);
  const PoolCase pooling = fitted(1, draw(1, 9), draw_size(6),
                                  draw_bool() ? PoolWindow{{far, 2}, Size2{far / 2, 1}, {far, 1}}
                                              : PoolWindow{2, Size2{1, far}, {0, 3 * far}, {1, draw(1, far)}});
  const Operand x(pooling.shape);
  compare_with_indices(x, pooling.window, draw_nan_policy());
  compare_average(x, pooling.window, draw_divisor());
}

// Rows that windows share, under windows that are nearly all padding.
PROPERTY(PoolEquivalence, SparseWindowsThatOverlap, 40) {
  const PoolCase pooling = fitted(1, draw(1, 2), {draw(8, 20), draw(1, 5)},
                                  {{draw(4, 8), 50}, Size2{1, 9}, {draw(0, 9), 55}, {draw(1, 2), 1}});
  const Operand x(pooling.shape, draw_pooled_values(element_count(pooling.shape)));
  const Trace trace = compare_with_indices(x, pooling.window, draw_nan_policy()).trace;
  count_kind("shared lines", ran(trace, "pool_scalar_columns"));
  compare_average(x, pooling.window, draw_divisor());
}

void expect_values(const Tensor& actual, const std::vector<float>& expected) {
  require_same_bits(actual.values(), expected);
}

Tensor one_to_sixteen() {
  Tensor x({4, 4});
  std::iota(x.data(), x.data() + 16, 1.0F);
  return x;
}

// Checks `pool` of one window, alone and then at each place of rows of windows that reach every kernel.
void expect_everywhere(const Tensor& window, float expected,
                       const std::function<Tensor(const Tensor&, const PoolWindow&, const Options&)>& pool) {
  const std::int64_t height = window.shape()[0];
  const std::int64_t width = window.shape()[1];
  for (const auto& [planes, windows] : {std::pair(1, 1), {1, 19}, {19, 1}, {19, 3}, {9, 400}}) {
    Tensor x({planes, height, width * windows});
    for (std::int64_t at = 0; at < x.size(); ++at) {
      x.data()[at] = window.data()[at / (width * windows) % height * width + at % width];
    }
    const std::vector<float> all(static_cast<std::size_t>(planes) * windows, expected);
    for_every_variant([&](const Options& options) { expect_values(pool(x, {{height, width}}, options), all); });
  }
}

Tensor average_of(const Tensor& x, const PoolWindow& window, const Options& options) {
  return avg_pool2d(x, {window}, options);
}

Tensor maximum_of(const Tensor& x, const PoolWindow& window, const Options& options) {
  return max_pool2d(x, {window}, options);
}

TEST(PoolCases, AnAverageAddsRowsFirst) { expect_everywhere(Tensor::of({2, 2}, {1e8F, 1, -1e8F, 1}), 0, average_of); }

TEST(PoolCases, AnAverageStartsFromPlusZero) { expect_everywhere(Tensor({2, 2}, -0.0F), 0.0F, average_of); }

TEST(PoolCases, AnAverageDivides) {
  ASSERT_NE(17.0F / 9.0F, 17.0F * (1.0F / 9.0F));
  expect_everywhere(Tensor::of({3, 3}, {1, 2, 2, 2, 2, 2, 2, 2, 2}), 17.0F / 9.0F, average_of);
}

TEST(PoolCases, NanSpreadsOrIsIgnoredInEveryLaneAndTheTail) {
  for (const Shape& shape : {Shape{2, 2}, Shape{1, 4}}) {
    Tensor window = Tensor::of(shape, {std::bit_cast<float>(0xffc01234U), 1, 2, 3});
    for (int turn = 0; turn < 4; ++turn) {
      expect_everywhere(window, std::bit_cast<float>(0x7fc00000U), maximum_of);
      expect_everywhere(window, 3, [](const Tensor& x, const PoolWindow& pooled, const Options& options) {
        return max_pool2d(x, {pooled, NanPolicy::ignore}, options);
      });
      std::rotate(window.data(), window.data() + 1, window.data() + 4);
    }
  }
}

TEST(PoolCases, TheFirstZeroStays) {
  expect_everywhere(Tensor::of({1, 2}, {-0.0F, 0.0F}), -0.0F, maximum_of);
  expect_everywhere(Tensor::of({1, 2}, {0.0F, -0.0F}), 0.0F, maximum_of);
  expect_everywhere(Tensor::of({2, 2}, {-1, -0.0F, 0.0F, -1}), -0.0F, maximum_of);
  expect_everywhere(Tensor::of({2, 2}, {-1, 0.0F, -0.0F, -1}), 0.0F, maximum_of);
}

TEST(PoolCases, MinusInfinityHasAnIndex) {
  expect_everywhere(Tensor({2, 2}, -kInfinity), -kInfinity, maximum_of);
  const MaxPoolResult result = max_pool2d_with_indices(Tensor({2, 38}, -kInfinity), {{2}});
  for (std::int64_t at = 0; at < 19; ++at) EXPECT_EQ(result.indices.data()[at], 2 * at);
}

TEST(PoolCases, PaddingIsNotZero) {
  expect_values(max_pool2d(Tensor::of({2, 2}, {-1, -2, -3, -4}), {{2, 2, 1}}), {-1, -2, -3, -4});
}

TEST(PoolCases, CeilModeCountsNothingPastThePadding) {
  expect_values(avg_pool2d(one_to_sixteen(), {{3, 2, 1, 1, true}}),
                {1.5555556F, 3.3333333F, 2, 6.3333335F, 11, 6, 4.5F, 7.5F, 4});
}

TEST(PoolCases, AWindowOfOnlyPaddingHasNoIndex) {
  const MaxPoolResult result = max_pool2d_with_indices(Tensor({1, 5}, 1.0F), {{3, 6, 1, 2, true}});
  expect_values(result.values, {-kInfinity});
  EXPECT_EQ(result.indices.data()[0], -1);
}

TEST(PoolCases, TheCountOfWindowsRoundsDown) {
  EXPECT_EQ(require_error(ErrorCode::invalid_argument,
                          [] {
                            max_pool2d(one_to_sixteen(), {{3, 2, 0, 2}});
                          }),
            "kernel height is 3 with dilation 2, so the window spans 5; it must fit the padded height of 4");
}

TEST(PoolCases, AHugeResultIsRefusedBeforeItIsAllocated) {
  EXPECT_EQ(require_error(ErrorCode::limit_exceeded,
                          [] {
                            max_pool2d(Tensor({8, 8}), {{3, 3, kMaxWindowValue}});
                          }),
            "the result has shape [1431655767, 1431655767]; a pooling may give at most 2^34 elements");
}

// 2^62 taps: this ends only if padding is passed over.
TEST(Pool, TheLargestKernelCostsOnlyItsCells) {
  const PoolWindow window{kMaxWindowValue, std::nullopt, std::int64_t{1} << 30};
  expect_values(max_pool2d(one_to_sixteen(), {window}), {16});
  expect_values(avg_pool2d(one_to_sixteen(), {window, Divisor::exclude_padding}), {8.5F});
  expect_values(avg_pool2d_grad(Tensor({1, 1}, 32.0F), {window, Divisor::exclude_padding}, Shape{4, 4}),
                std::vector<float>(16, 2.0F));
}

std::vector<std::string> plans_of(const std::function<void(const Options&)>& call) {
  Trace trace{.kernels = {}, .record_plans = true};
  call({.threads = 1, .isa = Isa::portable, .trace = &trace});
  return trace.plans;
}

TEST(Pool, EvenATinyCallPrintsItsPlan) {
  EXPECT_EQ(plans_of([](const Options& options) { max_pool2d(one_to_sixteen(), {{2}}, options); }),
            std::vector<std::string>{"pool_scalar: isa=portable tasks=1 workers=1 scratch_floats=0 fold=maximum "
                                     "ignores_nan=0 indices=0 input=[1, 4, 4] kernel=[2, 2] stride=[2, 2] "
                                     "dilation=[1, 1] padding=[0, 0, 0, 0] windows=[2, 2] input_bands=0 "
                                     "output_bands=0 tile=[1, 2, 2]"});
}

// A call can be interrupted only between tasks.
TEST(Pool, ALongCallOnOneThreadHasSeveralTasks) {
  const PoolWindow window{{1, 20'000}, 1, {0, 19'900}};
  const std::string plan = plans_of([&](const Options& options) {
    avg_pool2d(Tensor({16, 101}), {window}, options);
  })[0];
  EXPECT_EQ(plan.find(" tasks=1 "), std::string::npos) << plan;
}

TEST(Pool, RefusesAnOutputThatDoesNotFitOrIsNotItsOwn) {
  Tensor x = one_to_sixteen();
  Tensor y({2, 2});
  IndexTensor indices({2, 2});
  EXPECT_EQ(require_error(ErrorCode::shape_mismatch,
                          [&] {
                            avg_pool2d(x, {{3, 3}}, y);
                          }),
            "output has shape [2, 2]; the result has shape [1, 1]");
  EXPECT_EQ(require_error(ErrorCode::overlap,
                          [&] {
                            max_pool2d(x, {{2}}, View(x.data() + 12, {2, 2}));
                          }),
            "output overlaps input by 16 bytes; an output needs memory of its own");
  require_error(ErrorCode::overlap, [&] {
    max_pool2d_with_indices(x, {{2}}, View(reinterpret_cast<float*>(indices.data()), {2, 2}), indices);
  });
  require_error(ErrorCode::invalid_argument, [&] { max_pool2d(ConstView(nullptr, {4, 4}), {{2}}, y); });
  expect_values(x, std::vector<float>{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16});
}

}  // namespace
}  // namespace samebits::properties
