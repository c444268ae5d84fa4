#pragma once

#include <cstdint>
#include <string>

#include "fast/runtime/cut.hpp"
#include "fast/runtime/kernel.hpp"
#include "samebits/indexing.hpp"

// Both work along the middle axis of `[outer, length, inner]`. A task is a piece of each cut, so it owns whole lines.
namespace samebits::fast {

struct ScatterPlan {
  const float* input;
  const float* source;
  const std::int64_t* index;
  float* output;
  ScatterFold fold;
  bool sends_rows;  // The index has no `inner`, so neighbours go to one row, as for an embedding.
  std::int64_t length;
  std::int64_t sent;  // The source's `length`.
  Cut outer;
  Cut inner;
};

// Scratch holds two keys of 64 bits for each element of a line.
struct SortPlan {
  const float* input;
  float* values;
  std::int64_t* indices;
  bool descending;
  std::int64_t length;
  std::int64_t kept;
  Cut outer;
  Cut inner;
};

std::string describe(const ScatterPlan& plan);
std::string describe(const SortPlan& plan);

#define SAMEBITS_KERNEL SAMEBITS_DECLARE_KERNEL
#include "fast/indexing/kernels.inc"
#undef SAMEBITS_KERNEL

}  // namespace samebits::fast
