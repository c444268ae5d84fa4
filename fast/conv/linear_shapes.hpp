#pragma once

#include "fast/conv/geometry.hpp"

// A linear layer is the 1x1 convolution of one image for each row. These check its shapes in its own terms, and throw
// Error unless that convolution is admitted.
namespace samebits::fast {

// The rows of a tensor `[..., C]`: the product of its leading axes.
std::int64_t count_rows(std::string_view name, const Shape& shape);

// `shape` with another extent on its last axis.
inline Shape with_columns(Shape shape, std::int64_t columns) {
  shape[shape.size() - 1] = columns;
  return shape;
}

void check_linear_weight_shape(const Shape& weight);

ConvGeometry linear_geometry(const Shape& input, const Shape& weight);
ConvGeometry linear_input_grad_geometry(const Shape& dy, const Shape& weight);
ConvGeometry linear_weight_grad_geometry(const Shape& input, const Shape& dy);

}  // namespace samebits::fast
