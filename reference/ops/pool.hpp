// Pooling over the last two axes of a tensor of rank 2 or more. Any extent may be 0, the height and width included, as
// long as a window fits the padded plane. A result may hold at most 2^34 elements.
#pragma once

#include <cstdint>
#include <functional>
#include <iterator>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include "reference/ops/checks.hpp"
#include "reference/ops/scalar.hpp"
#include "reference/ops/window.hpp"

namespace samebits::reference {

enum class NanRule { kPropagate, kIgnore };
enum class Divisor { kIncludePadding, kExcludePadding };

inline void check_pooled_rank(const char* argument, const Extents& shape) {
  element_count(shape, argument);
  if (shape.size() < 2) reject_shape(argument, shape, "pooling needs two axes");
}

inline Extents pool2d_shape(const Extents& input_shape, const Window& window) {
  check_pooled_rank("x", input_shape);
  if (window.same_padding) reject("padding", "\"same\"", "only a convolution has it");
  Extents shape = input_shape;
  shape.end()[-2] = window_count(input_shape.end()[-2], window.rows, window.ceil_mode, "height");
  shape.end()[-1] = window_count(input_shape.end()[-1], window.columns, window.ceil_mode, "width");
  if (element_count(shape, "the result") > std::int64_t{1} << 34) {
    reject_shape("the result", shape, "it may hold at most 2^34 elements");
  }
  return shape;
}

// A tensor seen as `count` planes, and their extents before and after pooling.
struct Planes {
  Planes(const Extents& input_shape, const Extents& output_shape)
      : count(element_count(Extents(input_shape.begin(), input_shape.end() - 2))),
        height(input_shape.end()[-2]),
        width(input_shape.back()),
        out_height(output_shape.end()[-2]),
        out_width(output_shape.back()) {}

  // Calls visit(start, row, column, output) for each window in row-major order. `start` is the offset of the window's
  // plane in the input, and `output` is the window's offset in the result.
  template <class Visit>
  void for_each_window(const Visit& visit) const {
    std::int64_t output = 0;
    for (std::int64_t plane = 0; plane < count; ++plane) {
      for (std::int64_t row = 0; row < out_height; ++row) {
        for (std::int64_t column = 0; column < out_width; ++column) {
          Heartbeat::beat();
          visit(plane * height * width, row, column, output++);
        }
      }
    }
  }

  // The positions within the plane of a window's cells, in row-major order. Padding has none.
  std::vector<std::int64_t> cells(const Window& window, std::int64_t row, std::int64_t column) const {
    const std::vector<std::int64_t> columns = window.columns.taps_within(column, 0, width);
    std::vector<std::int64_t> positions;
    for (const std::int64_t y : window.rows.taps_within(row, 0, height)) {
      for (const std::int64_t x : columns) positions.push_back(y * width + x);
    }
    return positions;
  }

  // `total` divided once by the number of cells that count, or +0.0 if none does. Cells past the trailing padding,
  // which ceil mode can reach, never count.
  template <class Scalar>
  Scalar averaged(const Scalar& total, const Window& window, std::int64_t row, std::int64_t column,
                  Divisor divisor) const {
    const auto counted = [divisor](const WindowAxis& axis, std::int64_t index, std::int64_t extent) {
      if (divisor == Divisor::kExcludePadding) return std::ssize(axis.taps_within(index, 0, extent));
      return std::ssize(axis.taps_within(index, -axis.pad_before, extent + axis.pad_after));
    };
    const std::int64_t counted_cells = counted(window.rows, row, height) * counted(window.columns, column, width);
    return counted_cells == 0 ? Scalar(0.0F) : total / Scalar(static_cast<float>(counted_cells));
  }

  std::int64_t count;
  std::int64_t height;
  std::int64_t width;
  std::int64_t out_height;
  std::int64_t out_width;
};

// Folds one window along one axis from `pad`. Outside the input a tap reads `pad`, and inside it sample(coordinate).
template <class Element, class Operation, class Sample>
Element fold_axis(const Operation& operation, const Element& pad, const WindowAxis& axis, std::int64_t window,
                  std::int64_t extent, const Sample& sample) {
  Element accumulator = pad;
  for (std::int64_t tap = 0; tap < axis.kernel; ++tap) {
    const std::int64_t coordinate = axis.coordinate(window, tap);
    accumulator = operation(accumulator, 0 <= coordinate && coordinate < extent ? sample(coordinate) : pad);
  }
  return accumulator;
}

// Folds each window row from `pad`, then those lines from `pad`. Returns whatever bits operation(acc, x) makes.
template <class Element, class Operation>
TensorOf<Element> pool2d(const TensorOf<Element>& x, const Window& window, Operation operation,
                         const std::type_identity_t<Element>& pad) {
  check_tensor("x", x);
  TensorOf<Element> y{pool2d_shape(x.shape, window), {}};
  y.values.reserve(element_count(y.shape));
  const DefaultFloatMode mode;
  const Planes planes(x.shape, y.shape);
  planes.for_each_window([&](std::int64_t start, std::int64_t row, std::int64_t column, std::int64_t) {
    y.values.push_back(fold_axis(operation, pad, window.rows, row, planes.height, [&](std::int64_t i) {
      return fold_axis(operation, pad, window.columns, column, planes.width,
                       [&](std::int64_t j) -> Element { return x.values[start + i * planes.width + j]; });
    }));
  });
  return y;
}

template <class Scalar = Real>
TensorOf<Scalar> max_pool2d(const TensorOf<Scalar>& x, const Window& window, NanRule nans = NanRule::kPropagate) {
  const auto maximum = [nans](const Scalar& kept, const Scalar& value) {
    return nans == NanRule::kPropagate ? larger_or_nan(kept, value) : larger(kept, value);
  };
  const DefaultFloatMode mode;
  TensorOf<Scalar> y = pool2d(x, window, maximum, Scalar(-std::numeric_limits<float>::infinity()));
  for (Scalar& value : y.values) value = canonical(value);
  return y;
}
SAMEBITS_PLAIN_OPERATION(max_pool2d);

// For each maximum, its position within the plane: the first cell that holds it, or the last NaN; -1 if no cell does.
// An index is a branch on the data, so this is for floats only.
Indices max_pool2d_indices(const Tensor& x, const Window& window, NanRule nans = NanRule::kPropagate);

// Turns the windows' sums into their averages.
template <class Scalar>
TensorOf<Scalar> averages_of(TensorOf<Scalar> sums, const Extents& input_shape, const Window& window, Divisor divisor) {
  const DefaultFloatMode mode;
  const Planes planes(input_shape, sums.shape);
  planes.for_each_window([&](std::int64_t, std::int64_t row, std::int64_t column, std::int64_t output) {
    sums.values[output] = canonical(planes.averaged(sums.values[output], window, row, column, divisor));
  });
  return sums;
}

template <class Scalar = Real>
TensorOf<Scalar> avg_pool2d(const TensorOf<Scalar>& x, const Window& window,
                            Divisor divisor = Divisor::kIncludePadding) {
  return averages_of(pool2d(x, window, std::plus<Scalar>(), Scalar(0.0F)), x.shape, window, divisor);
}
SAMEBITS_PLAIN_OPERATION(avg_pool2d);

// `indices` has dy's shape, whose leading extents are the input's. Each index is -1 or a position within the plane.
template <class Scalar = Real>
TensorOf<Scalar> max_pool2d_grad(const TensorOf<Scalar>& dy, const Indices& indices, const Extents& input_shape) {
  check_tensor("dy", dy);
  check_pooled_rank("dy", dy.shape);
  check_pooled_rank("the input", input_shape);
  check_tensor("indices", indices, dy.shape);
  const Planes planes(input_shape, dy.shape);
  Extents expected = input_shape;
  expected.end()[-2] = planes.out_height;
  expected.end()[-1] = planes.out_width;
  check_shape_is("dy", dy.shape, expected);
  const std::int64_t plane_size = planes.height * planes.width;
  const std::string argument = "an entry of indices";
  for (const std::int64_t index : indices.values) check_range(argument, index, -1, plane_size - 1);

  const DefaultFloatMode mode;
  TensorOf<Scalar> dx = zeros<Scalar>(input_shape);
  for (std::int64_t output = 0; output < std::ssize(dy.values); ++output) {
    if (indices.values[output] < 0) continue;
    const std::int64_t plane = output / (planes.out_height * planes.out_width);
    Scalar& cell = dx.values[plane * plane_size + indices.values[output]];
    cell = cell + dy.values[output];
  }
  for (Scalar& value : dx.values) value = canonical(value);
  return dx;
}
SAMEBITS_PLAIN_OPERATION(max_pool2d_grad);

template <class Scalar = Real>
TensorOf<Scalar> avg_pool2d_grad(const TensorOf<Scalar>& dy, const Extents& input_shape, const Window& window,
                                 Divisor divisor = Divisor::kIncludePadding) {
  check_tensor("dy", dy, pool2d_shape(input_shape, window));
  const DefaultFloatMode mode;
  const Planes planes(input_shape, dy.shape);
  TensorOf<Scalar> dx = zeros<Scalar>(input_shape);
  planes.for_each_window([&](std::int64_t start, std::int64_t row, std::int64_t column, std::int64_t output) {
    const Scalar share = planes.averaged(dy.values[output], window, row, column, divisor);
    for (const std::int64_t position : planes.cells(window, row, column)) {
      dx.values[start + position] = dx.values[start + position] + share;
    }
  });
  for (Scalar& value : dx.values) value = canonical(value);
  return dx;
}
SAMEBITS_PLAIN_OPERATION(avg_pool2d_grad);

}  // namespace samebits::reference
