// Matrix products, with NumPy's shapes. The last two axes of each operand are a matrix, and those before them
// broadcast. An operand of one axis is a row on the left or a column on the right. Any extent may be 0.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "reference/ops/checks.hpp"
#include "reference/ops/orders.hpp"

namespace samebits::reference {

struct MatmulShapes {
  MatmulShapes(const Extents& x_shape, const Extents& y_shape) : x(x_shape), y(y_shape) {
    element_count(x, "x");
    element_count(y, "y");
    if (x.empty()) reject_shape("x", x, "it needs at least one axis");
    if (y.empty()) reject_shape("y", y, "it needs at least one axis");
    if (x.size() == 1) x.insert(x.begin(), 1);
    if (y.size() == 1) y.push_back(1);
    while (x.size() < y.size()) x.insert(x.begin(), 1);
    while (y.size() < x.size()) y.insert(y.begin(), 1);
    if (y.end()[-2] != x.back()) reject_shape("y", y_shape, "x needs " + std::to_string(x.back()) + " rows of it");
    for (std::size_t axis = 0; axis + 2 < x.size(); ++axis) {
      if (x[axis] != y[axis] && x[axis] != 1 && y[axis] != 1) reject_shape("y", y_shape, "it must broadcast with x");
      batch.push_back(x[axis] == 1 ? y[axis] : x[axis]);
    }
    result = batch;
    if (x_shape.size() > 1) result.push_back(x.end()[-2]);
    if (y_shape.size() > 1) result.push_back(y.back());
    element_count(result, "the result");
  }

  // Which matrix of `x` or `y` takes part in a product of the batch.
  std::int64_t matrix_of(const Extents& operand, std::int64_t product) const {
    std::int64_t matrix = 0;
    std::int64_t matrices = 1;
    for (std::size_t axis = batch.size(); axis-- > 0; product /= batch[axis]) {
      if (operand[axis] != 1) matrix += product % batch[axis] * matrices;
      matrices *= operand[axis];
    }
    return matrix;
  }

  Extents x, y;  // Of one rank, which is at least 2.
  Extents batch;
  Extents result;
};

template <class Scalar = Real>
TensorOf<Scalar> matmul(const TensorOf<Scalar>& x, const TensorOf<Scalar>& y, bool fused = false) {
  check_tensor("x", x);
  check_tensor("y", y);
  const MatmulShapes shapes(x.shape, y.shape);
  const std::int64_t rows = shapes.x.end()[-2], depth = shapes.x.back(), columns = shapes.y.back();
  const DefaultFloatMode mode;
  TensorOf<Scalar> z = zeros<Scalar>(shapes.result);
  for (std::int64_t cell = 0; cell < std::ssize(z.values); ++cell) {
    const std::int64_t product = cell / columns / rows, row = cell / columns % rows, column = cell % columns;
    const std::int64_t left = shapes.matrix_of(shapes.x, product), right = shapes.matrix_of(shapes.y, product);
    Sequence<Scalar> products(fused);
    for (std::int64_t k = 0; k < depth; ++k) {
      products.add_product(x.values[(left * rows + row) * depth + k], y.values[(right * depth + k) * columns + column]);
    }
    z.values[cell] = canonical(products.total());
  }
  return z;
}
SAMEBITS_PLAIN_OPERATION(matmul);

}  // namespace samebits::reference
