#pragma once

#include "fast/conv/plan.hpp"

// Where the windows cut the input into patches, each of its cells meets one tap. The input's gradient is then a matrix
// product with a row for each patch, by output channel upward, and a permutation of that.
namespace samebits::fast::conv {

// False, with nothing written, unless this is such a gradient, and its channels alone would leave lanes idle.
bool try_by_patches(const Call& call, const ConvGeometry& geometry, const WeightMatrix& weights,
                    const Buffers& buffers);

}  // namespace samebits::fast::conv
