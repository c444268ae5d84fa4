#include "reference/ops/pool.hpp"

#include <limits>

namespace samebits::reference {
namespace {

constexpr float kMinusInfinity = -std::numeric_limits<float>::infinity();

// Calls visit(plane, row, column, output) for each window in row-major order. `output` is its place in the result.
template <class Visit>
void for_each_window(const Planes& planes, const Progress& progress, const Visit& visit) {
  std::int64_t output = 0;
  for (std::int64_t plane = 0; plane < planes.count; ++plane) {
    for (std::int64_t row = 0; row < planes.out_height; ++row) {
      for (std::int64_t column = 0; column < planes.out_width; ++column) visit(plane, row, column, output++);
    }
    report(progress, plane + 1, planes.count);
  }
}

// The coordinates under a window's taps that lie in [begin, end).
std::vector<std::int64_t> taps_within(const WindowAxis& axis, std::int64_t window, std::int64_t begin,
                                      std::int64_t end) {
  std::vector<std::int64_t> coordinates;
  for (std::int64_t tap = 0; tap < axis.kernel; ++tap) {
    const std::int64_t coordinate = axis.coordinate(window, tap);
    if (begin <= coordinate && coordinate < end) coordinates.push_back(coordinate);
  }
  return coordinates;
}

// The positions within the plane of a window's cells, in row-major order. Padding has none.
std::vector<std::int64_t> window_cells(const Planes& planes, const Window& window, std::int64_t row,
                                       std::int64_t column) {
  const std::vector<std::int64_t> columns = taps_within(window.columns, column, 0, planes.width);
  std::vector<std::int64_t> cells;
  for (const std::int64_t y : taps_within(window.rows, row, 0, planes.height)) {
    for (const std::int64_t x : columns) cells.push_back(y * planes.width + x);
  }
  return cells;
}

// Cells past the trailing padding, which ceil mode can reach, never count.
std::int64_t counted_taps(const WindowAxis& axis, std::int64_t window, std::int64_t extent, Divisor divisor) {
  if (divisor == Divisor::kExcludePadding) return std::ssize(taps_within(axis, window, 0, extent));
  return std::ssize(taps_within(axis, window, -axis.pad_before, extent + axis.pad_after));
}

float averaged(float total, const Planes& planes, const Window& window, std::int64_t row, std::int64_t column,
               Divisor divisor) {
  const std::int64_t count = counted_taps(window.rows, row, planes.height, divisor) *
                             counted_taps(window.columns, column, planes.width, divisor);
  return count == 0 ? 0.0F : total / static_cast<float>(count);
}

void check_pooled_rank(const char* argument, const Extents& shape) {
  element_count(shape, argument);
  if (shape.size() < 2) reject(std::string("the shape of ") + argument, to_text(shape), "pooling needs two axes");
}

}  // namespace

Extents pool_shape(const Extents& input_shape, const Window& window) {
  check_pooled_rank("x", input_shape);
  Extents shape = input_shape;
  shape.end()[-2] = window_count(input_shape.end()[-2], window.rows, window.ceil_mode, "height");
  shape.end()[-1] = window_count(input_shape.end()[-1], window.columns, window.ceil_mode, "width");
  if (element_count(shape, "the result") > std::int64_t{1} << 34) {
    reject("the shape of the result", to_text(shape), "it may hold at most 2^34 elements");
  }
  return shape;
}

Tensor max_pool(const Tensor& x, const Window& window, NanRule nans, const Progress& progress) {
  const auto larger = [nans](float accumulator, float value) {
    if (nans == NanRule::kPropagate && std::isnan(value)) return value;
    return model::F32::max(model::F32(accumulator), model::F32(value)).value;
  };
  const DefaultFloatMode mode;
  return canonical(pool2d(x, window, larger, kMinusInfinity, progress));
}

Indices max_pool_indices(const Tensor& x, const Window& window, NanRule nans, const Progress& progress) {
  check_tensor("x", x);
  Indices indices{pool_shape(x.shape, window), {}};
  indices.values.reserve(element_count(indices.shape));
  const DefaultFloatMode mode;
  const Planes planes(x.shape, indices.shape);
  for_each_window(planes, progress, [&](std::int64_t plane, std::int64_t row, std::int64_t column, std::int64_t) {
    const float* cells = x.values.data() + plane * planes.height * planes.width;
    std::int64_t best = -1;
    for (const std::int64_t position : window_cells(planes, window, row, column)) {
      const float value = cells[position];
      if (std::isnan(value) ? nans == NanRule::kPropagate : best < 0 || value > cells[best]) best = position;
    }
    indices.values.push_back(best);
  });
  return indices;
}

Tensor average_pool(const Tensor& x, const Window& window, Divisor divisor, const Progress& progress) {
  const DefaultFloatMode mode;
  Tensor y = pool2d(x, window, std::plus<float>(), 0.0F, progress);
  const Planes planes(x.shape, y.shape);
  for_each_window(planes, {}, [&](std::int64_t, std::int64_t row, std::int64_t column, std::int64_t output) {
    y.values[output] = averaged(y.values[output], planes, window, row, column, divisor);
  });
  return canonical(std::move(y));
}

Tensor max_pool_gradient(const Tensor& dy, const Indices& indices, const Extents& input_shape) {
  check_tensor("dy", dy);
  check_tensor("indices", indices);
  check_pooled_rank("dy", dy.shape);
  check_pooled_rank("the input", input_shape);
  check_shape_is("indices", indices.shape, dy.shape);
  const Planes planes(input_shape, dy.shape);
  Extents expected = input_shape;
  expected.end()[-2] = planes.out_height;
  expected.end()[-1] = planes.out_width;
  check_shape_is("dy", dy.shape, expected);
  const std::int64_t plane_size = planes.height * planes.width;
  const std::string argument = "an entry of indices";
  for (const std::int64_t index : indices.values) check_range(argument, index, -1, plane_size - 1);

  const DefaultFloatMode mode;
  Tensor dx = zeros(input_shape);
  for (std::int64_t output = 0; output < std::ssize(dy.values); ++output) {
    const std::int64_t plane = output / (planes.out_height * planes.out_width);
    if (indices.values[output] >= 0) dx.values[plane * plane_size + indices.values[output]] += dy.values[output];
  }
  return canonical(std::move(dx));
}

Tensor average_pool_gradient(const Tensor& dy, const Extents& input_shape, const Window& window, Divisor divisor,
                             const Progress& progress) {
  check_tensor("dy", dy);
  check_shape_is("dy", dy.shape, pool_shape(input_shape, window));
  const DefaultFloatMode mode;
  const Planes planes(input_shape, dy.shape);
  Tensor dx = zeros(input_shape);
  for_each_window(planes, progress,
                  [&](std::int64_t plane, std::int64_t row, std::int64_t column, std::int64_t output) {
                    const float share = averaged(dy.values[output], planes, window, row, column, divisor);
                    for (const std::int64_t position : window_cells(planes, window, row, column)) {
                      dx.values[plane * planes.height * planes.width + position] += share;
                    }
                  });
  return canonical(std::move(dx));
}

}  // namespace samebits::reference
