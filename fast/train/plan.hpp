#pragma once

#include <cstdint>
#include <string>

#include "fast/runtime/kernel.hpp"
#include "fast/train/threefry.hpp"
#include "samebits/train.hpp"

namespace samebits::fast {

struct CrossEntropyPlan {
  const float* logits;
  const std::int64_t* labels;
  float* losses;
  float* gradient;
  std::int64_t rows;
  std::int64_t classes;
  std::int64_t task_rows;
  float batch;
};

struct SgdPlan {
  float* parameter;
  const float* gradient;
  float* velocity;  // Null without momentum.
  std::int64_t elements;
  std::int64_t task_elements;
  SgdSpec spec;
  bool decays;  // Whether the weight decay is not 0.
};

struct UniformPlan {
  float* output;
  std::int64_t elements;
  std::int64_t task_elements;  // A power of two, so no task crosses a multiple of 2^32.
  RandomKey key;
  float low;
  float width;
};

std::string describe(const CrossEntropyPlan& plan);
std::string describe(const SgdPlan& plan);
std::string describe(const UniformPlan& plan);

#define SAMEBITS_KERNEL SAMEBITS_DECLARE_KERNEL
#include "fast/train/kernels.inc"
#undef SAMEBITS_KERNEL

}  // namespace samebits::fast
