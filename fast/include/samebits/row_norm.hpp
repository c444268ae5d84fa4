#pragma once

#include <optional>

#include "samebits/options.hpp"
#include "samebits/tensor.hpp"

// Operations that scale each row of a tensor by statistics of that row alone. Their sums are grouped, in runs of 256,
// and their results have the input's shape.
namespace samebits {

/// `e / total` along `axis`, where `e` is `exp(x - max)` and `total` is the sum of `e`.
SAMEBITS_API void softmax(const ConstView& input, std::int64_t axis, const View& output, const Options& options = {});
/// `softmax` into a new tensor.
SAMEBITS_API Tensor softmax(const ConstView& input, std::int64_t axis, const Options& options = {});

/// `(x - max) - log(total)` along `axis`.
SAMEBITS_API void log_softmax(const ConstView& input, std::int64_t axis, const View& output,
                              const Options& options = {});
/// `log_softmax` into a new tensor.
SAMEBITS_API Tensor log_softmax(const ConstView& input, std::int64_t axis, const Options& options = {});

/// Which cells share their statistics.
enum class NormKind {
  layer,  ///< Those of the last `count` axes, whose extents `weight` and `bias` have.
  rms,    ///< The same, with a mean of zero.
  group,  ///< Those of an image of `[N, C, ...]` in one of `count` groups of channels. `weight` and `bias` are `[C]`.
};

/// A layer, RMS or group norm. An instance norm is a group norm with a group for each channel.
struct NormSpec {
  NormKind kind = NormKind::layer;                 ///< Which cells form a row.
  std::int64_t count = 1;                          ///< Of axes or of groups, by `kind`.
  std::optional<ConstView> weight = std::nullopt;  ///< Nothing is multiplied if absent.
  std::optional<ConstView> bias = std::nullopt;    ///< Nothing is added if absent.
  float epsilon = 1e-5F;                           ///< Added to the variance. Finite and not negative.
};

/// Where a norm puts what its gradient needs. Each has `norm_statistics_shape`.
struct NormStatistics {
  std::optional<View> mean = std::nullopt;   ///< Each row's mean.
  std::optional<View> scale = std::nullopt;  ///< Each row's `1 / sqrt(variance + epsilon)`.
};

/// The leading axes of a layer or RMS norm, or `[N, groups]`. Throws Error if `spec` does not fit the input.
SAMEBITS_API Shape norm_statistics_shape(const Shape& input, const NormSpec& spec);

/// `(x - mean) * scale * weight + bias`, with each step rounded. The variance is the mean of the squared differences.
SAMEBITS_API void normalize(const ConstView& input, const NormSpec& spec, const View& output,
                            const NormStatistics& statistics = {}, const Options& options = {});
/// `normalize` into a new tensor.
SAMEBITS_API Tensor normalize(const ConstView& input, const NormSpec& spec, const Options& options = {});

}  // namespace samebits
