#pragma once

#include <cstdint>
#include <string>

#include "fast/runtime/kernel.hpp"
#include "samebits/tensor.hpp"

namespace samebits::fast {

class Call;

// The tensor is one run of `cells`, which the tasks share equally wherever the planes may end.
struct NormPlan {
  const float* input;
  const float* dy;  // If not null, each result is multiplied by its cell of this.
  float* output;
  const float* mean;  // This and the next two have one entry for each channel.
  const float* scale;
  const float* shift;
  std::int64_t channels;
  std::int64_t plane_cells;
  std::int64_t cells;
  std::int64_t tasks;
};

std::string describe(const NormPlan& plan);

// Checked tensors of shape [C]. Each but the variance may be null.
struct Normalisation {
  const ConstView* mean = nullptr;
  const ConstView* variance = nullptr;
  const ConstView* weight = nullptr;
  const ConstView* bias = nullptr;
  float epsilon = 0;
};

// Plans and runs the normalisation of a checked input. `dy` is null, or contiguous and of the input's shape.
void normalise(const Call& call, const ConstView& input, const Normalisation& by, const float* dy, float* output);

#define SAMEBITS_KERNEL SAMEBITS_DECLARE_KERNEL
#include "fast/norm/kernels.inc"
#undef SAMEBITS_KERNEL

}  // namespace samebits::fast
