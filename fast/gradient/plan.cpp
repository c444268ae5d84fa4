#include "fast/gradient/plan.hpp"

#include "fast/runtime/text.hpp"

namespace samebits::fast::gradient {
namespace {

// Sums from the third-level cache run at 40 to 60 GB/s (Zen 4).
constexpr std::int64_t kFloatsPerNanosecond = 10;
// A batch of run sums for this many channels is 32 KiB.
constexpr Tunable kChannelsPerTask{"bias_grad.task_channels", 128, kCacheLineFloats};
// Rows are read in stretches of a page.
constexpr Tunable kColumnsPerTask{"bias_grad.task_columns", 1024, kCacheLineFloats};
// From this many runs of this length in a plane, its own tree costs little beside them.
constexpr Tunable kFewestStreamedRuns{"bias_grad.streamed_runs", 4, 2};
constexpr Tunable kShortestStreamedRun{"bias_grad.streamed_run", 64, 2};
constexpr Tunable kPieceRuns{"bias_grad.piece_runs", kMostHeldRuns, 2};
// A subtree of fewer terms for each channel would not repay its own row of results.
constexpr Tunable kFewestTermsPerSubtree{"bias_grad.subtree_terms", 64, 2};

// Fewer images do not fill the lanes of their own pair tree.
constexpr Tunable kFewestLaneImages{"bias_grad.lane_images", 32, 2};

// With a lane for each channel 32 x 512 x 7 x 7 takes half the time. But planes that lie a multiple of 2 KiB apart
// evict each other from the first-level cache, and then it takes twice the time (Zen 4).
bool prefers_channels(const BiasPlan& plan, std::int64_t channels, std::int64_t lanes) {
  constexpr std::int64_t kShortRun = 32;
  constexpr std::int64_t kCollidingFloats = 512;
  constexpr std::int64_t kLargestFetchedPlane = 8192;
  if (plan.positions == 1 || channels < lanes) return false;
  return plan.runs.length < kShortRun ||
         (channels >= 2 * lanes && plan.positions % kCollidingFloats != 0 && plan.positions <= kLargestFetchedPlane);
}

// Otherwise each image would cost a step of the traversal, which takes as long as summing this many floats.
bool prefers_images(const Call& call, const BiasPlan& plan, const Planes& planes) {
  constexpr std::int64_t kStepFloats = 256;
  const std::int64_t most_channels = plan.positions == 1 ? 2 : kStepFloats / plan.positions;
  return plan.runs.count() == 1 && planes.channels <= std::min<std::int64_t>(most_channels, 8) &&
         planes.images >= call.size(kFewestLaneImages);
}

void run_by_images(const Call& call, BiasPlan& plan, int workers, float* output) {
  share_images(plan.tiling, workers, call.size(kFewestLaneImages));
  plan.pitch = kCacheLineFloats;
  plan.levels = PairTree::most_waiting(plan.tiling.images.size) + 1;
  run_tiled(call, kernels::bias_grad_images, plan, workers, (plan.levels + 1) * plan.pitch + BiasPlan::kBatchPitch,
            output);
}

void run_in_streams(const Call& call, BiasPlan& plan, int workers, float* output) {
  Tiling& tiling = plan.tiling;
  // A task that is short has short streams.
  const std::int64_t fewest_planes = index::ceil_div(call.size(kPieceRuns) / 2, plan.runs.count());
  share_images(tiling, workers, index::ceil_div(fewest_planes, tiling.columns.size));
  share_blocks(tiling, tiling.columns, workers, index::ceil_div(fewest_planes, tiling.images.size), 1);
  plan.pitch = index::round_up(tiling.columns.size, kCacheLineFloats);
  plan.levels = PairTree::most_waiting(tiling.images.size) + 1;
  plan.piece_runs = call.size(kPieceRuns);
  run_tiled(call, kernels::bias_grad_streams, plan, workers, (plan.levels + 1) * plan.pitch, output);
}

}  // namespace

// Stands for: kernel_parameter_gradient.bias
void run_bias_grad(const Call& call, const float* dy, const Planes& planes, std::int64_t group, float* output) {
  BiasPlan plan;
  plan.dy = dy;
  plan.positions = planes.rows * planes.columns;
  plan.runs = index::runs_of(planes.rows, planes.columns, group);
  const bool has_runs = plan.positions > 1;
  const bool by_channels = prefers_channels(plan, planes.channels, call.lanes(kernels::bias_grad_channels));
  const int workers = call.workers_for(planes.images * planes.channels * plan.positions / kFloatsPerNanosecond);

  Tiling& tiling = plan.tiling;
  tiling.images = {planes.images, planes.images};
  if (prefers_images(call, plan, planes)) {
    tiling.columns = {planes.channels, planes.channels};
    return run_by_images(call, plan, workers, output);
  }
  tiling.columns =
      even_blocks(planes.channels, call.size(has_runs ? kChannelsPerTask : kColumnsPerTask), kCacheLineFloats);
  if (plan.runs.count() >= call.size(kFewestStreamedRuns) && plan.runs.length >= call.size(kShortestStreamedRun)) {
    return run_in_streams(call, plan, workers, output);
  }
  share_images(tiling, workers, index::ceil_div(call.size(kFewestTermsPerSubtree), plan.positions));
  const std::int64_t multiple = has_runs && !by_channels ? 1 : kCacheLineFloats;
  share_blocks(tiling, tiling.columns, workers, has_runs ? multiple : call.size(kChannelsPerTask), multiple);

  plan.pitch = index::round_up(tiling.columns.size, kCacheLineFloats);
  plan.levels = Traversal::stack_levels(plan.runs, tiling.images.size);
  const std::int64_t scratch_rows = plan.levels + (has_runs ? BiasPlan::kRunsPerBatch : 0);
  const Kernel<BiasPlan>& kernel = by_channels ? kernels::bias_grad_channels
                                   : has_runs  ? kernels::bias_grad_runs
                                               : kernels::bias_grad_rows;
  run_tiled(call, kernel, plan, workers, scratch_rows * plan.pitch, output);
}

void run_merge(const Call& call, std::span<const MergeStep> steps, std::int64_t elements, int results, float* output) {
  const Blocks columns = even_blocks(elements, call.size(kColumnsPerTask), kCacheLineFloats);
  const MergePlan plan{.tiling = {.columns = columns, .output = output},
                       .steps = steps,
                       .pitch = index::round_up(columns.size, kCacheLineFloats),
                       .results = results};
  int levels = 0;
  for (const MergeStep& next : steps) levels = std::max(levels, next.step.into + 1);
  call.run(kernels::merge_subtrees, plan,
           {.tasks = columns.blocks(),
            .workers = call.workers_for(std::ssize(steps) * elements / kFloatsPerNanosecond),
            .scratch_floats = levels * plan.pitch});
}

}  // namespace samebits::fast::gradient

namespace samebits::fast {

std::string describe(const BiasPlan& plan) {
  return describe(plan.tiling) + ' ' + fields("runs", plan.runs.count(), "run_positions", plan.runs.length);
}
std::string describe(const MergePlan& plan) {
  return describe(plan.tiling) + ' ' + fields("subtrees", plan.steps.size(), "results", plan.results);
}

}  // namespace samebits::fast
