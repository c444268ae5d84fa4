// Convolution, the linear layer and their gradients. Images are [N, C, H, W] or [C, H, W]; N may be 0. Weights are
// [O, C / groups, kernel height, kernel width]. Ceil mode is rejected.
//
// One image and one group must pass the documents' `valid` and `supports_direct` under the widest limits:
// - channels, outputs, height and width are positive, and the span fits the padded extent;
// - those four, and each span, stride and padding, are at most 2^30;
// - the input, the weights (their real taps, not their span) and the output each hold at most 2^30 elements;
// - along each axis, output extent * stride + span is at most 2^31.
#pragma once

#include <optional>

#include "reference/ops/tensor.hpp"
#include "reference/ops/window.hpp"

namespace samebits::reference {

// Wherever weights are an argument, they give the kernel's size and the window's `kernel` fields are not read.
Extents conv2d_shape(const Extents& input_shape, const Extents& weight_shape, const Window& window = {},
                     std::int64_t groups = 1);

Tensor conv2d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias = std::nullopt,
              const Window& window = {}, std::int64_t groups = 1, const Progress& progress = {});

// dy is [N, C, H, W] or [C, H, W], and any extent may be 0. The result is [C].
Tensor bias_gradient(const Tensor& dy, std::int64_t group = kDefaultGroup, const Progress& progress = {});

Tensor weight_gradient(const Tensor& x, const Tensor& dy, const Window& window, std::int64_t groups = 1,
                       std::int64_t group = kDefaultGroup, const Progress& progress = {});

// `height` and `width` are the input's.
Tensor input_gradient(const Tensor& dy, const Tensor& weight, std::int64_t height, std::int64_t width,
                      const Window& window = {}, std::int64_t groups = 1, const Progress& progress = {});

// x is [N, C], weight [O, C], bias [O] and dy [N, O]. An image has one position, so no group size affects the bits.
Tensor linear(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias = std::nullopt,
              const Progress& progress = {});
Tensor linear_bias_gradient(const Tensor& dy, const Progress& progress = {});
Tensor linear_weight_gradient(const Tensor& x, const Tensor& dy, const Progress& progress = {});
Tensor linear_input_gradient(const Tensor& dy, const Tensor& weight, const Progress& progress = {});

}  // namespace samebits::reference
