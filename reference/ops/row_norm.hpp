// Softmax, and the norms that take their statistics from the row that they scale.
#pragma once

#include "reference/ops/reduce.hpp"

namespace samebits::reference {

template <class Scalar>
TensorOf<Scalar> softmax(const TensorOf<Scalar>& x, std::int64_t axis, bool is_log) {
  return along_axis(x, axis, [&](std::vector<Scalar> line) {
    Scalar maximum = line.front();
    for (std::size_t i = 1; i < line.size(); ++i) maximum = larger(maximum, line[i]);
    std::vector<Scalar> powers;
    for (const Scalar& value : line) powers.push_back(exponential(value - maximum));
    const Scalar total = sum_of(powers);
    for (std::size_t i = 0; i < line.size(); ++i)
      line[i] = is_log ? (line[i] - maximum) - logarithm(total) : powers[i] / total;
    return line;
  });
}

template <class Scalar>
struct Normalized {
  TensorOf<Scalar> y, mean, scale;
};

// Cuts `x` into one row for each cell of `rows`. The weight and the bias broadcast to `x` as if they had `parameters`.
template <class Scalar>
Normalized<Scalar> normalize_rows(const TensorOf<Scalar>& x, const Extents& rows, bool subtracts_mean,
                                  const OptionalTensor<Scalar>& weight, const OptionalTensor<Scalar>& bias,
                                  const Extents& parameters, float epsilon) {
  check_tensor("x", x);
  check_not_negative("epsilon", epsilon);
  const DefaultFloatMode mode;
  const std::vector<std::int64_t> parameter_of = broadcast_offsets(parameters, x.shape);
  Normalized<Scalar> result{x, zeros<Scalar>(rows), zeros<Scalar>(rows)};
  for (std::size_t row = 0; row < result.mean.values.size(); ++row) {
    const std::size_t length = x.values.size() / result.mean.values.size();
    const std::vector<Scalar> terms(x.values.begin() + row * length, x.values.begin() + (row + 1) * length);
    const Scalar mean = subtracts_mean ? mean_of(terms) : Scalar(0.0F);
    const Scalar scale = Scalar(1.0F) / square_root(mean_of(squared_differences(terms, mean)) + Scalar(epsilon));
    for (std::size_t cell = row * length; cell < (row + 1) * length; ++cell) {
      Scalar value = (x.values[cell] - mean) * scale;
      if (weight) value = value * weight->values[parameter_of[cell]];
      if (bias) value = value + bias->values[parameter_of[cell]];
      result.y.values[cell] = canonical(value);
    }
    result.mean.values[row] = canonical(mean);
    result.scale.values[row] = canonical(scale);
  }
  return result;
}

// Without the mean it is an RMS norm.
template <class Scalar>
Normalized<Scalar> layer_norm(const TensorOf<Scalar>& x, const Extents& normalized_shape, bool subtracts_mean,
                              const OptionalTensor<Scalar>& weight, const OptionalTensor<Scalar>& bias, float epsilon) {
  check_range("the number of normalised axes", std::ssize(normalized_shape), 1, std::ssize(x.shape));
  const auto first = x.shape.end() - std::ssize(normalized_shape);
  check_shape_is("normalized_shape", normalized_shape, Extents(first, x.shape.end()));
  if (weight) check_tensor("weight", *weight, normalized_shape);
  if (bias) check_tensor("bias", *bias, normalized_shape);
  return normalize_rows(x, Extents(x.shape.begin(), first), subtracts_mean, weight, bias, normalized_shape, epsilon);
}

template <class Scalar>
Normalized<Scalar> group_norm(const TensorOf<Scalar>& x, std::int64_t groups, const OptionalTensor<Scalar>& weight,
                              const OptionalTensor<Scalar>& bias, float epsilon) {
  if (x.shape.size() < 2) reject_shape("x", x.shape, "it must be [N, C, ...]");
  if (groups < 1 || x.shape[1] % groups != 0) reject("groups", std::to_string(groups), "it must divide the channels");
  if (weight) check_tensor("weight", *weight, {x.shape[1]});
  if (bias) check_tensor("bias", *bias, {x.shape[1]});
  Extents parameters(x.shape.size() - 1, 1);
  parameters.front() = x.shape[1];
  return normalize_rows(x, {x.shape[0], groups}, true, weight, bias, parameters, epsilon);
}

}  // namespace samebits::reference
