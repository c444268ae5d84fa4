#pragma once

#include "samebits/options.hpp"
#include "samebits/tensor.hpp"

// Functions of each element alone. The result has the input's shape. Nothing here calls the C library's mathematics,
// whose bits differ between platforms. docs/orders.md gives the steps.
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

}  // namespace samebits
