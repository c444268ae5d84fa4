// Sums in which each lane is a run.
//
// Order: a lane adds one run from +0.0, left to right. The runs of an output then go through the pair tree, in blocks
// of a power of two, each of which is a subtree of the reference's tree.

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "fast/blocks/add_rows.hpp"
#include "fast/blocks/streamed_runs.hpp"
#include "fast/sum/plan.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

using Interval = index::Interval<std::int64_t>;

// The sums of up to kRowsAtOnce consecutive runs of one output. Terms that lie in several pieces are first packed.
SAMEBITS_INLINE void add_runs(const SumPlan& plan, const float* first, Interval terms, float* packed, float* sums) {
  const SumPlan::Stretch whole = plan.stretch_at(terms.begin, terms.end);
  const float* source = whole.count == terms.size() ? first + whole.offset : packed;
  for (std::int64_t term = terms.begin; source == packed && term < terms.end;) {
    const SumPlan::Stretch stretch = plan.stretch_at(term, terms.end);
    std::memcpy(packed + (term - terms.begin), first + stretch.offset, stretch.count * sizeof(float));
    term += stretch.count;
  }
  const std::int64_t full_runs = terms.size() == kRowsAtOnce * plan.group ? kRowsAtOnce : terms.size() / plan.group;
  std::int64_t offsets[kRowsAtOnce];
  for (int run = 0; run < kRowsAtOnce; ++run) offsets[run] = std::min<std::int64_t>(run, full_runs - 1) * plan.group;
  std::fill_n(sums, kRowsAtOnce, 0.0F);
  add_rows(source, offsets, index::ceil_div<std::int64_t>(full_runs, kLanes), plan.group,
           prefetch_floats(plan.group, plan.group), sums);
  const std::int64_t done = full_runs * plan.group;
  if (done < terms.size()) sums[full_runs] = add_serially(0.0F, source + done, terms.size() - done);
}

// The sums of the runs in `terms`, which are at most kMostHeldRuns; returns their number.
std::int64_t add_block_of_runs(const SumPlan& plan, const float* first, Interval terms, float* packed, float* sums) {
  std::int64_t runs = 0;
  for (std::int64_t term = terms.begin; term < terms.end;) {
    const Interval some{term, std::min(terms.end, term + kRowsAtOnce * plan.group)};
    add_runs(plan, first, some, packed, sums + runs);
    runs += some.end < terms.end ? kRowsAtOnce : index::ceil_div(some.size(), plan.group);
    term = some.end;
  }
  return runs;
}

}  // namespace

// The lanes are runs of the same output. Scratch holds the packed terms, if any.
void sum_runs(const SumPlan& plan, std::int64_t task, float* scratch) {
  const Interval outputs = plan.task_slots(task);
  const Interval terms = plan.task_terms(task);
  float run_sums[kMostHeldRuns + 2 * kLanes] = {};
  float levels[64 * kLanes];
  const RowStack stack{levels, kLanes};
  const std::int64_t block_terms = plan.runs_per_block * plan.group;
  for (std::int64_t output = outputs.begin; output < outputs.end; ++output) {
    const float* first = plan.input + plan.kept.offset_at(output);
    for (PairTree tree(index::ceil_div(terms.size(), block_terms)); !tree.finished();) {
      const std::int64_t term = terms.begin + tree.taken() * block_terms;
      const std::int64_t runs =
          add_block_of_runs(plan, first, {term, std::min(terms.end, term + block_terms)}, scratch, run_sums);
      store(stack.level(tree.depth()), broadcast(pair_tree_of_row(run_sums, runs, run_sums)));
      carry(stack, tree.push(), kLanes);
    }
    plan.output[plan.task_part(task) * plan.outputs + output] = canonical(*stack.level(0));
  }
}

// The terms of each output lie in one piece, and the lanes take runs whatever output they belong to.
void sum_streams(const SumPlan& plan, std::int64_t task, float* /*scratch*/) {
  const Interval outputs = plan.task_slots(task);
  const Interval terms = plan.task_terms(task);
  float* next = plan.output + plan.task_part(task) * plan.outputs + outputs.begin;
  const auto take = [&](float sum) { *next++ = canonical(sum); };
  StreamedSums sums(plan.input + terms.begin, index::runs_of<std::int64_t>(1, terms.size(), plan.group),
                    plan.runs_per_block, take);
  for (std::int64_t output = outputs.begin; output < outputs.end; ++output) sums.add(plan.kept.offset_at(output));
  sums.flush();
}

SAMEBITS_TARGET_END
