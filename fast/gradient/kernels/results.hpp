#pragma once

// How a finished row of a gradient leaves the stack.

#include <cstdint>

#include "fast/simd/simd.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

// Where a run is a single term, the kernels leave out its addition to +0.0 and make one here instead. Only the signs
// of zeros can tell the difference on the way, and a sum of runs that start from +0.0 is never -0.0.
// Stands for: kernel_parameter_gradient.stored
inline void write_row(const float* sums, float* output, std::int64_t columns) {
  std::int64_t column = 0;
  for (; column + kLanes <= columns; column += kLanes)
    store(output + column, canonical(add(load(sums + column), 0.0F)));
  if (column < columns) store_first(output + column, canonical(add(load(sums + column), 0.0F)), columns - column);
}

}  // namespace
SAMEBITS_TARGET_END
