// The strides of views: their checks, and how they follow from a permutation or a broadcast.

#include <cstdlib>

#include "fast/index/permute.hpp"
#include "fast/runtime/validate.hpp"

namespace samebits {

using fast::refuse;

Strides detail::row_major_strides(const Shape& shape) {
  element_count(shape);  // Refuses a shape whose strides could overflow.
  Strides strides = shape;
  if (!shape.empty()) fast::index::row_major_strides(shape.data(), static_cast<int>(shape.size()), &strides[0]);
  return strides;
}

Strides detail::stored_strides(const Shape& shape, const Strides& strides) {
  if (strides.size() != shape.size()) {
    refuse(ErrorCode::shape_mismatch, "strides is ", strides, "; shape ", shape, " needs one stride for each axis");
  }
  if (element_count(shape) == 0) return {};
  Strides stored = row_major_strides(shape);
  bool contiguous = true;
  std::int64_t reach = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;  // Its stride is never used.
    const std::int64_t most = (kMaxElements - reach) / (shape[axis] - 1);
    if (strides[axis] < -most || strides[axis] > most) {
      refuse(ErrorCode::limit_exceeded, "strides is ", strides, "; with shape ", shape,
             " its elements may lie at most 2^40 apart");
    }
    reach += (shape[axis] - 1) * std::abs(strides[axis]);
    contiguous = contiguous && strides[axis] == stored[axis];
    stored[axis] = strides[axis];
  }
  return contiguous ? Strides() : stored;
}

Dims detail::permuted_dims(const Shape& shape, const Dims& dims, const Axes& axes) {
  Dims permuted;
  for (const std::int64_t axis : fast::resolve_permutation(shape, axes)) permuted.push_back(dims[axis]);
  return permuted;
}

Axes detail::transposing_axes(const Shape& shape) {
  const auto rank = static_cast<std::int64_t>(shape.size());
  if (rank < 2) refuse(ErrorCode::invalid_argument, "the view has shape ", shape, "; a transpose needs two axes");
  Axes axes;
  for (std::int64_t axis = 0; axis < rank - 2; ++axis) axes.push_back(axis);
  axes.push_back(rank - 1);
  axes.push_back(rank - 2);
  return axes;
}

Strides detail::broadcast_strides(const Shape& shape, const Strides& strides, const Shape& target) {
  const auto refuse_target = [&] {
    refuse(ErrorCode::shape_mismatch, "shape is ", target, "; a view of shape ", shape,
           " can be broadcast only along new leading axes and axes of extent 1");
  };
  if (target.size() < shape.size()) refuse_target();
  Strides result;
  while (result.size() < target.size() - shape.size()) result.push_back(0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 && shape[axis] != target[result.size()]) refuse_target();
    result.push_back(shape[axis] == 1 ? 0 : strides[axis]);
  }
  return result;
}

void detail::refuse_values(const Strides& strides) {
  refuse(ErrorCode::invalid_argument, "the view has strides ", strides,
         "; only a contiguous view has values(), so copy it into a tensor first");
}

fast::Region fast::strided_region(std::string_view name, std::uintptr_t first, const Shape& shape,
                                  const Strides& strides, std::size_t element_bytes) {
  Region region{name, first, first + element_bytes};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto bytes = static_cast<std::uintptr_t>((shape[axis] - 1) * strides[axis]) * element_bytes;
    (strides[axis] < 0 ? region.begin : region.end) += bytes;
  }
  return region;
}

}  // namespace samebits
