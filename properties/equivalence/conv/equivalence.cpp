#include <cmath>
#include <type_traits>

#include "properties/equivalence/conv/layers.hpp"
#include "properties/support/strided.hpp"
#include "reference/ops/conv.hpp"
#include "samebits/conv.hpp"

namespace samebits::properties {

reference::Extents Layer::output_shape() const {
  return reference::conv2d_shape(input_shape(), weight_shape(), reference_window(window, kernel), window.groups);
}

std::string Layer::text() const {
  const auto& [stride, padding, dilation, groups] = window;
  return "input " + list_text(input_shape()) + ", weight " + list_text(weight_shape()) + ", stride " +
         list_text({{stride.height, stride.width}}) + ", padding " +
         list_text({{padding.top, padding.left, padding.bottom, padding.right}}) + ", dilation " +
         list_text({{dilation.height, dilation.width}});
}

namespace {

reference::WindowAxis draw_axis() {
  const bool padded = !draw_one_in(3);
  return {.kernel = draw_up_to({1, 3, 3, 7}),
          .stride = draw_up_to({1, 1, 2, 2, 5}),
          .dilation = draw_up_to({1, 1, 1, 3, 12}),
          .pad_before = padded ? draw_up_to({2, 9}) - 1 : 0,
          .pad_after = padded ? draw_up_to({2, 9}) - 1 : 0};
}

// An extent that gives about this many windows.
std::int64_t draw_extent(const reference::WindowAxis& axis, std::int64_t windows) {
  const std::int64_t padded = (windows - 1) * axis.stride + axis.span() + draw(0, axis.stride - 1);
  return std::max<std::int64_t>(padded - axis.pad_before - axis.pad_after, 1);
}

}  // namespace

Layer draw_layer(std::int64_t products) {
  const reference::WindowAxis rows = draw_axis();
  const reference::WindowAxis columns = draw_axis();
  std::int64_t counts[] = {draw_up_to({1, 3, 9}),  draw_up_to({1, 1, 5}),  draw_up_to({2, 9, 40, 150}),
                           draw_up_to({2, 9, 40}), draw_up_to({2, 9, 40}), draw_up_to({2, 9, 20, 70})};
  products /= rows.kernel * columns.kernel;
  for (const std::int64_t which : draw_permutation(std::ssize(counts))) {
    counts[which] = std::clamp<std::int64_t>(products, 1, counts[which]);
    products /= counts[which];
  }
  const auto [images, groups, inputs, outputs, height, width] = counts;
  const Layer layer{images,
                    inputs,
                    outputs,
                    {draw_extent(rows, height), draw_extent(columns, width)},
                    {rows.kernel, columns.kernel},
                    {{rows.stride, columns.stride},
                     {rows.pad_before, columns.pad_before, rows.pad_after, columns.pad_after},
                     {rows.dilation, columns.dilation},
                     groups}};
  note(layer.text());
  return layer;
}

namespace {

using reference::Extents;

// With plain weights, and with weights packed on the other instruction set.
template <class Input = Operand>
Outcome compare_forward(const Input& x, const Input& w, const std::type_identity_t<Input>* bias,
                        const ConvWindow& window) {
  const OptionalBias bias_view = bias != nullptr ? OptionalBias(bias->view()) : std::nullopt;
  const bool fused = draw_fused();
  return require_equivalent({
      .reference =
          [&] {
            return reference::conv2d(x.plain, w.plain, bias != nullptr ? std::optional(bias->plain) : std::nullopt,
                                     reference_window(window, 1), window.groups, fused);
          },
      .shape = [&] { return conv2d_shape(x.plain.shape, w.plain.shape, window); },
      .fast =
          [&](const View& output, const Options& options) {
            conv2d(x.view(), w.view(), bias_view, window, Fused{fused}, output, options);
            const Options other{.isa = options.isa == Isa::avx2 ? Isa::portable : Isa::automatic};
            const PackedWeights packed(w.view(), window.groups, options.threads == 2 ? other : options);
            require_same_bits(conv2d(x.view(), packed, bias_view, window, Fused{fused}, options).values(),
                              output.values(), "with packed weights, the result");
          },
  });
}

template <class Input>
Outcome compare_input_grad(const Input& dy, const Input& w, Size2 plane, const ConvWindow& window) {
  const bool fused = draw_fused();
  return require_equivalent({
      .reference =
          [&] {
            return reference::conv2d_input_grad(dy.plain, w.plain, plane.height, plane.width,
                                                reference_window(window, 1), window.groups, fused);
          },
      .shape = [&] { return conv2d_input_grad_shape(dy.plain.shape, w.plain.shape, plane, window); },
      .fast =
          [&](const View& dx, const Options& options) {
            conv2d_input_grad(dy.view(), w.view(), window, Fused{fused}, dx, options);
          },
  });
}

Trace forward_trace(const Layer& layer, Values kind) {
  const Operand bias = operand(layer.bias_shape(), kind);
  const Operand x = operand(layer.input_shape(), kind);
  const Operand w = operand(layer.weight_shape(), kind);
  if (!kind) count_value_kinds(w.plain.values);
  const Outcome outcome = compare_forward(x, w, draw_bool() ? &bias : nullptr, layer.window);
  REQUIRE(!outcome.rejected);
  return outcome.trace;
}

Trace input_grad_trace(const Layer& layer, Values kind) {
  const Operand dy = operand(layer.output_shape(), kind);
  const Outcome outcome = compare_input_grad(dy, operand(layer.weight_shape(), kind), layer.plane, layer.window);
  REQUIRE(!outcome.rejected);
  return outcome.trace;
}

void count_layer_kinds(const Layer& layer, const Trace& trace, std::int64_t inputs, std::int64_t outputs) {
  const ConvWindow& window = layer.window;
  for (const std::string route : {"conv_packed", "conv_direct"}) {
    const auto count = [&](const char* kind, bool occurred) {
      count_kind(route + kind, occurred && ran(trace, route));
    };
    count(", stride 2", window.stride.width == 2);
    count(", longer stride", window.stride.width > 2);
    count(", stride past the kernel", window.stride.height > layer.kernel.height);
    count(", dilated", window.dilation.width > 1 && layer.kernel.width > 1);
    count(", padding past the kernel", window.padding.left > layer.kernel.width);
    count(", groups", window.groups > 1);
    count(", many inputs", inputs > 32);
  }
  count_kind("depthwise", window.groups > 1 && inputs == 1 && outputs == 1);
  count_kind("a short last panel", outputs > 16 && outputs % 16 != 0);
}

// Covers: kernel_shape.axis_size
PROPERTY(ConvEquivalence, ForwardWithAnyWindowAndValues, 500) {
  const Layer layer = draw_layer(40'000);
  count_layer_kinds(layer, forward_trace(layer, std::nullopt), layer.inputs, layer.outputs);
}

PROPERTY(ConvEquivalence, InputGradientWithAnyWindowAndValues, 500) {
  const Layer layer = draw_layer(20'000);
  count_layer_kinds(layer, input_grad_trace(layer, std::nullopt), layer.outputs, layer.inputs);
}

PROPERTY(ConvEquivalence, StridedInputs, 60) {
  const Layer layer = draw_layer(3'000);
  const StridedOperand w(layer.weight_shape());
  const StridedOperand bias(layer.bias_shape());
  REQUIRE(!compare_forward(StridedOperand(layer.input_shape()), w, &bias, layer.window).rejected);
  REQUIRE(!compare_input_grad(StridedOperand(layer.output_shape()), w, layer.plane, layer.window).rejected);
}

PROPERTY(ConvEquivalence, SamePaddingKeepsThePlanesAndPutsAnOddCellLast, 80) {
  Layer layer = draw_layer(3'000);
  ConvWindow window{.stride = draw_one_in(8) ? layer.window.stride : 1, .dilation = layer.window.dilation};
  reference::Window same = reference_window(window, layer.kernel);
  same.same_padding = true;
  layer.window = window;
  const Operand x(layer.input_shape());
  const Operand w(layer.weight_shape());
  const Outcome outcome = require_equivalent({
      .reference = [&] { return reference::conv2d(x.plain, w.plain, std::nullopt, same, 1); },
      .shape =
          [&] {
            window.padding = same_padding(layer.kernel, window);
            return Shape{layer.images, layer.outputs, layer.plane.height, layer.plane.width};
          },
      .fast =
          [&](const View& y, const Options& options) {
            window.padding = same_padding(layer.kernel, window);
            conv2d(x.view(), w.view(), std::nullopt, window, y, options);
          },
  });
  count_kind("a stride is rejected", outcome.rejected);
  count_kind("an odd cell", window.padding.left != window.padding.right);
}

// Finite values, whose order shows in every sum. The gradient's channel counts trade places, so that it has as many
// inputs and outputs as the forward layer, and meets the same edges.
Trace both_directions(const Layer& layer) {
  note(layer.text());
  Layer mirrored = layer;
  std::swap(mirrored.inputs, mirrored.outputs);
  input_grad_trace(mirrored, ValueKind::normal);
  return forward_trace(layer, ValueKind::normal);
}

PROPERTY(ConvEquivalence, DepthwiseLayersOfManyGroups, 150) {
  Layer layer = draw_layer(600);
  layer.inputs = layer.outputs = 1;
  layer.window.groups = draw(8, 40);
  note(layer.text());
  const bool forward = ran(forward_trace(layer, std::nullopt), "conv_depthwise");
  const bool backward = ran(input_grad_trace(layer, std::nullopt), "conv_depthwise");
  count_kind("lanes of groups, strided", forward && backward && layer.window.stride.width > 1);
  count_kind("lanes of groups, a short last panel", forward && backward && layer.window.groups % 16 != 0);
  count_kind("lanes of cells", !forward);
}

// Each line crosses one kind of edge, at a place that differs from run to run.
PROPERTY(ConvEquivalence, LayersThatAreCutIntoTasksAndKBlocks, 1) {
  const std::int64_t more = draw(1, 5);
  const auto on = [](std::string_view kernel, const Layer& layer) { REQUIRE(ran(both_directions(layer), kernel)); };
  on("conv_packed", {1, 3, 16, {40 + more, 29}, 3, {.padding = 1}});                // Blocks of rows.
  on("conv_packed", {1, 5, 16, {5, 520 + more}, {2, 3}, {.padding = 1}});           // Pieces of rows.
  on("conv_packed", {41 + more, 9, 17, 5, 3, {.padding = 1}});                      // Several images to a task.
  on("conv_packed", {1, 40 + more, 50, {9, 8}, 3, {.padding = 1}});                 // K blocks and panels.
  on("conv_packed", {2, 100, 19, {13, 8 + more}, 3, {.stride = 2, .padding = 1}});  // K blocks and phases.
  on("conv_packed", {3, 210, 20, {9, 9 + more}, 1, {.stride = 2}});                 // Phases without taps.
  on("conv_packed", {1, 16, 16, {10, 9 + more}, 5, {.padding = 2, .groups = 3}});   // Five segments to an axis.
  on("conv_packed", {2, 24, 24, 10 + more, 3, {.padding = 6, .dilation = 6}});      // No cell has every tap.
  on("conv_packed", {1, 180 + more, 17, 6, 3, {.padding = 1}});                     // The deep K blocks of few cells.
  on("conv_direct", {1, 2, 2, {70 + more, 130}, 3, {.stride = {1, 2}, .padding = 1}});  // Blocks of rows.
  on("conv_direct", {1, 1, 1, {3, 4200 + more}, {2, 5}, {.padding = 1}});               // Pieces of rows.
  on("conv_direct", {3, 30 + more, 3, {9, 40}, 3, {.padding = 1, .groups = 2}});        // K blocks.
  on("conv_direct", {1, 1, 1, {1, 3000 + more}, {1, 2500}, {}});                // A kernel longer than a K block.
  on("conv_depthwise", {25 + more, 1, 1, 7, 3, {.padding = 1, .groups = 35}});  // Several images to a task.
  on("conv_depthwise", {1, 1, 1, {300 + more, 9}, 3, {.stride = {1, 2}, .padding = 1, .groups = 16}});
  on("conv_depthwise", {60 + more, 1, 1, 14, 2, {.groups = 100}});  // Past the cache, so the next panel is fetched.
}

// A bundle of panels skips the padding only if all of them are finite.
PROPERTY(ConvEquivalence, BundlesOfPanels, 24) {
  const Layer layer{2, draw(2, 6), draw(32, 115), {draw(1, 6), draw(4, 7)}, 3, {.padding = 1}};
  note(layer.text());
  std::vector<float> weights = draw_values(ValueKind::normal, element_count(layer.weight_shape()));
  if (draw_bool()) weights[9 * draw(0, layer.inputs * layer.outputs - 1)] = INFINITY;
  const Operand w(layer.weight_shape(), weights);
  REQUIRE(!compare_forward(operand(layer.input_shape(), ValueKind::normal), w, nullptr, layer.window).rejected);
}

// Most taps then meet only padding, so the input and the weights trade places, unless either is not finite.
PROPERTY(ConvEquivalence, KernelsFarLargerThanThePlaneThatTheySlideOver, 120) {
  const Size2 kernel{draw(3, 9), draw(4, 9)}, small{draw(1, 2), draw(1, 3)};
  Layer layer{draw(1, 3), draw(1, 3), draw_up_to({3, 20}), small, kernel};
  layer.window = {{draw(1, 2), draw(1, 2)}, 0, {draw_up_to({1, 2}), draw_up_to({1, 2})}, draw_up_to({1, 2})};
  const Size2 span{(kernel.height - 1) * layer.window.dilation.height + 1,
                   (kernel.width - 1) * layer.window.dilation.width + 1};
  const Values kind = draw_one_in(3) ? Values() : draw_from({ValueKind::normal, ValueKind::subnormal});
  Layer padded = layer;
  padded.window.padding = {span.height - 1, span.width - draw(0, 1), span.height + draw(-2, 1), span.width - 1};
  note(padded.text());
  count_kind("forward", ran(forward_trace(padded, kind), "conv_exchange"));
  layer.plane = {span.height + small.height - 1, span.width + small.width - 1};
  layer.window.padding.left = draw(0, 1);
  note(layer.text());
  count_kind("gradient", ran(input_grad_trace(layer, kind), "conv_exchange"));
}

PROPERTY(ConvEquivalence, PointwiseLayers, 80) {
  const Layer layer{
      draw(1, 3), draw_up_to({1, 6, 60}),        draw_up_to({1, 5, 35}), {draw(1, 3), draw_up_to({9, 200})},
      1,          {.groups = draw_up_to({1, 3})}};
  note(layer.text());
  const Trace trace = forward_trace(layer, std::nullopt);
  input_grad_trace(layer, std::nullopt);
  count_kind("planes are scaled", ran(trace, "conv_cells"));
  count_kind("a shallow product for each group", ran(trace, "matmul_shallow") && layer.window.groups > 1);
  count_kind("a product of few terms", ran(trace, "matmul_few_terms"));
  count_kind("a deep product", ran(trace, "matmul_tiles") && layer.inputs > 8);
}

PROPERTY(ConvEquivalence, KernelsOfOneCellWithAStride, 150) {
  const Size2 plane =
      draw_from<Size2>({{draw(1, 5), draw(1, 9)}, {draw(20, 90), draw(1, 12)}, {draw(1, 4), draw(300, 1200)}});
  const Size2 stride{draw_up_to({1, 2, 5}), draw_up_to({2, 2, 5, 40, 700})};
  const std::int64_t most = draw_up_to({1, 4});
  const Layer layer{draw(1, 3),
                    draw(1, most),
                    draw(1, most),
                    plane,
                    1,
                    {.stride = stride, .groups = draw(1, plane.width < 10 ? 40 : 2)}};
  note(layer.text());
  const bool is_moved = ran(forward_trace(layer, std::nullopt), "conv_cells");
  REQUIRE(ran(input_grad_trace(layer, std::nullopt), "conv_cells") == is_moved);
  count_kind("scaled", is_moved && layer.inputs * layer.outputs == 1);
  count_kind("picked", is_moved && layer.inputs > 1);
}

// They are left out, unless a weight is not finite.
PROPERTY(ConvEquivalence, TapsThatMeetOnlyPadding, 100) {
  const Size2 half{draw(1, 2), draw(0, 2)}, dilation{draw_up_to({1, 3}), draw_up_to({1, 3})};
  const Layer layer{
      draw(4, 20),
      draw_up_to({1, 5}),
      draw_up_to({1, 5, 20}),
      {draw_up_to({1, 2}), draw_up_to({1, 2, 20})},
      {2 * half.height + 1, 2 * half.width + 1},
      {draw_up_to({1, 2}), {half.height * dilation.height, half.width * dilation.width}, dilation, draw(1, 2)}};
  note(layer.text());
  std::vector<float> weights = draw_values(ValueKind::normal, element_count(layer.weight_shape()));
  const bool is_finite = !draw_one_in(3);
  if (!is_finite) weights[draw_bool() ? 0 : draw(0, std::ssize(weights) - 1)] = draw_from({INFINITY, NAN});
  const Operand w(layer.weight_shape(), weights), bias(layer.bias_shape());
  const auto is_trimmed = [](const Outcome& outcome) {
    REQUIRE(!outcome.rejected);
    return ran(outcome.trace, "permute_shuffle");
  };
  count_kind("forward", is_trimmed(compare_forward(Operand(layer.input_shape()), w, &bias, layer.window)));
  count_kind("gradient", is_trimmed(compare_input_grad(Operand(layer.output_shape()), w, layer.plane, layer.window)));
  count_kind("not finite", !is_finite);
}

PROPERTY(ConvEquivalence, InputGradientOfPatches, 60) {
  const Size2 kernel{draw(1, 5), draw_up_to({4, 17})};
  const Size2 plane{kernel.height * draw(1, 4), kernel.width * draw(1, 5) + (draw_one_in(6) ? 1 : 0)};
  const Layer layer{draw(1, 5), draw(1, 5), draw(1, 20), plane, kernel, {.stride = kernel}};
  note(layer.text());
  const bool is_product = ran(input_grad_trace(layer, std::nullopt), "matmul_shallow");
  count_kind("a product", is_product);
  count_kind("a convolution", !is_product);
}

// One cell's phases are then too many for one task.
PROPERTY(ConvEquivalence, StridesAndDilationsFarPastTheKernel, 2) {
  const std::int64_t more = draw(0, 40);
  const std::int64_t far = std::int64_t{1} << 28;
  both_directions({1, 1, 2, {310 + more, 500}, 2, {.stride = {300, 330}, .padding = 1}});
  both_directions({1, 9, 9, {100, 90 + more}, 2, {.stride = {90, 80}, .dilation = 70}});
  both_directions({2, 17, 17, {3, 4}, 3, {.stride = far, .padding = far, .dilation = far / 2}});
  both_directions({1, 2, 2, {3, 4}, 2, {.stride = 2 * far, .padding = 2 * far}});
}

PROPERTY(ConvEquivalence, LayersForSevenWorkers, 1) {
  const std::int64_t more = draw(0, 3);
  for (const Layer& layer :
       {Layer{1, 80, 208 + more, 7, 3, {.padding = 1}}, Layer{2, 16, 16, {40 + more, 40}, 3, {.padding = 1}},
        Layer{2, 1, 1, {44, 44 + more}, 3, {.padding = 1, .groups = 90}}}) {
    REQUIRE(both_directions(layer).threads == 7);
  }
}

// Enough work on small planes that the border's products with the padding are left out.
PROPERTY(ConvEquivalence, BordersOfAnyWindowOnManyChannels, 30) {
  Layer layer = draw_layer(500);
  layer.window.groups = 1;
  layer.inputs = draw(9, 18);
  layer.outputs = draw(9, 18);
  layer.images = 1;
  const std::int64_t products =
      element_count(layer.output_shape()) * element_count(layer.weight_shape()) / layer.outputs;
  layer.images = std::min<std::int64_t>(1 + 700'000 / products, 600);
  const bool packed = ran(both_directions(layer), "conv_packed");
  count_kind("padded on the packed route", packed && layer.window.padding.top + layer.window.padding.right > 0);
}

// Most cells of the gradient then lie under only some taps, which differ from phase to phase.
PROPERTY(ConvEquivalence, InputGradientOfLargeWindowsWithoutPadding, 40) {
  const Size2 kernel{draw(2, 9), draw(2, 9)}, stride{draw_up_to({1, 3}), draw_up_to({1, 3})};
  const Size2 plane{kernel.height + draw(0, 5), kernel.width + draw(0, 5)};
  const Layer layer{draw_up_to({1, 5}), draw_from({draw(5, 8), draw(9, 35)}), draw(1, 4), plane, kernel, {stride}};
  note(layer.text());
  std::vector<float> weights = draw_values(ValueKind::normal, element_count(layer.weight_shape()));
  if (draw_one_in(3)) weights[draw(0, std::ssize(weights) - 1)] = INFINITY;
  const Outcome outcome = compare_input_grad(operand(layer.output_shape(), ValueKind::normal),
                                             Operand(layer.weight_shape(), weights), plane, layer.window);
  REQUIRE(!outcome.rejected);
  const bool packed = ran(outcome.trace, "conv_packed");
  count_kind("several phases", packed && stride.height > 1 && stride.width > 1);
  count_kind("half a panel", packed && layer.inputs <= 8);
}

// The border's products with the padding are left out only where every weight of the K block is finite.
PROPERTY(ConvEquivalence, OneSpecialWeightOverThePadding, 12) {
  const Layer layer{draw(3, 4), draw(30, 34), draw(17, 33), {draw(1, 9), draw(5, 9)}, 3, {.padding = 1}};
  note(layer.text());
  std::vector<float> weights = draw_values(ValueKind::normal, element_count(layer.weight_shape()));
  const std::int64_t corner = draw_from<std::int64_t>({0, 2, 6, 8});
  weights[9 * draw(0, layer.inputs * layer.outputs - 1) + corner] = draw_from({INFINITY, -INFINITY, NAN});
  const Operand w(layer.weight_shape(), weights);
  compare_forward(operand(layer.input_shape(), ValueKind::normal), w, nullptr, layer.window);
  compare_input_grad(operand(layer.output_shape(), ValueKind::normal), w, layer.plane, layer.window);
}

// Covers: kernel_shape.valid, kernel_shape.supports_direct
PROPERTY(ConvEquivalence, AnyShapesAndWindowAreTakenOrRejectedAlike, 600) {
  const auto mostly = [](std::int64_t usual) { return draw_one_in(14) ? draw(0, 4) : usual; };
  const auto setting = [](std::int64_t lowest) {
    return draw_one_in(20) ? draw_from<std::int64_t>({-1, 0, (1 << 30) + 1, kMaxWindowValue, INT64_MAX})
                           : draw(lowest, 2);
  };
  const auto any_rank = [](Extents shape) {
    if (draw_one_in(25)) shape.erase(shape.begin());
    if (draw_one_in(25)) shape.push_back(1);
    return shape;
  };
  const ConvWindow window{
      {setting(1), setting(1)}, {setting(0), setting(0), setting(0), setting(0)}, {setting(1), setting(1)}, setting(1)};
  const Size2 plane{mostly(4), mostly(5)};
  const Operand x(any_rank({mostly(2), mostly(window.groups == 2 ? 4 : 2), plane.height, plane.width}));
  const Operand w(any_rank({mostly(4), mostly(2), mostly(2), mostly(3)}));
  const Operand bias(any_rank({mostly(4)}));
  const bool rejected = compare_forward(x, w, &bias, window).rejected;
  count_kind("rejected", rejected);
  count_kind("one image without a batch axis", !rejected && x.plain.shape.size() == 3);
  count_kind("an empty batch", !rejected && x.plain.values.empty());

  Extents dy = rejected ? Extents{2, 4, 2, 2} : conv2d_shape(x.plain.shape, w.plain.shape, window).to_vector();
  for (std::int64_t& extent : dy) extent = mostly(extent);
  count_kind("gradient accepted", !compare_input_grad(Operand(dy), w, plane, window).rejected);
}

}  // namespace
}  // namespace samebits::properties
