#pragma once

#include "samebits/options.hpp"
#include "samebits/tensor.hpp"

// Functions of each element alone. The result has the input's shape. Nothing here calls the C library's mathematics,
// whose bits differ between platforms. docs/functions.md gives the steps and the errors.
namespace samebits {

/// e to the power of each element, less than one unit in the last place from the true value.
SAMEBITS_API void exp(const ConstView& input, const View& output, const Options& options = {});

/// `exp` into a new tensor.
SAMEBITS_API Tensor exp(const ConstView& input, const Options& options = {});

/// The natural logarithm of each element, less than one unit in the last place from the true value. A zero gives -inf,
/// and a negative number NaN.
SAMEBITS_API void log(const ConstView& input, const View& output, const Options& options = {});

/// `log` into a new tensor.
SAMEBITS_API Tensor log(const ConstView& input, const Options& options = {});

/// +0.0 for each element below zero, and otherwise the element itself, -0.0 included.
SAMEBITS_API void relu(const ConstView& input, const View& output, const Options& options = {});

/// `relu` into a new tensor.
SAMEBITS_API Tensor relu(const ConstView& input, const Options& options = {});

/// The magnitude of each element.
SAMEBITS_API void abs(const ConstView& input, const View& output, const Options& options = {});
/// `abs` into a new tensor.
SAMEBITS_API Tensor abs(const ConstView& input, const Options& options = {});

/// Each element with the other sign.
SAMEBITS_API void neg(const ConstView& input, const View& output, const Options& options = {});
/// `neg` into a new tensor.
SAMEBITS_API Tensor neg(const ConstView& input, const Options& options = {});

/// 1 for each element above zero, -1 for each below, and otherwise +0.0.
SAMEBITS_API void sign(const ConstView& input, const View& output, const Options& options = {});
/// `sign` into a new tensor.
SAMEBITS_API Tensor sign(const ConstView& input, const Options& options = {});

/// Each element rounded down to a whole number.
SAMEBITS_API void floor(const ConstView& input, const View& output, const Options& options = {});
/// `floor` into a new tensor.
SAMEBITS_API Tensor floor(const ConstView& input, const Options& options = {});

/// Each element rounded up to a whole number.
SAMEBITS_API void ceil(const ConstView& input, const View& output, const Options& options = {});
/// `ceil` into a new tensor.
SAMEBITS_API Tensor ceil(const ConstView& input, const Options& options = {});

/// Each element rounded to the nearest whole number, with a half going to the even one.
SAMEBITS_API void round(const ConstView& input, const View& output, const Options& options = {});
/// `round` into a new tensor.
SAMEBITS_API Tensor round(const ConstView& input, const Options& options = {});

/// Each element rounded toward zero to a whole number.
SAMEBITS_API void trunc(const ConstView& input, const View& output, const Options& options = {});
/// `trunc` into a new tensor.
SAMEBITS_API Tensor trunc(const ConstView& input, const Options& options = {});

/// The square root of each element.
SAMEBITS_API void sqrt(const ConstView& input, const View& output, const Options& options = {});
/// `sqrt` into a new tensor.
SAMEBITS_API Tensor sqrt(const ConstView& input, const Options& options = {});

/// One over the square root of each element, in two rounded steps.
SAMEBITS_API void rsqrt(const ConstView& input, const View& output, const Options& options = {});
/// `rsqrt` into a new tensor.
SAMEBITS_API Tensor rsqrt(const ConstView& input, const Options& options = {});

/// One over each element.
SAMEBITS_API void reciprocal(const ConstView& input, const View& output, const Options& options = {});
/// `reciprocal` into a new tensor.
SAMEBITS_API Tensor reciprocal(const ConstView& input, const Options& options = {});

/// 2 to the power of each element.
SAMEBITS_API void exp2(const ConstView& input, const View& output, const Options& options = {});
/// `exp2` into a new tensor.
SAMEBITS_API Tensor exp2(const ConstView& input, const Options& options = {});

/// e to the power of each element, less 1.
SAMEBITS_API void expm1(const ConstView& input, const View& output, const Options& options = {});
/// `expm1` into a new tensor.
SAMEBITS_API Tensor expm1(const ConstView& input, const Options& options = {});

/// The logarithm of each element to base 2.
SAMEBITS_API void log2(const ConstView& input, const View& output, const Options& options = {});
/// `log2` into a new tensor.
SAMEBITS_API Tensor log2(const ConstView& input, const Options& options = {});

/// The logarithm of each element to base 10.
SAMEBITS_API void log10(const ConstView& input, const View& output, const Options& options = {});
/// `log10` into a new tensor.
SAMEBITS_API Tensor log10(const ConstView& input, const Options& options = {});

/// The natural logarithm of 1 plus each element.
SAMEBITS_API void log1p(const ConstView& input, const View& output, const Options& options = {});
/// `log1p` into a new tensor.
SAMEBITS_API Tensor log1p(const ConstView& input, const Options& options = {});

/// The sine of each element.
SAMEBITS_API void sin(const ConstView& input, const View& output, const Options& options = {});
/// `sin` into a new tensor.
SAMEBITS_API Tensor sin(const ConstView& input, const Options& options = {});

/// The cosine of each element.
SAMEBITS_API void cos(const ConstView& input, const View& output, const Options& options = {});
/// `cos` into a new tensor.
SAMEBITS_API Tensor cos(const ConstView& input, const Options& options = {});

/// The tangent of each element.
SAMEBITS_API void tan(const ConstView& input, const View& output, const Options& options = {});
/// `tan` into a new tensor.
SAMEBITS_API Tensor tan(const ConstView& input, const Options& options = {});

/// The hyperbolic tangent of each element.
SAMEBITS_API void tanh(const ConstView& input, const View& output, const Options& options = {});
/// `tanh` into a new tensor.
SAMEBITS_API Tensor tanh(const ConstView& input, const Options& options = {});

/// The error function of each element.
SAMEBITS_API void erf(const ConstView& input, const View& output, const Options& options = {});
/// `erf` into a new tensor.
SAMEBITS_API Tensor erf(const ConstView& input, const Options& options = {});

/// 1 less the error function of each element.
SAMEBITS_API void erfc(const ConstView& input, const View& output, const Options& options = {});
/// `erfc` into a new tensor.
SAMEBITS_API Tensor erfc(const ConstView& input, const Options& options = {});

/// The inverse error function of each element.
SAMEBITS_API void erfinv(const ConstView& input, const View& output, const Options& options = {});
/// `erfinv` into a new tensor.
SAMEBITS_API Tensor erfinv(const ConstView& input, const Options& options = {});

/// Each element rounded toward zero. Past the range of int64 it gives the nearer end, and a NaN gives 0.
SAMEBITS_API void to_int64(const ConstView& input, const IndexView& output, const Options& options = {});
/// `to_int64` into a new tensor.
SAMEBITS_API IndexTensor to_int64(const ConstView& input, const Options& options = {});

/// The float nearest to each integer.
SAMEBITS_API void to_float32(const ConstIndexView& input, const View& output, const Options& options = {});
/// `to_float32` into a new tensor.
SAMEBITS_API Tensor to_float32(const ConstIndexView& input, const Options& options = {});

}  // namespace samebits
