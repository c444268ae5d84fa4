#include "reference/ops/linear.hpp"

#include "properties/support/strided.hpp"
#include "samebits/conv.hpp"

namespace samebits::properties {
namespace {

using reference::Extents;

template <class Input>
Outcome compare_linear(const Input& x, const Input& w, const Input* bias) {
  const OptionalBias bias_view = bias != nullptr ? OptionalBias(bias->view()) : std::nullopt;
  const bool fused = draw_fused();
  return require_equivalent({
      .reference =
          [&] {
            return reference::linear(x.plain, w.plain, bias != nullptr ? std::optional(bias->plain) : std::nullopt,
                                     fused);
          },
      .shape = [&] { return linear_shape(x.plain.shape, w.plain.shape); },
      .fast =
          [&](const View& output, const Options& options) {
            linear(x.view(), w.view(), bias_view, Fused{fused}, output, options);
            require_same_bits(
                linear(x.view(), PackedWeights(w.view(), 1, options), bias_view, Fused{fused}, options).values(),
                output.values(), "with packed weights, the result");
          },
  });
}

template <class Input>
Outcome compare_linear_grad(const Input& dy, const Input& w) {
  const bool fused = draw_fused();
  return require_equivalent({
      .reference = [&] { return reference::linear_input_grad(dy.plain, w.plain, fused); },
      .shape = [&] { return linear_input_grad_shape(dy.plain.shape, w.plain.shape); },
      .fast = [&](const View& dx,
                  const Options& options) { linear_input_grad(dy.view(), w.view(), Fused{fused}, dx, options); },
  });
}

// Whether both directions took the kernel for few rows.
bool linear_layer_has_few_rows(std::int64_t rows, std::int64_t inputs, std::int64_t outputs, Values kind) {
  const Operand w = operand({outputs, inputs}, kind);
  const Operand bias = operand({outputs}, kind);
  const Outcome forward = compare_linear(operand({rows, inputs}, kind), w, draw_bool() ? &bias : nullptr);
  const Outcome backward = compare_linear_grad(operand({rows, outputs}, kind), w);
  REQUIRE(!forward.rejected && !backward.rejected);
  return ran(forward.trace, "matmul_few_rows") && ran(backward.trace, "matmul_few_rows");
}

PROPERTY(LinearEquivalence, AnyExtentsAndValues, 200) {
  const std::int64_t rows = draw(0, draw_from<std::int64_t>({4, 4, 30}));
  const bool few = linear_layer_has_few_rows(rows, draw_up_to({20, 150, 300}), draw_up_to({20, 100}), std::nullopt);
  for (const int count : {1, 2, 3, 4}) count_kind("few rows: " + std::to_string(count), few && rows == count);
  count_kind("no rows", rows == 0);
  count_kind("many rows", rows > 12);
}

PROPERTY(LinearEquivalence, AnyRank, 100) {
  Extents x(draw(0, 4));
  for (std::int64_t& extent : x) extent = draw_one_in(12) ? 0 : draw(1, 3);
  Extents dy = x;
  const Operand w({draw(1, 20), draw(1, 20)});
  const Operand bias({w.plain.shape[0]});
  x.push_back(w.plain.shape[1]);
  dy.push_back(w.plain.shape[0]);
  REQUIRE(!compare_linear(Operand(x), w, &bias).rejected && !compare_linear_grad(Operand(dy), w).rejected);
  count_kind("one row without an axis", x.size() == 1);
  count_kind("several leading axes", x.size() > 2);
}

PROPERTY(LinearEquivalence, LayersThatAreCutIntoTasks, 1) {
  const std::int64_t more = draw(1, 15);
  REQUIRE(linear_layer_has_few_rows(3, 1400 + more, 500 + more, ValueKind::normal));
  REQUIRE(!linear_layer_has_few_rows(1030 + more, 200, 17, ValueKind::normal));
  REQUIRE(!linear_layer_has_few_rows(5, 3200, 50 + more, ValueKind::normal));
}

PROPERTY(LinearEquivalence, StridedInputs, 400) {
  const std::int64_t rows = draw_up_to({4, 4, 20});
  const StridedOperand w({draw_up_to({4, 50, 150}), draw_up_to({4, 50, 50})});
  const StridedOperand bias({w.plain.shape[0]});
  const Outcome forward = compare_linear(StridedOperand({rows, 1, w.plain.shape[1]}), w, &bias);
  REQUIRE(!forward.rejected && !compare_linear_grad(StridedOperand({rows, w.plain.shape[0]}), w).rejected);
  const Strides strides = w.view().strides();
  const std::string route = ran(forward.trace, "matmul_few_rows") ? ", few rows" : ", many rows";
  count_kind("transposed weights" + route, strides[0] == 1 && strides[1] != 1);
  count_kind("rows of weights that are reversed or broadcast" + route, strides[1] == 1 && strides[0] <= 0);
  count_kind("weights with neither axis contiguous", strides[0] != 1 && strides[1] != 1);
}

TEST(LinearCases, WeightsWithContiguousRowsOrColumnsAreNotCopied) {
  const Tensor memory({40, 50}, 1.0F);
  const ConstView rows(memory.data(), {30, 30}, {50, 1});
  for (const ConstView& weight : {rows, rows.transposed()}) {
    for (const std::int64_t count : {1, 20}) {
      const Tensor x({count, 30}, 1.0F);
      Trace trace;
      linear(x, weight, std::nullopt, {.trace = &trace});
      linear_input_grad(x, weight, {.trace = &trace});
      const PackedWeights packed(weight, 1, {.trace = &trace});
      ASSERT_FALSE(trace.kernels.empty());
      for (const KernelVariant* kernel : trace.kernels)
        EXPECT_EQ(kernel->operation, kernel->name == "conv_pack_weights" ? "conv2d" : "matmul") << kernel->name;
    }
  }
}

PROPERTY(LinearEquivalence, AnyShapesAreTakenOrRejectedAlike, 300) {
  const auto mostly = [](Extents shape) {
    for (std::int64_t& extent : shape) extent = draw_one_in(14) ? draw(0, 4) : extent;
    if (draw_one_in(12)) shape.resize(draw(0, 3), 3);
    return Operand(shape);
  };
  const Operand w = mostly({4, 3});
  const Operand bias = mostly({4});
  const bool rejected = compare_linear(mostly({2, 3}), w, &bias).rejected;
  count_kind("rejected", rejected);
  count_kind("accepted", !rejected);
  count_kind("gradient rejected", compare_linear_grad(mostly({2, 4}), w).rejected);
}

}  // namespace
}  // namespace samebits::properties
