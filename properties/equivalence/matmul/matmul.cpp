#include "reference/ops/matmul.hpp"

#include <algorithm>
#include <array>

#include "properties/support/strided.hpp"
#include "samebits/matmul.hpp"

namespace samebits::properties {
namespace {

using reference::Extents;

template <class Input>
Outcome compare_product(const Input& x, const Input& y) {
  const bool fused = draw_fused();
  return require_equivalent({
      .reference = [&] { return reference::matmul(x.plain, y.plain, fused); },
      .shape = [&] { return matmul_shape(x.plain.shape, y.plain.shape); },
      .fast =
          [&](const View& output, const Options& options) {
            matmul(x.view(), y.view(), Fused{fused}, output, options);
            if (y.plain.shape.size() != 2 || y.plain.values.empty()) return;
            const PackedWeights packed(y.view().transposed(), 1, options);
            require_same_bits(matmul(x.view(), packed, Fused{fused}, options).values(), output.values(),
                              "with a packed matrix, the result");
          },
  });
}

// Two shapes whose batch axes broadcast.
std::pair<Extents, Extents> draw_shapes(std::int64_t rows, std::int64_t depth, std::int64_t columns) {
  Extents x{rows, depth}, y{depth, columns};
  const std::int64_t x_axes = draw(0, 2), y_axes = draw(0, 2);
  for (std::int64_t axis = 0; axis < std::max(x_axes, y_axes); ++axis) {
    const std::int64_t extent = draw_one_in(20) ? 0 : draw(1, 3);
    if (axis < x_axes) x.insert(x.begin(), draw_one_in(4) ? 1 : extent);
    if (axis < y_axes) y.insert(y.begin(), draw_one_in(4) ? 1 : extent);
  }
  if (x_axes == 0 && draw_one_in(4)) x = {depth};
  if (y_axes == 0 && draw_one_in(4)) y = {depth};
  return {x, y};
}

PROPERTY(MatmulEquivalence, AnyExtentsAndValues, 300) {
  const std::int64_t rows = draw(0, draw_from<std::int64_t>({4, 14, 40}));
  const std::int64_t depth = draw(0, draw_from<std::int64_t>({5, 20, 70}));
  const std::int64_t columns = draw(0, draw_from<std::int64_t>({4, 40, 140}));
  const Operand x({rows, depth});
  count_value_kinds(x.plain.values);
  const Outcome outcome = compare_product(x, Operand({depth, columns}));
  REQUIRE(!outcome.rejected);
  const bool few = ran(outcome.trace, "matmul_few_rows");
  count_kind("few rows", few && rows <= 4);
  count_kind("few columns", few && rows > 4);
  count_kind("narrow", ran(outcome.trace, "matmul_narrow"));
  count_kind("narrow, of more than four rows", ran(outcome.trace, "matmul_narrow") && rows > 4 && columns > 8);
  count_kind("narrow and tall", ran(outcome.trace, "matmul_narrow") && rows > 16 && columns > 8);
  count_kind("tiles", ran(outcome.trace, "matmul_tiles"));
  count_kind("shallow", ran(outcome.trace, "matmul_shallow"));
  count_kind("few terms", ran(outcome.trace, "matmul_few_terms"));
  count_kind("nothing to add", depth == 0 && rows * columns > 0);
}

PROPERTY(MatmulEquivalence, BatchesBroadcastInAnyLayout, 400) {
  const auto [x_shape, y_shape] = draw_shapes(draw_up_to({4, 20}), draw_up_to({6, 24}), draw_up_to({4, 36}));
  const StridedOperand x(x_shape), y(y_shape);
  const Outcome outcome = compare_product(x, y);
  REQUIRE(!outcome.rejected);
  for (const KernelVariant* kernel : outcome.trace.kernels)
    REQUIRE(kernel->operation != "permute" || y_shape.size() == 2);
  count_kind("a row without an axis", x_shape.size() == 1);
  count_kind("a column without an axis", y_shape.size() == 1);
  count_kind("batches of few rows", ran(outcome.trace, "matmul_few_rows") && y_shape.size() > 2);
  count_kind("one matrix for a batch", x_shape.size() > 2 && y_shape.size() == 2);
}

PROPERTY(MatmulEquivalence, ProductsOfManyTasksAndKBlocks, 1) {
  const std::int64_t more = draw(1, 15);
  const auto workers_on = [](const Extents& x, const Extents& y) {
    return compare_product(operand(x, ValueKind::normal), operand(y, ValueKind::normal)).trace.threads;
  };
  REQUIRE(workers_on({300 + more, 40}, {40, 70 + more}) == 7);
  REQUIRE(workers_on({13, 1030 + more}, {1030 + more, 130}) == 7);
  REQUIRE(workers_on({29 + more, 9, 20}, {29 + more, 20, 17}) == 7);
  REQUIRE(workers_on({3, 20 + more, 5}, {3, 5, 2100 + more}) == 7);
  REQUIRE(workers_on({2, 21}, {21, 4100 + more}) == 7);
  REQUIRE(workers_on({700 + more, 37}, {37, 3}) == 7);
  REQUIRE(workers_on({700 + more, 3}, {3, 7}) == 7);
  REQUIRE(workers_on({2, 100 + more, 3}, {2, 3, 1400 + more}) == 7);
}

PROPERTY(MatmulEquivalence, AnyShapesAreTakenOrRejectedAlike, 300) {
  auto [x, y] = draw_shapes(2, 3, 4);
  for (Extents* shape : {&x, &y}) {
    for (std::int64_t& extent : *shape) extent = draw_one_in(10) ? draw(0, 4) : extent;
    if (draw_one_in(20)) shape->clear();
  }
  const bool rejected = compare_product(Operand(x), Operand(y)).rejected;
  count_kind("rejected", rejected);
  count_kind("accepted", !rejected);
}

PROPERTY(MatmulLaws, ARowHasTheBitsOfALinearLayerOnThatRowAlone, 60) {
  const std::int64_t rows = draw_up_to({4, 60}), depth = draw_up_to({20, 700}), columns = draw_up_to({4, 90});
  const Operand x({rows, depth}), y({depth, columns});
  const Fused fused{draw_fused()};
  const std::int64_t row = draw(0, rows - 1);
  const Tensor alone = linear(ConstView(x.view().data() + row * depth, {depth}), y.view().transposed(), {}, fused);
  require_same_bits(matmul(x.view(), y.view(), fused).values().subspan(row * columns, columns), alone.values());
}

// On each kernel.
TEST(MatmulCases, AFusedProductIsNotRoundedAndAFusedZeroIsPositive) {
  constexpr float kA = 1 + 0x1p-12F;
  constexpr std::int64_t kSizes[][3] = {{1, 5, 1}, {1, 5, 60}, {60, 5, 1}, {20, 5, 20}, {9, 5, 70}, {9, 2, 70}};
  for (const auto& size : kSizes) {
    const std::int64_t rows = size[0], depth = size[1], columns = size[2];
    Tensor x({rows, depth}, 0.0F), y({depth, columns}, 0.0F);
    for (std::int64_t row = 0; row < rows; ++row) std::ranges::copy(std::array{-1.0F, kA}, x.data() + depth * row);
    std::fill_n(std::fill_n(y.data(), columns, 1.0F), columns, kA);
    const auto all = [&](float value) { return std::vector<float>(rows * columns, value); };
    const Tensor negative(x.shape(), -1e-30F), positive(y.shape(), 1e-30F), bias({columns}, -0.0F);
    for_every_variant([&](const Options& options) {
      require_same_bits(matmul(x, y, Fused::no, options).values(), all(0x1p-11F));
      require_same_bits(matmul(x, y, Fused::yes, options).values(), all(0x1p-11F + 0x1p-24F));
      require_same_bits(matmul(negative, positive, Fused::yes, options).values(), all(0.0F));
      require_same_bits(linear(negative, ConstView(positive).transposed(), bias, Fused::yes, options).values(),
                        all(0.0F));
    });
  }
}

TEST(MatmulCases, ErrorsNameBothShapes) {
  EXPECT_EQ(require_error(ErrorCode::shape_mismatch,
                          [] {
                            matmul_shape({2, 3}, {4, 5});
                          }),
            "other has shape [4, 5]; input of shape [2, 3] needs 3 rows");
  EXPECT_EQ(
      require_error(ErrorCode::shape_mismatch,
                    [] {
                      matmul_shape({2, 1, 3}, {4, 3, 5});
                    }),
      "input has shape [2, 1, 3] and other [4, 3, 5]; before the last two axes, their extents must be equal or 1");
}

}  // namespace
}  // namespace samebits::properties
