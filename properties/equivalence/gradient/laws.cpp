#include <algorithm>
#include <bit>
#include <numeric>

#include "properties/equivalence/gradient/layers.hpp"
#include "samebits/partial.hpp"

namespace samebits::properties {
namespace {

using Parts = std::vector<PartialGradient>;

Operand draw_integers(const Extents& shape) {
  return {shape, draw_values(ValueKind::small_integers, element_count(shape))};
}

double dot(std::span<const float> a, std::span<const float> b) {
  REQUIRE(a.size() == b.size());
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// On small integers nothing is rounded, so <conv(x, w, b), dy> = <w, weight gradient> + <b, bias gradient> exactly.
PROPERTY(GradientLaws, ConvolutionGradientsAreAdjointsOfTheForwardMap, 150) {
  const Layer layer = draw_small_layer(4);
  const Operand x = draw_integers(layer.input_shape());
  const Operand dy = draw_integers(layer.dy_shape());
  const Operand w = draw_integers(conv2d_weight_grad_shape(x.plain.shape, dy.plain.shape, layer.spec).to_vector());
  const Operand b = draw_integers({dy.plain.shape[1]});
  const auto response = [&](const std::optional<reference::Tensor>& bias) {
    return dot(reference::conv2d(x.plain, w.plain, bias, layer.window(), layer.groups()).values, dy.plain.values);
  };
  const double to_weights = response(std::nullopt);
  const double to_bias = response(b.plain) - to_weights;
  count_kind("neither is zero", to_weights != 0 && to_bias != 0);
  for_every_variant([&](const Options& options) {
    REQUIRE(dot(conv2d_weight_grad(x.view(), dy.view(), layer.spec, options).values(), w.plain.values) == to_weights);
    REQUIRE(dot(conv2d_bias_grad(dy.view(), layer.spec.group, options).values(), b.plain.values) == to_bias);
  });
}

PROPERTY(GradientLaws, LinearGradientsAreAdjointsOfTheForwardMap, 50) {
  const Operand x = draw_integers({draw(0, 40), draw(1, 20)});
  const Operand w = draw_integers({draw(1, 20), x.plain.shape[1]});
  const Operand b = draw_integers({w.plain.shape[0]});
  const Operand dy = draw_integers({x.plain.shape[0], w.plain.shape[0]});
  const double to_weights = dot(reference::linear(x.plain, w.plain).values, dy.plain.values);
  const double to_bias = dot(reference::linear(x.plain, w.plain, b.plain).values, dy.plain.values) - to_weights;
  for_every_variant([&](const Options& options) {
    REQUIRE(dot(linear_weight_grad(x.view(), dy.view(), options).values(), w.plain.values) == to_weights);
    REQUIRE(dot(linear_bias_grad(dy.view(), options).values(), b.plain.values) == to_bias);
  });
}

ConstView images_of(const Operand& tensor, const ImageRange& images) {
  Shape shape = tensor.plain.shape;
  shape[0] = 1;
  const float* first = tensor.view().data() + images.begin * element_count(shape);
  shape[0] = images.end - images.begin;
  return {first, shape};
}

// Consecutive ranges that cover the batch. Some may be empty.
std::vector<ImageRange> draw_partition(std::int64_t batch) {
  Extents cuts(draw(0, 6));
  for (std::int64_t& cut : cuts) cut = draw(0, batch);
  std::ranges::sort(cuts);
  note("cuts " + list_text(cuts));
  cuts.push_back(batch);
  std::vector<ImageRange> ranges;
  for (const std::int64_t cut : cuts) ranges.push_back({batch, ranges.empty() ? 0 : ranges.back().end, cut});
  count_kind("an empty part", std::ranges::any_of(ranges, [](const ImageRange& r) { return r.begin == r.end; }));
  return ranges;
}

// Merges a drawn partition in every way that the interface offers.
void require_parts_make(const reference::Tensor& whole, std::int64_t batch,
                        const std::function<PartialGradient(const ImageRange&, const Options&)>& part_for) {
  const std::vector<ImageRange> ranges = draw_partition(batch);
  const std::int64_t count = std::ssize(ranges);
  const Extents order = draw_permutation(count);
  const std::int64_t first = draw(0, count - 1);
  const std::int64_t last = draw(first, count - 1);
  const std::int64_t cut = draw(0, std::ssize(whole.values));
  GuardedOutput output(whole.shape, draw_placement());
  for_every_variant([&](const Options& options) {
    Parts all;
    Parts middle;
    Parts others;
    for (const std::int64_t at : order) {
      all.push_back(part_for(ranges[at], options));
      (first <= at && at <= last ? middle : others).push_back(all.back());
    }
    output.poison();
    finish_partials(all, output.view(), options);
    require_same_bits(output.view().values(), whole.values, "all parts at once");
    output.require_slack_untouched();

    others.push_back(merge_partials(middle, options));
    const PartialGradient direct = part_for({batch, ranges[first].begin, ranges[last].end}, options);
    REQUIRE(others.back().images() == direct.images());
    require_same_bits(others.back().subtrees().values(), direct.subtrees().values(), "neighbours merged");
    require_same_bits(finish_partials(others, options).values(), whole.values, "merged in two rounds");

    PartialGradient so_far = part_for({batch, 0, 0}, options);
    for (const ImageRange& images : ranges) {
      const PartialGradient sent = part_for(images, options);
      Tensor received(sent.subtrees().shape());
      std::ranges::copy(sent.subtrees().values(), received.data());
      so_far = merge_partials({so_far, {sent.shape(), sent.images(), sent.group(), std::move(received), sent.fused()}},
                              options);
    }
    require_same_bits(finish_partials({so_far}, options).values(), whole.values, "rebuilt and accumulated");

    Parts tails;
    for (const PartialGradient& part : all) tails.push_back(part.slice(cut, std::ssize(whole.values)));
    require_same_bits(finish_partials(tails, options).values(), std::span(whole.values).subspan(cut), "a slice");
  });
}

// Covers: kernel_parameter_gradient.element
PROPERTY(PartialGradients, AnyPartitionOfAConvolutionsBatchMergesToTheWhole, 40) {
  Layer layer = draw_small_layer(21);
  layer.fused = draw_fused();
  const Operand x(layer.input_shape());
  const Operand dy(layer.dy_shape());
  require_parts_make(reference::mirrored::conv2d_bias_grad(dy.plain, layer.spec.group), layer.images,
                     [&](const ImageRange& images, const Options& options) {
                       return conv2d_bias_grad_partial(images_of(dy, images), images, layer.spec.group, options);
                     });
  require_parts_make(layer.reference_gradient(x.plain, dy.plain), layer.images,
                     [&](const ImageRange& images, const Options& options) {
                       return conv2d_weight_grad_partial(images_of(x, images), images_of(dy, images), images,
                                                         layer.spec, Fused{layer.fused}, options);
                     });
}

PROPERTY(PartialGradients, AnyPartitionOfALinearLayersBatchMergesToTheWhole, 100) {
  const std::int64_t batch = draw_from<std::int64_t>({draw(0, 3), draw(0, 20), draw(0, 150)});
  const Extents between = draw_from<Extents>({{}, {}, {draw(0, 3)}, {2, draw(1, 3)}});
  const auto draw_rows = [&](std::int64_t columns) {
    Extents shape = between;
    shape.insert(shape.begin(), batch);
    shape.push_back(columns);
    return shape;
  };
  const Operand x(draw_rows(draw(1, 9)));
  const Operand dy(draw_rows(draw(1, 5)));
  count_kind("several rows in an image", element_count(between) > 1);
  count_kind("an empty batch", batch == 0);
  count_value_kinds(dy.plain.values);
  require_parts_make(reference::mirrored::linear_bias_grad(dy.plain), batch,
                     [&](const ImageRange& images, const Options& options) {
                       return linear_bias_grad_partial(images_of(dy, images), images, options);
                     });
  require_parts_make(reference::mirrored::linear_weight_grad(x.plain, dy.plain), batch,
                     [&](const ImageRange& images, const Options& options) {
                       return linear_weight_grad_partial(images_of(x, images), images_of(dy, images), images, options);
                     });
}

PROPERTY(PartialGradients, AnyPartitionOfPerImageValuesMergesToTheirPairTree, 60) {
  const Extents each = draw_from<Extents>({{}, {draw(0, 9)}, {2, draw(1, 3)}});
  Extents shape = each;
  shape.insert(shape.begin(), draw(0, 70));
  const Operand values(shape);
  const auto sums = reference::mirrored::linear_bias_grad({{shape[0], element_count(each)}, values.plain.values});
  count_kind("one number for each image", each.empty());
  require_parts_make({each, sums.values}, shape[0], [&](const ImageRange& images, const Options& options) {
    return image_sum_partial(images_of(values, images), images, options);
  });
}

TEST(PartialGradients, LargeParametersMergeOnSeveralWorkers) {
  constexpr std::int64_t kElements = 300'001;
  const std::vector<float> values = make_values(ValueKind::wide_range, 5 * kElements, run_seed());
  const auto part = [&](std::int64_t begin, std::int64_t end) {
    return image_sum_partial({values.data() + begin * kElements, {end - begin, kElements}}, {5, begin, end});
  };
  std::vector<float> expected(kElements);
  for (std::int64_t at = 0; at < kElements; ++at) {
    const auto image = [&](std::int64_t index) { return values[index * kElements + at]; };
    expected[at] = ((image(0) + image(1)) + (image(2) + image(3))) + image(4);
  }
  const Parts parts{part(3, 5), part(0, 1), part(1, 3)};
  const Trace trace = for_every_variant(
      [&](const Options& options) { require_same_bits(finish_partials(parts, options).values(), expected); });
  EXPECT_EQ(trace.threads, 7);
}

PROPERTY(PartialGradients, HoldLogarithmicallyManySubtrees, 500) {
  const std::int64_t batch = draw(0, draw_from<std::int64_t>({9, 1000, kMaxElements}));
  const std::int64_t begin = draw(0, batch);
  const std::int64_t end = draw(begin, batch);
  const std::int64_t count = subtree_count({batch, begin, end});
  REQUIRE(count <= 2 * (static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(end - begin + 1))) - 1));
  REQUIRE((count == 0) == (begin == end));
  REQUIRE(subtree_count({batch, 0, batch}) == (batch > 0 ? 1 : 0));
}

PartialGradient blank_part(const ImageRange& images, const Shape& shape = {2}, std::int64_t group = 1) {
  return {shape, images, group, Tensor({subtree_count(images), element_count(shape)})};
}

TEST(PartialGradients, NameWhatKeepsThemFromMerging) {
  const auto message = [](const Parts& parts, ErrorCode code = ErrorCode::invalid_argument) {
    Tensor output({2}, 7.0F);
    std::string text = require_error(code, [&] { finish_partials(parts, output); });
    require_same_bits(output.values(), std::vector<float>{7, 7});
    return text;
  };
  const PartialGradient head = blank_part({8, 0, 3});
  EXPECT_EQ(message({}), "parts is empty; it must hold at least one partial gradient");
  EXPECT_EQ(message({blank_part({8, 5, 8}), head}), "parts has a gap: none holds images [3, 5)");
  EXPECT_EQ(message({head, blank_part({8, 2, 8})}), "parts has an overlap: more than one holds images [2, 3)");
  EXPECT_EQ(message({head, head}), "parts has an overlap: more than one holds images [0, 3)");
  EXPECT_EQ(message({head}), "parts holds images [0, 3); it must hold the whole batch of 8");
  EXPECT_EQ(message({blank_part({8, 3, 8})}), "parts holds images [3, 8); it must hold the whole batch of 8");
  EXPECT_EQ(message({head, blank_part({9, 3, 9})}), "parts[1] has batch 9; it must have 8, as parts[0] does");
  EXPECT_EQ(message({head, blank_part({8, 3, 8}, {2}, 4)}), "parts[1] has group 4; it must have 1, as parts[0] does");
  EXPECT_EQ(message({head, {{2}, {8, 3, 8}, 1, Tensor({2, 2}), Fused::yes}}),
            "parts[1] has fused 1; it must have 0, as parts[0] does");
  EXPECT_EQ(message({head, blank_part({8, 3, 8}, {1, 2})}, ErrorCode::shape_mismatch),
            "parts[1] has shape [1, 2]; it must have [2], as parts[0] does");
  EXPECT_EQ(message({blank_part({8, 0, 8}, {3})}, ErrorCode::shape_mismatch),
            "output has shape [2]; the result has shape [3]");
  require_error(ErrorCode::invalid_argument, [&] { merge_partials({head, blank_part({8, 4, 5})}); });
}

TEST(PartialGradients, RefuseRangesAndBlocksThatDoNotFit) {
  for (const ImageRange& images : {ImageRange{4, -1, 2}, {4, 3, 2}, {4, 2, 5}, {-1, 0, 0}}) {
    require_error(ErrorCode::invalid_argument, [&] { subtree_count(images); });
  }
  require_error(ErrorCode::limit_exceeded, [] { subtree_count({kMaxElements + 1, 0, 1}); });
  require_error(ErrorCode::invalid_argument, [] { blank_part({4, 0, 4}, {2}, 0); });
  require_error(ErrorCode::shape_mismatch, [] { PartialGradient({2}, {8, 1, 4}, 1, Tensor({3, 2})); });
  require_error(ErrorCode::shape_mismatch, [] { linear_bias_grad_partial(Tensor({3, 2}), {8, 0, 4}); });
  require_error(ErrorCode::shape_mismatch, [] { linear_bias_grad_partial(Tensor({3, 0, 2}), {8, 0, 4}); });
  require_error(ErrorCode::limit_exceeded, [] { linear_bias_grad_partial(Tensor({1, 2, 2}), {kMaxElements, 0, 1}); });
  require_error(ErrorCode::invalid_argument, [] { image_sum_partial(Tensor(Shape{}), {1, 0, 1}); });
  require_error(ErrorCode::invalid_argument, [] { blank_part({4, 0, 4}).slice(1, 3); });
}

}  // namespace
}  // namespace samebits::properties
