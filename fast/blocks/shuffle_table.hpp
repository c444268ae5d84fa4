#pragma once

// A copy in which each word comes from its own place, or is +0.0, planned as shuffles. Where rows are short, one
// shuffle takes the words of several. The table holds no floats; shuffles.hpp carries it out, on any number of planes.

#include <algorithm>
#include <cstdint>
#include <span>

#include "fast/simd/cache.hpp"

namespace samebits::fast {

// Up to a vector of neighbouring words, which come from a window of two vectors.
struct Shuffle {
  static constexpr std::int32_t kZero = -1;

  const std::int32_t* entries;  // For each lane, a place in the window, or kZero.
  std::int64_t window;
  std::int64_t target;
  std::int64_t words;
};

// The shuffles of one copy.
struct Shuffles {
  std::span<const Shuffle> steps;
  std::int64_t words = 0;  // That it writes.
  std::int64_t reach = 0;  // The end of its farthest window.
};

// Plans copies one after the other, word by word in the order of their targets.
class ShuffleTable {
 public:
  static constexpr std::int64_t kMostShuffles = 256;

  explicit ShuffleTable(std::int64_t lanes) : lanes_(lanes) {}
  ShuffleTable(const ShuffleTable&) = delete;
  ShuffleTable& operator=(const ShuffleTable&) = delete;

  // If so, it has lost words, and is of no use.
  bool is_full() const { return count_ == kMostShuffles; }

  void add(std::int64_t source) {
    if (has_source_ && std::max(highest_, source) - std::min(lowest_, source) >= 2 * lanes_) close();
    lowest_ = has_source_ ? std::min(lowest_, source) : source;
    highest_ = has_source_ ? std::max(highest_, source) : source;
    has_source_ = true;
    put(source);
  }

  void add_zeros(std::int64_t count) {
    for (; count > 0 && !is_full(); --count) put(kNoSource);
  }

  // Ends a copy.
  Shuffles take() {
    close();
    const Shuffles copy{{shuffles_ + first_, shuffles_ + count_}, words_, reach_};
    first_ = count_;
    words_ = reach_ = lowest_ = 0;
    return copy;
  }

 private:
  static constexpr std::int64_t kNoSource = INT64_MIN;

  void put(std::int64_t source) {
    sources_[filled_] = source;
    if (++filled_ == lanes_) close();
  }

  // A shuffle of only zeros keeps the window before it.
  void close() {
    if (filled_ > 0 && !is_full()) {
      std::int32_t* const entries = entries_[count_];
      shuffles_[count_++] = {entries, lowest_, words_, filled_};
      std::fill_n(entries, kCacheLineFloats, Shuffle::kZero);
      for (std::int64_t lane = 0; lane < filled_; ++lane) {
        if (sources_[lane] != kNoSource) entries[lane] = static_cast<std::int32_t>(sources_[lane] - lowest_);
      }
      reach_ = std::max(reach_, lowest_ + 2 * lanes_);
    }
    words_ += filled_;
    filled_ = 0;
    has_source_ = false;
  }

  std::int64_t lanes_;
  std::int64_t count_ = 0;
  // Of the copy that is being planned.
  std::int64_t first_ = 0, words_ = 0, reach_ = 0;
  // Of its last shuffle.
  std::int64_t filled_ = 0, lowest_ = 0, highest_ = 0;
  bool has_source_ = false;
  std::int64_t sources_[kCacheLineFloats];
  Shuffle shuffles_[kMostShuffles];
  alignas(kCacheLineFloats * sizeof(float)) std::int32_t entries_[kMostShuffles][kCacheLineFloats];
};

}  // namespace samebits::fast
