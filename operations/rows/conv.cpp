#include "reference/ops/conv.hpp"

#include "operations/cases.hpp"
#include "operations/forms.hpp"
#include "operations/plain.hpp"
#include "operations/windows.hpp"
#include "reference/mirrored/mirrored.hpp"
#include "samebits/conv.hpp"
#include "samebits/error.hpp"
#include "samebits/partial.hpp"

namespace samebits::operations {

// In linear.cpp. The released digest of the partial gradients covers both kinds of layer.
void linear_weight_grads_in_parts(Cases& cases);

namespace {

constexpr Input<> kX{{"input", "Images: [N, C, H, W], or [C, H, W] for one", "X"}};
constexpr Input<> kWeight{{"weight", "Weights: [O, C / groups, KH, KW]", "W"}};
constexpr Input<> kPackable{{kWeight.name, kWeight.help, kWeight.symbol, false, InputInfo::Packable::as_it_is}};
constexpr Input<> kBias{{.name = "bias", .help = "A bias of shape [O]", .optional = true}};
constexpr Input<> kDy{{"grad_output", "The gradient for the convolution's output: [N, O, H, W], or [O, H, W]", "DY"}};

constexpr Attribute<Size2> kStride{{"stride", "The step between windows: one number or H,W", 1}};
constexpr std::string_view kPaddingWords[] = {"valid", "same"};
constexpr Attribute<Padding> kPadding{{.name = "padding",
                                       .help = "One number, H,W, TOP,LEFT,BOTTOM,RIGHT, valid or same",
                                       .fallback = 0,
                                       .words = kPaddingWords}};
constexpr Attribute<Dims> kInputSize{
    {.name = "input_size", .help = "The input's shape, or just its H,W, or one number for both", .flag = "size"}};
constexpr Attribute<Dims> kWeightSize{{.name = "weight_size",
                                       .help = "The weights' shape, or just their KH,KW, or one number for both",
                                       .flag = "kernel"}};

// The last two extents. Whatever has no such extents is refused later, by the rule for its whole shape.
Size2 plane_of(const Shape& shape) {
  if (shape.size() < 2) return shape.empty() ? 1 : shape[0];
  return {shape.end()[-2], shape.end()[-1]};
}

Size2 kernel_of_weights(const Call& c) { return plane_of(c.inputs[1].shape()); }
Size2 kernel_asked_for(const Call& c) { return plane_of(c[kWeightSize]); }

template <auto kKernel>
constexpr Idle kIdleDilation{&kDilation, [](const Call& c) { return kKernel(c) == 1 && c[kDilation] != 1; },
                             "on a kernel of one cell"};

ConvWindow window_of(const Call& c, Size2 (*kernel)(const Call&) = kernel_of_weights) {
  ConvWindow window{c[kStride], c[kPadding], c[kDilation], c[kGroups]};
  if (c.word(kPadding) == "same") window.padding = same_padding(kernel(c), window);
  return window;
}

reference::Window plain_window(const Plain& p, Size2 kernel = 1) {
  reference::Window window = to_plain(PoolWindow{kernel, p[kStride], p[kPadding], p[kDilation]});
  window.same_padding = p.call.word(kPadding) == "same";
  return window;
}

// A size that gives more than a plane must be the shape that the other arguments imply.
Shape agreed(const Call& c, const Attribute<Dims>& size, const Shape& implied) {
  const Dims given = c[size];
  if (given.size() == 1 || given.size() == 2 || given == implied) return implied;
  throw Error(ErrorCode::shape_mismatch,
              std::string(size.name) + " is " + to_string(given) + "; the other arguments need " + to_string(implied));
}

// Each cell of the convolution's output takes the weights of one output channel.
std::int64_t products(const Shape& output, const Shape& weight) {
  return capped_product(element_count(output), weight[1] * weight[2] * weight[3]);
}

Case& layer(Cases& cases, const Shape& x, const Shape& weight, const ConvWindow& window, Fill fill = Fill::ordinary) {
  Case& added = cases.add().with(kX, cases.input('x', x, fill)).with(kInputSize, x);
  const ConstView w = cases.input('w', weight);
  added.with(kWeight, w).with(kPackable, w).with(kWeightSize, weight);
  added.with(kBias, cases.input('b', {weight[0]}, fill));
  added.with(kDy, cases.input('d', conv2d_shape(x, weight, window), fill == Fill::special ? Fill::ordinary : fill));
  added.with(kStride, window.stride).with(kPadding, window.padding).with(kDilation, window.dilation);
  return added.with(kGroups, window.groups);
}

void layers(Cases& cases) {
  if (cases.fixed()) {
    layer(cases, {3, 5, 9, 19}, {7, 5, 3, 3}, {1, 1}).with(kGroup, 16);
    layer(cases, {2, 3, 20, 21}, {4, 3, 7, 7}, {2, 3});
    layer(cases, {5, 17, 7, 7}, {18, 17, 1, 1}, {}, Fill::special);
    layer(cases, {3, 9, 14, 22}, {9, 1, 3, 3}, {1, 1, 1, 9});
    layer(cases, {2, 2, 6, 9}, {3, 2, 2, 2}, {}, Fill::tiny).with(kGroup, 1);
    layer(cases, {3, 4, 11, 13}, {6, 2, 2, 3}, {{2, 1}, {0, 2, 1, 3}, {1, 2}, 2}).with(kGroup, 5);
  } else {
    layer(cases, {4, 16, 45, 50}, {16, 16, 3, 3}, {2, 1});
    layer(cases, {1, 64, 56, 56}, {64, 64, 3, 3}, {1, 1});
    layer(cases, {1, 3, 112, 112}, {64, 3, 7, 7}, {2, 3});
    layer(cases, {2, 256, 7, 7}, {512, 256, 1, 1}, {});
    layer(cases, {2, 96, 56, 56}, {96, 1, 3, 3}, {2, 1, 1, 96});
    layer(cases, {2, 384, 7, 7}, {384, 1, 7, 7}, {1, 3, 1, 384});
    layer(cases, {2, 6, 24, 25}, {20, 3, 1, 1}, {1, 0, 1, 2});  // A matrix product.
    layer(cases, {16, 8, 3, 3}, {16, 8, 17, 17}, {1, 14});      // The input and the weights trade places.
    layer(cases, {2, 6, 24, 25}, {20, 6, 1, 1}, {2});           // Cells are picked.
    layer(cases, {2, 5, 12, 13}, {6, 5, 2, 4}, {1, {0, 1, 1, 2}}).with_value(kPadding, Word{1});
  }
}

// With few large ones. The mirror takes each term of a weight gradient through the documents' traversal, which is slow.
void some_layers(Cases& cases) {
  if (cases.fixed()) return layers(cases);
  layer(cases, {4, 16, 28, 28}, {16, 16, 3, 3}, {1, 1});
  layer(cases, {2, 32, 28, 28}, {32, 1, 3, 3}, {1, 1, 1, 32});
  layer(cases, {2, 4, 30, 31}, {4, 1, 3, 3}, {1, 1, 1, 4});
  layer(cases, {32, 1, 9, 10}, {2, 1, 3, 3}, {1, 1});  // A lane is a run.
}

void packed_layers(Cases& cases) {
  layers(cases);
  for (Case& each : cases.all()) each.with(kBias, {}).in_form("packed");
}

void bias_grad_layers(Cases& cases) {
  if (!cases.fixed()) {
    for (const Shape& dy : {Shape{4, 64, 56, 56}, Shape{3000, 2, 1, 3}}) cases.add().with(kDy, cases.input('d', dy));
  }
  layers(cases);
}

// For each layer, its bias gradient and then its weight gradient.
void gradients_in_parts(Cases& cases) {
  some_layers(cases);
  for (Case& weight_grad : std::exchange(cases.all(), {})) {
    const Call& c = weight_grad.call;
    cases.add(*find_operation("conv2d_bias_grad")).with(kDy, c[kDy]).with(kGroup, c[kGroup]).in_form("in_parts", 1);
    cases.all().push_back(weight_grad.in_form("in_parts", 2));
  }
  linear_weight_grads_in_parts(cases);
}

void fast_conv2d(const Call& c, const Options& options) {
  if (c.packed != nullptr)
    return conv2d(c[kX], *c.packed, c.find(kBias), window_of(c), fused_of(c), c[kOutput], options);
  conv2d(c[kX], c[kPackable], c.find(kBias), window_of(c), fused_of(c), c[kOutput], options);
}

Operation conv2d_row() {
  return {
      .name = "conv2d",
      .summary = "Convolve images with weights",
      .alias = "conv",
      .example = "x.npy w.npy --bias b.npy --padding 1 -o y.npy",
      .title = "convolution",
      .inputs = {&kX, &kPackable, &kBias},
      .attributes = {&kStride, &kPadding, &kDilation, &kGroups, &kFused},
      .outputs = {{&kOutput,
                   [](const Call& c) { return conv2d_shape(c[kX].shape(), c[kPackable].shape(), window_of(c)); }}},
      .idle = {kIdleDilation<kernel_of_weights>},
      .fast = fast_conv2d,
      .reference =
          [](const Plain& p) {
            p.put(kOutput,
                  reference::conv2d(p[kX], p[kPackable], p.find(kBias), plain_window(p), p[kGroups], p[kFused]));
          },
      .forms = {kPacked},
      .steps = [](const Call& c) { return products(c.output_shape(0), c[kPackable].shape()); },
      .cases = {{layers}, {packed_layers, "conv2d_packed"}, {in_fused_order<some_layers>, "conv2d_fused"}},
  };
}

Shape input_grad_shape(const Call& c) {
  const Size2 plane = plane_of(c[kInputSize]);
  return agreed(c, kInputSize, conv2d_input_grad_shape(c[kDy].shape(), c[kWeight].shape(), plane, window_of(c)));
}

void plain_input_grad(const Plain& p) {
  const auto [height, width] = plane_of(p.call[kInputSize]);
  p.put(kOutput,
        reference::conv2d_input_grad(p[kDy], p[kWeight], height, width, plain_window(p), p[kGroups], p[kFused]));
}

Operation input_grad_row() {
  return {
      .name = "conv2d_input_grad",
      .summary = "The gradient for a convolution's input",
      .alias = "input_grad",
      .example = "dy.npy w.npy --size 8,8 --padding 1 -o dx.npy",
      .title = "input gradient",
      .inputs = {&kDy, &kWeight},
      .attributes = {&kInputSize, &kStride, &kPadding, &kDilation, &kGroups, &kFused},
      .outputs = {{&kOutput, input_grad_shape}},
      .idle = {kIdleDilation<kernel_of_weights>},
      .fast =
          [](const Call& c, const Options& options) {
            conv2d_input_grad(c[kDy], c[kWeight], window_of(c), fused_of(c), c[kOutput], options);
          },
      .reference = plain_input_grad,
      .steps = [](const Call& c) { return products(c[kDy].shape(), c[kWeight].shape()); },
      .cases = {{layers}, {in_fused_order<some_layers>, "conv2d_input_grad_fused"}},
  };
}

WeightGradSpec spec_of(const Call& c) { return {kernel_asked_for(c), window_of(c, kernel_asked_for), c[kGroup]}; }

Shape weight_grad_shape(const Call& c) {
  return agreed(c, kWeightSize, conv2d_weight_grad_shape(c[kX].shape(), c[kDy].shape(), spec_of(c)));
}

void plain_weight_grad(const Plain& p) {
  const reference::Window window = plain_window(p, kernel_asked_for(p.call));
  p.put(kOutput, reference::conv2d_weight_grad(p[kX], p[kDy], window, p[kGroups], p[kGroup], p[kFused]));
}

void mirrored_weight_grad(const Plain& p) {
  if (p[kFused]) reference::reject("fused", "true", "the documents add only rounded products");
  const reference::Window window = plain_window(p, kernel_asked_for(p.call));
  p.put(kOutput, reference::mirrored::conv2d_weight_grad(p[kX], p[kDy], window, p[kGroups], p[kGroup]));
}

void weight_grads_whole_and_in_parts(Cases& cases) {
  some_layers(cases);
  for (std::size_t index = 0, whole = cases.all().size(); index < whole; ++index) {
    cases.all().emplace_back(cases.all()[index]).in_form("in_parts", 2);
  }
}

Operation weight_grad_row() {
  return {
      .name = "conv2d_weight_grad",
      .summary = "The gradient for a convolution's weights",
      .alias = "weight_grad",
      .example = "x.npy dy.npy --kernel 3 --padding 1 -o dw.npy",
      .title = [](const Call& c) { return "weight gradient in groups of " + std::to_string(c[kGroup]); },
      .inputs = {&kX, &kDy},
      .attributes = {&kWeightSize, &kStride, &kPadding, &kDilation, &kGroups, &kGroup, &kFused},
      .outputs = {{&kOutput, weight_grad_shape}},
      .idle = {kIdleDilation<kernel_asked_for>},
      .fast =
          [](const Call& c, const Options& options) {
            conv2d_weight_grad(c[kX], c[kDy], spec_of(c), fused_of(c), c[kOutput], options);
          },
      .reference = plain_weight_grad,
      .spec = {mirrored_weight_grad, [](const Call& c) { return element_count(weight_grad_shape(c)); },
               [](const Call& c) { return !c[kFused]; }},
      .forms = {kInParts},
      .partial =
          [](const Call& c, const ImageRange& images, const Options& options) {
            return conv2d_weight_grad_partial(c[kX], c[kDy], images, spec_of(c), fused_of(c), options);
          },
      .steps = [](const Call& c) { return products(c[kDy].shape(), weight_grad_shape(c)); },
      .cases = {{some_layers},
                {gradients_in_parts, "partial_gradients"},
                {in_fused_order<weight_grads_whole_and_in_parts>, "conv2d_weight_grad_fused"}},
  };
}

template <auto kGradient>
void plain_bias_grad(const Plain& p) {
  p.put(kOutput, kGradient(p[kDy], p[kGroup]));
}

Operation bias_grad_row() {
  return {
      .name = "conv2d_bias_grad",
      .summary = "The gradient for a convolution's bias",
      .alias = "bias_grad",
      .example = "dy.npy -o db.npy",
      .title = [](const Call& c) { return "bias gradient in groups of " + std::to_string(c[kGroup]); },
      .inputs = {&kDy},
      .attributes = {&kGroup},
      .outputs = {{&kOutput, [](const Call& c) { return conv2d_bias_grad_shape(c[kDy].shape()); }}},
      .fast = [](const Call& c, const Options& options) { conv2d_bias_grad(c[kDy], c[kGroup], c[kOutput], options); },
      .reference = plain_bias_grad<reference::conv2d_bias_grad<reference::Real>>,
      .spec = {plain_bias_grad<reference::mirrored::conv2d_bias_grad>, [](const Call& c) { return c[kDy].size(); }},
      .forms = {kInParts},
      .partial = [](const Call& c, const ImageRange& images,
                    const Options& options) { return conv2d_bias_grad_partial(c[kDy], images, c[kGroup], options); },
      .cases = {{bias_grad_layers}},
  };
}

}  // namespace

std::vector<Operation> conv_rows() { return {conv2d_row(), input_grad_row(), weight_grad_row(), bias_grad_row()}; }

}  // namespace samebits::operations
