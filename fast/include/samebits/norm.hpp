#pragma once

#include <optional>

#include "samebits/group.hpp"
#include "samebits/options.hpp"
#include "samebits/partial.hpp"
#include "samebits/tensor.hpp"

namespace samebits {

/// A batch normalisation with stored statistics, as in evaluation mode. Each tensor is `[C]`.
struct BatchNormSpec {
  ConstView mean;                                  ///< Subtracted first.
  ConstView variance;                              ///< Gives the scale, with `epsilon` and `weight`.
  std::optional<ConstView> weight = std::nullopt;  ///< 1 if absent.
  std::optional<ConstView> bias = std::nullopt;    ///< Nothing is added if absent.
  float epsilon = 1e-5F;                           ///< Added to the variance. Finite and not negative.
};

/// The shape of the result, which is that of `input`: `[N, C, ...]`. Throws Error if `spec` does not fit it.
SAMEBITS_API Shape batch_norm_shape(const Shape& input, const BatchNormSpec& spec);

/// With `scale = weight / sqrt(variance + epsilon)` for each channel, gives `(x - mean) * scale + bias`. Each of those
/// six steps is rounded to float32.
SAMEBITS_API void batch_norm(const ConstView& input, const BatchNormSpec& spec, const View& output,
                             const Options& options = {});

/// `batch_norm` into a new tensor.
SAMEBITS_API Tensor batch_norm(const ConstView& input, const BatchNormSpec& spec, const Options& options = {});

/// The shape of `dy`: `[N, C, ...]`. Throws Error if the other arguments do not fit it.
SAMEBITS_API Shape batch_norm_input_grad_shape(const Shape& dy, const Shape& variance,
                                               const std::optional<Shape>& weight, float epsilon);

/// The gradient for the input of `batch_norm`, whose statistics are constants: `dy * scale`.
SAMEBITS_API void batch_norm_input_grad(const ConstView& dy, const ConstView& variance,
                                        const std::optional<ConstView>& weight, float epsilon, const View& output,
                                        const Options& options = {});

/// `batch_norm_input_grad` into a new tensor.
SAMEBITS_API Tensor batch_norm_input_grad(const ConstView& dy, const ConstView& variance,
                                          const std::optional<ConstView>& weight, float epsilon,
                                          const Options& options = {});

/// `[C]` for a `dy` of `[N, C, ...]`. Throws Error if it has fewer than two axes.
SAMEBITS_API Shape batch_norm_bias_grad_shape(const Shape& dy);

/// The gradient for the bias of `batch_norm`, which is `conv2d_bias_grad` of `dy`. Unless `dy` has four axes, all the
/// cells of one channel of one image count as one row.
SAMEBITS_API void batch_norm_bias_grad(const ConstView& dy, std::int64_t group, const View& output,
                                       const Options& options = {});

/// `batch_norm_bias_grad` into a new tensor.
SAMEBITS_API Tensor batch_norm_bias_grad(const ConstView& dy, std::int64_t group = kDefaultGroup,
                                         const Options& options = {});

/// The part of `batch_norm_bias_grad` for `images`. `dy` holds just those images.
SAMEBITS_API PartialGradient batch_norm_bias_grad_partial(const ConstView& dy, const ImageRange& images,
                                                          std::int64_t group = kDefaultGroup,
                                                          const Options& options = {});

/// `[C]` for an `input` and a `dy` of `[N, C, ...]`. Throws Error if the arguments do not fit each other.
SAMEBITS_API Shape batch_norm_weight_grad_shape(const Shape& input, const Shape& dy, const Shape& mean,
                                                const Shape& variance, float epsilon);

/// The gradient for the weight of `batch_norm`: `batch_norm_bias_grad` of the products `dy * y`, where `y` is the input
/// normalised with neither weight nor bias. The products take working memory of the input's size.
SAMEBITS_API void batch_norm_weight_grad(const ConstView& input, const ConstView& dy, const ConstView& mean,
                                         const ConstView& variance, float epsilon, std::int64_t group,
                                         const View& output, const Options& options = {});

/// `batch_norm_weight_grad` into a new tensor.
SAMEBITS_API Tensor batch_norm_weight_grad(const ConstView& input, const ConstView& dy, const ConstView& mean,
                                           const ConstView& variance, float epsilon, std::int64_t group = kDefaultGroup,
                                           const Options& options = {});

/// The part of `batch_norm_weight_grad` for `images`. `input` and `dy` hold just those images.
SAMEBITS_API PartialGradient batch_norm_weight_grad_partial(const ConstView& input, const ConstView& dy,
                                                            const ConstView& mean, const ConstView& variance,
                                                            float epsilon, const ImageRange& images,
                                                            std::int64_t group = kDefaultGroup,
                                                            const Options& options = {});

}  // namespace samebits
