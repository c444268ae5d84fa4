// The bias gradient of planes that have many runs.
//
// Order: a lane adds one run from +0.0, left to right. A plane's runs then go through their pair tree, in pieces of a
// power of two, each of which is a subtree. The planes' sums go through the images' tree, with a lane for each channel.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "fast/blocks/pair_tree.hpp"
#include "fast/blocks/row_reduction.hpp"
#include "fast/gradient/kernels/results.hpp"
#include "fast/gradient/plan.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

using namespace gradient;

constexpr std::int64_t kMostRuns = BiasPlan::kMostStreamedRuns;
constexpr int kStreams = 16;

// Runs of one length, in the order of their memory.
class RunList {
 public:
  explicit RunList(std::int64_t length) : length_(length) {}

  // Lists `count` runs that follow each other, as the places of their sums do.
  SAMEBITS_INLINE void add(std::int64_t offset, std::int64_t place, std::int64_t count) {
    Run* const runs = runs_ + std::exchange(count_, count_ + count);
    for (std::int64_t at = 0, length = length_; at < count; ++at) runs[at] = {offset + at * length, place + at};
  }

  // Each lane takes a share of neighbouring runs, and so reads one long stream, which the core foresees. An odd share
  // keeps the streams in different cache sets.
  void sum_into(const float* dy, float* sums) {
    if (count_ > 0) std::fill_n(runs_ + count_, kStreams - 1, Run(runs_[count_ - 1]));  // For the spare lanes.
    for (std::int64_t done = 0, share = 0; done < count_; done += kStreams * share) {
      share = std::max<std::int64_t>((count_ - done) / kStreams - 1, 0) | 1;
      for (std::int64_t first = done; first < done + share; ++first) {
        const auto run_of = [&](int lane) { return runs_[first + lane * share]; };
        std::int64_t offsets[kStreams];
        for (int lane = 0; lane < kStreams; ++lane) offsets[lane] = run_of(lane).offset;
        Floats totals[kStreams / kLanes] = {};
        fold_rows<kStreams / kLanes>(ListedRows{dy, offsets}, 0, length_, totals);
        float results[kStreams];
        SAMEBITS_UNROLL for (int lane = 0; lane < kStreams; lane += kLanes)
            store(results + lane, totals[lane / kLanes]);
        for (int lane = 0; lane < kStreams; ++lane) sums[run_of(lane).place] = results[lane];
      }
    }
    count_ = 0;
  }

 private:
  struct Run {
    std::int64_t offset;
    std::int64_t place;  // Of its sum.
  };

  std::int64_t length_;
  std::int64_t count_ = 0;
  Run runs_[kMostRuns + kStreams];
};

// Takes the sums of the pieces of each plane of each image in turn.
class Trees {
 public:
  Trees(const BiasPlan& plan, const Block& block, std::int64_t pieces, float* scratch)
      : channels_(block.columns.size()),
        pieces_(pieces),
        piece_tree_(pieces),
        image_tree_(block.images.size()),
        stack_{scratch, plan.pitch},
        planes_(stack_.level(plan.levels)) {
    std::fill_n(planes_, plan.pitch, 0.0F);
  }

  void take(float sum) {
    const Step step = piece_tree_.push();
    for (int level = step.top - 1; level >= step.into; --level) sum = add(waiting_[level], sum);
    waiting_[step.into] = sum;
    if (!piece_tree_.finished()) return;
    piece_tree_ = PairTree(pieces_);
    planes_[channel_] = sum;
    if (++channel_ < channels_) return;
    channel_ = 0;
    push_leaves<1>(RowLeaves{{planes_, 0}}, stack_, image_tree_.push(), channels_);
  }

  void write(float* output) const { write_row(stack_.level(0), output, channels_); }

 private:
  std::int64_t channels_;
  std::int64_t pieces_;
  std::int64_t channel_ = 0;
  PairTree piece_tree_;
  PairTree image_tree_;
  RowStack stack_;
  float* planes_;
  float waiting_[64];
};

}  // namespace

void bias_grad_streams(const BiasPlan& plan, std::int64_t task, float* scratch) {
  const Block block = plan.tiling.block(task);
  const Runs runs = plan.runs;
  const std::int64_t pieces = index::ceil_div(runs.count(), plan.piece_runs);
  Trees trees(plan, block, pieces, scratch);
  const std::int64_t full_runs = runs.line_positions / runs.length;
  RunList full(runs.length), last(runs.line_positions % runs.length);
  // A piece has room for a vector, since its tree is added in place.
  float sums[kMostRuns + 2 * kLanes] = {};
  Range waiting[kMostRuns / kLanes];
  std::int64_t count = 0, used = 0;
  const auto add_waiting = [&] {
    full.sum_into(plan.dy, sums);
    last.sum_into(plan.dy, sums);
    for (std::int64_t at = 0; at < count; ++at)
      trees.take(pair_tree_of_row(sums + waiting[at].begin, waiting[at].size()));
    count = used = 0;
  };
  for (std::int64_t image = block.images.begin; image < block.images.end; ++image) {
    for (std::int64_t channel = block.columns.begin; channel < block.columns.end; ++channel) {
      const auto plane =
          index::batch_address<std::int64_t>(plan.tiling.columns.count, plan.positions, image, channel, 0);
      for (std::int64_t piece = 0, line = 0, run_in_line = 0; piece < pieces; ++piece) {
        const std::int64_t size = index::tile_of(runs.count(), plan.piece_runs, piece).size();
        const std::int64_t room = std::max<std::int64_t>(size, kLanes);
        if (used + room > kMostRuns) add_waiting();
        for (std::int64_t place = used; place < used + size;) {
          const std::int64_t begin = plane + index::run_in_line(runs, line, run_in_line).begin;
          const bool is_full = run_in_line < full_runs;
          const std::int64_t alike = is_full ? std::min(full_runs - run_in_line, used + size - place) : 1;
          (is_full ? full : last).add(begin, place, alike);
          place += alike;
          if ((run_in_line += alike) < runs.per_line) continue;
          run_in_line = 0;
          ++line;
        }
        waiting[count++] = {used, used + size};
        used += room;
      }
    }
  }
  add_waiting();
  trees.write(block.output);
}

SAMEBITS_TARGET_END
