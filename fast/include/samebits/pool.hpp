#pragma once

#include "samebits/options.hpp"
#include "samebits/tensor.hpp"
#include "samebits/window.hpp"

// Pooling works on the last two axes of a tensor of rank 2 or more. It folds each window row left to right, and then
// those results top to bottom.
namespace samebits {

/// The most elements in a pooling's result, and the most cells in a window's span or a padded axis.
inline constexpr std::int64_t kMaxPoolElements = std::int64_t{1} << 34;

/// What a maximum does with NaN.
enum class NanPolicy {
  propagate,  ///< A window that holds a NaN gives NaN.
  ignore,     ///< NaNs are passed over; a window of nothing else gives -inf.
};

/// What an average divides by. Cells past the trailing padding, which ceil mode can reach, never count.
enum class Divisor {
  include_padding,  ///< The window's cells inside the padded input.
  exclude_padding,  ///< The window's cells inside the input. An average of none is +0.0.
};

/// A max pooling.
struct MaxPoolSpec {
  PoolWindow window = {};                ///< Where the windows lie.
  NanPolicy nan = NanPolicy::propagate;  ///< What to do with NaN.
};

/// An average pooling.
struct AvgPoolSpec {
  PoolWindow window = {};                      ///< Where the windows lie.
  Divisor divisor = Divisor::include_padding;  ///< What to divide by.
};

/// Maxima and where they were found.
struct MaxPoolResult {
  Tensor values;        ///< The maxima.
  IndexTensor indices;  ///< Their positions within a plane.
};

/// The shape of any pooling of `input` under `window`. Throws Error if the window is not valid or does not fit.
SAMEBITS_API Shape pool2d_shape(const Shape& input, const PoolWindow& window);

/// The maximum of each window, starting from -inf. Of equal values, zeros of both signs included, the first stays.
SAMEBITS_API void max_pool2d(const ConstView& input, const MaxPoolSpec& spec, const View& output,
                             const Options& options = {});

/// `max_pool2d` into a new tensor.
SAMEBITS_API Tensor max_pool2d(const ConstView& input, const MaxPoolSpec& spec, const Options& options = {});

/// `max_pool2d`, and for each output `row * width + column` of the first input cell that holds it, or of the last
/// NaN. The index is -1 if the window holds only padding, or only padding and ignored NaNs.
SAMEBITS_API void max_pool2d_with_indices(const ConstView& input, const MaxPoolSpec& spec, const View& output,
                                          const IndexView& indices, const Options& options = {});

/// `max_pool2d_with_indices` into new tensors.
SAMEBITS_API MaxPoolResult max_pool2d_with_indices(const ConstView& input, const MaxPoolSpec& spec,
                                                   const Options& options = {});

/// The sum of each window from +0.0, divided once by its count.
SAMEBITS_API void avg_pool2d(const ConstView& input, const AvgPoolSpec& spec, const View& output,
                             const Options& options = {});

/// `avg_pool2d` into a new tensor.
SAMEBITS_API Tensor avg_pool2d(const ConstView& input, const AvgPoolSpec& spec, const Options& options = {});

/// The gradient of max pooling, into `dx`, which has the input's shape. From +0.0, each cell adds the `dy` of the
/// windows that selected it, in row-major order. An index of -1 passes nothing; any other outside the plane is an
/// error.
SAMEBITS_API void max_pool2d_grad(const ConstView& dy, const ConstIndexView& indices, const View& dx,
                                  const Options& options = {});

/// `max_pool2d_grad` into a new tensor of shape `input`.
SAMEBITS_API Tensor max_pool2d_grad(const ConstView& dy, const ConstIndexView& indices, const Shape& input,
                                    const Options& options = {});

/// The gradient of average pooling, into `dx`, which has the input's shape. From +0.0, each cell adds `dy / count` of
/// the windows that hold it, in row-major order.
SAMEBITS_API void avg_pool2d_grad(const ConstView& dy, const AvgPoolSpec& spec, const View& dx,
                                  const Options& options = {});

/// `avg_pool2d_grad` into a new tensor of shape `input`.
SAMEBITS_API Tensor avg_pool2d_grad(const ConstView& dy, const AvgPoolSpec& spec, const Shape& input,
                                    const Options& options = {});

/// The shape of an adaptive pooling of `input` to planes of `size`. Throws Error unless both planes have extents from
/// 1 to 2^31 - 1.
SAMEBITS_API Shape adaptive_pool2d_shape(const Shape& input, Size2 size);

/// Averages into the planes of `output`. Of `n` windows over `extent` cells, window `i` runs from `i * extent / n`,
/// rounded down, to `(i + 1) * extent / n`, rounded up. Each is averaged as `avg_pool2d` does.
SAMEBITS_API void adaptive_avg_pool2d(const ConstView& input, const View& output, const Options& options = {});

/// `adaptive_avg_pool2d` into a new tensor whose planes are `size`.
SAMEBITS_API Tensor adaptive_avg_pool2d(const ConstView& input, Size2 size, const Options& options = {});

/// The gradient for its input. From +0.0, each cell adds `dy / count` of its windows, from the last to the first.
SAMEBITS_API void adaptive_avg_pool2d_grad(const ConstView& dy, const View& dx, const Options& options = {});

/// `adaptive_avg_pool2d_grad` into a new tensor of shape `input`.
SAMEBITS_API Tensor adaptive_avg_pool2d_grad(const ConstView& dy, const Shape& input, const Options& options = {});

}  // namespace samebits
