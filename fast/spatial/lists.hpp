#pragma once

#include <array>
#include <utility>

#include "fast/runtime/validate.hpp"

namespace samebits::fast {

// For the depth, the height and the width. An operation of fewer axes lacks the first.
using PerAxis = std::array<std::int64_t, 3>;

// `absent` stands for the axes that the operation lacks.
inline PerAxis per_axis(std::string_view name, const Dims& list, std::size_t rank, std::int64_t absent) {
  require_range("the number of spatial axes", static_cast<std::int64_t>(rank), 1, 3);
  if (list.size() != 1 && list.size() != rank) {
    refuse(ErrorCode::invalid_argument, name, " is ", list, "; it must be one number, or one for each of ", rank,
           " axes");
  }
  PerAxis numbers{absent, absent, absent};
  for (std::size_t axis = 0; axis < rank; ++axis) numbers[3 - rank + axis] = list[list.size() == 1 ? 0 : axis];
  return numbers;
}

inline PerAxis last_extents(const Shape& shape, std::size_t rank) {
  return per_axis("a shape", std::span(shape.end() - rank, shape.end()), rank, 1);
}

inline Shape with_last_extents(Shape shape, std::size_t rank, const PerAxis& extents) {
  for (std::size_t axis = 0; axis < rank; ++axis) shape[shape.size() - rank + axis] = extents[3 - rank + axis];
  count_elements("the result", shape);
  return shape;
}

// The same memory, with an axis of extent 1 before the last.
template <class Element>
BasicView<Element> as_one_row(const BasicView<Element>& view) {
  Shape shape = view.shape();
  Strides strides = view.strides();
  shape.push_back(std::exchange(shape[shape.size() - 1], 1));
  strides.push_back(strides.end()[-1]);
  return {view.data(), shape, strides};
}

}  // namespace samebits::fast
