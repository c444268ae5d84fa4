#pragma once

// Arrays of any strides, brought into row-major order with their bits untouched.

#include <algorithm>
#include <cstring>
#include <numeric>

#include "samebits/permute.hpp"

namespace samebits::python {

template <class Element>
bool is_row_major(const void* data, const Shape& shape, const Dims& byte_strides) {
  if (std::find(shape.begin(), shape.end(), 0) != shape.end()) return true;
  std::int64_t expected = sizeof(Element);
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != 1 && byte_strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return reinterpret_cast<std::uintptr_t>(data) % alignof(Element) == 0;
}

// Fortran order and channels-last are row-major with the axes in another order, which our permute undoes.
inline bool copy_by_permute(const void* data, const Dims& byte_strides, const View& target, const Options& options) {
  std::vector<std::int64_t> order(byte_strides.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](auto a, auto b) { return byte_strides[a] > byte_strides[b]; });
  Shape stored_shape;
  Dims stored_strides;
  Axes axes = order;
  for (const std::int64_t axis : order) {
    axes[axis] = static_cast<std::int64_t>(stored_shape.size());
    stored_shape.push_back(target.shape()[axis]);
    stored_strides.push_back(byte_strides[axis]);
  }
  if (!is_row_major<float>(data, stored_shape, stored_strides)) return false;
  permute(ConstView(static_cast<const float*>(data), stored_shape), axes, target, options);
  return true;
}

// Copies the axes from `axis` on, and returns the end of what it wrote.
template <class Element>
Element* copy_strided(const char* source, const Shape& shape, const Dims& byte_strides, std::size_t axis,
                      Element* target) {
  const std::int64_t count = axis < shape.size() ? shape[axis] : 1;
  const std::int64_t stride = axis < shape.size() ? byte_strides[axis] : 0;
  if (axis + 1 < shape.size()) {
    for (std::int64_t index = 0; index < count; ++index) {
      target = copy_strided(source + index * stride, shape, byte_strides, axis + 1, target);
    }
    return target;
  }
  if (stride == sizeof(Element)) {
    std::memcpy(target, source, count * sizeof(Element));
  } else {
    for (std::int64_t index = 0; index < count; ++index) {
      std::memcpy(target + index, source + index * stride, sizeof(Element));
    }
  }
  return target + count;
}

}  // namespace samebits::python
