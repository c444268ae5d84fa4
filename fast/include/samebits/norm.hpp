#pragma once

#include <optional>

#include "samebits/options.hpp"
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

}  // namespace samebits
