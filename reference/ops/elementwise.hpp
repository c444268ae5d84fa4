// Operations that apply a function to each element of a tensor of any shape, or of several that broadcast.
#pragma once

#include "reference/ops/broadcast.hpp"
#include "reference/ops/checks.hpp"
#include "reference/ops/scalar.hpp"

namespace samebits::reference {

template <class Scalar, class Function>
TensorOf<Scalar> each(TensorOf<Scalar> x, const Function& function) {
  check_tensor("x", x);
  const DefaultFloatMode mode;
  for (Scalar& value : x.values) value = canonical(function(value));
  return x;
}

template <class Scalar = Real>
TensorOf<Scalar> exp(const TensorOf<Scalar>& x) {
  return each(x, [](const Scalar& value) { return exponential(value); });
}
SAMEBITS_PLAIN_OPERATION(exp);

template <class Scalar = Real>
TensorOf<Scalar> log(const TensorOf<Scalar>& x) {
  return each(x, [](const Scalar& value) { return logarithm(value); });
}
SAMEBITS_PLAIN_OPERATION(log);

template <class Scalar = Real>
TensorOf<Scalar> relu(const TensorOf<Scalar>& x) {
  return each(x, [](const Scalar& value) { return larger(value, Scalar(0.0F)); });
}
SAMEBITS_PLAIN_OPERATION(relu);

// The steps of one element, for `each`.

template <class Scalar>
Scalar clamped(const Scalar& x, float least, float most) {
  return smaller(larger(x, Scalar(least)), Scalar(most));
}

template <class Scalar>
Scalar reciprocal(const Scalar& x) {
  return Scalar(1.0F) / x;
}

template <class Scalar>
Scalar hardsigmoid(const Scalar& x) {
  return clamped(x + Scalar(3.0F), 0.0F, 6.0F) / Scalar(6.0F);
}

template <class Scalar>
Scalar hardswish(const Scalar& x) {
  return (x * clamped(x + Scalar(3.0F), 0.0F, 6.0F)) / Scalar(6.0F);
}

template <class Scalar>
Scalar leaky_relu(const Scalar& x, float slope) {
  return select(Scalar(0.0F) < x, x, x * Scalar(slope));
}

template <class Scalar>
Scalar elu(const Scalar& x, float alpha) {
  return select(Scalar(0.0F) < x, x, evaluate(expm1_of, x) * Scalar(alpha));
}

template <class Scalar>
Scalar softplus(const Scalar& x, float beta, float threshold) {
  const Scalar scaled = x * Scalar(beta);
  return select(Scalar(threshold) < scaled, x, evaluate(softplus_of, scaled) / Scalar(beta));
}

template <class Scalar>
TensorOf<Scalar> clamp(const TensorOf<Scalar>& x, float least, float most) {
  if (std::isnan(least) || std::isnan(most)) reject("a bound", "NaN", "it must be a number");
  return each(x, [&](const Scalar& value) { return clamped(value, least, most); });
}

// `function` gives a Result for each pair of elements.
template <class Result, class Scalar, class Function>
TensorOf<Result> each_pair(const TensorOf<Scalar>& x, const TensorOf<Scalar>& y, const Function& function) {
  TensorOf<Result> z{common_shape(x.shape, y.shape), {}};
  const TensorOf<Scalar> left = broadcast(x, z.shape), right = broadcast(y, z.shape);
  const DefaultFloatMode mode;
  for (std::size_t cell = 0; cell < left.values.size(); ++cell) {
    z.values.push_back(function(left.values[cell], right.values[cell]));
  }
  return z;
}

template <class Scalar>
TensorOf<Scalar> where(const TensorOf<bool>& condition, const TensorOf<Scalar>& x, const TensorOf<Scalar>& y) {
  const Extents shape = common_shape(condition.shape, common_shape(x.shape, y.shape));
  const TensorOf<bool> holds = broadcast(condition, shape);
  const TensorOf<Scalar> if_true = broadcast(x, shape);
  TensorOf<Scalar> z = broadcast(y, shape);
  const DefaultFloatMode mode;
  for (std::size_t cell = 0; cell < z.values.size(); ++cell) {
    z.values[cell] = canonical(holds.values[cell] ? if_true.values[cell] : z.values[cell]);
  }
  return z;
}

inline Indices to_int64(const Tensor& x) {
  Indices y{x.shape, {}};
  const DefaultFloatMode mode;
  for (const Real& value : x.values) y.values.push_back(truncated(static_cast<float>(value)));
  return y;
}

inline Tensor to_float32(const Indices& x) {
  Tensor y{x.shape, {}};
  const DefaultFloatMode mode;
  for (const std::int64_t value : x.values) y.values.emplace_back(static_cast<float>(value));
  return y;
}

}  // namespace samebits::reference
