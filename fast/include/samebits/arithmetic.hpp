#pragma once

#include "samebits/options.hpp"
#include "samebits/tensor.hpp"

// Functions of several tensors, element by element. The shapes broadcast, as in NumPy.
namespace samebits {

/// The shape to which both broadcast. Throws Error if there is none.
SAMEBITS_API Shape broadcast_shape(const Shape& input, const Shape& other);

/// The sum of each pair of elements.
SAMEBITS_API void add(const ConstView& input, const ConstView& other, const View& output, const Options& options = {});
/// `add` into a new tensor.
SAMEBITS_API Tensor add(const ConstView& input, const ConstView& other, const Options& options = {});

/// The difference of each pair of elements.
SAMEBITS_API void sub(const ConstView& input, const ConstView& other, const View& output, const Options& options = {});
/// `sub` into a new tensor.
SAMEBITS_API Tensor sub(const ConstView& input, const ConstView& other, const Options& options = {});

/// The product of each pair of elements.
SAMEBITS_API void mul(const ConstView& input, const ConstView& other, const View& output, const Options& options = {});
/// `mul` into a new tensor.
SAMEBITS_API Tensor mul(const ConstView& input, const ConstView& other, const Options& options = {});

/// The quotient of each pair of elements.
SAMEBITS_API void div(const ConstView& input, const ConstView& other, const View& output, const Options& options = {});
/// `div` into a new tensor.
SAMEBITS_API Tensor div(const ConstView& input, const ConstView& other, const Options& options = {});

/// The power of each pair of elements. Zeros, infinities and NaNs give what C's `pow` gives.
SAMEBITS_API void pow(const ConstView& input, const ConstView& other, const View& output, const Options& options = {});
/// `pow` into a new tensor.
SAMEBITS_API Tensor pow(const ConstView& input, const ConstView& other, const Options& options = {});

/// The greater of each pair of elements. It is NaN if either is, and the first if they are equal.
SAMEBITS_API void maximum(const ConstView& input, const ConstView& other, const View& output,
                          const Options& options = {});
/// `maximum` into a new tensor.
SAMEBITS_API Tensor maximum(const ConstView& input, const ConstView& other, const Options& options = {});

/// The lesser of each pair of elements. It is NaN if either is, and the first if they are equal.
SAMEBITS_API void minimum(const ConstView& input, const ConstView& other, const View& output,
                          const Options& options = {});
/// `minimum` into a new tensor.
SAMEBITS_API Tensor minimum(const ConstView& input, const ConstView& other, const Options& options = {});

/// Whether each element of `input` equals that of `other`.
SAMEBITS_API void eq(const ConstView& input, const ConstView& other, const MaskView& output,
                     const Options& options = {});
/// `eq` into a new tensor.
SAMEBITS_API MaskTensor eq(const ConstView& input, const ConstView& other, const Options& options = {});

/// Whether each element of `input` differs from that of `other`.
SAMEBITS_API void ne(const ConstView& input, const ConstView& other, const MaskView& output,
                     const Options& options = {});
/// `ne` into a new tensor.
SAMEBITS_API MaskTensor ne(const ConstView& input, const ConstView& other, const Options& options = {});

/// Whether each element of `input` is less than that of `other`.
SAMEBITS_API void lt(const ConstView& input, const ConstView& other, const MaskView& output,
                     const Options& options = {});
/// `lt` into a new tensor.
SAMEBITS_API MaskTensor lt(const ConstView& input, const ConstView& other, const Options& options = {});

/// Whether each element of `input` is at most that of `other`.
SAMEBITS_API void le(const ConstView& input, const ConstView& other, const MaskView& output,
                     const Options& options = {});
/// `le` into a new tensor.
SAMEBITS_API MaskTensor le(const ConstView& input, const ConstView& other, const Options& options = {});

/// Whether each element of `input` is greater than that of `other`.
SAMEBITS_API void gt(const ConstView& input, const ConstView& other, const MaskView& output,
                     const Options& options = {});
/// `gt` into a new tensor.
SAMEBITS_API MaskTensor gt(const ConstView& input, const ConstView& other, const Options& options = {});

/// Whether each element of `input` is at least that of `other`.
SAMEBITS_API void ge(const ConstView& input, const ConstView& other, const MaskView& output,
                     const Options& options = {});
/// `ge` into a new tensor.
SAMEBITS_API MaskTensor ge(const ConstView& input, const ConstView& other, const Options& options = {});

/// The element of `input` where `condition` holds, and that of `other` elsewhere.
SAMEBITS_API void where(const ConstMaskView& condition, const ConstView& input, const ConstView& other,
                        const View& output, const Options& options = {});
/// `where` into a new tensor.
SAMEBITS_API Tensor where(const ConstMaskView& condition, const ConstView& input, const ConstView& other,
                          const Options& options = {});

}  // namespace samebits
