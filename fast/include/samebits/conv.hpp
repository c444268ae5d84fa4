#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "samebits/fused.hpp"
#include "samebits/options.hpp"
#include "samebits/tensor.hpp"
#include "samebits/window.hpp"

// Images are `[N, C, H, W]`, or `[C, H, W]` for one; weights are `[O, C / groups, KH, KW]`; a bias is `[O]`.
// Each product is rounded before it is added, unless a call takes `fused` and that is `Fused::yes`.
namespace samebits {

/// A bias, or `std::nullopt` for none.
using OptionalBias = std::optional<ConstView>;

namespace fast {
struct WeightStore;
}  // namespace fast

/// A copy of a layer's weights in the layout that the kernels read, which spares each call that rearranging. It gives
/// the same bits as the plain weights, with any input, window, instruction set and thread count. It never changes, so
/// any number of calls may use it at once, and copies share their memory.
class SAMEBITS_API PackedWeights {
 public:
  /// Packs `[O, C / groups, KH, KW]` for `conv2d`, or `[O, C]` for `linear`. Throws Error for any other rank, an extent
  /// of 0, or `groups` that does not divide `O` or, for `linear`, is not 1.
  explicit PackedWeights(const ConstView& weight, std::int64_t groups = 1, const Options& options = {});
  /// Shares the memory of `other`. A move does the same, so no PackedWeights is ever empty.
  PackedWeights(const PackedWeights& other) = default;
  /// Shares the memory of `other`.
  PackedWeights& operator=(const PackedWeights& other) = default;

  /// The shape of the weights that were packed.
  const Shape& shape() const noexcept;
  /// The groups that they were packed for. A convolution's window must name the same number.
  std::int64_t groups() const noexcept;

 private:
  friend struct fast::WeightStore;
  std::shared_ptr<const fast::WeightStore> store_;
};

/// The padding that PyTorch calls "same": under it the result's planes are as large as the input's. An odd cell goes
/// below or after. Assign it to `window.padding`, for the convolution and for its gradients; "valid" is a padding of 0.
/// Reads the window's stride, which must be 1, and its dilation. Throws Error if they or `kernel` are out of range.
SAMEBITS_API Padding same_padding(Size2 kernel, const ConvWindow& window = {});

/// The shape of a convolution's result. Throws Error if the shapes do not fit or are past the limits.
SAMEBITS_API Shape conv2d_shape(const Shape& input, const Shape& weight, const ConvWindow& window = {});

/// From +0.0, adds `x * w` by input channel, kernel row and kernel column, and then the bias.
SAMEBITS_API void conv2d(const ConstView& input, const ConstView& weight, const OptionalBias& bias,
                         const ConvWindow& window, const View& output, const Options& options = {});

/// `conv2d` into a new tensor.
SAMEBITS_API Tensor conv2d(const ConstView& input, const ConstView& weight, const OptionalBias& bias = std::nullopt,
                           const ConvWindow& window = {}, const Options& options = {});

/// `conv2d` with packed weights.
SAMEBITS_API void conv2d(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias,
                         const ConvWindow& window, const View& output, const Options& options = {});

/// `conv2d` with packed weights into a new tensor.
SAMEBITS_API Tensor conv2d(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias = std::nullopt,
                           const ConvWindow& window = {}, const Options& options = {});

/// `conv2d` in either order.
SAMEBITS_API void conv2d(const ConstView& input, const ConstView& weight, const OptionalBias& bias,
                         const ConvWindow& window, Fused fused, const View& output, const Options& options = {});

/// `conv2d` in either order, into a new tensor.
SAMEBITS_API Tensor conv2d(const ConstView& input, const ConstView& weight, const OptionalBias& bias,
                           const ConvWindow& window, Fused fused, const Options& options = {});

/// `conv2d` with packed weights, in either order.
SAMEBITS_API void conv2d(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias,
                         const ConvWindow& window, Fused fused, const View& output, const Options& options = {});

/// `conv2d` with packed weights, in either order, into a new tensor.
SAMEBITS_API Tensor conv2d(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias,
                           const ConvWindow& window, Fused fused, const Options& options = {});

/// The shape of the input gradient for images whose planes are `input_size`. Throws Error if `dy` does not have the
/// shape of their convolution.
SAMEBITS_API Shape conv2d_input_grad_shape(const Shape& dy, const Shape& weight, Size2 input_size,
                                           const ConvWindow& window = {});

/// The gradient for the input, into `dx`, which has the input's shape. From +0.0, adds `dy * w` by output channel
/// ascending, then kernel row and kernel column descending.
SAMEBITS_API void conv2d_input_grad(const ConstView& dy, const ConstView& weight, const ConvWindow& window,
                                    const View& dx, const Options& options = {});

/// `conv2d_input_grad` into a new tensor whose planes are `input_size`.
SAMEBITS_API Tensor conv2d_input_grad(const ConstView& dy, const ConstView& weight, Size2 input_size,
                                      const ConvWindow& window = {}, const Options& options = {});

/// `conv2d_input_grad` in either order.
SAMEBITS_API void conv2d_input_grad(const ConstView& dy, const ConstView& weight, const ConvWindow& window, Fused fused,
                                    const View& dx, const Options& options = {});

/// `conv2d_input_grad` in either order, into a new tensor.
SAMEBITS_API Tensor conv2d_input_grad(const ConstView& dy, const ConstView& weight, Size2 input_size,
                                      const ConvWindow& window, Fused fused, const Options& options = {});

/// The shape of a linear layer's result: `[..., C]` under weights `[O, C]` gives `[..., O]`. The leading axes, of which
/// there may be none, number the rows. Throws Error unless the weights hold from 1 to 2^30 elements.
SAMEBITS_API Shape linear_shape(const Shape& input, const Shape& weight);

/// For each row, from +0.0, adds `x * w` by column, and then the bias. These are the bits of a 1x1 convolution.
SAMEBITS_API void linear(const ConstView& input, const ConstView& weight, const OptionalBias& bias, const View& output,
                         const Options& options = {});

/// `linear` into a new tensor.
SAMEBITS_API Tensor linear(const ConstView& input, const ConstView& weight, const OptionalBias& bias = std::nullopt,
                           const Options& options = {});

/// `linear` with packed weights.
SAMEBITS_API void linear(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias,
                         const View& output, const Options& options = {});

/// `linear` with packed weights into a new tensor.
SAMEBITS_API Tensor linear(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias = std::nullopt,
                           const Options& options = {});

/// `linear` in either order.
SAMEBITS_API void linear(const ConstView& input, const ConstView& weight, const OptionalBias& bias, Fused fused,
                         const View& output, const Options& options = {});

/// `linear` in either order, into a new tensor.
SAMEBITS_API Tensor linear(const ConstView& input, const ConstView& weight, const OptionalBias& bias, Fused fused,
                           const Options& options = {});

/// `linear` with packed weights, in either order.
SAMEBITS_API void linear(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias, Fused fused,
                         const View& output, const Options& options = {});

/// `linear` with packed weights, in either order, into a new tensor.
SAMEBITS_API Tensor linear(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias, Fused fused,
                           const Options& options = {});

/// The shape of a linear layer's input gradient: `[..., O]` under weights `[O, C]` gives `[..., C]`.
SAMEBITS_API Shape linear_input_grad_shape(const Shape& dy, const Shape& weight);

/// The gradient for a linear layer's input. For each row, from +0.0, adds `dy * w` by output.
SAMEBITS_API void linear_input_grad(const ConstView& dy, const ConstView& weight, const View& dx,
                                    const Options& options = {});

/// `linear_input_grad` into a new tensor.
SAMEBITS_API Tensor linear_input_grad(const ConstView& dy, const ConstView& weight, const Options& options = {});

/// `linear_input_grad` in either order.
SAMEBITS_API void linear_input_grad(const ConstView& dy, const ConstView& weight, Fused fused, const View& dx,
                                    const Options& options = {});

/// `linear_input_grad` in either order, into a new tensor.
SAMEBITS_API Tensor linear_input_grad(const ConstView& dy, const ConstView& weight, Fused fused,
                                      const Options& options = {});

}  // namespace samebits
