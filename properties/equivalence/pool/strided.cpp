#include "properties/support/strided.hpp"

#include <bit>

#include "properties/equivalence/pool/pool_cases.hpp"
#include "samebits/generic_pool.hpp"

namespace samebits::properties {
namespace {

// Compares the maximum, its indices and the average of `view` with those of `plain`, which holds the same values.
Trace require_forward(const ConstView& view, const reference::Tensor& plain, const PoolWindow& window) {
  const NanPolicy nan = draw_nan_policy();
  const Divisor divisor = draw_divisor();
  const reference::Tensor maxima = expected_max_pool(plain, window, nan);
  const reference::Tensor averages = expected_avg_pool(plain, window, divisor);
  const reference::Indices indices = reference::max_pool2d_indices(plain, reference_window(window), plain_rule(nan));
  return for_every_variant([&](const Options& options) {
    require_same_bits(max_pool2d(view, {window, nan}, options).values(), maxima.values, "maxima");
    require_same_bits(avg_pool2d(view, {window, divisor}, options).values(), averages.values, "averages");
    const MaxPoolResult located = max_pool2d_with_indices(view, {window, nan}, options);
    require_same_bits(located.values.values(), maxima.values, "maxima with indices");
    REQUIRE(std::ranges::equal(located.indices.values(), indices.values));
  });
}

PROPERTY(StridedPool, EqualsTheContiguous, 120) {
  const PoolCase pooling = draw_case();
  const StridedOperand x(pooling.shape);
  require_forward(x.view(), x.plain, pooling.window);
}

// The images lie apart, in reverse, or on top of each other.
PROPERTY(StridedPool, EqualsTheContiguousWhereOnlyTheImagesAreStrided, 120) {
  PoolCase pooling = draw_case();
  pooling.shape[0] = 2;
  const std::int64_t image = element_count(pooling.shape) / 2;
  const std::int64_t step = draw_from<std::int64_t>({image + 5, 0, -image});
  const Operand memory({image + std::abs(step)}, draw_pooled_values(image + std::abs(step)));
  const ConstView view(memory.view().data() + std::max<std::int64_t>(-step, 0), pooling.shape,
                       {step, pooling.height() * pooling.width(), pooling.width(), 1});
  const Tensor copy(view);
  require_forward(view, {pooling.shape, {copy.data(), copy.data() + copy.size()}}, pooling.window);
}

TEST(StridedPool, ASliceOfChannelsIsReadInPlace) {
  const Tensor x({2, 8, 40, 40});
  const auto plans = [](const ConstView& view) {
    Trace trace{.kernels = {}, .record_plans = true};
    avg_pool2d(view, {{2}}, {.trace = &trace});
    return trace.plans;
  };
  const std::vector<std::string> sliced = plans(ConstView(x.data(), {2, 4, 40, 40}, x.view().strides()));
  ASSERT_EQ(sliced.size(), 1U);
  EXPECT_NE(sliced[0].find("input_bands=2"), std::string::npos) << sliced[0];
  EXPECT_EQ(plans(x.view().transposed()).size(), 2U);  // A copy, and then the pooling.
}

PROPERTY(StridedPool, GradientsEqualTheContiguous, 120) {
  const PoolCase pooling = draw_case();
  const Extents pooled = pooling.pooled().to_vector();
  const StridedOperand dy(pooled);
  IndexTensor stored({pooled[3], pooled[0], pooled[2]});
  std::int64_t next = draw(0, 9);
  for (std::int64_t& index : stored.values()) index = (next += 7) % (pooling.height() * pooling.width() + 1) - 1;
  const ConstIndexView indices =
      ConstIndexView(stored.data(), {pooled[3], pooled[0], 1, pooled[2]}).permuted({1, 2, 3, 0}).broadcast_to(pooled);
  count_kind("strided indices", !indices.is_contiguous());
  const IndexTensor copy(indices);
  const reference::Tensor scattered =
      reference::max_pool2d_grad(dy.plain, {pooled, {copy.data(), copy.data() + copy.size()}}, pooling.shape);
  const Divisor divisor = draw_divisor();
  const reference::Tensor spread =
      reference::avg_pool2d_grad(dy.plain, pooling.shape, pooling.plain_window(), plain_rule(divisor));
  const Shape input(pooling.shape);
  for_every_variant([&](const Options& options) {
    require_same_bits(max_pool2d_grad(dy.view(), indices, input, options).values(), scattered.values, "maximum");
    require_same_bits(avg_pool2d_grad(dy.view(), {pooling.window, divisor}, input, options).values(), spread.values);
  });
}

// Neither commutative nor associative, and never NaN.
float mix_bits(float accumulator, float value) {
  const std::uint32_t mixed = std::bit_cast<std::uint32_t>(accumulator) * 2654435761U;
  return std::bit_cast<float>((mixed + std::bit_cast<std::uint32_t>(value)) >> 2);
}

PROPERTY(StridedPool, TheGenericPoolingEqualsTheContiguous, 200) {
  const PoolCase pooling = draw_case();
  const StridedOperand x(pooling.shape);
  const reference::Tensor expected = expected_pool(x.plain, pooling.window, &mix_bits, 1.0F);
  for_every_variant([&](const Options& options) {
    require_same_bits(pool2d(x.view(), pooling.window, mix_bits, 1.0F, options).values(), expected.values);
  });
}

TEST(StridedPool, TheGenericPoolingFollowsElementsThatOwnMemory) {
  const auto x = BasicTensor<std::string>::of({2, 2}, {"a", "b", "c", "d"});
  EXPECT_EQ(pool2d(x.view().transposed(), {2}, std::plus<std::string>(), "").data()[0], "acbd");
}

TEST(StridedPool, RefusesAStridedOutputAndOneAmongTheInputsElements) {
  Tensor x({4, 8});
  Tensor y({2, 2});
  IndexTensor indices({2, 2});
  const ConstView left(x.data(), {4, 4}, {8, 1});
  EXPECT_EQ(require_error(ErrorCode::invalid_argument, [&] { max_pool2d(left, {{2}}, y.view().transposed()); }),
            "output has strides [1, 2]; an output must be contiguous");
  require_error(ErrorCode::invalid_argument, [&] { pool2d(left, {2}, mix_bits, 0.0F, y.view().transposed()); });
  require_error(ErrorCode::invalid_argument,
                [&] { max_pool2d_with_indices(left, {{2}}, y, indices.view().transposed()); });
  require_error(ErrorCode::invalid_argument, [&] { avg_pool2d_grad(y, {{2}}, View(x.data(), {4, 4}, {8, 1})); });
  const View last_row(x.data() + 24, {2, 2});
  require_error(ErrorCode::overlap, [&] { avg_pool2d(left, {{2}}, last_row); });
  require_error(ErrorCode::overlap, [&] { pool2d(left, {2}, mix_bits, 0.0F, last_row); });
}

// Its copy would take 4 TB.
TEST(StridedPool, AHugeBroadcastIsRefusedBeforeItIsCopied) {
  const Tensor one({1, 1});
  Tensor y({2, 2});
  require_error(ErrorCode::shape_mismatch, [&] { max_pool2d(one.view().broadcast_to({1 << 20, 1 << 20}), {{64}}, y); });
}

}  // namespace
}  // namespace samebits::properties
