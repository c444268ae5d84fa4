#pragma once

#include <cstdint>

#include "fast/index/partition.hpp"
#include "fast/runtime/kernel.hpp"
#include "samebits/train.hpp"

namespace samebits::fast {

// The elements in a task of the element-wise kernels. A power of two, so no task crosses a multiple of 2^32.
inline constexpr std::int64_t kTaskElements = 4096;

struct ElementJob {
  const float* input;
  float* output;
  std::int64_t count;
};

struct CrossEntropyJob {
  const float* logits;
  const std::int64_t* labels;
  float* losses;
  float* gradient;
  std::int64_t rows;
  std::int64_t classes;
  std::int64_t task_rows;
  float batch;
};

struct SgdJob {
  float* parameter;
  const float* gradient;
  float* velocity;  // Null without momentum.
  std::int64_t count;
  SgdSpec spec;
};

struct RandomKey {
  std::uint32_t low;
  std::uint32_t high;
};

struct UniformJob {
  float* output;
  std::int64_t count;
  RandomKey key;
  float low;
  float width;
};

#define SAMEBITS_KERNEL SAMEBITS_DECLARE_KERNEL
#include "fast/train/kernels.inc"
#undef SAMEBITS_KERNEL

}  // namespace samebits::fast
