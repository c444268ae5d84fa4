#include "fast/gradient/plan.hpp"

#include "fast/index/permute.hpp"

namespace samebits::fast::gradient {
namespace {

// With this many, the worker that takes the last task keeps the others waiting for a few percent of the time.
constexpr std::int64_t kTasksPerWorker = 8;
// The subtrees' own gradients may take 1 MiB for each worker.
constexpr std::int64_t kSubtreeFloatsPerWorker = std::int64_t{1} << 18;
// Sums from the third-level cache run at 40 to 60 GB/s (Zen 4).
constexpr std::int64_t kFloatsPerNanosecond = 10;
// A batch of run sums for this many channels is 32 KiB.
constexpr std::int64_t kChannelsPerTask = 128;
// Rows are read in stretches of a page.
constexpr std::int64_t kColumnsPerTask = 1024;
// Such a run takes far longer to sum than to put on the stack alone.
constexpr std::int64_t kLongRun = 64;
// A subtree of fewer terms for each channel would not repay its own row of results.
constexpr std::int64_t kFewestTermsPerSubtree = 64;

bool has_enough_tasks(const Tiling& tiling, int workers) {
  return workers == 1 || tiling.tasks() >= kTasksPerWorker * workers;
}

// Most calls have one block along most axes, and a tiny call should not pay for divisions.
Range take_block(std::int64_t& task, const Blocks& blocks) {
  if (blocks.size >= blocks.count) return {0, blocks.count};
  return index::tile_of(blocks.count, blocks.size, index::take_coordinate(task, blocks.blocks()));
}

// With a lane for each channel 32 x 512 x 7 x 7 takes half the time. But planes that lie a multiple of 2 KiB apart
// evict each other from the first-level cache, and then it takes twice the time (Zen 4).
bool prefers_channels(const BiasPlan& job, std::int64_t channels, std::int64_t lanes) {
  constexpr std::int64_t kShortRun = 32;
  constexpr std::int64_t kCollidingFloats = 512;
  constexpr std::int64_t kLargestFetchedPlane = 8192;
  if (job.positions < 4 || channels < lanes) return false;
  return job.runs.length < kShortRun ||
         (channels >= 2 * lanes && job.positions % kCollidingFloats != 0 && job.positions <= kLargestFetchedPlane);
}

}  // namespace

Block Tiling::block(std::int64_t task) const {
  const Range row_block = take_block(task, rows);
  const Range column_block = take_block(task, columns);
  const std::int64_t matrix = take_block(task, {matrices, 1}).begin;
  const std::int64_t subtree = task;
  return {index::tile_of(images.count, images.size, subtree), matrix, row_block, column_block,
          output + subtree * elements() + (matrix * rows.count + row_block.begin) * columns.count + column_block.begin};
}

Blocks even_blocks(std::int64_t count, std::int64_t most, std::int64_t multiple) {
  if (count <= most) return {count, count};
  return {count, index::round_up(index::ceil_div(count, index::ceil_div(count, most)), multiple)};
}

void share_images(Tiling& tiling, int workers, std::int64_t fewest_images) {
  while (!has_enough_tasks(tiling, workers)) {
    const auto half = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(tiling.images.size)) / 2);
    if (half < fewest_images) return;
    const Blocks halved{tiling.images.count, half};
    if (halved.blocks() * tiling.elements() > kSubtreeFloatsPerWorker * workers) return;
    tiling.images = halved;
  }
}

void share_blocks(Tiling& tiling, Blocks& blocks, int workers, std::int64_t smallest, std::int64_t multiple) {
  while (!has_enough_tasks(tiling, workers)) {
    const std::int64_t half = index::round_up(index::ceil_div<std::int64_t>(blocks.size, 2), multiple);
    if (half < smallest || half >= blocks.size) return;
    blocks.size = half;
  }
}

// Stands for: kernel_parameter_gradient.bias
void run_bias_grad(const Call& call, const float* dy, const Planes& planes, std::int64_t group, float* output) {
  BiasPlan job;
  job.dy = dy;
  job.positions = planes.rows * planes.columns;
  job.runs = index::runs_of(planes.rows, planes.columns, group);
  const bool has_runs = job.positions > 1;
  const bool by_channels = prefers_channels(job, planes.channels, call.lanes(kernels::bias_grad_channels));
  const int workers = call.workers_for(planes.images * planes.channels * job.positions / kFloatsPerNanosecond);

  Tiling& tiling = job.tiling;
  tiling.images = {planes.images, planes.images};
  tiling.columns = even_blocks(planes.channels, has_runs ? kChannelsPerTask : kColumnsPerTask, kScratchLine);
  // Each batch of runs would leave one plane for the next, and what was fetched ahead would go unused: 8 x 64 x 224 x
  // 224 takes 15% longer.
  if (!by_channels && job.runs.count() > BiasPlan::kRunsPerBatch && job.runs.length >= kLongRun)
    tiling.columns.size = 1;
  share_images(tiling, workers, index::ceil_div(kFewestTermsPerSubtree, job.positions));
  const std::int64_t multiple = has_runs && !by_channels ? 1 : kScratchLine;
  share_blocks(tiling, tiling.columns, workers, has_runs ? multiple : kChannelsPerTask, multiple);

  job.pitch = index::round_up(tiling.columns.size, kScratchLine);
  job.levels = Traversal::stack_levels(job.runs, tiling.images.size);
  const std::int64_t scratch_rows = job.levels + (has_runs ? BiasPlan::kRunsPerBatch : 0);
  const Kernel<BiasPlan>& kernel = by_channels ? kernels::bias_grad_channels
                                   : has_runs  ? kernels::bias_grad_runs
                                               : kernels::bias_grad_rows;
  run_tiled(call, kernel, job, workers, scratch_rows * job.pitch, output);
}

void run_merge(const Call& call, std::span<const MergeStep> steps, std::int64_t elements, int results, float* output) {
  const Blocks columns = even_blocks(elements, kColumnsPerTask, kScratchLine);
  const MergePlan job{.tiling = {.columns = columns, .output = output},
                      .steps = steps,
                      .pitch = index::round_up(columns.size, kScratchLine),
                      .results = results};
  int levels = 0;
  for (const MergeStep& next : steps) levels = std::max(levels, next.step.into + 1);
  call.run(kernels::merge_subtrees, job,
           {.tasks = columns.blocks(),
            .workers = call.workers_for(std::ssize(steps) * elements / kFloatsPerNanosecond),
            .scratch_floats = levels * job.pitch});
}

}  // namespace samebits::fast::gradient
