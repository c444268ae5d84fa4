// Eigen and oneDNN add in orders of their own, and share nothing with the reference's reading of a window.

#include <Eigen/Core>
#include <cmath>
#include <oneapi/dnnl/dnnl.hpp>

#include "properties/equivalence/gradient/layers.hpp"

namespace samebits::properties {
namespace {

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct Gradients {
  std::vector<float> weights;
  std::vector<float> bias;
};

// A row for each position of each image, and a column for each weight of one output of `group`.
Matrix windows_of(const Layer& layer, const std::vector<float>& x, std::int64_t group) {
  const auto& [stride, padding, dilation, groups] = layer.spec.window;
  Matrix windows(layer.images * layer.positions(), layer.group_inputs * layer.taps());
  for (std::int64_t row = 0; row < windows.rows(); ++row) {
    const std::int64_t position = row % layer.positions();
    for (std::int64_t column = 0; column < windows.cols(); ++column) {
      const std::int64_t plane =
          (row / layer.positions() * groups + group) * layer.group_inputs + column / layer.taps();
      const std::int64_t tap = column % layer.taps();
      const std::int64_t down =
          position / layer.output.width * stride.height + tap / layer.spec.kernel.width * dilation.height - padding.top;
      const std::int64_t across =
          position % layer.output.width * stride.width + tap % layer.spec.kernel.width * dilation.width - padding.left;
      const bool inside = 0 <= down && down < layer.input.height && 0 <= across && across < layer.input.width;
      windows(row, column) = inside ? x[(plane * layer.input.height + down) * layer.input.width + across] : 0.0F;
    }
  }
  return windows;
}

Gradients by_eigen(const Layer& layer, const std::vector<float>& x, const std::vector<float>& dy) {
  Gradients gradients;
  for (std::int64_t group = 0; group < layer.groups(); ++group) {
    Matrix factors(layer.group_outputs, layer.images * layer.positions());
    for (std::int64_t image = 0; image < layer.images; ++image) {
      for (std::int64_t output = 0; output < layer.group_outputs; ++output) {
        const std::int64_t plane = (image * layer.groups() + group) * layer.group_outputs + output;
        std::copy_n(&dy[plane * layer.positions()], layer.positions(), &factors(output, image * layer.positions()));
      }
    }
    const Matrix weights = factors.lazyProduct(windows_of(layer, x, group));
    gradients.weights.insert(gradients.weights.end(), weights.data(), weights.data() + weights.size());
    for (std::int64_t output = 0; output < factors.rows(); ++output)
      gradients.bias.push_back(factors.row(output).sum());
  }
  return gradients;
}

Gradients by_onednn(const Layer& layer, std::vector<float> x, std::vector<float> dy) {
  using Tag = dnnl::memory::format_tag;
  const auto& [stride, padding, dilation, groups] = layer.spec.window;
  const auto floats = [](const Extents& shape, Tag tag) {
    return dnnl::memory::desc(shape, dnnl::memory::data_type::f32, tag);
  };
  const Extents weight_shape{groups, layer.group_outputs, layer.group_inputs, layer.spec.kernel.height,
                             layer.spec.kernel.width};
  const auto source = floats(layer.input_shape(), Tag::nchw);
  const auto weights = floats(weight_shape, Tag::goihw);
  const auto bias = floats({groups * layer.group_outputs}, Tag::x);
  const auto target = floats(layer.dy_shape(), Tag::nchw);
  const Extents strides{stride.height, stride.width};
  const Extents gaps{dilation.height - 1, dilation.width - 1};
  const Extents before{padding.top, padding.left};
  const Extents after{padding.bottom, padding.right};

  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  constexpr auto kDirect = dnnl::algorithm::convolution_direct;
  const dnnl::convolution_forward::primitive_desc forward(
      {dnnl::prop_kind::forward_training, kDirect, source, weights, bias, target, strides, gaps, before, after},
      engine);
  const dnnl::convolution_backward_weights backward(dnnl::convolution_backward_weights::primitive_desc(
      {kDirect, source, weights, bias, target, strides, gaps, before, after}, engine, forward));

  Gradients gradients{std::vector<float>(element_count(weight_shape)),
                      std::vector<float>(groups * layer.group_outputs)};
  dnnl::stream stream(engine);
  backward.execute(stream, {{DNNL_ARG_SRC, {source, engine, x.data()}},
                            {DNNL_ARG_DIFF_DST, {target, engine, dy.data()}},
                            {DNNL_ARG_DIFF_WEIGHTS, {weights, engine, gradients.weights.data()}},
                            {DNNL_ARG_DIFF_BIAS, {bias, engine, gradients.bias.data()}}});
  stream.wait();
  return gradients;
}

std::vector<float> magnitudes(std::vector<float> values) {
  for (float& value : values) value = std::abs(value);
  return values;
}

// In any order, fused or not, a term of a sum of n products is rounded at most n times. So a result lies within
// g * S of the true sum, where g = n u / (1 - n u), u = 2^-24 and S sums the terms' magnitudes. Two results lie within
// twice that of each other, and S as computed in floats is at least (1 - g) S.
double relative_bound(std::int64_t terms) {
  const double rounding = static_cast<double>(terms) * 0x1p-24;
  const double growth = rounding / (1 - rounding);
  return 2 * growth / (1 - growth);
}

void require_within(std::span<const float> ours, const std::vector<float>& theirs, const std::vector<float>& scale,
                    double bound) {
  REQUIRE(ours.size() == theirs.size());
  for (std::size_t at = 0; at < ours.size(); ++at)
    REQUIRE(std::abs(double{ours[at]} - theirs[at]) <= bound * scale[at]);
}

PROPERTY(GradientPeers, AgreeWithinTheErrorBoundAndExactlyOnSmallIntegers, 120) {
  const bool linear = draw_one_in(6);
  Layer layer = linear ? Layer{.group_inputs = draw(1, 20), .group_outputs = draw(1, 20)} : draw_small_layer(1);
  layer.images = draw(1, linear ? 70 : 5);
  const bool exact = draw_bool();
  const ValueKind kind = exact ? ValueKind::small_integers : ValueKind::normal;
  const std::vector<float> x = draw_values(kind, element_count(layer.input_shape()));
  const std::vector<float> dy = draw_values(kind, element_count(layer.dy_shape()));
  count_kind("exact", exact);
  count_kind("linear", linear);

  const ConstView dy_view(dy.data(), layer.dy_shape());
  const Tensor weights = conv2d_weight_grad({x.data(), layer.input_shape()}, dy_view, layer.spec);
  const Tensor bias = conv2d_bias_grad(dy_view, layer.spec.group);
  const Gradients scale = by_eigen(layer, magnitudes(x), magnitudes(dy));
  const double bound = exact ? 0 : relative_bound(layer.images * layer.positions());
  for (const Gradients& peer : {by_eigen(layer, x, dy), by_onednn(layer, x, dy)}) {
    require_within(weights.values(), peer.weights, scale.weights, bound);
    require_within(bias.values(), peer.bias, scale.bias, bound);
    count_kind("a peer rounds otherwise", !std::ranges::equal(weights.values(), peer.weights));
  }
}

}  // namespace
}  // namespace samebits::properties
