#pragma once

#include "samebits/conv.hpp"

// Matrix products. The last two axes of each operand are a matrix, and the axes before them broadcast, as in NumPy.
namespace samebits {

/// `[..., M, K]` times `[..., K, N]` gives `[..., M, N]`. An operand of one axis is a row on the left or a column on
/// the right, and the result lacks that axis. Any extent may be 0. Throws Error if the shapes do not fit.
SAMEBITS_API Shape matmul_shape(const Shape& input, const Shape& other);

/// From +0.0, adds the products by the inner index, which gives the bits of `linear`. Neither operand is copied,
/// whatever its strides.
SAMEBITS_API void matmul(const ConstView& input, const ConstView& other, Fused fused, const View& output,
                         const Options& options = {});

/// `matmul` into a new tensor.
SAMEBITS_API Tensor matmul(const ConstView& input, const ConstView& other, Fused fused = Fused::no,
                           const Options& options = {});

/// `matmul` by a matrix that was packed as a linear layer's weights, with `PackedWeights(other.transposed())`.
SAMEBITS_API void matmul(const ConstView& input, const PackedWeights& other, Fused fused, const View& output,
                         const Options& options = {});

/// `matmul` by a packed matrix into a new tensor.
SAMEBITS_API Tensor matmul(const ConstView& input, const PackedWeights& other, Fused fused = Fused::no,
                           const Options& options = {});

}  // namespace samebits
