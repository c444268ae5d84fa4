// Convolution along the last one, two or three axes, and its transpose.
#pragma once

#include "reference/ops/orders.hpp"
#include "reference/ops/spatial.hpp"

namespace samebits::reference {

// A layer, forward or transposed. The kernels of its axes are those of the weights.
struct LayerNd {
  WindowAxes axes;
  std::int64_t groups = 1;
  bool is_transposed = false;
  Extents output_padding = {0};
  bool fused = false;
};

inline Extents output_extents(const Extents& from, const LayerNd& layer) {
  Extents to;
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    const WindowAxis& window = layer.axes[axis];
    const std::int64_t more = for_each_axis("output_padding", layer.output_padding, from.size())[axis];
    check_range("an extent", from[axis], 1, INT32_MAX);
    for (const std::int64_t field : {window.stride, window.dilation, window.pad_before + 1})
      check_range("a field of the window", field, 1, INT32_MAX);
    check_range("output_padding", more, 0, layer.is_transposed ? window.stride - 1 : 0);
    to.push_back(layer.is_transposed ? (from[axis] - 1) * window.stride + window.span() + more - 2 * window.pad_before
                                     : window_count(from[axis], window, false, "extent"));
    check_range("an extent of the result", to.back(), 1, INT32_MAX);
  }
  return to;
}

// The input cell that a tap of an output cell reads: -1 outside the input, and nothing between a transposed layer's
// strides.
inline std::optional<std::int64_t> cell_under(const LayerNd& layer, const Extents& from, const Extents& output,
                                              const Extents& tap) {
  std::int64_t cell = 0;
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    const WindowAxis& window = layer.axes[axis];
    const std::optional at = layer.is_transposed ? window.window_with_tap(output[axis], tap[axis])
                                                 : window.coordinate(output[axis], tap[axis]);
    if (!at) return std::nullopt;
    cell = cell < 0 || *at < 0 || *at >= from[axis] ? -1 : cell * from[axis] + *at;
  }
  return cell;
}

template <class Scalar>
TensorOf<Scalar> conv_nd(const TensorOf<Scalar>& x, const TensorOf<Scalar>& w, const OptionalTensor<Scalar>& bias,
                         LayerNd layer) {
  const std::size_t rank = layer.axes.size();
  if (x.shape.size() != rank + 1 && x.shape.size() != rank + 2)
    reject_shape("x", x.shape, "it has the wrong number of axes");
  if (w.shape.size() != rank + 2 || w.values.empty())
    reject_shape("w", w.shape, "it has the wrong number of axes, or is empty");
  const std::int64_t inputs = x.shape.end()[-1 - rank], groups = layer.groups;
  if (groups < 1 || w.shape[0] % groups != 0 || inputs != (layer.is_transposed ? w.shape[0] : w.shape[1] * groups)) {
    reject_shape("w", w.shape, "it must fit the input's channels and the groups");
  }
  const std::int64_t outputs = layer.is_transposed ? w.shape[1] * groups : w.shape[0];
  if (bias) check_tensor("bias", *bias, {outputs});
  const Extents from(x.shape.end() - rank, x.shape.end()), kernel(w.shape.begin() + 2, w.shape.end());
  for (std::size_t axis = 0; axis < rank; ++axis) layer.axes[axis].kernel = kernel[axis];
  const Extents to = output_extents(from, layer);
  Extents shape(x.shape.begin(), x.shape.end() - rank - 1);
  shape.push_back(outputs);
  shape.insert(shape.end(), to.begin(), to.end());

  const DefaultFloatMode mode;
  TensorOf<Scalar> y = zeros<Scalar>(shape);
  const std::int64_t taps = element_count(kernel), cells = element_count(from), places = element_count(to);
  const std::int64_t group_inputs = inputs / groups, group_outputs = outputs / groups;
  for (std::int64_t cell = 0; cell < std::ssize(y.values); ++cell) {
    const std::int64_t image = cell / places / outputs, output = cell / places % outputs;
    std::vector<std::optional<std::int64_t>> under;
    for (std::int64_t tap = 0; tap < taps; ++tap) {
      under.push_back(cell_under(layer, from, coordinates_of(cell % places, to), coordinates_of(tap, kernel)));
    }
    Sequence<Scalar> products(layer.fused);
    for (std::int64_t member = 0; member < group_inputs; ++member) {
      const std::int64_t input = output / group_outputs * group_inputs + member;
      const std::int64_t filter =
          layer.is_transposed ? input * group_outputs + output % group_outputs : output * group_inputs + member;
      for (std::int64_t turn = 0; turn < taps; ++turn) {
        const std::int64_t tap = layer.is_transposed ? taps - 1 - turn : turn;
        if (!under[tap]) continue;
        products.add_product(*under[tap] < 0 ? Scalar(0.0F) : x.values[(image * inputs + input) * cells + *under[tap]],
                             w.values[filter * taps + tap]);
      }
    }
    y.values[cell] = canonical(bias ? products.total() + bias->values[output] : products.total());
  }
  return y;
}

}  // namespace samebits::reference
