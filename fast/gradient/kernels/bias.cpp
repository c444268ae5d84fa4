// The bias gradient.
//
// Order: a lane adds one run of one channel from +0.0, left to right. The sums of a block of channels then go through
// the pair trees in the traversal's order, with a lane for each channel. So every addition has the reference's
// operands.

#include <cstdint>
#include <span>

#include "fast/blocks/pair_tree.hpp"
#include "fast/blocks/row_reduction.hpp"
#include "fast/gradient/kernels/results.hpp"
#include "fast/gradient/plan.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

using namespace gradient;

// Two vectors of runs, because one would wait for its own additions.
constexpr int kRunVectors = 2;
constexpr int kRunsAtOnce = kRunVectors * kLanes;
// Fetching this far ahead reads memory at 44 GB/s, and half as far at 32 (Zen 4).
constexpr std::int64_t kFloatsAhead = 8192;

template <class Rows>
SAMEBITS_INLINE void sum_whole_rows(const Rows& rows, std::int64_t length, float* results) {
  Floats sums[kRunVectors] = {};
  fold_rows<kRunVectors>(rows, 0, length, sums, Add{},
                         ReadAhead<>{rows[0], index::larger(kFloatsAhead, kRunsAtOnce * length)});
  SAMEBITS_UNROLL for (int vector = 0; vector < kRunVectors; ++vector) store(results + vector * kLanes, sums[vector]);
}

// Runs of one length that wait until there is one for every lane.
class RunQueue {
 public:
  explicit RunQueue(std::int64_t length) : length_(length) {}

  SAMEBITS_INLINE void add(const float* run, float* sum) {
    runs_[count_] = run;
    sums_[count_] = sum;
    if (++count_ == kRunsAtOnce) flush();
  }

  void flush() {
    if (count_ == 0) return;
    if (length_ < 4) {
      sum_short_runs();
    } else {
      for (int spare = count_; spare < kRunsAtOnce; ++spare) runs_[spare] = runs_[count_ - 1];
      float results[kRunsAtOnce];
      sum_whole_rows(runs_, length_, results);
      for (int run = 0; run < count_; ++run) *sums_[run] = results[run];
    }
    count_ = 0;
  }

 private:
  void sum_short_runs() const {
    for (int run = 0; run < count_; ++run) {
      float sum = 0.0F;
      for (std::int64_t at = 0; at < length_; ++at) sum = fast::add(sum, runs_[run][at]);
      *sums_[run] = sum;
    }
  }

  std::int64_t length_;
  int count_ = 0;
  const float* runs_[kRunsAtOnce];
  float* sums_[kRunsAtOnce];
};

// Some consecutive runs of one image, for a block of channels.
struct ImageRuns {
  const float* first_plane;
  std::int64_t channels;
  std::span<const Range> runs;
  float* sums;  // A row for each run.
};

// The lanes take runs in the order that they lie in memory, whatever their channel.
class LanesOfRuns {
 public:
  explicit LanesOfRuns(const BiasPlan& plan)
      : plan_(plan),
        full_(plan.runs.length),
        last_(plan.runs.line_positions - (plan.runs.per_line - 1) * plan.runs.length) {}

  void add(const ImageRuns image) {
    const std::int64_t runs = std::ssize(image.runs);
    if (plan_.runs.length >= 4 && plan_.runs.line_positions % plan_.runs.length == 0) {
      const std::int64_t adjoining = runs == plan_.runs.count() ? image.channels : 1;
      for (std::int64_t channel = 0; channel < image.channels; channel += adjoining) {
        add_adjoining(image.first_plane + channel * plan_.positions + image.runs.front().begin, adjoining, runs,
                      image.sums + channel);
      }
      return;
    }
    const float* plane = image.first_plane;
    for (std::int64_t channel = 0; channel < image.channels; ++channel, plane += plan_.positions) {
      float* sum = image.sums + channel;
      for (const Range run : image.runs) {
        (run.size() == plan_.runs.length ? full_ : last_).add(plane + run.begin, sum);
        sum += plan_.pitch;
      }
    }
  }

  void flush() {
    full_.flush();
    last_.flush();
  }

 private:
  // For `runs` full runs of each of `channels` channels, with no gap between one and the next.
  void add_adjoining(const float* first, std::int64_t channels, std::int64_t runs, float* sums) {
    const std::int64_t length = plan_.runs.length;
    auto next_sum = [sums, runs, pitch = plan_.pitch, run = std::int64_t{0}]() mutable {
      float* const sum = sums + run * pitch;
      if (++run == runs) {
        run = 0;
        ++sums;
      }
      return sum;
    };
    std::int64_t left = channels * runs;
    for (; left >= kRunsAtOnce; left -= kRunsAtOnce, first += kRunsAtOnce * length) {
      float results[kRunsAtOnce];
      sum_whole_rows(StridedRows{first, length}, length, results);
      for (const float result : results) *next_sum() = result;
    }
    for (; left > 0; --left, first += length) full_.add(first, next_sum());
  }

  const BiasPlan& plan_;
  RunQueue full_;
  RunQueue last_;
};

// The second vector begins `planes_apart` planes after the first.
struct TwoVectorsOfPlanes {
  const float* first;
  std::int64_t stride;
  std::int64_t planes_apart;

  SAMEBITS_INLINE const float* operator[](int lane) const {
    return first + (lane % kLanes + lane / kLanes * planes_apart) * stride;
  }
};

// The lanes take the same run of neighbouring channels, so a run costs no bookkeeping of its own.
class LanesOfChannels {
 public:
  explicit LanesOfChannels(const BiasPlan& plan)
      : plan_(plan), ahead_(index::larger(kFloatsAhead, kRunsAtOnce * plan.positions)) {
    const Blocks& channels = plan.tiling.columns;
    const std::int64_t block_floats = channels.size * plan.positions;
    if (channels.size < channels.count && ahead_ * 4 > block_floats) {
      ahead_ = index::ceil_div(ahead_, block_floats) * channels.count * plan.positions;  // In a later image.
    }
  }

  // The last vector steps back. If that is into the block before, the sums that it repeats fall in the padding of the
  // row before.
  void add(const ImageRuns image) const {
    for (std::int64_t channel = 0; channel < image.channels; channel += kRunsAtOnce) {
      const std::int64_t first = index::stepped_back<std::int64_t>(image.channels, kLanes, channel);
      const std::int64_t second = index::stepped_back<std::int64_t>(image.channels, kLanes, channel + kLanes);
      const float* const plane = image.first_plane + first * plan_.positions;
      const TwoVectorsOfPlanes rows{plane, plan_.positions, second - first};
      float* row = image.sums;
      for (const Range run : image.runs) {
        Floats sums[kRunVectors] = {};
        fold_rows<kRunVectors>(rows, run.begin, run.end, sums, Add{}, ReadAhead<>{plane, ahead_});
        store(row + first, sums[0]);
        store(row + second, sums[1]);
        row += plan_.pitch;
      }
    }
  }

  void flush() const {}

 private:
  const BiasPlan& plan_;
  std::int64_t ahead_;
};

// Stands for: kernel_parameter_gradient.bias_at
template <class Lanes>
void sum_planes(const BiasPlan& plan, std::int64_t task, float* scratch) {
  const Block block = plan.tiling.block(task);
  const std::int64_t channels = block.columns.size();
  const RowStack stack{scratch, plan.pitch};
  float* const sums = stack.level(plan.levels);
  for (std::int64_t run = 0; run < BiasPlan::kRunsPerBatch && channels % kLanes != 0; ++run) {
    store(sums + run * plan.pitch + channels / kLanes * kLanes, Floats{});  // For the spare lanes.
  }
  Lanes lanes(plan);
  Range runs[BiasPlan::kRunsPerBatch];
  Step steps[BiasPlan::kRunsPerBatch];

  for (Traversal traversal(plan.runs, block.images.size()); !traversal.finished();) {
    int count = 0;
    // A batch cuts no image that it could hold whole, so that memory is read in the order that it is fetched ahead.
    while (!traversal.finished() && (count == 0 || count + plan.runs.count() <= BiasPlan::kRunsPerBatch)) {
      const std::int64_t image = traversal.image();
      const int first = count;
      for (; count < BiasPlan::kRunsPerBatch && traversal.image() == image; ++count) {
        runs[count] = traversal.run();
        steps[count] = traversal.finish_run();
      }
      const std::int64_t plane = index::batch_address<std::int64_t>(plan.tiling.columns.count, plan.positions,
                                                                    block.images.begin + image, block.columns.begin, 0);
      lanes.add({plan.dy + plane, channels, {runs + first, runs + count}, sums + first * plan.pitch});
    }
    lanes.flush();
    for (int run = 0; run < count; ++run) {
      push_leaves<1>(RowLeaves{{sums + run * plan.pitch, 0}}, stack, steps[run], channels);
    }
  }
  write_row(stack.level(0), block.output, channels);
}

}  // namespace

void bias_grad_runs(const BiasPlan& plan, std::int64_t task, float* scratch) {
  sum_planes<LanesOfRuns>(plan, task, scratch);
}

void bias_grad_channels(const BiasPlan& plan, std::int64_t task, float* scratch) {
  sum_planes<LanesOfChannels>(plan, task, scratch);
}

SAMEBITS_TARGET_END
