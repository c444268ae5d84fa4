#pragma once

// Eigen and oneDNN add in orders of their own, and share nothing with the reference's reading of a window.

#include <algorithm>
#include <cmath>

#include "properties/equivalence/gradient/layers.hpp"

namespace samebits::properties::peers {

struct Gradients {
  std::vector<float> weights;
  std::vector<float> bias;
};

inline std::vector<float> magnitudes(std::vector<float> values) {
  for (float& value : values) value = std::abs(value);
  return values;
}

// In any order, fused or not, a term of a sum of n products is rounded at most n times. So a result lies within
// g * S of the true sum, where g = n u / (1 - n u), u = 2^-24 and S sums the terms' magnitudes. Two results lie within
// twice that of each other, and S as computed in floats is at least (1 - g) S.
inline double relative_bound(std::int64_t terms) {
  const double rounding = static_cast<double>(terms) * 0x1p-24;
  const double growth = rounding / (1 - rounding);
  return 2 * growth / (1 - growth);
}

inline void require_within(std::span<const float> ours, const std::vector<float>& theirs,
                           const std::vector<float>& scale, double bound) {
  REQUIRE(ours.size() == theirs.size());
  for (std::size_t at = 0; at < ours.size(); ++at)
    REQUIRE(std::abs(double{ours[at]} - theirs[at]) <= bound * scale[at]);
}

// Within the error bound, and exactly on small integers.
inline void require_agreement(Gradients (*by_peer)(const Layer&, const std::vector<float>& x,
                                                   const std::vector<float>& dy)) {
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
  const Gradients scale = by_peer(layer, magnitudes(x), magnitudes(dy));
  const double bound = exact ? 0 : relative_bound(layer.images * layer.positions());
  const Gradients peer = by_peer(layer, x, dy);
  require_within(weights.values(), peer.weights, scale.weights, bound);
  require_within(bias.values(), peer.bias, scale.bias, bound);
  count_kind("a peer rounds otherwise", !std::ranges::equal(weights.values(), peer.weights));
}

}  // namespace samebits::properties::peers
