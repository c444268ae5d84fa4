#pragma once

#include "fast/conv/plan.hpp"

// Where the input's planes are smaller than the kernel, most products are with the padding. The input and the weights
// can then trade places: each output channel's weights are an image, and each image is a kernel that slides over them.
// That adds the same products in the same order, and other zeros between them, so all values must be finite.
namespace samebits::fast::conv {

// False, with nothing written, unless that takes fewer than these cycles and the values are finite.
bool try_exchanged(const Call& call, const ConvGeometry& geometry, const WeightMatrix& weights, const Buffers& buffers,
                   double cycles);

}  // namespace samebits::fast::conv
