// What the operations along one, two or three axes share.
#pragma once

#include "reference/ops/checks.hpp"
#include "reference/ops/window.hpp"

namespace samebits::reference {

using WindowAxes = std::vector<WindowAxis>;

// A list of one number stands for all of `rank` axes.
inline Extents for_each_axis(const char* argument, const Extents& list, std::size_t rank) {
  if (list.size() != 1 && list.size() != rank)
    reject(argument, to_text(list), "it needs one number, or one for each axis");
  return list.size() == 1 ? Extents(rank, list.front()) : list;
}

inline WindowAxes window_axes(std::size_t rank, const Extents& kernel, const Extents& stride, const Extents& padding,
                              const Extents& dilation) {
  WindowAxes axes;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const std::int64_t pad = for_each_axis("padding", padding, rank)[axis];
    axes.push_back({for_each_axis("kernel", kernel, rank)[axis], for_each_axis("stride", stride, rank)[axis],
                    for_each_axis("dilation", dilation, rank)[axis], pad, pad});
  }
  return axes;
}

// The coordinates of a cell of a row-major tensor.
inline Extents coordinates_of(std::int64_t cell, const Extents& shape) {
  Extents coordinates(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; cell /= shape[axis]) coordinates[axis] = cell % shape[axis];
  return coordinates;
}

}  // namespace samebits::reference
