#include "reference/ops/linear.hpp"

#include "operations/cases.hpp"
#include "operations/forms.hpp"
#include "operations/plain.hpp"
#include "reference/mirrored/mirrored.hpp"
#include "samebits/conv.hpp"
#include "samebits/partial.hpp"

namespace samebits::operations {
namespace {

constexpr Input<> kX{{"input", "Rows of C features: [..., C]", "X"}};
constexpr Input<> kWeight{{"weight", "Weights: [O, C]", "W"}};
constexpr Input<> kPackable{{kWeight.name, kWeight.help, kWeight.symbol, false, InputInfo::Packable::as_it_is}};
constexpr Input<> kBias{{.name = "bias", .help = "A bias of shape [O]", .optional = true}};
constexpr Input<> kDy{{"grad_output", "The gradient for the layer's output: [..., O]", "DY"}};

// The template's arguments are the one large case.
template <int kRows, int kInputs, int kOutputs>
void layers(Cases& cases) {
  const auto add = [&](std::int64_t rows, std::int64_t inputs, std::int64_t outputs, Fill fill = Fill::ordinary) {
    Case& added = cases.add().with(kX, cases.input('x', {rows, inputs}, fill));
    const ConstView w = cases.input('w', {outputs, inputs});
    added.with(kWeight, w).with(kPackable, w).with(kBias, cases.input('b', {outputs}, fill));
    added.with(kDy, cases.input('d', {rows, outputs}, fill));
  };
  if (!cases.fixed()) return add(kRows, kInputs, kOutputs);
  add(13, 67, 35);
  add(1, 50, 21);
  add(6, 19, 17, Fill::special);
  add(5, 3, 9, Fill::tiny);
}

// The call itself checks the limits, so a tiny one need not pay for that twice.
Shape result_shape(const Call& c) {
  Shape shape = c[kX].shape();
  const Shape& weight = c[kPackable].shape();
  if (shape.empty() || weight.size() != 2 || shape.end()[-1] != weight[1]) return linear_shape(shape, weight);
  shape[shape.size() - 1] = weight[0];
  return shape;
}

void fast_linear(const Call& c, const Options& options) {
  if (c.packed != nullptr) return linear(c[kX], *c.packed, c.find(kBias), fused_of(c), c[kOutput], options);
  linear(c[kX], c[kPackable], c.find(kBias), fused_of(c), c[kOutput], options);
}

void forward_layers(Cases& cases) {
  layers<70, 250, 190>(cases);
  if (cases.fixed()) return;
  layers<32, 512, 1000>(cases);
  cases.all().back().in_form("packed");
}

Operation linear_row() {
  return {
      .name = "linear",
      .summary = "Multiply each row by weights, as a fully connected layer does",
      .example = "x.npy matrix.npy --bias b.npy -o y.npy",
      .inputs = {&kX, &kPackable, &kBias},
      .attributes = {&kFused},
      .outputs = {{&kOutput, result_shape}},
      .fast = fast_linear,
      .reference =
          [](const Plain& p) { p.put(kOutput, reference::linear(p[kX], p[kPackable], p.find(kBias), p[kFused])); },
      .forms = {kPacked},
      .steps = [](const Call& c) { return capped_product(c[kX].size(), c[kPackable].shape()[0]); },
      .cases = {{forward_layers}, {in_fused_order<forward_layers>, "linear_fused"}},
  };
}

Operation input_grad_row() {
  return {
      .name = "linear_input_grad",
      .summary = "The gradient for a linear layer's input",
      .example = "logits.npy matrix.npy -o dx.npy",
      .inputs = {&kDy, &kWeight},
      .attributes = {&kFused},
      .outputs = {{&kOutput,
                   [](const Call& c) { return linear_input_grad_shape(c[kDy].shape(), c[kWeight].shape()); }}},
      .fast = [](const Call& c,
                 const Options& options) { linear_input_grad(c[kDy], c[kWeight], fused_of(c), c[kOutput], options); },
      .reference = [](const Plain& p) { p.put(kOutput, reference::linear_input_grad(p[kDy], p[kWeight], p[kFused])); },
      .steps = [](const Call& c) { return capped_product(c[kDy].size(), c[kWeight].shape()[1]); },
      .cases = {{layers<32, 250, 600>}, {in_fused_order<layers<32, 250, 600>>, "linear_input_grad_fused"}},
  };
}

Operation weight_grad_row() {
  return {
      .name = "linear_weight_grad",
      .summary = "The gradient for a linear layer's weights",
      .notes = "No product is added to another before it is rounded, so the fused order has the same bits.",
      .example = "x.npy x.npy -o dw.npy",
      .inputs = {&kX, &kDy},
      .attributes = {&kFused},
      .outputs = {{&kOutput, [](const Call& c) { return linear_weight_grad_shape(c[kX].shape(), c[kDy].shape()); }}},
      .fast = [](const Call& c, const Options& options) { linear_weight_grad(c[kX], c[kDy], c[kOutput], options); },
      .reference = [](const Plain& p) { p.put(kOutput, reference::linear_weight_grad(p[kX], p[kDy], p[kFused])); },
      .spec = {[](const Plain& p) { p.put(kOutput, reference::mirrored::linear_weight_grad(p[kX], p[kDy])); },
               [](const Call& c) { return element_count(c.output_shape(0)); }},
      .forms = {kInParts},
      .partial = [](const Call& c, const ImageRange& images,
                    const Options& options) { return linear_weight_grad_partial(c[kX], c[kDy], images, options); },
      .steps = [](const Call& c) { return capped_product(c[kX].size(), c[kDy].shape().end()[-1]); },
      .cases = {{layers<32, 128, 100>}, {in_fused_order<layers<32, 128, 100>>, "linear_weight_grad_fused"}},
  };
}

void bias_grad_layers(Cases& cases) {
  layers<128, 1, 1000>(cases);
  if (!cases.fixed()) cases.add().with(kDy, cases.input('d', {23, 5, 100})).in_form("in_parts", 5);
}

Operation bias_grad_row() {
  return {
      .name = "linear_bias_grad",
      .summary = "The gradient for a linear layer's bias",
      .inputs = {&kDy},
      .outputs = {{&kOutput, [](const Call& c) { return linear_bias_grad_shape(c[kDy].shape()); }}},
      .fast = [](const Call& c, const Options& options) { linear_bias_grad(c[kDy], c[kOutput], options); },
      .reference = [](const Plain& p) { p.put(kOutput, reference::linear_bias_grad(p[kDy])); },
      .spec = {[](const Plain& p) { p.put(kOutput, reference::mirrored::linear_bias_grad(p[kDy])); },
               [](const Call& c) { return c[kDy].size(); }},
      .forms = {kInParts},
      .partial = [](const Call& c, const ImageRange& images,
                    const Options& options) { return linear_bias_grad_partial(c[kDy], images, options); },
      .cases = {{bias_grad_layers}},
  };
}

}  // namespace

void linear_weight_grads_in_parts(Cases& cases) {
  const std::size_t earlier = cases.all().size();
  cases.switch_to(*find_operation("linear_weight_grad"));
  layers<23, 128, 100>(cases);
  for (std::size_t index = earlier; index < cases.all().size(); ++index) cases.all()[index].in_form("in_parts", 5);
}

std::vector<Operation> linear_rows() { return {linear_row(), input_grad_row(), weight_grad_row(), bias_grad_row()}; }

}  // namespace samebits::operations
