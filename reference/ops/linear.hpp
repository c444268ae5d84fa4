// The linear layer and its gradients. x is [..., C], the weight [O, C], the bias [O] and dy [..., O]. The leading axes,
// of which there may be none, number the rows. The bits are those of a 1x1 convolution with one image for each row.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "reference/ops/checks.hpp"
#include "reference/ops/orders.hpp"
#include "reference/ops/scalar.hpp"

namespace samebits::reference {

// A tensor of one axis or more, seen as a matrix whose columns are its last axis.
struct Rows {
  Rows(const char* argument, const Extents& shape) {
    element_count(shape, argument);
    if (shape.empty()) reject_shape(argument, shape, "a linear layer needs at least one axis");
    leading.assign(shape.begin(), shape.end() - 1);
    count = element_count(leading);
    width = shape.back();
  }

  Extents shape_with(std::int64_t other_width) const {
    Extents shape = leading;
    shape.push_back(other_width);
    return shape;
  }

  Extents leading;
  std::int64_t count = 0;
  std::int64_t width = 0;
};

inline void check_linear_weight(const char* argument, const Extents& shape) {
  if (shape.size() != 2) reject_shape(argument, shape, "it must be [outputs, inputs]");
  const std::int64_t count = element_count(shape, argument);
  if (count == 0) reject_shape(argument, shape, "a linear layer needs at least one input and one output");
  if (count > std::int64_t{1} << 30) reject_shape(argument, shape, "it may hold at most 2^30 elements");
}

inline void check_last_extent(const char* argument, const Extents& shape, std::int64_t count, const char* noun) {
  if (shape.back() == count) return;
  reject_shape(argument, shape, "its last extent must be the weight's " + std::to_string(count) + ' ' + noun);
}

template <class Scalar = Real>
TensorOf<Scalar> linear(const TensorOf<Scalar>& x, const TensorOf<Scalar>& weight,
                        const OptionalTensor<Scalar>& bias = std::nullopt, bool fused = false) {
  check_tensor("x", x);
  check_tensor("weight", weight);
  const Rows rows("x", x.shape);
  check_linear_weight("weight", weight.shape);
  const std::int64_t outputs = weight.shape[0];
  const std::int64_t inputs = weight.shape[1];
  check_last_extent("x", x.shape, inputs, "inputs");
  if (bias) check_tensor("bias", *bias, {outputs});

  const DefaultFloatMode mode;
  TensorOf<Scalar> y = zeros<Scalar>(rows.shape_with(outputs));
  for (std::int64_t row = 0; row < rows.count; ++row) {
    for (std::int64_t o = 0; o < outputs; ++o) {
      Sequence<Scalar> products(fused);
      for (std::int64_t c = 0; c < inputs; ++c) {
        products.add_product(x.values[row * inputs + c], weight.values[o * inputs + c]);
      }
      y.values[row * outputs + o] = canonical(bias ? products.total() + bias->values[o] : products.total());
    }
  }
  return y;
}
SAMEBITS_PLAIN_OPERATION(linear);

template <class Scalar = Real>
TensorOf<Scalar> linear_input_grad(const TensorOf<Scalar>& dy, const TensorOf<Scalar>& weight, bool fused = false) {
  check_tensor("dy", dy);
  check_tensor("weight", weight);
  const Rows rows("dy", dy.shape);
  check_linear_weight("weight", weight.shape);
  const std::int64_t outputs = weight.shape[0];
  const std::int64_t inputs = weight.shape[1];
  check_last_extent("dy", dy.shape, outputs, "outputs");

  const DefaultFloatMode mode;
  TensorOf<Scalar> dx = zeros<Scalar>(rows.shape_with(inputs));
  for (std::int64_t row = 0; row < rows.count; ++row) {
    for (std::int64_t c = 0; c < inputs; ++c) {
      Sequence<Scalar> products(fused);
      for (std::int64_t o = 0; o < outputs; ++o) {
        products.add_product(dy.values[row * outputs + o], weight.values[o * inputs + c]);
      }
      dx.values[row * inputs + c] = canonical(products.total());
    }
  }
  return dx;
}
SAMEBITS_PLAIN_OPERATION(linear_input_grad);

inline Extents linear_weight_grad_shape(const Extents& x_shape, const Extents& dy_shape) {
  const Rows x("x", x_shape);
  const Rows dy("dy", dy_shape);
  check_shape_is("dy", dy_shape, x.shape_with(dy.width));
  check_linear_weight("the weight that x and dy imply", {dy.width, x.width});
  return {dy.width, x.width};
}

// Each row is an image of one cell, so no group size affects this gradient or the next.
template <class Scalar = Real>
TensorOf<Scalar> linear_weight_grad(const TensorOf<Scalar>& x, const TensorOf<Scalar>& dy, bool fused = false) {
  check_tensor("x", x);
  check_tensor("dy", dy);
  TensorOf<Scalar> dw = zeros<Scalar>(linear_weight_grad_shape(x.shape, dy.shape));
  const std::int64_t rows = Rows("x", x.shape).count;
  const std::int64_t outputs = dw.shape[0];
  const std::int64_t inputs = dw.shape[1];
  const DefaultFloatMode mode;
  for (std::int64_t o = 0; o < outputs; ++o) {
    for (std::int64_t c = 0; c < inputs; ++c) {
      const auto add_term = [&](Sequence<Scalar>& run, std::int64_t row) {
        run.add_product(dy.values[row * outputs + o], x.values[row * inputs + c]);
      };
      dw.values[o * inputs + c] = canonical(over_rows<Scalar>(rows, add_term, fused));
    }
  }
  return dw;
}
SAMEBITS_PLAIN_OPERATION(linear_weight_grad);

// Any extent of dy may be 0.
template <class Scalar = Real>
TensorOf<Scalar> linear_bias_grad(const TensorOf<Scalar>& dy) {
  check_tensor("dy", dy);
  const Rows rows("dy", dy.shape);
  const DefaultFloatMode mode;
  TensorOf<Scalar> db = zeros<Scalar>({rows.width});
  for (std::int64_t o = 0; o < rows.width; ++o) {
    db.values[o] = canonical(over_rows<Scalar>(
        rows.count, [&](Sequence<Scalar>& run, std::int64_t row) { run.add(dy.values[row * rows.width + o]); }));
  }
  return db;
}
SAMEBITS_PLAIN_OPERATION(linear_bias_grad);

}  // namespace samebits::reference
