#pragma once

#include "fast/conv/plan.hpp"

// On a plane of a few cells or rows, the outer taps of a padded kernel never meet the input. Their products are zeros
// if the other factors are finite. A zero could change only the sign of a zero sum, which comes out as +0.0 in either
// order, so a smaller kernel with less padding gives the same bits.
namespace samebits::fast::conv {

struct Trimmed {
  explicit Trimmed(const ConvGeometry& whole);

  ConvGeometry layer;
  Size2 first_tap;  // In the whole kernel.
};

// False, with nothing written, unless that takes fewer than these cycles and the weights are finite.
bool try_trimmed(const Call& call, const ConvGeometry& geometry, const WeightMatrix& weights, const Buffers& buffers,
                 double cycles);

}  // namespace samebits::fast::conv
