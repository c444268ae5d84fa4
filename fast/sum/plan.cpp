#include "fast/sum/plan.hpp"

#include <bit>

#include "fast/sum/job.hpp"

namespace samebits::fast {
namespace {

// Every kernel here adds 8 to 15 floats a nanosecond from the cache (Zen 3).
constexpr std::int64_t kFloatsPerNanosecond = 12;
// Enough work to hide a task's set-up.
constexpr std::int64_t kTaskFloats = 1 << 15;
// A strip of sums this long stays in the first-level cache while rows stream past it.
constexpr std::int64_t kStripFloats = 4096;
// The hardware fetches whole narrow rows for each thread that reads a part: two take 970 us for [65536, 64], and one
// 540 (Zen 4).
constexpr std::int64_t kNarrowestStripFloats = 256;
constexpr std::int64_t kMostPackedFloats = 1 << 16;
// A sum is still finding its binade before this, and a wave would guess wrong.
constexpr std::int64_t kWavesFromTerms = 1 << 19;

// Splits the axes into those that tell outputs apart and those that are added. Returns whether the innermost is added.
bool split_axes(const Shape& shape, std::uint64_t added_axes, SumJob& job) {
  std::array<std::int64_t, kMaxRank> strides;
  index::row_major_strides(shape.data(), static_cast<int>(shape.size()), strides.data());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    (((added_axes >> axis) & 1) != 0 ? job.pieces : job.kept).append({shape[axis], strides[axis]});
  }
  job.outputs = job.kept.steps();
  job.terms = job.pieces.steps();
  job.piece = job.pieces.take_innermost();
  return job.kept.rank() == 0 || job.kept.innermost().stride != 1;
}

// The lane method is worth about three chains on short rows, and about seven on long ones.
bool prefers_lanes(const SumJob& job) {
  if (job.outputs == 1) return true;
  return job.piece.extent >= 4096 && job.outputs <= (job.terms >= (1 << 20) ? 7 : 3);
}

// Shorter runs are bound by arithmetic, and longer ones are streams already.
bool prefers_streams(const SumJob& job, std::int64_t runs) {
  return job.pieces.rank() == 0 && job.terms % job.group == 0 && job.group >= 128 && job.group <= 8192 &&
         runs <= kMostStreamedRuns && job.outputs >= 3 * kRowsAtOnce;
}

bool prefers_runs(const SumJob& job, std::int64_t runs) {
  if (job.pieces.rank() == 0) return runs >= std::min(job.outputs, kRowsAtOnce);
  return job.outputs < kRowsAtOnce / 2 && runs > job.outputs && kRowsAtOnce * job.group <= kMostPackedFloats;
}

// Gives each worker a few tasks: by cutting the terms into parts if the order has runs, and else by narrowing tasks.
void share_out(SumJob& job, int workers, std::int64_t fewest_slots, std::int64_t fewest_runs) {
  job.part_terms = job.terms;
  if (workers == 1) return;
  const std::int64_t wanted_parts =
      index::ceil_div<std::int64_t>(8 * workers, index::ceil_div(job.slots, job.slots_per_task));
  const std::int64_t runs = index::ceil_div(job.terms, job.group);
  const auto part_runs = std::bit_ceil<std::uint64_t>(std::max(index::ceil_div(runs, wanted_parts), fewest_runs));
  job.part_terms = static_cast<std::int64_t>(part_runs) * job.group;
  job.parts = index::ceil_div(job.terms, job.part_terms);
  const std::int64_t tasks = index::round_up<std::int64_t>(index::ceil_div(job.slots, job.slots_per_task),
                                                           job.parts >= 2 * workers ? 1 : workers);
  job.slots_per_task = std::min(job.slots_per_task, index::round_up(index::ceil_div(job.slots, tasks), fewest_slots));
}

struct Choice {
  const Kernel<SumJob>* kernel;
  std::int64_t scratch_floats;
};

Choice plan_runs(SumJob& job, int workers) {
  job.slots = job.outputs;
  job.slots_per_task = index::ceil_div(kTaskFloats, job.terms);
  share_out(job, workers, 1, index::ceil_div(2 * kTaskFloats, job.group));
  return {&kernels::sum_runs, job.pieces.rank() == 0 ? 0 : kRowsAtOnce * job.group};
}

// A task has an odd number of runs for each lane, which deals out evenly.
Choice plan_streams(SumJob& job, int workers, std::int64_t runs) {
  const std::int64_t task_runs = std::min(kRunsPerBlock, job.outputs * runs / (workers == 1 ? 1 : 2 * workers));
  const std::int64_t share = std::max<std::int64_t>((task_runs / kRowsAtOnce - 1) | 1, 3);
  job.slots = job.outputs;
  job.slots_per_task = std::max<std::int64_t>(share * kRowsAtOnce / runs, 1);
  return {&kernels::sum_streams, 0};
}

Choice plan_slots(SumJob& job, int workers, std::int64_t lanes, bool adds_innermost) {
  std::int64_t fewest_slots = kRowsAtOnce / lanes;
  if (adds_innermost) {
    job.slots = index::ceil_div(job.outputs, lanes);
    job.slots_per_task = fewest_slots * index::ceil_div(kStripFloats / kRowsAtOnce, job.piece.extent);
  } else {
    job.columns = job.kept.take_innermost().extent;
    const std::int64_t per_row = index::ceil_div(job.columns, lanes);
    job.slots = job.kept.steps() * per_row;
    // Whole rows, and several only where one has too few chains or too little work.
    const std::int64_t rows =
        std::max(index::ceil_div<std::int64_t>(8, per_row), kStripFloats / (job.columns * job.piece.extent));
    job.slots_per_task = std::min(rows * per_row, kStripFloats / lanes);
    fewest_slots = std::min(per_row, kNarrowestStripFloats / lanes);
  }
  job.slots_per_task = std::min(job.slots_per_task, job.slots);
  share_out(job, workers, fewest_slots, index::ceil_div<std::int64_t>(64, job.group));
  const auto levels = static_cast<std::int64_t>(std::bit_width<std::uint64_t>(index::ceil_div(job.terms, job.group)));
  // Two strips' worth hold the offsets.
  return {adds_innermost ? &kernels::sum_rows : &kernels::sum_columns, (levels + 3) * job.slots_per_task * lanes};
}

}  // namespace

// Stands for: reduction.tensor_sum, reduction.owned_sum
void run_sum(const Call& call, const ConstView& input, std::uint64_t added_axes, std::int64_t group, float* output) {
  SumJob job;
  const bool adds_innermost = split_axes(input.shape(), added_axes, job);
  job.input = input.data();
  job.output = output;
  job.group = std::min(group, job.terms);
  const int workers = call.workers_for(job.outputs * job.terms / kFloatsPerNanosecond);

  if (adds_innermost && job.group == job.terms && prefers_lanes(job)) {
    if (job.outputs == 1 && job.terms >= kWavesFromTerms) {
      *output = sum_in_waves(call, job.input, job.terms);
    } else {
      call.run(kernels::sum_lanes, job, {.tasks = job.outputs, .workers = workers});
    }
    return;
  }

  const std::int64_t runs = index::ceil_div(job.terms, job.group);
  const Choice choice = [&] {
    if (adds_innermost && prefers_streams(job, runs)) return plan_streams(job, workers, runs);
    if (adds_innermost && runs > 1 && prefers_runs(job, runs)) return plan_runs(job, workers);
    return plan_slots(job, workers, call.lanes(), adds_innermost);
  }();
  const Scratch parts(job.parts > 1 ? job.parts * job.outputs : 0);
  if (job.parts > 1) job.output = parts.data();
  call.run(*choice.kernel, job,
           {index::ceil_div(job.slots, job.slots_per_task) * job.parts, workers, choice.scratch_floats});
  // Runs of one give the parts' pair tree: a sum from +0.0 is never -0.0, so adding it to +0.0 changes nothing.
  if (job.parts > 1) run_sum(call, ConstView(parts.data(), {job.parts, job.outputs}), 1, 1, output);
}

}  // namespace samebits::fast
