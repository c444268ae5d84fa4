// Adaptive average pooling over the last two axes, and its gradient. The extents of both planes are from 1 to 2^31 - 1.
#pragma once

#include <cstdint>

#include "reference/ops/orders.hpp"
#include "reference/ops/pool.hpp"

namespace samebits::reference {

inline Extents adaptive_pool2d_shape(const Extents& input_shape, std::int64_t height, std::int64_t width) {
  check_pooled_rank("x", input_shape);
  for (const std::int64_t extent : {input_shape.end()[-2], input_shape.back(), height, width}) {
    check_range("an extent of a plane", extent, 1, (std::int64_t{1} << 31) - 1);
  }
  Extents shape = input_shape;
  shape.end()[-2] = height;
  shape.end()[-1] = width;
  if (element_count(shape, "the result") > std::int64_t{1} << 34) {
    reject_shape("the result", shape, "it may hold at most 2^34 elements");
  }
  return shape;
}

// The cells under one output, which is given by its offset in the result.
struct AdaptiveWindow {
  AdaptiveWindow(const Planes& planes, std::int64_t output) {
    const std::int64_t row = output / planes.out_width % planes.out_height, column = output % planes.out_width;
    start = output / planes.out_width / planes.out_height * planes.height * planes.width;
    top = row * planes.height / planes.out_height;
    bottom = ((row + 1) * planes.height + planes.out_height - 1) / planes.out_height;
    left = column * planes.width / planes.out_width;
    right = ((column + 1) * planes.width + planes.out_width - 1) / planes.out_width;
  }

  float count() const { return static_cast<float>((bottom - top) * (right - left)); }

  std::int64_t start, top, bottom, left, right;
};

template <class Scalar = Real>
TensorOf<Scalar> adaptive_avg_pool2d(const TensorOf<Scalar>& x, std::int64_t height, std::int64_t width) {
  check_tensor("x", x);
  TensorOf<Scalar> y = zeros<Scalar>(adaptive_pool2d_shape(x.shape, height, width));
  const Planes planes(x.shape, y.shape);
  const DefaultFloatMode mode;
  for (std::int64_t output = 0; output < std::ssize(y.values); ++output) {
    const AdaptiveWindow window(planes, output);
    Sequence<Scalar> lines;
    for (std::int64_t i = window.top; i < window.bottom; ++i) {
      Sequence<Scalar> line;
      for (std::int64_t j = window.left; j < window.right; ++j) line.add(x.values[window.start + i * planes.width + j]);
      lines.add(line.total());
    }
    y.values[output] = canonical(lines.total() / Scalar(window.count()));
  }
  return y;
}
SAMEBITS_PLAIN_OPERATION(adaptive_avg_pool2d);

template <class Scalar = Real>
TensorOf<Scalar> adaptive_avg_pool2d_grad(const TensorOf<Scalar>& dy, const Extents& input_shape) {
  check_pooled_rank("dy", dy.shape);
  check_tensor("dy", dy, adaptive_pool2d_shape(input_shape, dy.shape.end()[-2], dy.shape.back()));
  const Planes planes(input_shape, dy.shape);
  const DefaultFloatMode mode;
  TensorOf<Scalar> dx = zeros<Scalar>(input_shape);
  for (std::int64_t output = std::ssize(dy.values) - 1; output >= 0; --output) {
    Heartbeat::beat();
    const AdaptiveWindow window(planes, output);
    const Scalar share = dy.values[output] / Scalar(window.count());
    for (std::int64_t i = window.top; i < window.bottom; ++i) {
      for (std::int64_t j = window.left; j < window.right; ++j) {
        Scalar& cell = dx.values[window.start + i * planes.width + j];
        cell = cell + share;
      }
    }
  }
  for (Scalar& value : dx.values) value = canonical(value);
  return dx;
}
SAMEBITS_PLAIN_OPERATION(adaptive_avg_pool2d_grad);

}  // namespace samebits::reference
