#pragma once

#include <cstdint>
#include <string_view>

#include "samebits/shape.hpp"
#include "samebits/window.hpp"

namespace samebits::fast {

// Tap `t` of output `i` reads input `i * stride + t * dilation - pad_before`.
struct ConvAxis {
  std::int64_t input = 1;
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t pad_before = 0;
  std::int64_t pad_after = 0;
  std::int64_t output = 1;

  bool is_covered() const {
    return output == 1 && kernel == input && pad_before == 0 && (dilation == 1 || kernel == 1);
  }
  bool is_pointwise() const { return stride == 1 && picks_cells(); }
  // Whether the windows are the input's first cell and every `stride`-th after it.
  bool picks_cells() const { return kernel == 1 && pad_before == 0 && output == (input - 1) / stride + 1; }
  bool is_one_cell() const { return input == 1 && is_covered(); }
};

// A convolution that has been admitted: one group of one image passes `valid` and `supports_direct` under the widest
// limits, and input, weights and output are each within kMaxElements. Only `images` can be 0.
struct ConvGeometry {
  bool batched = true;  // False for `[C, H, W]`.
  std::int64_t images = 1;
  std::int64_t groups = 1;
  std::int64_t group_inputs = 1;
  std::int64_t group_outputs = 1;
  ConvAxis rows = {};
  ConvAxis columns = {};
  bool packed_admitted = false;  // `supports_packed` holds too.

  std::int64_t input_channels() const { return groups * group_inputs; }
  std::int64_t output_channels() const { return groups * group_outputs; }
  std::int64_t input_plane() const { return rows.input * columns.input; }
  std::int64_t output_plane() const { return rows.output * columns.output; }
  std::int64_t taps() const { return rows.kernel * columns.kernel; }

  // Whether each image is one window that covers it exactly, which makes the layer a linear one.
  bool is_linear() const { return groups == 1 && rows.is_covered() && columns.is_covered(); }
  // Whether each output cell reads just the input cells at its own place.
  bool is_pointwise() const { return rows.is_pointwise() && columns.is_pointwise(); }

  // The same layer, with a plane that is one column, or that no window spans, taken as one long row.
  ConvGeometry as_one_row() const {
    ConvGeometry flat = *this;
    if (is_pointwise()) flat.columns = {.input = input_plane(), .output = input_plane()};
    if (columns.is_one_cell()) flat.columns = rows;
    if (is_pointwise() || columns.is_one_cell()) flat.rows = {};
    return flat;
  }

  Shape input_shape() const;
  Shape weight_shape() const;
  Shape output_shape() const;
};

// Each of these throws Error unless the convolution is admitted.

// From the shapes of the input and the weights.
ConvGeometry conv_geometry(const Shape& input, const Shape& weight, const ConvWindow& window);

// From the shapes of the input and of `dy`, which must be the output's.
ConvGeometry weight_grad_geometry(const Shape& input, const Shape& dy, Size2 kernel, const ConvWindow& window);

// From the shapes of `dy`, which must be the output's, and the weights.
ConvGeometry input_grad_geometry(const Shape& dy, const Shape& weight, Size2 input_size, const ConvWindow& window);

// Throws Error unless the shape is that of weights, with outputs that `groups` divides.
void check_weight_shape(const Shape& weight, std::int64_t groups);

}  // namespace samebits::fast
