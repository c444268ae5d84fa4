// NumPy's broadcasting: shapes are aligned at their last axes, and an extent of 1 or a missing axis repeats.
#pragma once

#include "reference/ops/axes.hpp"
#include "reference/ops/checks.hpp"

namespace samebits::reference {

inline Extents common_shape(Extents x, Extents y) {
  while (x.size() < y.size()) x.insert(x.begin(), 1);
  while (y.size() < x.size()) y.insert(y.begin(), 1);
  for (std::size_t axis = 0; axis < x.size(); ++axis) {
    if (x[axis] == 1) x[axis] = y[axis];
    if (y[axis] != 1 && y[axis] != x[axis]) reject_shape("an input", y, "it must broadcast with the others");
  }
  element_count(x, "the result");
  return x;
}

// Where each cell of `shape`, in row-major order, finds its element in a tensor of shape `own`.
inline std::vector<std::int64_t> broadcast_offsets(Extents own, const Extents& shape) {
  if (common_shape(own, shape) != shape) reject_shape("an input", own, "it must broadcast to " + to_text(shape));
  own.insert(own.begin(), shape.size() - own.size(), 1);
  std::vector<AxisStep> steps(shape.size());
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; stride *= own[axis]) {
    steps[axis] = {shape[axis], own[axis] == 1 ? 0 : stride};
  }
  std::vector<std::int64_t> offsets;
  if (element_count(shape) > 0) for_each_offset(steps, 0, [&](std::int64_t offset) { offsets.push_back(offset); });
  return offsets;
}

template <class Element>
TensorOf<Element> broadcast(const TensorOf<Element>& x, const Extents& shape) {
  check_tensor("an input", x);
  TensorOf<Element> y{shape, {}};
  for (const std::int64_t offset : broadcast_offsets(x.shape, shape)) y.values.push_back(x.values[offset]);
  return y;
}

}  // namespace samebits::reference
