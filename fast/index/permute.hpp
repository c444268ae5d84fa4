#pragma once

#include "fast/index/partition.hpp"

// The arithmetic of a strided walk. A permute is a nest of loops, one for each output axis, that steps through the
// input by that axis's stride there.
namespace samebits::fast::index {

template <class Number>
struct StridedAxis {
  Number extent;
  Number stride;
};

// The row-major strides of `rank` extents.
// Stands for: permute_build.strides
template <class Number>
constexpr void row_major_strides(const Number* extents, int rank, Number* strides) {
  Number after(1);
  for (int axis = rank - 1; axis >= 0; --axis) {
    strides[axis] = after;
    after = after * extents[axis];
  }
}

// Whether two neighbouring loops visit the same offsets as `merged(outer, inner)` alone. A loop of extent 1 always
// merges, which is how unit axes are dropped.
template <class Number>
constexpr auto can_merge(const StridedAxis<Number>& outer, const StridedAxis<Number>& inner) {
  return outer.extent == Number(1) || inner.extent == Number(1) || outer.stride == inner.extent * inner.stride;
}

template <class Number>
constexpr StridedAxis<Number> merged(const StridedAxis<Number>& outer, const StridedAxis<Number>& inner) {
  return {outer.extent * inner.extent, select(inner.extent == Number(1), outer.stride, inner.stride)};
}

// Takes the innermost coordinate off a row-major `position`, and leaves the position among the outer loops.
// Stands for: permute_build.digit, permute_build.coordinate
template <class Number>
constexpr Number take_coordinate(Number& position, const Number& extent) {
  const Number coordinate = position % extent;
  position = position / extent;
  return coordinate;
}

// The offset that a nest of `rank` loops, outermost first, has reached at step `position`.
// Stands for: permute_build.source, permute_build.offset, permute_build.found, permute_build.at
template <class Number>
constexpr Number walk_offset(const StridedAxis<Number>* loops, int rank, Number position) {
  Number offset(0);
  for (int axis = rank - 1; axis >= 0; --axis) {
    offset = offset + take_coordinate(position, loops[axis].extent) * loops[axis].stride;
  }
  return offset;
}

}  // namespace samebits::fast::index
