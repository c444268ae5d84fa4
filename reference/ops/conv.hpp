// Convolution and its gradients. Images are [N, C, H, W] or [C, H, W]; N may be 0. Weights are
// [O, C / groups, kernel height, kernel width]. Wherever weights are an argument, they give the kernel's size, and the
// window's `kernel` fields are not read. conv_layer.hpp lists the limits.
#pragma once

#include <cstdint>
#include <optional>

#include "reference/ops/checks.hpp"
#include "reference/ops/conv_layer.hpp"
#include "reference/ops/orders.hpp"
#include "reference/ops/scalar.hpp"

namespace samebits::reference {

// The tensor of three or four axes whose cells are value_at(i, j, k, l). With three axes, `i` is 0.
template <class Scalar, class ValueAt>
TensorOf<Scalar> tabulate(const Extents& shape, const ValueAt& value_at) {
  const DefaultFloatMode mode;
  const Images extents = Images::of("the result", shape);
  TensorOf<Scalar> result = zeros<Scalar>(shape);
  std::int64_t cell = 0;
  for (std::int64_t i = 0; i < extents.count; ++i) {
    for (std::int64_t j = 0; j < extents.channels; ++j) {
      for (std::int64_t k = 0; k < extents.height; ++k) {
        for (std::int64_t l = 0; l < extents.width; ++l) result.values[cell++] = canonical(value_at(i, j, k, l));
      }
    }
  }
  return result;
}

inline Extents conv2d_shape(const Extents& input_shape, const Extents& weight_shape, const Window& window = {},
                            std::int64_t groups = 1) {
  return ConvLayer::of_weights(Images::of("x", input_shape), weight_shape, window, groups).output.shape();
}

template <class Scalar = Real>
TensorOf<Scalar> conv2d(const TensorOf<Scalar>& x, const TensorOf<Scalar>& weight,
                        const OptionalTensor<Scalar>& bias = std::nullopt, const Window& window = {},
                        std::int64_t groups = 1, bool fused = false) {
  check_tensor("x", x);
  check_tensor("weight", weight);
  const ConvLayer layer = ConvLayer::of_weights(Images::of("x", x.shape), weight.shape, window, groups);
  if (bias) check_tensor("bias", *bias, {layer.output.channels});
  const auto output_at = [&](std::int64_t image, std::int64_t o, std::int64_t row, std::int64_t column) {
    Sequence<Scalar> products(fused);
    for (std::int64_t c = 0; c < layer.group_inputs; ++c) {
      for (std::int64_t ky = 0; ky < layer.window.rows.kernel; ++ky) {
        for (std::int64_t kx = 0; kx < layer.window.columns.kernel; ++kx) {
          products.add_product(layer.under_tap(x, image, o, row, column, c, ky, kx),
                               weight.values[layer.weight_index(o, c, ky, kx)]);
        }
      }
    }
    return bias ? products.total() + bias->values[o] : products.total();
  };
  return tabulate<Scalar>(layer.output.shape(), output_at);
}
SAMEBITS_PLAIN_OPERATION(conv2d);

// `height` and `width` are the input's.
template <class Scalar = Real>
TensorOf<Scalar> conv2d_input_grad(const TensorOf<Scalar>& dy, const TensorOf<Scalar>& weight, std::int64_t height,
                                   std::int64_t width, const Window& window = {}, std::int64_t groups = 1,
                                   bool fused = false) {
  check_tensor("dy", dy);
  check_tensor("weight", weight);
  const ConvLayer layer = ConvLayer::of_input_grad(dy.shape, weight.shape, height, width, window, groups);
  const auto gradient_at = [&](std::int64_t image, std::int64_t channel, std::int64_t y, std::int64_t x) {
    const std::int64_t first_output = channel / layer.group_inputs * layer.group_outputs;
    const std::int64_t c = channel % layer.group_inputs;
    Sequence<Scalar> products(fused);
    for (std::int64_t o = first_output; o < first_output + layer.group_outputs; ++o) {
      for (std::int64_t ky = layer.window.rows.kernel - 1; ky >= 0; --ky) {
        const std::optional<std::int64_t> row = layer.window.rows.window_with_tap(y, ky);
        if (!row) continue;
        for (std::int64_t kx = layer.window.columns.kernel - 1; kx >= 0; --kx) {
          const std::optional<std::int64_t> column = layer.window.columns.window_with_tap(x, kx);
          if (!column) continue;
          products.add_product(layer.output.sample(dy, image, o, *row, *column),
                               weight.values[layer.weight_index(o, c, ky, kx)]);
        }
      }
    }
    return products.total();
  };
  return tabulate<Scalar>(layer.input.shape(), gradient_at);
}
SAMEBITS_PLAIN_OPERATION(conv2d_input_grad);

template <class Scalar = Real>
TensorOf<Scalar> conv2d_weight_grad(const TensorOf<Scalar>& x, const TensorOf<Scalar>& dy, const Window& window,
                                    std::int64_t groups = 1, std::int64_t group = kDefaultGroup, bool fused = false) {
  check_tensor("x", x);
  check_tensor("dy", dy);
  check_group(group);
  const ConvLayer layer = ConvLayer::of_weight_grad(x.shape, dy.shape, window, groups);
  const Images& output = layer.output;
  const auto gradient_at = [&](std::int64_t o, std::int64_t c, std::int64_t ky, std::int64_t kx) {
    const auto add_term = [&](Sequence<Scalar>& run, std::int64_t image, std::int64_t row, std::int64_t column) {
      run.add_product(output.sample(dy, image, o, row, column), layer.under_tap(x, image, o, row, column, c, ky, kx));
    };
    return over_batch<Scalar>(output.count, output.height, output.width, group, add_term, fused);
  };
  return tabulate<Scalar>(layer.weight_shape(), gradient_at);
}
SAMEBITS_PLAIN_OPERATION(conv2d_weight_grad);

// Any extent of dy may be 0. The result is [C].
template <class Scalar = Real>
TensorOf<Scalar> conv2d_bias_grad(const TensorOf<Scalar>& dy, std::int64_t group = kDefaultGroup) {
  check_tensor("dy", dy);
  check_group(group);
  const Images images = Images::of("dy", dy.shape);
  const DefaultFloatMode mode;
  TensorOf<Scalar> db = zeros<Scalar>({images.channels});
  for (std::int64_t o = 0; o < images.channels; ++o) {
    const auto add_term = [&](Sequence<Scalar>& run, std::int64_t image, std::int64_t row, std::int64_t column) {
      run.add(images.sample(dy, image, o, row, column));
    };
    db.values[o] = canonical(over_batch<Scalar>(images.count, images.height, images.width, group, add_term));
  }
  return db;
}
SAMEBITS_PLAIN_OPERATION(conv2d_bias_grad);

}  // namespace samebits::reference
