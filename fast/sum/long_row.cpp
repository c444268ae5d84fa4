// The strict sum of one very long row. While the sum is likely to stay in its binade, the workers try a block
// of long segments from that binade and the caller walks them. A wrong guess costs time and never a bit: the walk
// checks every segment, and what it cannot use is added again on one thread.

#include <algorithm>
#include <cmath>

#include "fast/runtime/call.hpp"
#include "fast/sum/plan.hpp"

namespace samebits::fast {
namespace {

// Long enough for the hardware to follow each as a stream: 64 MB take 3.5 ms, and 4.1 at half the length (Zen 3).
// An odd number of cache lines, so that a batch's segments fall in different cache sets.
constexpr Tunable kSegmentFloats{"sum.long_segment", 129 * 16, 4};
// A shorter block does not repay waking the workers; the longest needs 64 KiB for its batches.
constexpr std::int64_t kFewestBatches = 4;
constexpr std::int64_t kMostBatches = 256;
// A wandering sum can turn round, so a forecast reaches at most this many times as far as it has looked back.
constexpr double kTrust = 4;

float add_on_caller(const Call& call, float sum, const float* terms, std::int64_t count) {
  SumPlan plan;
  plan.input = terms;
  plan.output = &sum;
  plan.terms = count;
  plan.piece = {count, 1};
  plan.start = sum;
  call.run(kernels::sum_lanes, plan, {});
  return sum;
}

// How many more terms should keep the sum in its binade, if it goes on moving as it did over the last `count`.
std::int64_t forecast(float before, float sum, std::int64_t count) {
  const Grid grid(sum);
  if (!grid.is_normal() || grid.starts_at(sum) || !is_finite(before)) return 0;
  const auto binade = grid.binade();
  const double moved = to_double(sum) - to_double(before);
  const bool growing = (moved > 0) == is_greater(sum, 0.0F);
  const float edge = grid.value_of(growing ? binade.first + binade.size - 1 : binade.first);
  const double room = std::abs(to_double(edge) - to_double(sum));
  const double reach = room >= kTrust * std::abs(moved) ? kTrust : room / std::abs(moved);
  return static_cast<std::int64_t>(reach * static_cast<double>(count));
}

struct Progress {
  float sum;
  std::int64_t added;
  bool paid;  // Whether the block saved more than it cost.
};

Progress add_block(const Call& call, float sum, const float* terms, std::int64_t batches, SegmentBatch* tried) {
  const SegmentPlan plan{terms, call.size(kSegmentFloats), Grid(sum), tried};
  const std::int64_t batch_floats = kSegmentsPerBatch * plan.segment_floats;
  call.run(kernels::sum_segments, plan, {.tasks = batches, .workers = call.workers_for(batches * batch_floats / 3)});
  std::int64_t skipped = 0;
  for (std::int64_t batch = 0; batch < batches; ++batch) {
    std::int64_t added = 0;
    const float* first = terms + batch * batch_floats;
    if (Grid(sum) == plan.grid) {
      const Walk walk = walk_batch(sum, plan.grid, tried[batch], 0, first, plan.segment_floats);
      sum = walk.sum;
      added = walk.next_segment * plan.segment_floats;
      skipped += walk.skipped;
    }
    if (added < batch_floats) sum = add_on_caller(call, sum, first + added, batch_floats - added);
  }
  return {sum, batches * batch_floats, 2 * skipped > batches * kSegmentsPerBatch};
}

}  // namespace

std::string describe(const SegmentPlan& plan) {
  return fields("segment_floats", plan.segment_floats, "exponent", plan.grid.exponent());
}

float sum_long_row(const Call& call, const float* terms, std::int64_t count) {
  const std::int64_t batch_floats = kSegmentsPerBatch * call.size(kSegmentFloats);
  const Scratch memory(std::min(count, kMostBatches * batch_floats) / batch_floats *
                       std::int64_t{sizeof(SegmentBatch) / sizeof(float)});
  auto* tried = reinterpret_cast<SegmentBatch*>(memory.data());
  float sum = 0.0F;
  std::int64_t likely = 0;
  std::int64_t probe_floats = batch_floats;  // Added on the caller between guesses.
  for (std::int64_t done = 0; done < count;) {
    const std::int64_t block_floats = std::min({likely, kMostBatches * batch_floats, count - done});
    Progress progress{sum, std::min(probe_floats, count - done), true};
    if (block_floats >= kFewestBatches * batch_floats) {
      progress = add_block(call, sum, terms + done, block_floats / batch_floats, tried);
      // Each block that fails doubles the wait before the next, so that no input makes threads much slower than one.
      probe_floats =
          progress.paid ? std::max(batch_floats, probe_floats / 2) : 2 * std::max(probe_floats, progress.added);
    } else {
      progress.sum = add_on_caller(call, sum, terms + done, progress.added);
    }
    likely = progress.paid ? forecast(sum, progress.sum, progress.added) : 0;
    sum = progress.sum;
    done += progress.added;
  }
  return canonical(sum);
}

}  // namespace samebits::fast
