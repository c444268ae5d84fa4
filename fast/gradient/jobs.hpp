#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "fast/gradient/traversal.hpp"
#include "fast/runtime/kernel.hpp"

// What the planners hand to the gradient kernels.
namespace samebits::fast::gradient {

// Floats in a cache line. Rows of scratch memory are multiples of it, and so of every vector.
inline constexpr std::int64_t kScratchLine = 16;

// `count` things in blocks of `size`.
struct Blocks {
  std::int64_t count = 1;
  std::int64_t size = 1;

  std::int64_t blocks() const { return index::ceil_div(count, size); }
};

// What one task computes.
// Stands for: kernel_parameter_gradient.Context
struct Block {
  Range images;
  std::int64_t matrix;
  Range rows;
  Range columns;
  float* output;  // Of its first row and column.
};

// A gradient as `matrices` row-major matrices, cut into tasks. Each block of images is a subtree of the pair tree, and
// has a whole gradient of its own at `output`.
struct Tiling {
  Blocks images = {};
  std::int64_t matrices = 1;
  Blocks rows = {};
  Blocks columns = {};
  float* output = nullptr;

  std::int64_t elements() const { return matrices * rows.count * columns.count; }
  std::int64_t tasks() const { return images.blocks() * matrices * rows.blocks() * columns.blocks(); }
  Block block(std::int64_t task) const;
};

// One axis of a convolution, and of the chunks that its output planes are cut into.
struct ChunkAxis {
  std::int64_t input_extent;
  std::int64_t output_extent;
  std::int64_t kernel;
  std::int64_t stride;
  std::int64_t dilation;
  std::int64_t padding_before;
  std::int64_t positions = 1;  // In a chunk.
  index::PatchAxis<std::int64_t> patch = {};

  // The input coordinate under the first tap of the window at `position`.
  std::int64_t origin(std::int64_t position) const { return position * stride - padding_before; }
  // The part of the input that the windows at `windows` span.
  Range inputs_under(const Range windows) const {
    const auto inside = [&](std::int64_t coordinate) { return std::clamp<std::int64_t>(coordinate, 0, input_extent); };
    return {inside(origin(windows.begin)), inside(origin(windows.end - 1) + (kernel - 1) * dilation + 1)};
  }
};

// One finished subtree on its way to the stack.
struct MergeStep {
  const float* subtree;
  Step step;
};

}  // namespace samebits::fast::gradient

namespace samebits::fast {

struct BiasPlan {
  // Runs that are summed before any goes on the stack.
  static constexpr std::int64_t kRunsPerBatch = 64;

  gradient::Tiling tiling;  // One row, with a column for each channel.
  const float* dy;
  std::int64_t positions;
  gradient::Runs runs;
  std::int64_t pitch;  // Of a row of scratch: first the stack's levels, then a batch of run sums.
  int levels;
};

// The weight gradient where an image is one position: `dy` is `[images, rows]` and `input` is `[images, columns]`.
struct OuterProductJob {
  // A chunk of the input fills half of the first-level cache.
  static constexpr std::int64_t kImagesPerChunk = 32;
  static constexpr std::int64_t kMostColumns = 128;
  static constexpr std::int64_t kMostRows = 256;
  // Of the copied `dy`. An odd number of lines, so that a column of it spreads over the cache's sets.
  static constexpr std::int64_t kDyPitch = kMostRows + gradient::kScratchLine;
  static constexpr std::int64_t kLevelsInChunk = 5;
  static constexpr std::int64_t kMostRowsAtOnce = 2;

  gradient::Tiling tiling;
  const float* input;
  const float* dy;
  // Scratch holds a chunk of the input, a chunk of `dy`, the stack within a chunk, and a stack of chunks for each row.
  std::int64_t stack_pitch;  // 0 if there is one chunk, so that each row is done before the next begins.

  std::int64_t scratch_floats() const {
    return kImagesPerChunk * (kMostColumns + kDyPitch) + kLevelsInChunk * kMostRowsAtOnce * kMostColumns +
           index::round_up(tiling.rows.size, kMostRowsAtOnce) * stack_pitch;
  }
};

// The weight gradient of a convolution. A task goes through its images in chunks of consecutive positions: some whole
// planes, some whole rows of one plane, or part of one row.
struct WeightJob {
  static constexpr std::int64_t kChunkPositions = 256;
  static constexpr std::int64_t kMostColumns = 576;
  // A register tile, and the transpose of the results, may reach this far past a block's last column.
  static constexpr std::int64_t kColumnSlack = 16;
  // A panel is the rows of a register tile.
  static constexpr int kPanelVectors = 2;

  // weight_grad_outputs: a matrix for each group, a row for each output channel, a column for each of its weights.
  // weight_grad_planes: one matrix, a row for each kernel plane, a column for each tap.
  gradient::Tiling tiling;
  const float* input;
  const float* dy;
  std::int64_t group_inputs;
  std::int64_t group_outputs;
  std::int64_t groups;
  gradient::ChunkAxis height;
  gradient::ChunkAxis width;
  gradient::Runs runs;
  std::int64_t chunk_images;

  // Where terms are read: in patches, or in the input itself if it has no padding. In floats.
  bool reads_in_place;
  std::int64_t cell_pitch;
  std::int64_t row_pitch;
  std::int64_t image_pitch;
  std::int64_t channel_pitch;

  // Scratch holds one panel of `dy`, the patches, and a stack for each panel.
  std::int64_t panel_rows;
  std::int64_t patch_floats;
  std::int64_t level_pitch;
  std::int64_t stack_pitch;  // 0 if there is one chunk, so that each panel is done before the next begins.

  std::int64_t taps() const { return height.kernel * width.kernel; }
  std::int64_t positions() const { return height.output_extent * width.output_extent; }
  std::int64_t position_step() const { return index::patch_cell<std::int64_t>(width.patch, 1, 0) * cell_pitch; }
  std::int64_t input_plane() const { return height.input_extent * width.input_extent; }
};

struct MergePlan {
  gradient::Tiling tiling;  // One row.
  std::span<const gradient::MergeStep> steps;
  std::int64_t pitch;
  int results;  // The levels in use at the end, each of which is a row of the output.
};

#define SAMEBITS_KERNEL SAMEBITS_DECLARE_KERNEL
#include "fast/gradient/kernels.inc"
#undef SAMEBITS_KERNEL

}  // namespace samebits::fast
