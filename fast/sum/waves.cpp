// The strict sum of one very long row. While the sum is likely to stay in its binade, the workers try a wave
// of long segments from that binade and the caller walks them. A wrong guess costs time and never a bit: the walk
// checks every segment, and what it cannot use is added again on one thread.

#include <cmath>

#include "fast/sum/job.hpp"
#include "fast/sum/plan.hpp"

namespace samebits::fast {
namespace {

// Long enough for the hardware to follow each as a stream: 64 MB take 3.5 ms, and 4.1 at half the length (Zen 3).
// An odd number of cache lines, so that a batch's segments fall in different cache sets.
constexpr std::int64_t kSegmentFloats = 129 * 16;
constexpr std::int64_t kBatchFloats = kSegmentsPerBatch * kSegmentFloats;
// A shorter wave does not repay waking the workers; the longest needs 64 KiB for its batches.
constexpr std::int64_t kShortestWaveFloats = 4 * kBatchFloats;
constexpr std::int64_t kLongestWaveFloats = 256 * kBatchFloats;
// A wandering sum can turn round, so a forecast reaches at most this many times as far as it has looked back.
constexpr double kTrust = 4;
// Added on the caller between guesses.
constexpr std::int64_t kProbeFloats = kBatchFloats;

float add_on_caller(const Call& call, float sum, const float* terms, std::int64_t count) {
  SumJob job;
  job.input = terms;
  job.output = &sum;
  job.terms = count;
  job.piece = {count, 1};
  job.start = sum;
  call.run(kernels::sum_lanes, job, {});
  return sum;
}

// How many more terms should keep the sum in its binade, if it goes on moving as it did over the last `count`.
std::int64_t forecast(float before, float sum, std::int64_t count) {
  const Grid grid(sum);
  if (!grid.is_normal() || grid.starts_at(sum) || !std::isfinite(before)) return 0;
  const auto binade = grid.binade();
  const double moved = double{sum} - before;
  const bool growing = (moved > 0) == (sum > 0);
  const double room = std::abs(double{grid.value_of(growing ? binade.first + binade.size - 1 : binade.first)} - sum);
  const double reach = room >= kTrust * std::abs(moved) ? kTrust : room / std::abs(moved);
  return static_cast<std::int64_t>(reach * static_cast<double>(count));
}

struct Progress {
  float sum;
  std::int64_t added;
  bool paid;  // Whether the wave saved more than it cost.
};

Progress add_wave(const Call& call, float sum, const float* terms, std::int64_t batches, SegmentBatch* tried) {
  const SegmentJob job{terms, kSegmentFloats, Grid(sum), tried};
  call.run(kernels::sum_segments, job, {.tasks = batches, .workers = call.workers_for(batches * kBatchFloats / 3)});
  std::int64_t skipped = 0;
  for (std::int64_t batch = 0; batch < batches; ++batch) {
    std::int64_t added = 0;
    const float* first = terms + batch * kBatchFloats;
    if (Grid(sum) == job.grid) {
      const Walk walk = walk_batch(sum, job.grid, tried[batch], 0, first, kSegmentFloats);
      sum = walk.sum;
      added = walk.next_segment * kSegmentFloats;
      skipped += walk.skipped;
    }
    if (added < kBatchFloats) sum = add_on_caller(call, sum, first + added, kBatchFloats - added);
  }
  return {sum, batches * kBatchFloats, 2 * skipped > batches * kSegmentsPerBatch};
}

}  // namespace

float sum_in_waves(const Call& call, const float* terms, std::int64_t count) {
  const Scratch memory(std::min(count, kLongestWaveFloats) / kBatchFloats *
                       std::int64_t{sizeof(SegmentBatch) / sizeof(float)});
  auto* tried = reinterpret_cast<SegmentBatch*>(memory.data());
  float sum = 0.0F;
  std::int64_t likely = 0;
  std::int64_t probe_floats = kProbeFloats;
  for (std::int64_t done = 0; done < count;) {
    const std::int64_t wave_floats = std::min({likely, kLongestWaveFloats, count - done});
    Progress progress{sum, std::min(probe_floats, count - done), true};
    if (wave_floats >= kShortestWaveFloats) {
      progress = add_wave(call, sum, terms + done, wave_floats / kBatchFloats, tried);
      // Each wave that fails doubles the wait before the next, so that no input makes threads much slower than one.
      probe_floats =
          progress.paid ? std::max(kProbeFloats, probe_floats / 2) : 2 * std::max(probe_floats, progress.added);
    } else {
      progress.sum = add_on_caller(call, sum, terms + done, progress.added);
    }
    likely = progress.paid ? forecast(sum, progress.sum, progress.added) : 0;
    sum = progress.sum;
    done += progress.added;
  }
  return std::isnan(sum) ? std::bit_cast<float>(0x7fc00000) : sum;
}

}  // namespace samebits::fast
