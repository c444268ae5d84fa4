// Ties each plain loop to the mirror. One of the documents' own operations must give the mirror's bits. Any other
// operation that adds is stated again as a list of terms, which the mirror then sums.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "properties/laws/layers.hpp"
#include "reference/mirrored/pool2d.hpp"
#include "reference/ops/ops.hpp"

namespace samebits::properties {
namespace {

using namespace reference;

Tensor draw_awkward(const Extents& shape) {
  Tensor tensor = draw_tensor(shape);
  count_value_kinds(tensor.values);
  return tensor;
}

float sum_by_mirror(const std::vector<float>& terms) {
  return mirrored::sum({{std::ssize(terms)}, terms}).values.at(0);
}

void require_sums(const Tensor& actual, const std::vector<std::vector<float>>& terms_of_each_cell) {
  std::vector<float> sums;
  for (const std::vector<float>& terms : terms_of_each_cell) sums.push_back(sum_by_mirror(terms));
  require_same_bits(actual.values, sums);
}

// The row-major digits of an offset, and back. A cell outside the tensor has offset -1.
Extents digits_of(std::int64_t offset, Extents shape) {
  for (auto extent = shape.rbegin(); extent != shape.rend(); ++extent) {
    const std::int64_t digit = offset % *extent;
    offset /= *extent;
    *extent = digit;
  }
  return shape;
}

std::int64_t offset_of(const Extents& digits, const Extents& shape) {
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (digits[axis] < 0 || digits[axis] >= shape[axis]) return -1;
    offset = offset * shape[axis] + digits[axis];
  }
  return offset;
}

float cell_or(float outside, const Tensor& tensor, const Extents& digits) {
  const std::int64_t offset = offset_of(digits, tensor.shape);
  return offset < 0 ? outside : tensor.values[offset];
}

// Covers: permute_build.build
PROPERTY(PlainLoops, PermuteEqualsTheMirror, 300) {
  const Tensor x = draw_awkward(draw_extents(draw(0, 6), draw_one_in(8) ? 0 : 1, 3));
  Axes axes = draw_permutation(std::ssize(x.shape));
  for (std::int64_t& axis : axes) axis -= draw_one_in(4) ? std::ssize(axes) : 0;
  require_same(permute(x, axes), mirrored::permute(x, axes));
}

// Covers: reduction.sum
PROPERTY(PlainLoops, SumEqualsTheMirror, 500) {
  const Tensor x = draw_awkward(draw_extents(draw(0, 4), draw_one_in(8) ? 0 : 1, 5));
  SumOptions options{std::nullopt, draw_bool(), draw_from({SumOrder::kStrict, SumOrder::kGrouped}),
                     draw_one_in(8) ? std::int64_t{1} << 62 : draw(1, 9)};
  if (!x.shape.empty() && draw_bool()) {
    options.axes = draw_permutation(std::ssize(x.shape));
    options.axes->resize(draw(1, std::ssize(x.shape)));
  }
  require_same(sum(x, options), mirrored::sum(x, options));
}

// Covers: tensor_window.pool2d
PROPERTY(PlainLoops, PoolingEqualsTheMirror, 500) {
  const Window window = square_window(draw(1, 4), draw(1, 3), draw(0, 3));
  const std::int64_t least = std::max<std::int64_t>(window.rows.kernel - 2 * window.rows.pad_before, 0);
  const Tensor x = draw_awkward({draw(0, 2), least + draw(0, 5), least + draw(0, 5)});
  const NanRule nans = draw_from({NanRule::kPropagate, NanRule::kIgnore});
  const Divisor divisor = draw_from({Divisor::kIncludePadding, Divisor::kExcludePadding});
  count_kind("an empty plane", x.shape[0] > 0 && x.values.empty());
  require_same(max_pool2d(x, window, nans), mirrored::max_pool2d(x, window, nans));
  require_same(avg_pool2d(x, window, divisor), mirrored::avg_pool2d(x, window, divisor));
}

// The mirror pools a square, so a window's cells are copied into one, and the rest of it is the pad value. Neither
// fold below is changed by that, since its pad value changes no accumulator.
PROPERTY(PlainLoops, AWindowBeyondTheDocumentsIsTheMirrorsPoolingOfItsCells, 150) {
  const Pooling pooling;
  const Window& window = pooling.window;
  const Tensor x = draw_awkward(pooling.x);
  const Tensor maxima = max_pool2d(x, window);
  const Tensor sums = pool2d(x, window, std::plus<float>(), 0.0F);
  for (std::int64_t output = 0; output < std::ssize(maxima.values); ++output) {
    const Extents at = digits_of(output, pooling.y);
    const auto cells_among = [&](float pad) {
      Tensor square = filled({3, 3}, pad);
      for (std::int64_t ky = 0; ky < window.rows.kernel; ++ky) {
        for (std::int64_t kx = 0; kx < window.columns.kernel; ++kx) {
          square.values[3 * ky + kx] =
              cell_or(pad, x, {at[0], window.rows.coordinate(at[1], ky), window.columns.coordinate(at[2], kx)});
        }
      }
      return square;
    };
    const Window whole = square_window(3, 1, 0);
    require_same_bits(maxima.values[output], mirrored::max_pool2d(cells_among(-INFINITY), whole).values.at(0));
    require_same_bits(canonical(sums.values[output]),
                      canonical(mirrored::pool2d(cells_among(0.0F), whole, std::plus<float>(), 0.0F).values.at(0)));
  }
}

PROPERTY(PlainLoops, APoolingsGradientIsTheMirrorsSumOfItsWindowsShares, 150) {
  const Pooling pooling;
  const Window& window = pooling.window;
  const Tensor dy = draw_awkward(pooling.y);
  const Indices indices = max_pool2d_indices(draw_tensor(pooling.x), window);
  std::vector<std::vector<float>> selected(element_count(pooling.x));
  std::vector<std::vector<float>> shares = selected;
  for (std::int64_t output = 0; output < std::ssize(dy.values); ++output) {
    const Extents at = digits_of(output, pooling.y);
    const std::int64_t index = indices.values[output];
    if (index >= 0) selected[at[0] * pooling.x[1] * pooling.x[2] + index].push_back(dy.values[output]);
    Extents cells;
    for (std::int64_t ky = 0; ky < window.rows.kernel; ++ky) {
      for (std::int64_t kx = 0; kx < window.columns.kernel; ++kx) {
        cells.push_back(
            offset_of({at[0], window.rows.coordinate(at[1], ky), window.columns.coordinate(at[2], kx)}, pooling.x));
      }
    }
    std::erase(cells, -1);
    for (const std::int64_t cell : cells) shares[cell].push_back(dy.values[output] / static_cast<float>(cells.size()));
  }
  require_sums(max_pool2d_grad(dy, indices, pooling.x), selected);
  require_sums(avg_pool2d_grad(dy, pooling.x, window, Divisor::kExcludePadding), shares);
}

// Covers: kernel_parameter_gradient.written, kernel_parameter_gradient.bias
PROPERTY(PlainLoops, ParameterGradientsEqualTheMirror, 300) {
  const Layer layer;
  const Tensor x = draw_tensor(layer.x);
  const Tensor dy = draw_awkward(layer.y);
  const std::int64_t group = draw_one_in(8) ? std::int64_t{1} << 62 : draw(1, 12);
  count_kind("pieces of a row", group < layer.y[3]);
  count_kind("several runs of several rows", group >= 2 * layer.y[3] && group < layer.y[2] * layer.y[3]);
  require_same(conv2d_bias_grad(dy, group), mirrored::conv2d_bias_grad(dy, group));
  require_same(conv2d_weight_grad(x, dy, layer.window, layer.groups, group),
               mirrored::conv2d_weight_grad(x, dy, layer.window, layer.groups, group));
}

PROPERTY(PlainLoops, AConvolutionIsTheMirrorsSumOfItsProducts, 80) {
  const Layer layer;
  const Tensor x = draw_awkward(layer.x);
  const Tensor weight = draw_tensor(layer.weight);
  const Tensor bias = draw_tensor({layer.weight[0]});
  const Extents filter(layer.weight.begin() + 1, layer.weight.end());
  std::vector<std::vector<float>> terms(element_count(layer.y));
  for (std::int64_t output = 0; output < std::ssize(terms); ++output) {
    const Extents at = digits_of(output, layer.y);
    const std::int64_t first_channel = at[1] / (layer.y[1] / layer.groups) * filter[0];
    for (std::int64_t k = 0; k < element_count(filter); ++k) {
      const Extents tap = digits_of(k, filter);
      const float value = cell_or(0.0F, x,
                                  {at[0], first_channel + tap[0], layer.window.rows.coordinate(at[2], tap[1]),
                                   layer.window.columns.coordinate(at[3], tap[2])});
      terms[output].push_back(value * weight.values[at[1] * element_count(filter) + k]);
    }
    terms[output].push_back(bias.values[at[1]]);
  }
  require_sums(conv2d(x, weight, bias, layer.window, layer.groups), terms);
}

// Windows that ascend are taps that descend. They go on past the output, where dy is +0.0.
PROPERTY(PlainLoops, AnInputGradientIsTheMirrorsSumOfItsProducts, 80) {
  constexpr std::int64_t kMargin = 6;  // more than any drawn span
  const Layer layer;
  const Tensor dy = draw_awkward(layer.y);
  const Tensor weight = draw_tensor(layer.weight);
  const Extents filter(layer.weight.begin() + 1, layer.weight.end());
  const Extents windows{layer.y[0], layer.y[1], layer.y[2] + 2 * kMargin, layer.y[3] + 2 * kMargin};
  std::vector<std::vector<float>> terms(element_count(layer.x));
  std::vector<Extents> taps;
  for (std::int64_t k = 0; k < element_count(filter); ++k) taps.push_back(digits_of(k, filter));
  for (std::int64_t window = 0, count = element_count(windows); window < count; ++window) {
    Extents at = digits_of(window, windows);
    at[2] -= kMargin;
    at[3] -= kMargin;
    const std::int64_t first_channel = at[1] / (layer.y[1] / layer.groups) * filter[0];
    for (const Extents& tap : taps) {
      const std::int64_t cell = offset_of({at[0], first_channel + tap[0], layer.window.rows.coordinate(at[2], tap[1]),
                                           layer.window.columns.coordinate(at[3], tap[2])},
                                          layer.x);
      if (cell >= 0) {
        terms[cell].push_back(cell_or(0.0F, dy, at) * cell_or(0.0F, weight, {at[1], tap[0], tap[1], tap[2]}));
      }
    }
  }
  require_sums(conv2d_input_grad(dy, weight, layer.x[2], layer.x[3], layer.window, layer.groups), terms);
}

PROPERTY(PlainLoops, ALinearLayerOfAnyRankIsAConvolutionOfItsRows, 300) {
  const LinearLayer layer;
  const Tensor x = draw_awkward(layer.x);
  const Tensor weight = draw_tensor(layer.weight);
  const Tensor dy = draw_tensor(layer.y);
  const OptionalTensor<float> bias = draw_bool() ? std::optional(draw_tensor({layer.weight[0]})) : std::nullopt;
  count_kind("one axis", layer.x.size() == 1);
  count_kind("no rows", x.values.empty());
  const auto images = [](const Tensor& tensor) {
    return Tensor{{std::ssize(tensor.values) / tensor.shape.back(), tensor.shape.back(), 1, 1}, tensor.values};
  };
  require_same(linear(x, weight, bias), {layer.y, conv2d(images(x), images(weight), bias).values});
  require_same(linear_input_grad(dy, weight), {layer.x, conv2d_input_grad(images(dy), images(weight), 1, 1).values});
  require_same(linear_weight_grad(x, dy), mirrored::linear_weight_grad(x, dy));
  require_same(linear_bias_grad(dy), mirrored::linear_bias_grad(dy));
}

PROPERTY(PlainLoops, BatchNormsGradientsAreItsForwardStepsAndTheMirrorsBiasGradient, 300) {
  const Tensor x = draw_tensor(draw_extents(draw(2, 5), draw_one_in(8) ? 0 : 1, 4));
  const Tensor dy = draw_awkward(x.shape);
  const Extents channels{x.shape[1]};
  const Tensor mean = draw_tensor(channels);
  const Tensor variance{channels,
                        draw_values(draw_one_in(8) ? ValueKind::many_specials : ValueKind::non_negative, channels[0])};
  const OptionalTensor<float> weight = draw_bool() ? std::optional(draw_tensor(channels)) : std::nullopt;
  const float epsilon = draw_from({0.0F, 1e-5F});
  const std::int64_t group = draw(1, 9);
  require_same(batch_norm_input_grad(dy, variance, weight, epsilon),
               batch_norm(dy, filled(channels, 0), variance, weight, {}, epsilon));

  Tensor terms = dy;
  if (terms.shape.size() != 4) {
    terms.shape = {x.shape[0], x.shape[1], 1, element_count({x.shape.begin() + 2, x.shape.end()})};
  }
  require_same(batch_norm_bias_grad(dy, group), mirrored::conv2d_bias_grad(terms, group));
  const Tensor normalised = batch_norm(x, mean, variance, {}, {}, epsilon);
  for (std::size_t cell = 0; cell < terms.values.size(); ++cell) terms.values[cell] *= normalised.values[cell];
  require_same(batch_norm_weight_grad(x, dy, mean, variance, epsilon, group), mirrored::conv2d_bias_grad(terms, group));
}

PROPERTY(PlainLoops, TheLossAddsItsClassesAsTheMirrorsSumAndItsImagesAsTheMirrorsGradient, 200) {
  const Tensor logits = draw_awkward({1, draw(1, 9)});
  const float largest = mirrored::max_pool2d(logits, square_window(17, 9, 8), NanRule::kIgnore).values.at(0);
  Tensor shifted = logits;
  for (float& value : shifted.values) value -= largest;
  require_same_bits(cross_entropy(logits, {{1}, {0}}, 1).losses.values.at(0),
                    canonical(logarithm(sum_by_mirror(reference::exp(shifted).values)) - shifted.values[0]));

  const std::int64_t count = logits.shape[1];
  const float total = mirrored::linear_bias_grad({{count, 1}, logits.values}).values.at(0);
  require_same_bits(mean_loss({{count}, logits.values}), canonical(total / static_cast<float>(count)));
}

}  // namespace
}  // namespace samebits::properties
