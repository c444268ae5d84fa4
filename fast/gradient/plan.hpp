#pragma once

#include "fast/conv/geometry.hpp"
#include "fast/gradient/jobs.hpp"
#include "fast/runtime/call.hpp"

// Plans and runs the gradients of validated arguments. Every gradient here has at least one term.
namespace samebits::fast::gradient {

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

// Writes the first `results` levels of the stack, after all `steps`, as rows of `elements` floats.
void run_merge(const Call& call, std::span<const MergeStep> steps, std::int64_t elements, int results, float* output);

// `count` in blocks of nearly one size: a multiple of `multiple`, and at most `most`, which is a multiple too.
Blocks even_blocks(std::int64_t count, std::int64_t most, std::int64_t multiple);

// Cuts the images into subtrees of at least `fewest_images` until there are enough tasks for `workers`.
void share_images(Tiling& tiling, int workers, std::int64_t fewest_images);

// Halves `blocks`, which is the rows or columns of `tiling`, until there are enough tasks for `workers`.
void share_blocks(Tiling& tiling, Blocks& blocks, int workers, std::int64_t smallest, std::int64_t multiple);

// Runs `job` into `output`, by way of a gradient for each block of images if there are several.
template <class Job>
void run_tiled(const Call& call, const Kernel<Job>& kernel, Job& job, int workers, std::int64_t scratch_floats,
               float* output) {
  const std::int64_t subtrees = job.tiling.images.blocks();
  const Scratch parts(subtrees > 1 ? subtrees * job.tiling.elements() : 0);
  job.tiling.output = subtrees > 1 ? parts.data() : output;
  call.run(kernel, job, {.tasks = job.tiling.tasks(), .workers = workers, .scratch_floats = scratch_floats});
  if (subtrees > 1) run_bias_grad(call, parts.data(), {subtrees, job.tiling.elements(), 1, 1}, 1, output);
}

}  // namespace samebits::fast::gradient
