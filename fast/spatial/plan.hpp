#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fast/runtime/call.hpp"
#include "fast/runtime/cut.hpp"
#include "fast/spatial/lists.hpp"

// Poolings and resizes that go one axis at a time.
namespace samebits::fast {

// How a window's taps become its result, in sequence.
enum class TapFold { copy, sum, weighted_sum, maximum };

// The windows along one axis.
struct AxisWindows {
  struct Taps {
    std::int64_t first;
    std::int64_t count;
  };

  // Where a tap reads. One that lies past an edge reads the edge.
  std::int64_t cell(const Taps& taps, std::int64_t tap) const {
    return std::clamp<std::int64_t>(taps.first + tap * step, 0, extent - 1);
  }

  TapFold fold = TapFold::copy;
  std::int64_t extent = 1;
  std::int64_t step = 1;
  std::vector<Taps> windows;
  std::vector<float> weights;  // `most_taps` for each window.
  std::int64_t most_taps = 1;
};

// From `[outer, extent, inner]` to `[outer, windows, inner]`. A task is a piece of each cut.
struct ResamplePlan {
  const float* input;
  float* output;
  const AxisWindows* axis;
  Cut lines;  // Of `outer * windows`.
  Cut inner;
};

std::string describe(const ResamplePlan& plan);

// Applies each of `axes` to one of the last axes of a contiguous input, from the last one back. An entry without
// windows leaves its axis alone, and the last entry has some. The result is not empty.
void resample(const Call& call, const float* input, std::int64_t planes, std::span<const AxisWindows> axes,
              float* output);

#define SAMEBITS_KERNEL SAMEBITS_DECLARE_KERNEL
#include "fast/spatial/kernels.inc"
#undef SAMEBITS_KERNEL

}  // namespace samebits::fast
