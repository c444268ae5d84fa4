#pragma once

#include "samebits/conv.hpp"
#include "samebits/pool.hpp"

// Convolution and pooling along one, two or three axes, in the 2-D orders with an axis fewer or more. Each list of a
// spec has one number for each of those axes, or one for all. Padding is the same on both sides.
namespace samebits {

/// The window of a convolution of `[N, C, ...]`, or of `[C, ...]`.
struct ConvSpecNd {
  std::size_t rank = 2;       ///< The axes that the window slides along: 1, 2 or 3.
  Dims stride = {1};          ///< The step between windows.
  Dims padding = {0};         ///< Cells of +0.0.
  Dims dilation = {1};        ///< The step between a window's cells.
  std::int64_t groups = 1;    ///< Splits the channels into this many independent convolutions.
  Dims output_padding = {0};  ///< Cells added at the end of a transposed convolution. Each is below the stride.
  Fused fused = Fused::no;    ///< The order of the products.
};

/// For weights of `[O, C / groups, ...]`. Throws Error if the arguments do not fit.
SAMEBITS_API Shape conv_nd_shape(const Shape& input, const Shape& weight, const ConvSpecNd& spec);

/// Adds the products in sequence, by input channel and then by the kernel's cells in row-major order, and then the
/// bias.
SAMEBITS_API void conv_nd(const ConstView& input, const ConstView& weight, const OptionalBias& bias,
                          const ConvSpecNd& spec, const View& output, const Options& options = {});
/// `conv_nd` into a new tensor.
SAMEBITS_API Tensor conv_nd(const ConstView& input, const ConstView& weight, const OptionalBias& bias,
                            const ConvSpecNd& spec, const Options& options = {});

/// For weights of `[C, O / groups, ...]`. Throws Error if the arguments do not fit.
SAMEBITS_API Shape conv_transpose_nd_shape(const Shape& input, const Shape& weight, const ConvSpecNd& spec);

/// The order of `conv2d_input_grad`, and then the bias.
SAMEBITS_API void conv_transpose_nd(const ConstView& input, const ConstView& weight, const OptionalBias& bias,
                                    const ConvSpecNd& spec, const View& output, const Options& options = {});
/// `conv_transpose_nd` into a new tensor.
SAMEBITS_API Tensor conv_transpose_nd(const ConstView& input, const ConstView& weight, const OptionalBias& bias,
                                      const ConvSpecNd& spec, const Options& options = {});

/// The windows of a pooling of the last axes.
struct PoolSpecNd {
  std::size_t rank = 2;                        ///< How many axes: 1, 2 or 3.
  Dims kernel = {1};                           ///< Cells in a window.
  Dims stride = {};                            ///< The step between windows; the kernel if empty.
  Dims padding = {0};                          ///< May be more than half the kernel.
  Dims dilation = {1};                         ///< The step between a window's cells.
  bool ceil_mode = false;                      ///< As in PoolWindow.
  Divisor divisor = Divisor::include_padding;  ///< For an average.
  /// If present, the pooling is adaptive and the fields above, but for `rank`, are not read. The windows are then those
  /// of `adaptive_avg_pool2d`.
  std::optional<Dims> output_size = std::nullopt;
};

/// The shape of either pooling. Throws Error if the windows do not fit.
SAMEBITS_API Shape pool_nd_shape(const Shape& input, const PoolSpecNd& spec);

/// Adds along the last axis, then adds those sums along the one before, and so on, and divides once.
SAMEBITS_API void avg_pool_nd(const ConstView& input, const PoolSpecNd& spec, const View& output,
                              const Options& options = {});
/// `avg_pool_nd` into a new tensor.
SAMEBITS_API Tensor avg_pool_nd(const ConstView& input, const PoolSpecNd& spec, const Options& options = {});

/// Each window's maximum, and in `indices` its place among the pooled axes, by the rules of `max_pool2d_with_indices`.
SAMEBITS_API void max_pool_nd(const ConstView& input, const PoolSpecNd& spec, const View& output,
                              const std::optional<IndexView>& indices = std::nullopt, const Options& options = {});
/// `max_pool_nd` into a new tensor.
SAMEBITS_API Tensor max_pool_nd(const ConstView& input, const PoolSpecNd& spec, const Options& options = {});

}  // namespace samebits
