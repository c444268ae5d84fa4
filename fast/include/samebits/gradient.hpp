#pragma once

#include "samebits/fused.hpp"
#include "samebits/group.hpp"
#include "samebits/options.hpp"
#include "samebits/tensor.hpp"
#include "samebits/window.hpp"

// A parameter's gradient cuts each image's output plane into runs of at most `group` positions, adds each run left to
// right from +0.0, adds the runs in pairs, and adds the images in pairs.
namespace samebits {

/// `[O]` for a `dy` of `[N, O, H, W]` or `[O, H, W]`. Throws Error for another rank.
SAMEBITS_API Shape conv2d_bias_grad_shape(const Shape& dy);

/// The gradient for a convolution's bias.
SAMEBITS_API void conv2d_bias_grad(const ConstView& dy, std::int64_t group, const View& output,
                                   const Options& options = {});

/// `conv2d_bias_grad` into a new tensor.
SAMEBITS_API Tensor conv2d_bias_grad(const ConstView& dy, std::int64_t group = kDefaultGroup,
                                     const Options& options = {});

/// The convolution whose weight gradient is wanted.
struct WeightGradSpec {
  Size2 kernel = 1;                    ///< The last two extents of the weights.
  ConvWindow window = {};              ///< As in the forward pass.
  std::int64_t group = kDefaultGroup;  ///< The most positions in a run. At least 1.
};

/// `[O, C / groups, KH, KW]`. Throws Error if `dy` does not have the shape of the convolution of `input`.
SAMEBITS_API Shape conv2d_weight_grad_shape(const Shape& input, const Shape& dy, const WeightGradSpec& spec);

/// The gradient for a convolution's weights: the bias gradient's traversal over the terms `dy * x`.
SAMEBITS_API void conv2d_weight_grad(const ConstView& input, const ConstView& dy, const WeightGradSpec& spec,
                                     const View& output, const Options& options = {});

/// `conv2d_weight_grad` into a new tensor.
SAMEBITS_API Tensor conv2d_weight_grad(const ConstView& input, const ConstView& dy, const WeightGradSpec& spec,
                                       const Options& options = {});

/// `conv2d_weight_grad` in either order.
SAMEBITS_API void conv2d_weight_grad(const ConstView& input, const ConstView& dy, const WeightGradSpec& spec,
                                     Fused fused, const View& output, const Options& options = {});

/// `conv2d_weight_grad` in either order, into a new tensor.
SAMEBITS_API Tensor conv2d_weight_grad(const ConstView& input, const ConstView& dy, const WeightGradSpec& spec,
                                       Fused fused, const Options& options = {});

/// `[O]` for a `dy` of `[..., O]`, whose leading axes number the rows.
SAMEBITS_API Shape linear_bias_grad_shape(const Shape& dy);

/// The gradient for a linear layer's bias. Each row is an image of one position, so no `group` could change it.
SAMEBITS_API void linear_bias_grad(const ConstView& dy, const View& output, const Options& options = {});

/// `linear_bias_grad` into a new tensor.
SAMEBITS_API Tensor linear_bias_grad(const ConstView& dy, const Options& options = {});

/// `[O, C]` for an `input` of `[..., C]` and a `dy` of `[..., O]`. Throws Error if their leading axes differ.
SAMEBITS_API Shape linear_weight_grad_shape(const Shape& input, const Shape& dy);

/// The gradient for a linear layer's weights. The rows are added in pairs. No product is added to anything but +0.0,
/// so these are the bits of the fused order too.
SAMEBITS_API void linear_weight_grad(const ConstView& input, const ConstView& dy, const View& output,
                                     const Options& options = {});

/// `linear_weight_grad` into a new tensor.
SAMEBITS_API Tensor linear_weight_grad(const ConstView& input, const ConstView& dy, const Options& options = {});

}  // namespace samebits
