#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "properties/equivalence/gradient/layers.hpp"

namespace samebits::properties {
namespace {

Outcome compare_bias(const Operand& dy, std::int64_t group, const std::function<reference::Tensor()>& expected) {
  return require_equivalent({
      .reference = expected,
      .shape = [&] { return conv2d_bias_grad_shape(dy.plain.shape); },
      .fast = [&](const View& output, const Options& options) { conv2d_bias_grad(dy.view(), group, output, options); },
  });
}

Outcome compare_bias(const Operand& dy, std::int64_t group) {
  note("group " + std::to_string(group));
  return compare_bias(dy, group, [&] { return reference::mirrored::conv2d_bias_grad(dy.plain, group); });
}

Outcome compare_weights(const Operand& x, const Operand& dy, const Layer& layer,
                        const std::function<reference::Tensor()>& expected) {
  return require_equivalent({
      .reference = expected,
      .shape = [&] { return conv2d_weight_grad_shape(x.plain.shape, dy.plain.shape, layer.spec); },
      .fast =
          [&](const View& output, const Options& options) {
            conv2d_weight_grad(x.view(), dy.view(), layer.spec, Fused{layer.fused}, output, options);
          },
  });
}

Outcome compare_weights(const Operand& x, const Operand& dy, Layer layer) {
  layer.fused = draw_fused();
  return compare_weights(x, dy, layer, [&] { return layer.reference_gradient(x.plain, dy.plain); });
}

// One NaN would hide the order of a long sum, so these are finite.
reference::Tensor draw_finite(const Extents& shape) {
  const ValueKind kind = draw_from({ValueKind::normal, ValueKind::wide_range, ValueKind::cancelling});
  return {shape, draw_values(kind, element_count(shape))};
}

// A tensor of many channels, each a copy of one of the few in `narrow`, chosen at random. A gradient element reads one
// channel of each operand, so the slow reference's gradient of the narrow tensors holds every element of the wide one.
struct Widened {
  Widened(const Extents& shape, std::int64_t distinct)
      : narrow(draw_finite({shape[0], distinct, shape[2], shape[3]})),
        sources(draw_sources(shape[1], distinct)),
        wide(shape, copies()) {}

  static Extents draw_sources(std::int64_t channels, std::int64_t distinct) {
    std::mt19937_64 random(draw_seed());
    Extents drawn(channels);
    for (std::int64_t& source : drawn) source = static_cast<std::int64_t>(random() % distinct);
    return drawn;
  }

  std::vector<float> copies() const {
    const std::int64_t plane = narrow.shape[2] * narrow.shape[3];
    std::vector<float> values;
    for (std::int64_t image = 0; image < narrow.shape[0]; ++image) {
      for (const std::int64_t source : sources) {
        const float* first = narrow.values.data() + (image * narrow.shape[1] + source) * plane;
        values.insert(values.end(), first, first + plane);
      }
    }
    return values;
  }

  reference::Tensor narrow;
  Extents sources;
  Operand wide;
};

Trace compare_wide_weights(Layer layer) {
  layer.fused = draw_fused();
  layer.note_window();
  constexpr std::int64_t kDistinct = 2;
  const Widened x(layer.input_shape(), kDistinct);
  const Widened dy(layer.dy_shape(), kDistinct);
  const Outcome outcome = compare_weights(x.wide, dy.wide, layer, [&] {
    Layer ungrouped = layer;
    ungrouped.spec.window.groups = 1;
    const reference::Tensor narrow = ungrouped.reference_gradient(x.narrow, dy.narrow);
    reference::Tensor wide{{std::ssize(dy.sources), layer.group_inputs, narrow.shape[2], narrow.shape[3]}, {}};
    for (std::int64_t output = 0; output < wide.shape[0]; ++output) {
      for (std::int64_t input = 0; input < layer.group_inputs; ++input) {
        const std::int64_t channel = output / layer.group_outputs * layer.group_inputs + input;
        const float* taps = narrow.values.data() + (dy.sources[output] * kDistinct + x.sources[channel]) * layer.taps();
        wide.values.insert(wide.values.end(), taps, taps + layer.taps());
      }
    }
    return wide;
  });
  REQUIRE(!outcome.rejected);
  return outcome.trace;
}

Trace compare_wide_bias(const Extents& shape, std::int64_t group) {
  note("group " + std::to_string(group));
  const Widened dy(shape, 3);
  const Outcome outcome = compare_bias(dy.wide, group, [&] {
    const reference::Tensor narrow = reference::mirrored::conv2d_bias_grad(dy.narrow, group);
    reference::Tensor wide{{shape[1]}, {}};
    for (const std::int64_t source : dy.sources) wide.values.push_back(narrow.values[source]);
    return wide;
  });
  REQUIRE(!outcome.rejected);
  return outcome.trace;
}

void count_bias_kernels(const Trace& trace) {
  count_kind("lanes are runs", ran(trace, "bias_grad_runs"));
  count_kind("lanes are channels", ran(trace, "bias_grad_channels"));
  count_kind("lanes are streams of runs", ran(trace, "bias_grad_streams"));
}

void count_kernels(const Trace& trace) {
  count_kind("lanes are outputs", ran(trace, "weight_grad_outputs"));
  count_kind("lanes are a few outputs", ran(trace, "weight_grad_few_outputs"));
  count_kind("lanes are kernel planes", ran(trace, "weight_grad_planes") || ran(trace, "weight_grad_few_planes"));
}

// Covers: kernel_parameter_gradient.bias, kernel_parameter_gradient.bias_at, kernel_parameter_gradient.bias_address
// Covers: kernel_parameter_gradient.written, kernel_parameter_gradient.stored
PROPERTY(BiasGradientEquivalence, SmallTensorsOfAnyValues, 400) {
  Extents shape{draw(0, 11), draw(0, 19), draw(0, 5), draw(0, 9)};
  if (draw_one_in(6)) shape[2] = shape[3] = 1;
  const std::int64_t group = draw_group({shape[2], shape[3]});
  count_kind("runs within a row", group < shape[3]);
  count_kind("runs of whole rows", group >= shape[3] && group < shape[2] * shape[3]);
  if (draw_one_in(8)) shape.erase(shape.begin());
  const Operand dy(shape);
  count_value_kinds(dy.plain.values);
  count_kind("empty", dy.plain.values.empty());
  count_kind("one image without a batch axis", shape.size() == 3);
  const Outcome outcome = compare_bias(dy, group);
  REQUIRE(!outcome.rejected);
  count_bias_kernels(outcome.trace);
}

// Covers: kernel_parameter_gradient.element, kernel_parameter_gradient.image_values
// Covers: kernel_parameter_gradient.image_tail
PROPERTY(BiasGradientEquivalence, TensorsOfManyTasksAndWorkers, 30) {
  const Size2 plane = draw_from<Size2>({1,
                                        1,
                                        {draw(1, 9), draw(2, 9)},
                                        {draw(20, 70), draw(20, 70)},
                                        {3, draw(257, 700)},
                                        {1, 3},
                                        32,
                                        {draw(91, 99), 99}});
  const std::int64_t positions = plane.height * plane.width;
  const std::int64_t images = draw(1, std::max<std::int64_t>(draw_bool() ? 3 : 8000 / positions, 1));
  const std::int64_t floats = draw_bool() ? 1'500'000 : draw(10'000, 600'000);
  const std::int64_t channels = std::clamp<std::int64_t>(floats / (images * positions), 1, 3000);
  const Trace trace = compare_wide_bias({images, channels, plane.height, plane.width}, draw_group(plane));
  count_bias_kernels(trace);
  count_kind("7 workers", trace.threads == 7);
  count_kind("several blocks of channels", channels > (positions == 1 ? 1024 : 128));
  count_kind("images of one position", positions == 1);
}

PROPERTY(BiasGradientEquivalence, ManyImagesOfFewFloats, 80) {
  const Size2 plane = draw_from<Size2>({1, {draw(1, 4), draw(1, 5)}});
  const Operand dy({draw_up_to({40, 300, 300, 9000}), draw(1, 3), plane.height, plane.width});
  const Trace trace = compare_bias(dy, kDefaultGroup).trace;
  count_kind("lanes are images", ran(trace, "bias_grad_images"));
  count_kind("on several workers", ran(trace, "bias_grad_images") && trace.threads > 1);
}

PROPERTY(BiasGradientEquivalence, RunsThatAdjoin, 200) {
  const Size2 plane = draw_from<Size2>({32, {draw(1, 12), 64}, {draw(50, 90), 36}});
  const std::int64_t group = plane.width * draw_from<std::int64_t>({1, 1, 2, 8});
  const std::int64_t channels = draw(1, 20);
  const bool in_lanes =
      ran(compare_wide_bias({draw(1, 3), channels, plane.height, plane.width}, group), "bias_grad_runs");
  const std::int64_t runs = plane.height * plane.width / group;
  count_kind("lanes that span channels", in_lanes && runs > 0 && runs < 16 && channels * runs > 16);
  count_kind("more runs than a batch", in_lanes && runs > 64);
}

PROPERTY(BiasGradientEquivalence, PlanesOfManyLongRuns, 12) {
  const Size2 plane =
      draw_from<Size2>({{draw(2, 5), draw(257, 700)}, {draw(130, 900), draw(2, 9)}, {draw(520, 560), 130}});
  const std::int64_t group = plane.width == 130 ? 65 : kDefaultGroup;
  const Trace trace = compare_wide_bias({draw(1, 3), draw(1, 9), plane.height, plane.width}, group);
  REQUIRE(ran(trace, "bias_grad_streams") || plane.height * plane.width < 2 * kDefaultGroup);
}

// Workers share one image by blocks of 16 channels, and the last block is narrower than a vector.
PROPERTY(BiasGradientEquivalence, ALastBlockOfFewChannels, 3) {
  const Trace trace = compare_wide_bias({1, 64 + draw(1, 7), 90, 90}, draw_from<std::int64_t>({45, 19}));
  REQUIRE(ran(trace, "bias_grad_channels") && trace.threads > 1);
}

PROPERTY(BiasGradientEquivalence, AnyRankAndGroupIsTakenOrRejectedAlike, 100) {
  const bool rejected =
      compare_bias(Operand(Extents(draw(0, 5), 2)), draw_from<std::int64_t>({1, 0, -1, kMaxGroup, kMaxGroup + 1}))
          .rejected;
  count_kind("rejected", rejected);
  count_kind("accepted", !rejected);
}

// Covers: kernel_parameter_gradient.written, kernel_parameter_gradient.element
PROPERTY(WeightGradientEquivalence, SmallLayersOfAnyValues, 300) {
  const Layer layer = draw_small_layer(5);
  const bool has_batch_axis = layer.images != 1 || draw_bool();
  const auto operand = [&](const Extents& shape) {
    return Extents(shape.begin() + (has_batch_axis ? 0 : 1), shape.end());
  };
  const Operand x(operand(layer.input_shape()));
  const Operand dy(operand(layer.dy_shape()));
  count_value_kinds(dy.plain.values);
  count_kind("no images", layer.images == 0);
  count_kind("one image without a batch axis", !has_batch_axis);
  count_kind("depthwise", layer.groups() > 1 && layer.group_inputs == 1);
  const Outcome outcome = compare_weights(x, dy, layer);
  REQUIRE(!outcome.rejected);
  count_kernels(outcome.trace);
}

PROPERTY(WeightGradientEquivalence, PlanesOfManyKBlocks, 300) {
  const Size2 output = draw_from<Size2>(
      {{draw(1, 12), draw(1, 12)}, {draw(12, 40), draw(12, 40)}, {draw(1, 3), draw(250, 530)}, {draw(250, 300), 1}});
  Layer layer = draw_layer(output, {draw(1, 3), draw(1, 3)});
  layer.images = draw(1, std::clamp<std::int64_t>(1200 / layer.positions(), 2, 70));
  layer.spec.window.groups = draw_from<std::int64_t>({1, 1, 3});
  layer.group_inputs = draw(1, 4);
  layer.group_outputs = draw_from<std::int64_t>({1, 2, draw(3, 8), draw(9, 35)});
  count_kind("several images in a K block", layer.images > 1 && layer.positions() <= 128);
  count_kind("a row of several K blocks", output.width > 256);
  count_kind("a run of several K blocks", layer.positions() > 256 && layer.spec.group > 512);
  count_kind("a stride of 2", layer.spec.window.stride.width == 2);
  count_kind("a stride with no micro-kernel of its own", layer.spec.window.stride.width == 3);
  count_kind("taps too far apart to pack densely", layer.spec.window.dilation.width == 23);
  count_kind("no padding", layer.spec.window.padding == Padding(0));
  count_kernels(compare_wide_weights(layer));
}

PROPERTY(WeightGradientEquivalence, LayersOfManyBlocksAndWorkers, 100) {
  const std::int64_t kernel = draw_from<std::int64_t>({3, 3, 1, 2});
  Layer layer = draw_layer({draw(2, 20), draw(2, 20)}, kernel);
  const std::int64_t input_plane = layer.input.height * layer.input.width;
  layer.images = draw(1, draw_bool() ? 3 : std::max<std::int64_t>(2500 / layer.positions(), 1));
  const std::int64_t most_channels = std::max<std::int64_t>(500'000 / (layer.images * input_plane), 1);
  const std::int64_t kernel_planes = 8'000'000 / (layer.images * layer.positions() * layer.taps());
  if (draw_one_in(4)) {
    layer.spec.window.groups = std::min({kernel_planes, most_channels, std::int64_t{300}});
  } else {
    layer.group_outputs = draw_one_in(3) ? draw(5, 8) : draw(9, 140);
    layer.group_inputs =
        std::clamp<std::int64_t>(kernel_planes / layer.group_outputs, 1, std::min<std::int64_t>(most_channels, 700));
  }
  const Trace trace = compare_wide_weights(layer);
  count_kernels(trace);
  count_kind("7 workers", trace.threads == 7);
  count_kind("one image on several workers", layer.images == 1 && trace.threads > 1);
  count_kind("several blocks of rows", layer.group_outputs > 64);
  count_kind("several blocks of columns", layer.group_inputs * layer.taps() > 576);
}

PROPERTY(WeightGradientEquivalence, KernelsOfMoreTapsThanABlock, 30) {
  Layer layer{.images = draw(1, 2), .group_inputs = draw(1, 2), .group_outputs = draw_from<std::int64_t>({1, 8, 16})};
  layer.spec.kernel = {draw(24, 30), draw(25, 30)};
  layer.spec.window.padding = draw(0, 1);
  layer.output = {3, 4};
  const std::int64_t margin = 1 + 2 * layer.spec.window.padding.top;
  layer.input = {layer.spec.kernel.height + 3 - margin, layer.spec.kernel.width + 4 - margin};
  count_kernels(compare_wide_weights(layer));
}

// The packed input of a whole K block would not fit in the cache, or in memory.
PROPERTY(WeightGradientEquivalence, WindowsThatLieFarApart, 40) {
  const std::int64_t far = draw_from<std::int64_t>({40, 1 << 24});
  Layer layer{.images = 2, .group_outputs = draw_from<std::int64_t>({1, 8, 16}), .input = {draw(1, 50), draw(1, 50)}};
  const Size2 kernel{draw_from<std::int64_t>({5, 7}), 5};
  layer.spec = {.kernel = kernel,
                .window = {.stride = far, .padding = {7 * far, 8 * far}, .dilation = draw_from<std::int64_t>({1, 7})}};
  const Extents dy = reference::conv2d_shape(layer.input_shape(), {1, 1, kernel.height, kernel.width}, layer.window());
  layer.output = {dy[2], dy[3]};
  if (layer.group_outputs == 1) layer.spec.window.groups = draw_from<std::int64_t>({8, 16});
  count_kernels(compare_wide_weights(layer));
}

PROPERTY(WeightGradientEquivalence, FewWeightsAndManyRuns, 150) {
  const Size2 output =
      draw_from<Size2>({{draw(1, 9), draw(1, 9)}, {draw(20, 90), draw(1, 9)}, {draw(1, 4), draw(100, 600)}});
  Layer layer = draw_layer(output, {draw(1, 3), draw(1, 4)});
  layer.images = draw(1, 3000 / layer.positions() + 1);
  layer.spec.window.groups = draw_up_to({1, 3});
  layer.group_inputs = draw_up_to({1, 3, 10});
  layer.group_outputs = draw_up_to({2, 5, 10});
  const bool by_runs = ran(compare_wide_weights(layer), "weight_grad_runs");
  const bool is_padded = layer.spec.window.padding.left > 0 && layer.spec.window.padding.bottom > 0;
  count_kind("runs of one image fill the lanes", by_runs && layer.images <= 2 && is_padded);
  count_kind("runs within a row", by_runs && layer.spec.group < output.width && is_padded);
  count_kind("a run for each image", by_runs && layer.spec.group >= layer.positions());
  count_kind("groups", by_runs && layer.groups() > 1);
  count_kind("a stride", by_runs && layer.spec.window.stride.width > 1);
}

// Their gradient is +0.0, or NaN if a `dy` of that output is not finite.
PROPERTY(WeightGradientEquivalence, TapsThatMeetOnlyPadding, 100) {
  const Size2 plane{draw_up_to({1, 2}), draw_up_to({1, 2, 9})}, half{draw(1, 3), draw(0, 3)};
  Layer layer{draw(1, 4), draw(1, 3), draw(1, 9), plane, plane};
  layer.spec = {.kernel = {2 * half.height + 1, 2 * half.width + 1},
                .window = {.padding = {half.height, half.width}, .groups = draw(1, 2)},
                .group = draw_group(plane)};
  layer.fused = draw_fused();
  layer.note_window();
  std::vector<float> dy = draw_values(ValueKind::normal, element_count(layer.dy_shape()));
  const bool is_finite = !draw_one_in(3);
  if (!is_finite) dy[draw(0, std::ssize(dy) - 1)] = draw_from({INFINITY, NAN});
  const Outcome outcome =
      compare_weights(operand(layer.input_shape(), ValueKind::normal), Operand(layer.dy_shape(), dy), layer);
  REQUIRE(!outcome.rejected);
  count_kind("left out", ran(outcome.trace, "conv_cells"));
  count_kind("not finite", !is_finite);
}

// The input and `dy` trade places.
PROPERTY(WeightGradientEquivalence, ProjectionsToOnePlane, 100) {
  const Size2 plane{draw(1, 20), draw(2, 20)};
  Layer layer{.images = draw(1, 3), .group_inputs = draw(2, 40), .input = plane, .output = plane};
  layer.spec = {.window = {.groups = draw(1, 3)}, .group = draw_group(plane)};
  count_kernels(compare_wide_weights(layer));
}

PROPERTY(WeightGradientEquivalence, WindowsThatCoverTheImage, 100) {
  const Size2 kernel{draw(1, 3), draw(1, 3)};
  Layer layer{.images = draw_from<std::int64_t>({draw(1, 100), draw(1, 100), 32, draw(1000, 1100)}),
              .input = kernel,
              .spec = {.kernel = kernel}};
  layer.group_inputs = draw(1, 300 / layer.taps());
  layer.group_outputs = layer.images <= 100 ? draw(1, 300) : draw(1, 40);
  const Trace trace = compare_wide_weights(layer);
  REQUIRE(ran(trace, "weight_grad_rows"));
  count_kind("7 workers", trace.threads == 7);
  count_kind("several blocks each way", layer.group_outputs > 256 && layer.group_inputs * layer.taps() > 128);
  count_kind("one full K block of images", layer.images == 32);
}

PROPERTY(WeightGradientEquivalence, AnyArgumentsAreTakenOrRejectedAlike, 500) {
  Layer layer = draw_small_layer(1);
  Extents x = layer.input_shape();
  Extents dy = layer.dy_shape();
  auto& [kernel, window, group] = layer.spec;
  std::int64_t* const argument =
      draw_from({&kernel.height, &kernel.width, &window.stride.height, &window.stride.width, &window.dilation.height,
                 &window.dilation.width, &window.padding.top, &window.padding.left, &window.padding.bottom,
                 &window.padding.right, &window.groups, &group});
  if (draw_bool()) {
    *argument = draw_from<std::int64_t>({0, -1, *argument + 1, 1 << 30, (1 << 30) + 1, kMaxWindowValue, kMaxGroup + 1});
  } else if (Extents& shape = draw_bool() ? x : dy; draw_one_in(4)) {
    shape.erase(shape.begin(), shape.begin() + draw(1, 2));
  } else {
    shape[draw(0, 3)] = draw(0, 3);
  }
  layer.note_window();
  const bool rejected = compare_weights(Operand(x), Operand(dy), layer).rejected;
  count_kind("rejected", rejected);
  count_kind("accepted", !rejected);
}

PROPERTY(LinearGradientEquivalence, AnyValuesAndShapes, 300) {
  const Extents leading = draw_from<Extents>({{draw(0, 45)}, {draw(0, 45)}, {}, {draw(0, 7), draw(1, 3), draw(0, 3)}});
  const auto draw_rows = [&] {
    Extents shape = leading;
    if (draw_one_in(20)) std::ranges::reverse(shape);
    if (draw_one_in(20)) shape.push_back(draw(1, 2));
    shape.push_back(draw(0, 12));
    return draw_one_in(20) ? Extents{} : shape;
  };
  const Operand x(draw_rows());
  const Operand dy(draw_rows());
  count_value_kinds(dy.plain.values);
  const Outcome bias = require_equivalent({
      .reference = [&] { return reference::mirrored::linear_bias_grad(dy.plain); },
      .shape = [&] { return linear_bias_grad_shape(dy.plain.shape); },
      .fast = [&](const View& output, const Options& options) { linear_bias_grad(dy.view(), output, options); },
  });
  const Outcome weights = require_equivalent({
      .reference = [&] { return reference::mirrored::linear_weight_grad(x.plain, dy.plain); },
      .shape = [&] { return linear_weight_grad_shape(x.plain.shape, dy.plain.shape); },
      .fast = [&](const View& output,
                  const Options& options) { linear_weight_grad(x.view(), dy.view(), output, options); },
  });
  count_kind("both accepted", !weights.rejected);
  count_kind("both rejected", bias.rejected);
  count_kind("only the weights rejected", weights.rejected && !bias.rejected);
}

TEST(Gradient, RunsStartFromPositiveZero) {
  for_every_variant([](const Options& options) {
    const std::vector<float> zeros(9, 0.0F);
    for (const Size2 plane : {Size2(1), Size2(1, 3), Size2(5)}) {
      const Tensor dy({8, 9, plane.height, plane.width}, -0.0F);
      const Tensor x({8, 1, plane.height, plane.width}, 1.0F);
      require_same_bits(conv2d_bias_grad(dy, kDefaultGroup, options).values(), zeros);
      require_same_bits(conv2d_weight_grad(x, dy, {}, options).values(), zeros);
      const Tensor negative(x.shape(), -1e-30F), positive(dy.shape(), 1e-30F);
      require_same_bits(conv2d_weight_grad(negative, positive, {}, Fused::yes, options).values(), zeros);
    }
  });
}

TEST(Gradient, RoundsEachProductBeforeAddingItUnlessFused) {
  constexpr float kA = 1 + 0x1p-12F;
  for_every_variant([&](const Options& options) {
    for (const Shape& shape : {Shape{1, 1, 1, 2}, Shape{2, 1, 1, 1}}) {
      const Tensor gradient = conv2d_weight_grad(Tensor::of(shape, {-1, kA}), Tensor::of(shape, {1, kA}), {}, options);
      require_same_bits(gradient.data()[0], 0x1p-11F);
    }
    const Tensor x = Tensor::of({1, 1, 2}, {-1, kA}), dy = Tensor::of({1, 1, 2}, {1, kA});
    require_same_bits(conv2d_weight_grad(x, dy, {}, Fused::yes, options).data()[0], 0x1p-11F + 0x1p-24F);
  });
}

TEST(Gradient, FormsTheProductsInThePadding) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const auto nan = std::bit_cast<float>(0x7fc00000);
  const std::vector<float> expected{nan, nan, nan, nan, kInfinity, kInfinity, nan, kInfinity, kInfinity};
  for_every_variant([&](const Options& options) {
    for (const std::int64_t outputs : {1, 16}) {
      Tensor dy({1, outputs, 3, 3}, 1.0F);
      dy.data()[0] = kInfinity;
      const Tensor gradient =
          conv2d_weight_grad(Tensor({1, 1, 3, 3}, 1.0F), dy, {.kernel = 3, .window = {.padding = 1}}, options);
      require_same_bits(gradient.values().first(9), expected);
    }
  });
}

TEST(Gradient, RefusesAnOutputOfAnotherShapeOrOverAnInput) {
  Tensor x({1, 2, 1, 2}, 1.0F);
  Tensor dy({1, 2, 1, 2}, 1.0F);
  Tensor wrong({3});
  require_error(ErrorCode::shape_mismatch, [&] { conv2d_bias_grad(dy, 1, wrong); });
  require_error(ErrorCode::shape_mismatch, [&] { conv2d_weight_grad(x, dy, {}, wrong); });
  require_error(ErrorCode::overlap, [&] { conv2d_bias_grad(dy, 1, View(dy.data() + 2, {2})); });
  for (Tensor* input : {&x, &dy}) {
    require_error(ErrorCode::overlap, [&] { conv2d_weight_grad(x, dy, {}, View(input->data(), {2, 2, 1, 1})); });
    require_same_bits(input->values(), std::vector<float>(4, 1.0F));
  }
}

}  // namespace
}  // namespace samebits::properties
