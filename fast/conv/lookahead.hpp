#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "fast/index/partition.hpp"

// Copying and writing wait for memory, and adding terms does not use it. So while a task adds terms it asks for the
// cache lines that it will copy and write next, a few at a time.
namespace samebits::fast {

inline constexpr std::int64_t kLineFloats = 16;

// One level of a loop over memory.
struct Stride {
  std::int64_t count = 1;
  std::int64_t pitch = 0;
};

// The cache lines of runs of floats, in up to three levels, innermost first.
class Patch {
 public:
  Patch() = default;
  Patch(const float* first, std::int64_t run, Stride inner, Stride middle = {}, Stride outer = {})
      : first_(first), levels_{inner, middle, outer} {
    for (Stride& level : levels_) {
      if (level.count > 1 && level.pitch > run + kLineFloats) break;
      run += (std::exchange(level.count, 1) - 1) * level.pitch;
    }
    run_lines_ = run > 0 ? index::ceil_div(run, kLineFloats) + 1 : 0;
    lines_ = run_lines_ * levels_[0].count * levels_[1].count * levels_[2].count;
  }

  std::int64_t lines() const { return lines_; }

  // For at most `lines()`.
  [[gnu::always_inline]] void fetch(std::int64_t lines) {
    lines_ -= lines;
    while (lines > 0) {
      const std::int64_t end = std::min(run_lines_, line_ + lines);
      // On integers, since a run's last line may lie past its buffer.
      const std::uintptr_t run = reinterpret_cast<std::uintptr_t>(first_) + run_at_ * sizeof(float);
      for (std::int64_t line = line_; line < end; ++line) {
        __builtin_prefetch(reinterpret_cast<const void*>(run + line * kLineFloats * sizeof(float)));
      }
      lines -= end - line_;
      line_ = end;
      if (end == run_lines_) next_run();
    }
  }

 private:
  [[gnu::always_inline]] void next_run() {
    line_ = 0;
    for (int level = 0; level < 3; ++level) {
      run_at_ += levels_[level].pitch;
      if (++done_[level] < levels_[level].count) return;
      run_at_ -= std::exchange(done_[level], 0) * levels_[level].pitch;
    }
  }

  const float* first_ = nullptr;
  Stride levels_[3];
  std::int64_t done_[3] = {};
  std::int64_t run_lines_ = 0;
  std::int64_t run_at_ = 0;
  std::int64_t line_ = 0;
  std::int64_t lines_ = 0;
};

class Lookahead {
 public:
  Patch targets;
  Patch weights;
  Patch sources;

  // Spreads the targets, the weights and one of `shares` of the sources over this much work: over its first three
  // quarters, since the last lines need time to arrive and zones leave some work out.
  void pace(std::int64_t work, std::int64_t shares) {
    const std::int64_t lines = targets.lines() + weights.lines() + index::ceil_div(sources.lines(), shares);
    work_per_burst_ = lines > 0 ? std::max<std::int64_t>(work * 3 / 4 * kBurstLines / lines, 1) : kNever;
    credit_ = 0;
  }

  [[gnu::always_inline]] void advance(std::int64_t work) {
    credit_ += work;
    if (credit_ >= work_per_burst_) fetch();
  }

 private:
  // Bursts of 32 lines hold up the tiles, and lose the 7% that the lookahead gains on 16 channels of 32x32.
  static constexpr std::int64_t kBurstLines = 16;
  static constexpr std::int64_t kNever = std::numeric_limits<std::int64_t>::max();

  [[gnu::noinline]] void fetch() {
    std::int64_t lines = 0;
    for (; credit_ >= work_per_burst_; credit_ -= work_per_burst_) lines += kBurstLines;
    const auto from = [&](Patch & patch) __attribute__((always_inline)) {
      const std::int64_t taken = std::min(lines, patch.lines());
      patch.fetch(taken);
      lines -= taken;
    };
    from(targets);
    from(weights);
    from(sources);
  }

  std::int64_t work_per_burst_ = kNever;
  std::int64_t credit_ = 0;
};

}  // namespace samebits::fast
