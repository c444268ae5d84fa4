#pragma once

// Eigen and oneDNN add in other orders, and oneDNN fuses. Any such sum of `n` products and a bias lies within
// gamma(n + 1) * (the sum of the magnitudes) of the true one, where gamma(k) = k u / (1 - k u) and u = 2^-24, as long
// as nothing underflows. So two of them differ by at most twice that, and on small integers not at all.

#include <cmath>

#include "properties/equivalence/conv/layers.hpp"
#include "samebits/conv.hpp"

namespace samebits::properties::peers {

using Values = std::vector<float>;

struct Inputs {
  Layer layer = draw_layer(100'000);
  bool exact = draw_bool();
  Values x = drawn(layer.input_shape());
  Values w = drawn(layer.weight_shape());
  Values bias = drawn(layer.bias_shape());
  Values dy = drawn(layer.output_shape());

  Values drawn(const Shape& shape) const {
    return draw_values(exact ? ValueKind::small_integers : ValueKind::normal, element_count(shape));
  }
};

struct Results {
  explicit Results(const Inputs& in) : y(in.dy.size()), dx(in.x.size()) {}
  Values y;
  Values dx;
};

inline Results ours(const Inputs& in) {
  const Layer& layer = in.layer;
  const ConstView w(in.w, layer.weight_shape());
  Results out(in);
  conv2d({in.x, layer.input_shape()}, w, ConstView(in.bias, layer.bias_shape()), layer.window,
         View(out.y, layer.output_shape()));
  conv2d_input_grad({in.dy, layer.output_shape()}, w, layer.window, View(out.dx, layer.input_shape()));
  return out;
}

inline void require_close(const Values& actual, const Values& peer, const Values& magnitudes, std::int64_t terms) {
  const double k_u = double(terms + 1) * 0x1p-24;
  const double gamma = k_u / (1 - k_u);
  // The magnitudes are themselves a rounded sum, and at least 1 - gamma of the true one.
  for (std::size_t at = 0; at < actual.size(); ++at) {
    REQUIRE(std::abs(double(actual[at]) - peer[at]) <= 2 * gamma * magnitudes[at] / (1 - gamma));
  }
}

inline void require_agreement(Results (*peer)(const Inputs&)) {
  Inputs in;
  const Results actual = ours(in);
  const Results expected = peer(in);
  count_kind("small integers", in.exact);
  count_kind("other bits than the peer's", actual.y != expected.y || actual.dx != expected.dx);
  if (in.exact) return REQUIRE(actual.y == expected.y && actual.dx == expected.dx);
  for (Values* values : {&in.x, &in.w, &in.bias, &in.dy}) {
    for (float& value : *values) value = std::abs(value);
  }
  const Results magnitudes = peer(in);
  const std::int64_t taps = in.layer.kernel.height * in.layer.kernel.width;
  require_close(actual.y, expected.y, magnitudes.y, in.layer.inputs * taps);
  require_close(actual.dx, expected.dx, magnitudes.dx, in.layer.outputs * taps);
}

}  // namespace samebits::properties::peers
