#pragma once

#include "reference/ops/tensor.hpp"

namespace samebits::reference {

// Output axis k is input axis axes[k]; a negative axis counts from the end. Bits are moved untouched.
// Rejects, in this order: a wrong number of axes, an axis out of range, a repeated axis.
Tensor permute(const Tensor& x, const Axes& axes, const Progress& progress = {});

}  // namespace samebits::reference
