#pragma once

#include "samebits/options.hpp"
#include "samebits/tensor.hpp"

namespace samebits {

/// The shape of a permuted tensor: its axis `k` is axis `axes[k]` of `input`.
/// Throws Error, in this order, for a wrong number of axes, an axis out of range and a repeated axis.
SAMEBITS_API Shape permute_shape(const Shape& input, const Axes& axes);

/// Reorders the axes of `input` into `output`, as NumPy's `transpose` does. Every bit is kept, NaN payloads too.
SAMEBITS_API void permute(const ConstView& input, const Axes& axes, const View& output, const Options& options = {});

/// `permute` into a new tensor.
SAMEBITS_API Tensor permute(const ConstView& input, const Axes& axes, const Options& options = {});

}  // namespace samebits
