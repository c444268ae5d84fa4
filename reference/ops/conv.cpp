#include "reference/ops/conv.hpp"

#include "reference/ops/arithmetic.hpp"
#include "reference/ops/checks.hpp"
#include "reference/ops/conv_layer.hpp"

namespace samebits::reference {
namespace {

void check_weight_rank(const Extents& shape) {
  element_count(shape, "weight");
  if (shape.size() != 4) {
    reject("the shape of weight", to_text(shape), "it must be [O, C / groups, kernel height, kernel width]");
  }
}

ConvLayer layer_with_weights(const Images& input, const Extents& weight_shape, Window window, std::int64_t groups) {
  check_weight_rank(weight_shape);
  window.rows.kernel = weight_shape[2];
  window.columns.kernel = weight_shape[3];
  const ConvLayer layer(input, weight_shape[0], window, groups);
  check_shape_is("weight", weight_shape, layer.weight_shape());
  return layer;
}

// The images whose cells are value_at(image, channel, row, column).
template <class ValueAt>
Tensor tabulate(const Images& images, const Progress& progress, const ValueAt& value_at) {
  const DefaultFloatMode mode;
  Tensor result = zeros(images.shape());
  std::size_t cell = 0;
  for (std::int64_t image = 0; image < images.count; ++image) {
    for (std::int64_t channel = 0; channel < images.channels; ++channel) {
      for (std::int64_t row = 0; row < images.height; ++row) {
        for (std::int64_t column = 0; column < images.width; ++column) {
          result.values[cell++] = canonical(value_at(image, channel, row, column));
        }
      }
      report(progress, cell, result.values.size());
    }
  }
  return result;
}

// The window that puts `tap` on an input coordinate, which may lie outside the output. None between strides.
std::optional<std::int64_t> window_with_tap(const WindowAxis& axis, std::int64_t coordinate, std::int64_t tap) {
  const std::int64_t start = coordinate + axis.pad_before - tap * axis.dilation;
  if (start % axis.stride != 0) return std::nullopt;
  return start / axis.stride;
}

}  // namespace

Extents conv2d_shape(const Extents& input_shape, const Extents& weight_shape, const Window& window,
                     std::int64_t groups) {
  return layer_with_weights(Images::of("x", input_shape), weight_shape, window, groups).output.shape();
}

Tensor conv2d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias, const Window& window,
              std::int64_t groups, const Progress& progress) {
  check_tensor("x", x);
  check_tensor("weight", weight);
  const ConvLayer layer = layer_with_weights(Images::of("x", x.shape), weight.shape, window, groups);
  if (bias) {
    check_tensor("bias", *bias);
    check_shape_is("bias", bias->shape, {layer.output.channels});
  }
  return tabulate(layer.output, progress,
                  [&](std::int64_t image, std::int64_t o, std::int64_t row, std::int64_t column) {
                    float total = 0.0F;
                    for (std::int64_t c = 0; c < layer.group_inputs; ++c) {
                      for (std::int64_t ky = 0; ky < layer.window.rows.kernel; ++ky) {
                        for (std::int64_t kx = 0; kx < layer.window.columns.kernel; ++kx) {
                          total += layer.under_tap(x, image, o, row, column, c, ky, kx) *
                                   weight.values[layer.weight_index(o, c, ky, kx)];
                        }
                      }
                    }
                    return bias ? total + bias->values[o] : total;
                  });
}

Tensor input_gradient(const Tensor& dy, const Tensor& weight, std::int64_t height, std::int64_t width,
                      const Window& window, std::int64_t groups, const Progress& progress) {
  check_tensor("dy", dy);
  check_tensor("weight", weight);
  check_weight_rank(weight.shape);
  // There are no more groups than outputs, which keeps the product below in range.
  check_range("groups", groups, 1, std::max<std::int64_t>(weight.shape[0], 1));
  const Images given = Images::of("dy", dy.shape);
  const Images input{given.batched, given.count, weight.shape[1] * groups, height, width};
  const ConvLayer layer = layer_with_weights(input, weight.shape, window, groups);
  check_shape_is("dy", dy.shape, layer.output.shape());
  return tabulate(input, progress, [&](std::int64_t image, std::int64_t channel, std::int64_t y, std::int64_t x) {
    const std::int64_t first_output = channel / layer.group_inputs * layer.group_outputs;
    const std::int64_t c = channel % layer.group_inputs;
    float total = 0.0F;
    for (std::int64_t o = first_output; o < first_output + layer.group_outputs; ++o) {
      for (std::int64_t ky = layer.window.rows.kernel - 1; ky >= 0; --ky) {
        const std::optional<std::int64_t> row = window_with_tap(layer.window.rows, y, ky);
        if (!row) continue;
        for (std::int64_t kx = layer.window.columns.kernel - 1; kx >= 0; --kx) {
          const std::optional<std::int64_t> column = window_with_tap(layer.window.columns, x, kx);
          if (!column) continue;
          total += layer.output.sample(dy, image, o, *row, *column) * weight.values[layer.weight_index(o, c, ky, kx)];
        }
      }
    }
    return total;
  });
}

}  // namespace samebits::reference
