#pragma once

// The prefetch scheduler. Copying waits for memory, and arithmetic does not use it, so while a kernel works on one
// tile it asks for the cache lines of the next, a few at a time. A Prefetcher knows which lines, and a Pace knows when.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "fast/index/partition.hpp"
#include "fast/simd/cache.hpp"

namespace samebits::fast {

// One level of a loop over memory.
struct Repeat {
  std::int64_t count = 1;
  std::int64_t pitch = 0;
};

// Spans of `floats` neighbouring floats, repeated in up to three levels, innermost first.
class NestedSpans {
 public:
  NestedSpans() = default;
  NestedSpans(std::int64_t floats, Repeat inner, Repeat middle = {}, Repeat outer = {})
      : floats_(floats), levels_{inner, middle, outer} {
    // Spans with less than a line between them are one span.
    for (Repeat& level : levels_) {
      if (level.count > 1 && level.pitch > floats_ + kCacheLineFloats) break;
      floats_ += (std::exchange(level.count, 1) - 1) * level.pitch;
    }
  }

  std::int64_t floats() const { return floats_; }
  std::int64_t count() const { return levels_[0].count * levels_[1].count * levels_[2].count; }
  std::int64_t offset() const { return offset_; }

  SAMEBITS_INLINE void next() {
    for (int level = 0; level < 3; ++level) {
      offset_ += levels_[level].pitch;
      if (++done_[level] < levels_[level].count) return;
      offset_ -= std::exchange(done_[level], 0) * levels_[level].pitch;
    }
  }

 private:
  std::int64_t floats_ = 0;
  Repeat levels_[3];
  std::int64_t done_[3] = {};
  std::int64_t offset_ = 0;
};

// Spans of `floats` neighbouring floats at listed offsets.
class ListedSpans {
 public:
  ListedSpans() = default;
  ListedSpans(std::int64_t floats, const std::int64_t* offsets, std::int64_t count)
      : floats_(floats), offsets_(offsets), count_(count) {}

  std::int64_t floats() const { return floats_; }
  std::int64_t count() const { return count_; }
  std::int64_t offset() const { return *offsets_; }
  void next() { ++offsets_; }

 private:
  std::int64_t floats_ = 0;
  const std::int64_t* offsets_ = nullptr;
  std::int64_t count_ = 0;
};

// Goes through the cache lines of some spans.
template <class Spans, Cache kCache>
class Prefetcher {
 public:
  Prefetcher() = default;
  // A span that is not aligned has one line more than is counted here. It is fetched with the last.
  Prefetcher(const float* first, const Spans& spans)
      : first_(first),
        spans_(spans),
        span_lines_(index::ceil_div(spans.floats(), kCacheLineFloats)),
        lines_(span_lines_ * spans.count()) {}

  // Those that are still to be fetched.
  std::int64_t lines() const { return lines_; }

  // Fetches up to `lines` more, and returns how many of them it had no use for.
  SAMEBITS_INLINE std::int64_t fetch(std::int64_t lines) {
    std::int64_t left = std::min(lines, lines_);
    lines -= left;
    lines_ -= left;
    while (left > 0) {
      const std::int64_t end = std::min(span_lines_, line_ + left);
      const std::int64_t offset = spans_.offset();
      left -= end - line_;
      for (std::int64_t line = line_; line < end; ++line) prefetch<kCache>(first_, offset + line * kCacheLineFloats);
      line_ = end;
      if (end < span_lines_) break;
      prefetch<kCache>(first_, offset + spans_.floats() - 1);
      line_ = 0;
      spans_.next();
    }
    return lines;
  }

 private:
  const float* first_ = nullptr;
  Spans spans_;
  std::int64_t span_lines_ = 0;
  std::int64_t lines_ = 0;
  std::int64_t line_ = 0;
};

// Spreads `lines` evenly over `work`, which is counted in any unit, in bursts of kBurstLines.
template <std::int64_t kBurstLines>
class Pace {
 public:
  Pace() = default;
  Pace(std::int64_t work, std::int64_t lines)
      : work_per_burst_(lines > 0 ? std::max<std::int64_t>(work * kBurstLines / lines, 1) : kNever) {}

  // Counts work done, and returns whether lines are due.
  SAMEBITS_INLINE bool advance(std::int64_t work) { return (credit_ += work) >= work_per_burst_; }

  SAMEBITS_INLINE std::int64_t take_due_lines() {
    std::int64_t lines = 0;
    for (; credit_ >= work_per_burst_; credit_ -= work_per_burst_) lines += kBurstLines;
    return lines;
  }

 private:
  static constexpr std::int64_t kNever = std::numeric_limits<std::int64_t>::max();

  std::int64_t work_per_burst_ = kNever;
  std::int64_t credit_ = 0;
};

}  // namespace samebits::fast
