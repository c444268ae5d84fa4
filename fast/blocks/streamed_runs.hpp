#pragma once

// Grouped sums of stretches of memory, with a lane for each run.
//
// Order: a lane adds one run from +0.0, left to right. The runs of a sum then go through their pair tree, in pieces of
// a power of two, each of which is a subtree.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "fast/blocks/add_rows.hpp"
#include "fast/blocks/pair_tree.hpp"
#include "fast/index/gradient.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

// Runs of one length, in the order of their memory.
class RunList {
 public:
  explicit RunList(std::int64_t length) : length_(length) {}

  // Lists `count` runs that follow each other, as the places of their sums do.
  SAMEBITS_INLINE void add(std::int64_t offset, std::int64_t place, std::int64_t count) {
    if (count_ == 0) runs_[0] = {offset, place};
    const std::int64_t before = std::exchange(count_, count_ + count);
    if (!is_listed_) {
      if (offset == runs_[0].offset + before * length_ && place == runs_[0].place + before) return;
      is_listed_ = true;
      list(runs_[0], 0, before);
    }
    list({offset, place}, before, count);
  }

  // Each lane takes a share of neighbouring runs, and so reads one long stream, which the core foresees. An odd share
  // keeps the streams in different cache sets.
  void sum_into(const float* terms, float* sums) {
    for (std::int64_t done = 0, share = 0; done < count_; done += kRowsAtOnce * share) {
      share = std::max<std::int64_t>((count_ - done) / kRowsAtOnce - 1, 0) | 1;
      std::int64_t offsets[kRowsAtOnce], places[kRowsAtOnce];
      for (std::int64_t step = 0; step < share; ++step) {
        for (int lane = 0; lane < kRowsAtOnce && (is_listed_ || step == 0); ++lane) {
          const std::int64_t at = std::min(done + step + lane * share, count_ - 1);  // Spare lanes repeat the last.
          offsets[lane] = is_listed_ ? runs_[at].offset : runs_[0].offset + at * length_;
          places[lane] = is_listed_ ? runs_[at].place : runs_[0].place + at;
        }
        const std::int64_t moved = is_listed_ ? 0 : step;
        float totals[kRowsAtOnce] = {};
        add_rows(terms + moved * length_, offsets, kRowVectors, length_, 0, totals);
        for (int lane = 0; lane < kRowsAtOnce; ++lane) sums[places[lane] + moved] = totals[lane];
      }
    }
    count_ = 0;
    is_listed_ = false;
  }

 private:
  struct Run {
    std::int64_t offset;
    std::int64_t place;  // Of its sum.
  };

  SAMEBITS_INLINE void list(const Run first, std::int64_t from, std::int64_t count) {
    for (std::int64_t at = 0, length = length_; at < count; ++at) {
      runs_[from + at] = {first.offset + at * length, first.place + at};
    }
  }

  std::int64_t length_;
  std::int64_t count_ = 0;
  bool is_listed_ = false;  // Or else all runs follow the first.
  Run runs_[kMostHeldRuns];
};

// Sums whose terms are all cut into the same runs. They wait until they have enough runs for long streams, and are
// handed to `take(sum)` in order. `piece_runs` is a power of two, and at most kMostHeldRuns.
template <class Take>
class StreamedSums {
 public:
  StreamedSums(const float* terms, const index::Runs<std::int64_t>& runs, std::int64_t piece_runs, const Take& take)
      : terms_(terms),
        runs_(runs),
        piece_runs_(piece_runs),
        pieces_(index::ceil_div(runs.count(), piece_runs)),
        full_runs_(runs.line_positions / runs.length),
        take_(take),
        full_(runs.length),
        last_(runs.line_positions % runs.length),
        tree_(pieces_) {}

  // The sum whose first term lies at `offset`.
  SAMEBITS_INLINE void add(std::int64_t offset) {
    for (std::int64_t piece = 0, line = 0, run = 0; piece < pieces_; ++piece) {
      if (used_ + size_of(piece) > kMostHeldRuns) flush();
      for (const std::int64_t end = used_ + size_of(piece); used_ < end;) {
        const bool is_full = run < full_runs_;
        const std::int64_t alike = is_full ? std::min(full_runs_ - run, end - used_) : 1;
        (is_full ? full_ : last_).add(offset + index::run_in_line(runs_, line, run).begin, used_, alike);
        used_ += alike;
        if ((run += alike) < runs_.per_line) continue;
        run = 0;
        ++line;
      }
    }
  }

  void flush() {
    full_.sum_into(terms_, sums_);
    last_.sum_into(terms_, sums_);
    for (const float *piece = sums_, *end = sums_ + std::exchange(used_, 0); piece < end;) {
      const std::int64_t size = size_of(tree_.taken());
      float sum = pair_tree_of_row(std::exchange(piece, piece + size), size, pairs_);
      const Step step = tree_.push();
      for (int level = step.top - 1; level >= step.into; --level) sum = fast::add(waiting_[level], sum);
      waiting_[step.into] = sum;
      if (!tree_.finished()) continue;
      tree_ = PairTree(pieces_);
      take_(sum);
    }
  }

 private:
  std::int64_t size_of(std::int64_t piece) const { return index::tile_of(runs_.count(), piece_runs_, piece).size(); }

  const float* terms_;
  index::Runs<std::int64_t> runs_;
  std::int64_t piece_runs_;
  std::int64_t pieces_;
  std::int64_t full_runs_;  // In a line.
  const Take& take_;
  RunList full_;
  RunList last_;
  PairTree tree_;  // Of one sum's pieces.
  std::int64_t used_ = 0;
  float sums_[kMostHeldRuns + 2 * kLanes] = {};
  float pairs_[kMostHeldRuns / 2 + 2 * kLanes] = {};
  float waiting_[64];
};

}  // namespace
SAMEBITS_TARGET_END
