#pragma once

#include <cstdint>
#include <string>

#include "fast/runtime/kernel.hpp"
#include "fast/runtime/loop_nest.hpp"
#include "samebits/tensor.hpp"

namespace samebits::fast {

// A function of each element. A task is a tile of the output, wherever the input's rows may end. A row is as many
// elements as follow each other in the input's memory, so a contiguous input is one row.
struct MapPlan {
  const float* input;
  LoopNest rows;  // Where each row starts.
  std::int64_t row_elements;
  float* output;
  std::int64_t elements;
  std::int64_t task_elements;
};

std::string describe(const MapPlan& plan);

// Validates, plans and runs a function of one input.
void map(const Kernel<MapPlan>& kernel, const ConstView& input, const View& output, const Options& options);
Tensor map(const Kernel<MapPlan>& kernel, const ConstView& input, const Options& options);

#define SAMEBITS_KERNEL SAMEBITS_DECLARE_KERNEL
#include "fast/elementwise/kernels.inc"
#undef SAMEBITS_KERNEL

}  // namespace samebits::fast
