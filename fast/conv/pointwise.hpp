#pragma once

#include "fast/conv/plan.hpp"

namespace samebits::fast::conv {

// A pointwise layer multiplies each group's weights by the matrix whose rows are its input planes. That product has the
// output's layout, so nothing is transposed. With a stride, the same goes for the cells that it picks.
// False, with nothing done, if the layer is another kind or would be slower.
bool try_pointwise(const Call& call, const ConvGeometry& geometry, const WeightMatrix& weights, const Buffers& buffers);

}  // namespace samebits::fast::conv
