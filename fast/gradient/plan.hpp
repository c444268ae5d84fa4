#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

#include "fast/conv/geometry.hpp"
#include "fast/gradient/tiling.hpp"
#include "fast/runtime/call.hpp"
#include "fast/simd/cache.hpp"

namespace samebits::fast::gradient {

// One axis of a convolution, and of the K blocks that its output planes are cut into.
struct WindowAxis {
  std::int64_t input_extent;
  std::int64_t output_extent;
  std::int64_t kernel;
  std::int64_t stride;
  std::int64_t dilation;
  std::int64_t padding_before;
  std::int64_t task_taps;      // The most that one task has of the kernel.
  std::int64_t positions = 1;  // In a K block.
  index::PackedAxis<std::int64_t> packed = {};

  // The input coordinate under a tap of the window at `position`.
  std::int64_t origin(std::int64_t position, std::int64_t tap = 0) const {
    return position * stride + tap * dilation - padding_before;
  }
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
  // For `bias_grad_images`: the most images of a subtree that is summed at once, and the floats of one channel of it.
  static constexpr std::int64_t kImagesPerBatch = 4096;
  static constexpr std::int64_t kBatchPitch = kImagesPerBatch + 2 * kCacheLineFloats;

  gradient::Tiling tiling;  // One row, with a column for each channel.
  const float* dy;
  std::int64_t positions;
  gradient::Runs runs;
  std::int64_t pitch;  // Of a row of scratch: first the stack's levels, then a batch of run sums.
  int levels;
  std::int64_t piece_runs = 0;  // For `bias_grad_streams`: a power of two.
};

// The weight gradient where an image is one position: `dy` is `[images, rows]` and `input` is `[images, columns]`.
struct OuterProductPlan {
  // A K block of the packed input fills half of the first-level cache.
  static constexpr std::int64_t kBlockImages = 32;
  static constexpr std::int64_t kMostColumns = 128;
  static constexpr std::int64_t kMostRows = 256;
  // Of the packed `dy`. An odd number of lines, so that a column of it spreads over the cache's sets.
  static constexpr std::int64_t kDyPitch = kMostRows + kCacheLineFloats;
  static constexpr std::int64_t kLevelsInBlock = 5;
  static constexpr std::int64_t kMostRowsAtOnce = 2;

  gradient::Tiling tiling;
  const float* input;
  const float* dy;
  // Scratch holds a K block of the input and of `dy`, the stack within it, and a stack of K blocks for each row.
  std::int64_t stack_pitch;  // 0 if there is one K block, so that each row is done before the next begins.

  std::int64_t scratch_floats() const {
    return kBlockImages * (kMostColumns + kDyPitch) + kLevelsInBlock * kMostRowsAtOnce * kMostColumns +
           index::round_up(tiling.rows.size, kMostRowsAtOnce) * stack_pitch;
  }
};

// The weight gradient of a convolution, as a GEMM whose K dimension is the positions of all images. A K block is some
// whole planes, some whole rows of one plane, or part of one row.
struct WeightGradPlan {
  static constexpr std::int64_t kMostBlockPositions = 256;
  static constexpr std::int64_t kMostColumns = 576;
  // The micro-kernel may reach this far past a task's last column.
  static constexpr std::int64_t kColumnSlack = 8;
  // A panel is the rows that one call of the micro-kernel holds in its lanes.
  static constexpr int kPanelVectors = 2;

  // weight_grad_outputs: a matrix for each group, a row for each output channel, a column for each of its weights.
  // weight_grad_planes: one matrix, a row for each kernel plane, a column for each tap.
  gradient::Tiling tiling;
  const float* input;
  const float* dy;
  const float* input_end;
  const float* dy_end;
  std::int64_t group_inputs;
  std::int64_t group_outputs;
  std::int64_t groups;
  gradient::WindowAxis height;
  gradient::WindowAxis width;
  gradient::Runs runs;
  std::int64_t block_images;
  Fused fused;
  bool shares_broadcasts;

  // Where `x` is read: in the packed input, or in the input itself if it has no padding. In floats.
  bool reads_in_place;
  std::int64_t cell_pitch;
  std::int64_t row_pitch;
  std::int64_t image_pitch;
  std::int64_t channel_pitch;

  // Scratch holds one panel of `dy`, the packed input, and a stack for each panel.
  std::int64_t panel_rows;
  std::int64_t packed_floats;
  std::int64_t level_pitch;
  std::int64_t stack_pitch;  // 0 if there is one K block, so that each panel is done before the next begins.

  std::int64_t taps() const { return height.kernel * width.kernel; }
  // A large kernel is cut into whole rows or pieces of a row, so that a task packs only the input under its own taps.
  bool cuts_kernel() const { return height.task_taps * width.task_taps < taps(); }
  Size2 first_tap(gradient::Range columns) const {
    return cuts_kernel() ? Size2(columns.begin / width.kernel % height.kernel, columns.begin % width.kernel) : 0;
  }
  std::int64_t positions() const { return height.output_extent * width.output_extent; }
  std::int64_t position_step() const { return index::packed_cell<std::int64_t>(width.packed, 1, 0) * cell_pitch; }
  std::int64_t input_plane() const { return height.input_extent * width.input_extent; }
  double cells_per_position() const {
    return double(image_pitch) / double(cell_pitch * height.positions * width.positions);
  }

  // Lays out the packed input, and halves the K block until one channel of that has room in this many floats.
  void fit_packed_input(std::int64_t floats);
};

struct MergePlan {
  gradient::Tiling tiling;  // One row.
  std::span<const gradient::MergeStep> steps;
  std::int64_t pitch;
  int results;  // The levels in use at the end, each of which is a row of the output.
};

std::string describe(const BiasPlan& plan);
std::string describe(const OuterProductPlan& plan);
std::string describe(const WeightGradPlan& plan);
std::string describe(const MergePlan& plan);

#define SAMEBITS_KERNEL SAMEBITS_DECLARE_KERNEL
#include "fast/gradient/kernels.inc"
#undef SAMEBITS_KERNEL

}  // namespace samebits::fast

// Plans and runs the gradients of validated arguments. Every gradient here has at least one term.
namespace samebits::fast::gradient {

// Storing and merging a subtree's own gradient costs about as much as 20 positions.
inline constexpr Tunable kFewestPositionsPerSubtree{"weight_grad.subtree_positions", 512, 2};

// The estimates of the weight gradient's kernels are fitted to drawn layers on a Zen 5. These are the times of one
// vector's product, and of transposing one float.
inline constexpr double kProductNanoseconds = 0.23;
inline constexpr double kTransposeNanoseconds = 0.11;

// `[images, channels, rows, columns]`.
struct Planes {
  std::int64_t images;
  std::int64_t channels;
  std::int64_t rows;
  std::int64_t columns;
};

void run_bias_grad(const Call& call, const float* dy, const Planes& planes, std::int64_t group, float* output);

void run_weight_grad(const Call& call, const float* input, const float* dy, const ConvGeometry& layer,
                     std::int64_t group, float* output);

// The same on the kernels for convolutions, with the layer taken as it is.
void run_windows(const Call& call, const float* input, const float* dy, const ConvGeometry& layer, const Runs& runs,
                 float* output);

// Writes the first `results` levels of the stack, after all `steps`, as rows of `elements` floats.
void run_merge(const Call& call, std::span<const MergeStep> steps, std::int64_t elements, int results, float* output);

// Runs `plan` into `output`, by way of a gradient for each block of images if there are several.
template <class Plan>
void run_tiled(const Call& call, const Kernel<Plan>& kernel, Plan& plan, int workers, std::int64_t scratch_floats,
               float* output) {
  const std::int64_t subtrees = plan.tiling.images.blocks();
  const Scratch parts(subtrees > 1 ? subtrees * plan.tiling.elements() : 0);
  plan.tiling.output = subtrees > 1 ? parts.data() : output;
  call.run(kernel, plan, {.tasks = plan.tiling.tasks(), .workers = workers, .scratch_floats = scratch_floats});
  if (subtrees > 1) run_bias_grad(call, parts.data(), {subtrees, plan.tiling.elements(), 1, 1}, 1, output);
}

}  // namespace samebits::fast::gradient
