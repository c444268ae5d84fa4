#include "fast/matmul/linear_shapes.hpp"

#include "samebits/conv_check.hpp"

namespace samebits::fast {
namespace {

std::int64_t columns_of(const Shape& shape) { return shape[shape.size() - 1]; }

}  // namespace

std::int64_t count_rows(std::string_view name, const Shape& shape) {
  if (shape.empty()) refuse(ErrorCode::invalid_argument, name, " has shape []; a linear layer needs at least one axis");
  count_elements(name, shape);
  std::int64_t rows = 1;
  for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) rows *= shape[axis];
  return rows;
}

void check_linear_weight_shape(const Shape& weight) {
  const std::int64_t count = count_elements("weight", weight);
  if (count == 0 || weight.size() != 2) {
    refuse(ErrorCode::invalid_argument, "weight has shape ", weight,
           "; it must be [outputs, inputs], with no extent of 0");
  }
  if (count > kWidestLimits.capacity) {
    refuse(ErrorCode::limit_exceeded, "weight has shape ", weight, "; it may hold at most 2^30 elements");
  }
}

void check_linear_rows(std::string_view name, const Shape& source, const Shape& weight, std::size_t axis) {
  count_rows(name, source);
  check_linear_weight_shape(weight);
  if (columns_of(source) != weight[axis]) {
    refuse(ErrorCode::shape_mismatch, name, " has shape ", source, "; weight of shape ", weight, " needs ",
           weight[axis], " columns");
  }
  count_elements("the result", with_columns(source, weight[1 - axis]));
}

ConvGeometry linear_weight_grad_geometry(const Shape& input, const Shape& dy) {
  const std::int64_t rows = count_rows("input", input);
  count_rows("dy", dy);
  const std::int64_t inputs = columns_of(input);
  const std::int64_t outputs = columns_of(dy);
  if (dy != with_columns(input, outputs)) {
    refuse(ErrorCode::shape_mismatch, "dy has shape ", dy, "; it must have the leading axes of input of shape ", input);
  }
  if (inputs == 0 || outputs == 0) {
    refuse(ErrorCode::invalid_argument, "input has shape ", input, " and dy ", dy,
           "; a linear layer needs at least one input and one output");
  }
  if (inputs > kWidestLimits.capacity / outputs) {
    refuse(ErrorCode::limit_exceeded, "input has shape ", input, " and dy ", dy, "; their weight of shape ",
           Shape{outputs, inputs}, " may hold at most 2^30 elements");
  }
  return {.images = rows, .group_inputs = inputs, .group_outputs = outputs};
}

}  // namespace samebits::fast
