#include "fast/sum/plan.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "fast/permute/contiguous.hpp"
#include "fast/runtime/call.hpp"
#include "fast/simd/scalar.hpp"
#include "samebits/sum.hpp"

namespace samebits::fast {
namespace {

// Every kernel here adds 8 to 15 floats a nanosecond from the cache (Zen 3).
constexpr std::int64_t kFloatsPerNanosecond = 12;
// Enough work to hide a task's set-up.
constexpr Tunable kTaskFloats{"sum.task", 1 << 15, 4};
// A block of this many sums stays in the first-level cache while rows stream past it.
constexpr Tunable kBlockFloats{"sum.block_of_outputs", 4096, kRowsAtOnce};
// The hardware fetches whole narrow rows for each thread that reads a part: two take 970 us for [65536, 64], and one
// 540 (Zen 4).
constexpr Tunable kNarrowestBlockFloats{"sum.narrowest_block", 256, kRowsAtOnce};
constexpr Tunable kBlockRuns{"sum.block_of_runs", kMostHeldRuns, 4 * kRowsAtOnce};
// A part of fewer terms would not repay its own row of results.
constexpr Tunable kFewestPartTerms{"sum.part", 64, 2};
constexpr Tunable kLongRowFloats{"sum.long_row", 4096, 64};
constexpr Tunable kShortestStreamedRun{"sum.streamed_run", 64, 2};
constexpr std::int64_t kMostPackedFloats = 1 << 16;
// A sum is still finding its binade before this, and workers that speculate would guess wrong.
constexpr Tunable kThreadedRowFloats{"sum.threaded_row", 1 << 19, 256};

// Splits the axes into those that tell outputs apart and those that are added.
void split_axes(const ConstView& input, std::uint64_t added_axes, SumPlan& plan) {
  std::array<std::int64_t, kMaxRank> strides;
  write_strides(input, strides.data());
  const Shape& shape = input.shape();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    (((added_axes >> axis) & 1) != 0 ? plan.pieces : plan.kept).append({shape[axis], strides[axis]});
  }
  plan.outputs = plan.kept.steps();
  plan.terms = plan.pieces.steps();
  plan.piece = plan.pieces.take_innermost();
}

// The speculative sum is worth about three chains on short rows, and about seven on long ones.
bool prefers_speculation(const Call& call, const SumPlan& plan) {
  if (plan.outputs == 1) return true;
  return plan.piece.extent >= call.size(kLongRowFloats) && plan.outputs <= (plan.terms >= (1 << 20) ? 7 : 3);
}

// Shorter runs are bound by arithmetic, and longer ones are streams already. An output of few terms, or of a few
// runs and a short one, does not repay its own tree.
bool prefers_streams(const Call& call, const SumPlan& plan, std::int64_t runs) {
  const bool is_short = plan.terms < 8 * call.size(kShortestStreamedRun) || (plan.terms % plan.group != 0 && runs < 8);
  if (is_short && plan.outputs >= kRowsAtOnce) return false;
  return plan.pieces.rank() == 0 && plan.group >= call.size(kShortestStreamedRun) && (runs > 1 || plan.group <= 8192) &&
         plan.outputs * runs >= 3 * kRowsAtOnce;
}

bool prefers_runs(const SumPlan& plan, std::int64_t runs) {
  // A short last run is added alone, which many outputs of few runs do not repay.
  const bool has_loose_ends = plan.terms % plan.group != 0 && plan.outputs >= 2 * kRowsAtOnce;
  if (plan.pieces.rank() == 0) return runs >= (has_loose_ends ? 3 * kRowsAtOnce : std::min(plan.outputs, kRowsAtOnce));
  return plan.outputs < kRowsAtOnce / 2 && runs > plan.outputs && kRowsAtOnce * plan.group <= kMostPackedFloats;
}

// Gives each worker a few tasks: by cutting the terms into parts if the order has runs, and else by narrowing tasks.
void share_out(SumPlan& plan, int workers, std::int64_t fewest_slots, std::int64_t fewest_runs) {
  plan.part_terms = plan.terms;
  if (workers == 1) return;
  const std::int64_t wanted_parts =
      index::ceil_div<std::int64_t>(8 * workers, index::ceil_div(plan.slots, plan.slots_per_task));
  const std::int64_t runs = index::ceil_div(plan.terms, plan.group);
  const auto part_runs = std::bit_ceil<std::uint64_t>(std::max(index::ceil_div(runs, wanted_parts), fewest_runs));
  plan.part_terms = static_cast<std::int64_t>(part_runs) * plan.group;
  plan.parts = index::ceil_div(plan.terms, plan.part_terms);
  const std::int64_t tasks = index::round_up<std::int64_t>(index::ceil_div(plan.slots, plan.slots_per_task),
                                                           plan.parts >= 2 * workers ? 1 : workers);
  plan.slots_per_task =
      std::min(plan.slots_per_task, index::round_up(index::ceil_div(plan.slots, tasks), fewest_slots));
}

struct Choice {
  const Kernel<SumPlan>* kernel;
  std::int64_t scratch_floats;
};

Choice plan_runs(const Call& call, SumPlan& plan, int workers) {
  plan.slots = plan.outputs;
  plan.runs_per_block = call.size(kBlockRuns);
  plan.slots_per_task = index::ceil_div(call.size(kTaskFloats), plan.terms);
  share_out(plan, workers, 1, index::ceil_div(2 * call.size(kTaskFloats), plan.group));
  return {&kernels::sum_runs, plan.pieces.rank() == 0 ? 0 : kRowsAtOnce * plan.group};
}

Choice plan_streams(const Call& call, SumPlan& plan, int workers, std::int64_t runs) {
  plan.slots = plan.outputs;
  plan.runs_per_block = call.size(kBlockRuns);
  // An odd number of runs for each lane deals out evenly.
  const std::int64_t task_runs = std::min(plan.runs_per_block, plan.outputs * runs / (workers == 1 ? 1 : 2 * workers));
  const std::int64_t share = std::max<std::int64_t>((task_runs / kRowsAtOnce - 1) | 1, 3);
  plan.slots_per_task = std::max<std::int64_t>(share * kRowsAtOnce / runs, 1);
  share_out(plan, runs > share * kRowsAtOnce ? workers : 1, 1, index::ceil_div(2 * call.size(kTaskFloats), plan.group));
  return {&kernels::sum_streams, 0};
}

Choice plan_slots(const Call& call, SumPlan& plan, int workers, bool adds_innermost) {
  const Kernel<SumPlan>& kernel = adds_innermost ? kernels::sum_rows : kernels::sum_columns;
  const std::int64_t lanes = call.lanes(kernel);
  const std::int64_t block_floats = call.size(kBlockFloats);
  std::int64_t fewest_slots = kRowsAtOnce / lanes;
  if (adds_innermost) {
    plan.slots = index::ceil_div(plan.outputs, lanes);
    plan.slots_per_task = fewest_slots * index::ceil_div(block_floats / kRowsAtOnce, plan.piece.extent);
  } else {
    plan.columns = plan.kept.take_innermost().extent;
    const std::int64_t per_row = index::ceil_div(plan.columns, lanes);
    plan.slots = plan.kept.steps() * per_row;
    // Whole rows, and several only where one has too few chains or too little work.
    const std::int64_t rows =
        std::max(index::ceil_div<std::int64_t>(8, per_row), block_floats / (plan.columns * plan.piece.extent));
    plan.slots_per_task = std::min(rows * per_row, block_floats / lanes);
    fewest_slots = std::min(per_row, call.size(kNarrowestBlockFloats) / lanes);
  }
  plan.slots_per_task = std::min(plan.slots_per_task, plan.slots);
  share_out(plan, workers, fewest_slots, index::ceil_div(call.size(kFewestPartTerms), plan.group));
  const auto levels = static_cast<std::int64_t>(std::bit_width<std::uint64_t>(index::ceil_div(plan.terms, plan.group)));
  // Two levels' worth hold the offsets.
  return {&kernel, (levels + 3) * plan.slots_per_task * lanes};
}

}  // namespace

std::string describe(const SumPlan& plan) {
  return fields("outputs", plan.outputs, "terms", plan.terms, "piece", plan.piece.extent, "group", plan.group, "parts",
                plan.parts, "slots", plan.slots, "slots_per_task", plan.slots_per_task);
}

// Stands for: reduction.tensor_sum, reduction.owned_sum
void run_sum(const Call& call, const ConstView& input, std::uint64_t added_axes, std::int64_t group, float* output) {
  SumPlan plan;
  split_axes(input, added_axes, plan);
  // The kernels load vectors along the innermost kept axis, or else along the innermost added one.
  const bool adds_innermost = plan.kept.rank() == 0 || plan.kept.innermost().stride != 1;
  if (adds_innermost && plan.piece.stride != 1) {
    const Contiguous dense(call, input);
    return run_sum(call, ConstView(dense.data(), input.shape()), added_axes, group, output);
  }
  plan.input = input.data();
  plan.output = output;
  plan.group = std::min(group, plan.terms);
  const int workers = call.workers_for(plan.outputs * plan.terms / kFloatsPerNanosecond);

  if (adds_innermost && plan.group == plan.terms && prefers_speculation(call, plan)) {
    if (plan.outputs == 1 && plan.pieces.rank() == 0 && plan.terms >= call.size(kThreadedRowFloats)) {
      *output = sum_long_row(call, plan.input, plan.terms);
    } else {
      call.run(kernels::sum_lanes, plan, {.tasks = plan.outputs, .workers = workers});
    }
    return;
  }

  const std::int64_t runs = index::ceil_div(plan.terms, plan.group);
  const Choice choice = [&] {
    if (adds_innermost && prefers_streams(call, plan, runs)) return plan_streams(call, plan, workers, runs);
    if (adds_innermost && runs > 1 && prefers_runs(plan, runs)) return plan_runs(call, plan, workers);
    return plan_slots(call, plan, workers, adds_innermost);
  }();
  const Scratch parts(plan.parts > 1 ? plan.parts * plan.outputs : 0);
  if (plan.parts > 1) plan.output = parts.data();
  call.run(*choice.kernel, plan,
           {index::ceil_div(plan.slots, plan.slots_per_task) * plan.parts, workers, choice.scratch_floats});
  // Runs of one give the parts' pair tree: a sum from +0.0 is never -0.0, so adding it to +0.0 changes nothing.
  if (plan.parts > 1) run_sum(call, ConstView(parts.data(), {plan.parts, plan.outputs}), 1, 1, output);
}

bool are_surely_finite(const Call& call, const float* values, std::int64_t count) {
  float total = 0.0F;
  if (count > kDefaultGroup) {
    run_sum(call, ConstView(values, {count}), 1, kDefaultGroup, &total);
  } else {
    for (const float value : std::span(values, count)) total = add(total, value);
  }
  return is_finite(total);
}

}  // namespace samebits::fast
