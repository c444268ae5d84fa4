#pragma once

#include "samebits/elementwise.hpp"

// The activations besides `relu` and `tanh`. docs/functions.md gives their steps.
namespace samebits {

/// Which function `gelu` is.
enum class GeluForm {
  erf,   ///< `x` times the normal distribution of `x`.
  tanh,  ///< `x (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))) / 2`.
};

/// 1 / (1 + e^-x) for each element.
SAMEBITS_API void sigmoid(const ConstView& input, const View& output, const Options& options = {});
/// `sigmoid` into a new tensor.
SAMEBITS_API Tensor sigmoid(const ConstView& input, const Options& options = {});

/// Each element times its sigmoid.
SAMEBITS_API void silu(const ConstView& input, const View& output, const Options& options = {});
/// `silu` into a new tensor.
SAMEBITS_API Tensor silu(const ConstView& input, const Options& options = {});

/// x + 3, held between 0 and 6, over 6.
SAMEBITS_API void hardsigmoid(const ConstView& input, const View& output, const Options& options = {});
/// `hardsigmoid` into a new tensor.
SAMEBITS_API Tensor hardsigmoid(const ConstView& input, const Options& options = {});

/// Each element times x + 3 held between 0 and 6, over 6.
SAMEBITS_API void hardswish(const ConstView& input, const View& output, const Options& options = {});
/// `hardswish` into a new tensor.
SAMEBITS_API Tensor hardswish(const ConstView& input, const Options& options = {});

/// The Gaussian error linear unit of each element.
SAMEBITS_API void gelu(const ConstView& input, GeluForm form, const View& output, const Options& options = {});
/// `gelu` into a new tensor.
SAMEBITS_API Tensor gelu(const ConstView& input, GeluForm form, const Options& options = {});

/// `log(1 + e^(beta x)) / beta`, or `x` where `beta x` is above `threshold`.
SAMEBITS_API void softplus(const ConstView& input, float beta, float threshold, const View& output,
                           const Options& options = {});
/// `softplus` into a new tensor.
SAMEBITS_API Tensor softplus(const ConstView& input, float beta, float threshold, const Options& options = {});

/// Each element, times `negative_slope` unless it is above zero.
SAMEBITS_API void leaky_relu(const ConstView& input, float negative_slope, const View& output,
                             const Options& options = {});
/// `leaky_relu` into a new tensor.
SAMEBITS_API Tensor leaky_relu(const ConstView& input, float negative_slope, const Options& options = {});

/// Each element that is above zero, and `alpha (e^x - 1)` for the others.
SAMEBITS_API void elu(const ConstView& input, float alpha, const View& output, const Options& options = {});
/// `elu` into a new tensor.
SAMEBITS_API Tensor elu(const ConstView& input, float alpha, const Options& options = {});

/// Each element, raised to `min` if it is below, and then lowered to `max` if it is above. Neither may be NaN.
SAMEBITS_API void clamp(const ConstView& input, float min, float max, const View& output, const Options& options = {});
/// `clamp` into a new tensor.
SAMEBITS_API Tensor clamp(const ConstView& input, float min, float max, const Options& options = {});

}  // namespace samebits
