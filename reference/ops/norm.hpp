// Batch normalisation with stored statistics, and its gradients. x and dy are [N, C, ...], and the other tensors are
// [C]. An absent weight is 1, and an absent bias is not added. Epsilon is finite and not negative.
#pragma once

#include <cstdint>
#include <iterator>
#include <optional>

#include "reference/ops/checks.hpp"
#include "reference/ops/conv.hpp"
#include "reference/ops/scalar.hpp"

namespace samebits::reference {

// [N, C, ...] as images. Four axes keep their rows; with any other number, each channel of an image is one row.
inline Images channel_planes(const char* argument, const Extents& shape) {
  if (shape.size() < 2) reject_shape(argument, shape, "it must have at least two axes");
  if (shape.size() == 4) return Images::of(argument, shape);
  return {true, shape[0], shape[1], 1, element_count(Extents(shape.begin() + 2, shape.end()))};
}

// The tensor whose cells are step(value, channel, scale), where scale = weight / sqrt(variance + epsilon).
template <class Scalar, class Step>
TensorOf<Scalar> with_scales(const char* argument, TensorOf<Scalar> tensor, const TensorOf<Scalar>& variance,
                             const OptionalTensor<Scalar>& weight, float epsilon, const Step& step) {
  const DefaultFloatMode mode;
  const Images planes = channel_planes(argument, tensor.shape);
  check_tensor("variance", variance, {planes.channels});
  if (weight) check_tensor("weight", *weight, {planes.channels});
  check_not_negative("epsilon", epsilon);
  for (std::int64_t cell = 0; cell < std::ssize(tensor.values); ++cell) {
    const std::int64_t channel = cell / (planes.height * planes.width) % planes.channels;
    const Scalar deviation = square_root(variance.values[channel] + Scalar(epsilon));
    const Scalar scale = (weight ? weight->values[channel] : Scalar(1.0F)) / deviation;
    tensor.values[cell] = canonical(step(tensor.values[cell], channel, scale));
  }
  return tensor;
}

template <class Scalar = Real>
TensorOf<Scalar> batch_norm(const TensorOf<Scalar>& x, const TensorOf<Scalar>& mean, const TensorOf<Scalar>& variance,
                            const OptionalTensor<Scalar>& weight, const OptionalTensor<Scalar>& bias, float epsilon) {
  check_tensor("x", x);
  const std::int64_t channels = channel_planes("x", x.shape).channels;
  check_tensor("mean", mean, {channels});
  if (bias) check_tensor("bias", *bias, {channels});
  const auto step = [&](const Scalar& value, std::int64_t channel, const Scalar& scale) {
    const Scalar scaled = (value - mean.values[channel]) * scale;
    return bias ? scaled + bias->values[channel] : scaled;
  };
  return with_scales("x", x, variance, weight, epsilon, step);
}
SAMEBITS_PLAIN_OPERATION(batch_norm);

template <class Scalar = Real>
TensorOf<Scalar> batch_norm_input_grad(const TensorOf<Scalar>& dy, const TensorOf<Scalar>& variance,
                                       const OptionalTensor<Scalar>& weight, float epsilon) {
  check_tensor("dy", dy);
  return with_scales("dy", dy, variance, weight, epsilon,
                     [](const Scalar& value, std::int64_t, const Scalar& scale) { return value * scale; });
}
SAMEBITS_PLAIN_OPERATION(batch_norm_input_grad);

// A convolution's bias gradient, over the planes that `channel_planes` gives.
template <class Scalar = Real>
TensorOf<Scalar> batch_norm_bias_grad(const TensorOf<Scalar>& dy, std::int64_t group = kDefaultGroup) {
  check_tensor("dy", dy);
  return conv2d_bias_grad<Scalar>({channel_planes("dy", dy.shape).shape(), dy.values}, group);
}
SAMEBITS_PLAIN_OPERATION(batch_norm_bias_grad);

// The same sum, of dy times the input normalised with neither weight nor bias.
template <class Scalar = Real>
TensorOf<Scalar> batch_norm_weight_grad(const TensorOf<Scalar>& x, const TensorOf<Scalar>& dy,
                                        const TensorOf<Scalar>& mean, const TensorOf<Scalar>& variance, float epsilon,
                                        std::int64_t group = kDefaultGroup) {
  TensorOf<Scalar> terms = batch_norm(x, mean, variance, std::nullopt, std::nullopt, epsilon);
  check_tensor("dy", dy, x.shape);
  const DefaultFloatMode mode;
  for (std::int64_t cell = 0; cell < std::ssize(terms.values); ++cell) {
    terms.values[cell] = dy.values[cell] * terms.values[cell];
  }
  return batch_norm_bias_grad(terms, group);
}
SAMEBITS_PLAIN_OPERATION(batch_norm_weight_grad);

}  // namespace samebits::reference
