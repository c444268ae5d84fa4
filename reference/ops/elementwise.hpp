// Operations that apply a function to each element of a tensor of any shape.
#pragma once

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

}  // namespace samebits::reference
