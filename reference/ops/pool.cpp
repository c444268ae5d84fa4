#include "reference/ops/pool.hpp"

namespace samebits::reference {

Indices max_pool2d_indices(const Tensor& x, const Window& window, NanRule nans) {
  check_tensor("x", x);
  Indices indices{pool2d_shape(x.shape, window), {}};
  indices.values.reserve(element_count(indices.shape));
  const DefaultFloatMode mode;
  const Planes planes(x.shape, indices.shape);
  planes.for_each_window([&](std::int64_t start, std::int64_t row, std::int64_t column, std::int64_t) {
    std::int64_t best = -1;
    for (const std::int64_t position : planes.cells(window, row, column)) {
      const Real value = x.values[start + position];
      if (is_nan(value) ? nans == NanRule::kPropagate : best < 0 || x.values[start + best] < value) best = position;
    }
    indices.values.push_back(best);
  });
  return indices;
}

}  // namespace samebits::reference
