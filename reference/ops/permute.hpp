#pragma once

#include <cstdint>
#include <string>

#include "reference/ops/axes.hpp"
#include "reference/ops/checks.hpp"
#include "reference/ops/scalar.hpp"

namespace samebits::reference {

// Rejects, in this order: a wrong number of axes, an axis out of range, a repeated axis.
inline Extents permute_shape(const Extents& shape, const Axes& axes) {
  if (axes.size() != shape.size()) {
    reject("axes", to_text(axes), "it must list each of x's " + std::to_string(shape.size()) + " axes");
  }
  Extents permuted;
  for (const std::int64_t axis : distinct_axes(axes, shape.size())) permuted.push_back(shape[axis]);
  return permuted;
}

// Output axis k is input axis axes[k]; a negative axis counts from the end. Bits are moved untouched.
template <class Scalar = Real>
TensorOf<Scalar> permute(const TensorOf<Scalar>& x, const Axes& axes) {
  check_tensor("x", x);
  TensorOf<Scalar> y{permute_shape(x.shape, axes), {}};
  if (x.values.empty()) return y;  // its other extents may be too long to loop over
  y.values.reserve(x.values.size());
  for_each_offset(steps_along(x.shape, distinct_axes(axes, x.shape.size())), 0,
                  [&](std::int64_t offset) { y.values.push_back(x.values[offset]); });
  return y;
}
SAMEBITS_PLAIN_OPERATION(permute);

}  // namespace samebits::reference
