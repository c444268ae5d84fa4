#pragma once

#include <cstdint>

#include "fast/index/partition.hpp"
#include "fast/runtime/kernel.hpp"

namespace samebits::fast {

#define SAMEBITS_KERNEL SAMEBITS_DECLARE_KERNEL
#include "fast/norm/kernels.inc"
#undef SAMEBITS_KERNEL

// The tensor is one run of `cells`, which the tasks share equally wherever the planes may end.
struct NormJob {
  const float* input;
  float* output;
  const float* mean;
  const float* scale;
  const float* shift;
  std::int64_t channels;
  std::int64_t plane_cells;
  std::int64_t cells;
  std::int64_t tasks;
};

}  // namespace samebits::fast
