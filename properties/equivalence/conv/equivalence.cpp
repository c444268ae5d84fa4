#include "properties/equivalence/conv/layers.hpp"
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

std::int64_t draw_up_to(std::initializer_list<std::int64_t> bounds) { return draw(1, draw_from(bounds)); }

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
using Values = std::optional<ValueKind>;  // Any kind if absent.

Operand operand(const Extents& shape, Values kind) {
  return kind ? Operand(shape, draw_values(*kind, element_count(shape))) : Operand(shape);
}

// With plain weights, and with weights packed on the other instruction set.
Outcome compare_forward(const Operand& x, const Operand& w, const Operand* bias, const ConvWindow& window) {
  const OptionalBias bias_view = bias != nullptr ? OptionalBias(bias->view()) : std::nullopt;
  return require_equivalent({
      .reference =
          [&] {
            return reference::conv2d(x.plain, w.plain, bias != nullptr ? std::optional(bias->plain) : std::nullopt,
                                     reference_window(window, 1), window.groups);
          },
      .shape = [&] { return conv2d_shape(x.plain.shape, w.plain.shape, window); },
      .fast =
          [&](const View& output, const Options& options) {
            conv2d(x.view(), w.view(), bias_view, window, output, options);
            const Options other{.isa = options.isa == Isa::avx2 ? Isa::portable : Isa::automatic};
            const PackedWeights packed(w.view(), window.groups, options.threads == 2 ? other : options);
            require_same_bits(conv2d(x.view(), packed, bias_view, window, options).values(), output.values(),
                              "with packed weights, the result");
          },
  });
}

Outcome compare_input_grad(const Operand& dy, const Operand& w, Size2 plane, const ConvWindow& window) {
  return require_equivalent({
      .reference =
          [&] {
            return reference::input_gradient(dy.plain, w.plain, plane.height, plane.width, reference_window(window, 1),
                                             window.groups);
          },
      .shape = [&] { return conv2d_input_grad_shape(dy.plain.shape, w.plain.shape, plane, window); },
      .fast = [&](const View& dx,
                  const Options& options) { conv2d_input_grad(dy.view(), w.view(), window, dx, options); },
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

void count_layer_kinds(const Layer& layer, const Trace& trace, std::int64_t sources, std::int64_t targets) {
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
    count(", many sources", sources > 32);
  }
  count_kind("depthwise", window.groups > 1 && sources == 1 && targets == 1);
  count_kind("a short last panel", targets > 16 && targets % 16 != 0);
}

// Covers: kernel_shape.axis_size
PROPERTY(ConvEquivalence, ForwardWithAnyWindowAndValues, 700) {
  const Layer layer = draw_layer(40'000);
  count_layer_kinds(layer, forward_trace(layer, std::nullopt), layer.inputs, layer.outputs);
}

PROPERTY(ConvEquivalence, InputGradientWithAnyWindowAndValues, 700) {
  const Layer layer = draw_layer(20'000);
  count_layer_kinds(layer, input_grad_trace(layer, std::nullopt), layer.outputs, layer.inputs);
}

}  // namespace
}  // namespace samebits::properties
