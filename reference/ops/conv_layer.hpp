// The sizes of a convolution, its rules, and where its terms lie. One image and one group must pass the documents'
// `valid` and `supports_direct` under the widest limits:
// - channels, outputs, height and width are positive, and the span fits the padded extent;
// - those four, and each span, stride and padding, are at most 2^30;
// - the input, the weights (their real taps, not their span) and the output each hold at most 2^30 elements;
// - along each axis, output extent * stride + span is at most 2^31.
#pragma once

#include <cstdint>

#include "reference/ops/tensor.hpp"
#include "reference/ops/window.hpp"

namespace samebits::reference {

// [N, C, H, W], or [C, H, W] for one image.
struct Images {
  bool batched;
  std::int64_t count;
  std::int64_t channels;
  std::int64_t height;
  std::int64_t width;

  static Images of(const char* argument, const Extents& shape);

  Extents shape() const { return batched ? Extents{count, channels, height, width} : Extents{channels, height, width}; }

  // +0.0 outside the plane.
  template <class Scalar>
  Scalar sample(const TensorOf<Scalar>& tensor, std::int64_t image, std::int64_t channel, std::int64_t y,
                std::int64_t x) const {
    if (y < 0 || y >= height || x < 0 || x >= width) return Scalar(0.0F);
    return tensor.values[((image * channels + channel) * height + y) * width + x];
  }
};

// The sizes of a convolution that has been admitted.
struct ConvLayer {
  ConvLayer(const Images& images, std::int64_t outputs, const Window& conv_window, std::int64_t groups);

  // Each of these checks the shapes that it is given against each other. Weights give the kernel's size.
  static ConvLayer of_weights(const Images& input, const Extents& weight, Window window, std::int64_t groups);
  static ConvLayer of_input_grad(const Extents& dy, const Extents& weight, std::int64_t height, std::int64_t width,
                                 const Window& window, std::int64_t groups);
  static ConvLayer of_weight_grad(const Extents& x, const Extents& dy, const Window& window, std::int64_t groups);

  Extents weight_shape() const { return {output.channels, group_inputs, window.rows.kernel, window.columns.kernel}; }

  // `channel` counts from the first input channel of the output's group.
  std::int64_t weight_index(std::int64_t output_channel, std::int64_t channel, std::int64_t ky, std::int64_t kx) const {
    return ((output_channel * group_inputs + channel) * window.rows.kernel + ky) * window.columns.kernel + kx;
  }

  // The input value under one tap of one output cell.
  template <class Scalar>
  Scalar under_tap(const TensorOf<Scalar>& x, std::int64_t image, std::int64_t output_channel, std::int64_t row,
                   std::int64_t column, std::int64_t channel, std::int64_t ky, std::int64_t kx) const {
    return input.sample(x, image, output_channel / group_outputs * group_inputs + channel,
                        window.rows.coordinate(row, ky), window.columns.coordinate(column, kx));
  }

  Images input;
  Images output;
  Window window;  // with "same" padding turned into numbers
  std::int64_t group_inputs = 0;
  std::int64_t group_outputs = 0;
};

}  // namespace samebits::reference
