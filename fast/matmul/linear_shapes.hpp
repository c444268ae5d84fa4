#pragma once

#include "fast/conv/geometry.hpp"
#include "fast/runtime/validate.hpp"
#include "samebits/conv.hpp"

// A linear layer's checks, in its own terms. Its limits are those of a 1x1 convolution.
namespace samebits::fast {

// The rows of a tensor `[..., C]`: the product of its leading axes.
std::int64_t count_rows(std::string_view name, const Shape& shape);

// `shape` with another extent on its last axis.
inline Shape with_columns(Shape shape, std::int64_t columns) {
  shape[shape.size() - 1] = columns;
  return shape;
}

void check_linear_weight_shape(const Shape& weight);

// Each row of `source` meets the weights along their axis `axis`, 0 or 1.
void check_linear_rows(std::string_view name, const Shape& source, const Shape& weight, std::size_t axis);

// As the 1x1 convolution of one image for each row.
ConvGeometry linear_weight_grad_geometry(const Shape& input, const Shape& dy);

// The memory of a layer's arguments, after their checks.
inline Region checked_weight(const ConstView& weight) { return checked_input("weight", weight); }
inline Region checked_weight(const PackedWeights& /*weight*/) { return {}; }

inline Region checked_bias(const OptionalBias& bias, const Shape& weight) {
  if (!bias) return {};
  if (bias->shape() != Shape{weight[0]}) {
    refuse(ErrorCode::shape_mismatch, "bias has shape ", bias->shape(), "; weight of shape ", weight, " needs ",
           Shape{weight[0]});
  }
  return checked_input("bias", *bias);
}

}  // namespace samebits::fast
