#include <numeric>

#include "properties/equivalence/pool/pool_cases.hpp"

namespace samebits::properties {
namespace {

Outcome compare_average_gradient(const PoolCase& pooling, const Operand& dy, Divisor divisor) {
  return require_equivalent({
      .reference =
          [&] {
            return reference::avg_pool2d_grad(dy.plain, pooling.shape, pooling.plain_window(), plain_rule(divisor));
          },
      .shape = [&] { return Shape(pooling.shape); },
      .fast =
          [&](const View& dx, const Options& options) {
            avg_pool2d_grad(dy.view(), {pooling.window, divisor}, dx, options);
          },
  });
}

Outcome compare_max_gradient(const Operand& dy, const reference::Indices& indices, const Extents& input) {
  const GuardedInput<std::int64_t> guarded(indices.shape, indices.values, draw_placement());
  return require_equivalent({
      .reference = [&] { return reference::max_pool2d_grad(dy.plain, indices, input); },
      .shape = [&] { return Shape(input); },
      .fast = [&](const View& dx, const Options& options) { max_pool2d_grad(dy.view(), guarded.view(), dx, options); },
  });
}

reference::Indices indices_of(const PoolCase& pooling, ValueKind kind) {
  const std::vector<float> x = draw_values(kind, element_count(pooling.shape));
  const IndexTensor found = max_pool2d_with_indices(ConstView(x, pooling.shape), {pooling.window}).indices;
  return {found.shape().to_vector(), {found.data(), found.data() + found.size()}};
}

PROPERTY(PoolGradientEquivalence, Average, 900) {
  PoolCase pooling = draw_case();
  if (draw_one_in(8)) pooling = fitted(1, draw(1, 3), {draw(1, 9), draw(30, 100)}, draw_window());
  const Operand dy(pooling.pooled().to_vector());
  const Outcome outcome = compare_average_gradient(pooling, dy, draw_divisor());
  REQUIRE(!outcome.rejected);
  count_value_kinds(dy.plain.values);
  count_kind("global", ran(outcome.trace, "pool_spread_global"));
  count_kind("scalar", ran(outcome.trace, "pool_spread_scalar"));
  const bool spread = ran(outcome.trace, "pool_spread");
  const reference::WindowAxis columns = pooling.plain_window().columns;
  for (const std::int64_t stride : {1, 2, 3}) {
    const std::string name = " at stride " + std::to_string(stride);
    count_kind("overlapping" + name, spread && columns.stride == stride && columns.kernel > stride);
    count_kind("apart" + name, spread && columns.stride == stride && columns.span() == stride);
  }
  for (std::int64_t vectors = 1; vectors <= 6; ++vectors) {
    count_kind(std::to_string(vectors) + " vectors in a row", spread && (pooling.width() + 7) / 8 == vectors);
  }
}

PROPERTY(PoolGradientEquivalence, AveragesOfWideWindows, 120) {
  const PoolWindow window{{draw(1, 5), draw(16, 70)},
                          Size2{draw(1, 2), draw_up_to({1, 9})},
                          draw_padding(8),
                          {1, draw_up_to({1, 1, 5})},
                          draw_bool()};
  const PoolCase pooling = fitted(1, draw(1, 3), {draw(1, 12), draw(20, 150)}, window);
  const Outcome outcome = compare_average_gradient(pooling, Operand(pooling.pooled().to_vector()), draw_divisor());
  REQUIRE(!outcome.rejected);
  count_kind("dense", ran(outcome.trace, "pool_spread_wide") && window.dilation.width == 1);
  count_kind("dilated", ran(outcome.trace, "pool_spread_wide") && window.dilation.width > 1);
}

PROPERTY(PoolGradientEquivalence, Maximum, 300) {
  const PoolCase pooling = draw_case();
  const reference::Indices indices = indices_of(pooling, ValueKind::normal);
  const Operand dy(indices.shape);
  REQUIRE(!compare_max_gradient(dy, indices, pooling.shape).rejected);
  count_value_kinds(dy.plain.values);
  count_kind("an index of -1", std::ranges::count(indices.values, -1) > 0);
}

PROPERTY(PoolGradientEquivalence, AnyIndicesAreTakenOrRejectedAlike, 400) {
  Extents input{draw(0, 3), draw(0, 4), draw(0, 9)};
  const Operand dy({input[0], draw(0, 3), draw(0, 7)});
  const std::int64_t cells = input[1] * input[2];
  reference::Indices indices{dy.plain.shape, Extents(dy.plain.values.size())};
  for (std::int64_t& index : indices.values) index = draw(-1, cells - 1);
  if (!indices.values.empty() && draw_bool()) {
    indices.values[draw(0, std::ssize(indices.values) - 1)] =
        draw_from<std::int64_t>({-2, cells, std::int64_t{1} << 32, std::numeric_limits<std::int64_t>::max(),
                                 std::numeric_limits<std::int64_t>::min()});
  }
  if (draw_one_in(10)) ++input[0];
  if (draw_one_in(10)) std::swap(indices.shape[1], indices.shape[2]);
  const bool rejected = compare_max_gradient(dy, indices, input).rejected;
  count_kind("rejected", rejected);
  count_kind("accepted", !rejected);
}

PROPERTY(PoolGradientEquivalence, ManyTilesAndWorkers, 1) {
  for (const PoolCase& pooling : large_cases()) {
    noted(pooling);
    const Shape pooled = pooling.pooled();
    const Operand dy(pooled.to_vector(), draw_values(ValueKind::wide_range, element_count(pooled)));
    const Trace average = compare_average_gradient(pooling, dy, draw_divisor()).trace;
    const Trace maximum = compare_max_gradient(dy, indices_of(pooling, ValueKind::normal), pooling.shape).trace;
    count_kind("average on 7 workers", average.threads == 7);
    count_kind("maximum of one plane on 7 workers", maximum.threads == 7 && pooling.shape[0] * pooling.shape[1] == 1);
  }
}

double dot(std::span<const float> a, std::span<const float> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus<>(), std::multiplies<double>());
}

// Every window has the same count, and `x` and `dy` are multiples of it, so no step rounds.
PROPERTY(PoolGradientLaws, TheAveragesGradientIsItsAdjoint, 150) {
  PoolCase pooling = draw_case();
  pooling.window.ceil_mode = false;
  const auto multiples = [&](const Shape& shape) {
    Tensor tensor(ConstView(draw_values(ValueKind::small_integers, element_count(shape)), shape));
    for (float& value : tensor.values()) value *= pooling.window.kernel.height * pooling.window.kernel.width;
    return tensor;
  };
  const Tensor x = multiples(pooling.shape);
  const Tensor dy = multiples(pooling.pooled());
  const double forward = dot(avg_pool2d(x, {pooling.window}).values(), dy.values());
  REQUIRE(forward == dot(x.values(), avg_pool2d_grad(dy, {pooling.window}, x.shape()).values()));
  count_kind("not zero", forward != 0);
}

PROPERTY(PoolGradientLaws, TheMaximumsGradientIsTheAdjointOfItsSelection, 150) {
  const PoolCase pooling = draw_case();
  const std::vector<float> x = draw_values(ValueKind::small_integers, element_count(pooling.shape));
  MaxPoolResult y = max_pool2d_with_indices(ConstView(x, pooling.shape), {pooling.window});
  std::ranges::replace(y.values.values(), -kInfinity, 0.0F);  // Only padding: nothing was selected.
  const std::vector<float> dy = draw_values(ValueKind::small_integers, y.values.size());
  const Tensor dx = max_pool2d_grad(ConstView(dy, y.values.shape()), y.indices, Shape(pooling.shape));
  const double forward = dot(y.values.values(), dy);
  REQUIRE(forward == dot(x, dx.values()));
  count_kind("not zero", forward != 0);
}

TEST(PoolGradient, WritesNothingIfTheLastIndexIsWrong) {
  IndexTensor indices({300, 20, 20}, 3);
  indices.values().back() = 4;
  Tensor dx({300, 2, 2}, 7.0F);
  for_every_variant([&](const Options& options) {
    EXPECT_EQ(require_error(ErrorCode::invalid_argument,
                            [&] { max_pool2d_grad(Tensor(indices.shape()), indices, dx.view(), options); }),
              "indices holds 4 at position 119999; an index must be from -1 to 3");
  });
  require_same_bits(dx.values(), std::vector<float>(1200, 7.0F));
}

TEST(PoolGradient, RefusesADyOfAnotherShape) {
  EXPECT_EQ(require_error(ErrorCode::shape_mismatch,
                          [] {
                            avg_pool2d_grad(Tensor({3, 3}), {{2}}, Shape{4, 4});
                          }),
            "dy has shape [3, 3]; pooling an input of shape [4, 4] gives [2, 2]");
}

}  // namespace
}  // namespace samebits::properties
