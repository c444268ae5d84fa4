#pragma once

// The products of one K block, which are all of a convolution's arithmetic but the bias.

#include <cstdint>

#include "fast/conv/task.hpp"
#include "fast/simd/target.hpp"

namespace samebits::fast::conv {

// What one K block adds to the sums of one phase and one bundle of panels.
struct KBlock {
  const float* packed_input;
  const std::int64_t* indirection;
  const BorderStep* border_steps = nullptr;  // For a border region, in place of the indirection buffer.
  std::int64_t phase;                        // In the plan's list.
  const float* panel;
  std::int64_t depth;  // The number of k.
  std::int64_t panel_width;
  std::int64_t channels;  // Of one panel.
  std::int64_t panels;    // In the bundle. Several share their broadcasts, and are a vector wide each.
  std::int64_t panel_pitch;
  std::int64_t sums_pitch;
  TaskPrefetcher* prefetcher;  // Is told of every product.
  bool resumed;                // Earlier K blocks have left sums.
  Fused fused;
  bool shares_broadcasts;
};

// Where an output cell is in the packed input and among the sums, in floats. A list of these lies in scratch memory.
struct __attribute__((may_alias)) CellOffsets {
  std::int32_t input;
  std::int32_t sums;
};

}  // namespace samebits::fast::conv

// The AVX-512 build hands panels of up to 8 channels to this one. On Zen 4 a half-empty vector takes twice as long.
namespace samebits::fast::avx2 {
void multiply_cells(const conv::KBlock& block, const conv::CellOffsets* cells, std::int64_t count, float* sums);
}  // namespace samebits::fast::avx2

SAMEBITS_TARGET_BEGIN

// In these three a lane is an output channel, and each cell has kPanelChannels sums.
void multiply_cells(const conv::KBlock& block, const conv::CellOffsets* cells, std::int64_t count, float* sums);
void multiply_border(const conv::KBlock& block, const conv::CellOffsets* cells, std::int64_t count, float* sums);
// Each channel has an input of its own.
void multiply_depthwise(const conv::KBlock& block, const conv::CellOffsets* cells, std::int64_t count, float* sums);

// A lane is an entry of the packed input. `entries` is a whole number of vectors, and each channel has that many sums.
void multiply_entries(const conv::KBlock& block, std::int64_t entries, float* sums);

SAMEBITS_TARGET_END
