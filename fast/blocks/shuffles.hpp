#pragma once

// Carries out the copies of shuffle_table.hpp. A word that has a source passes through `change`, which takes a float or
// a vector.

#include <algorithm>

#include "fast/blocks/rows.hpp"
#include "fast/blocks/shuffle_table.hpp"
#include "fast/simd/simd.hpp"

SAMEBITS_TARGET_BEGIN

struct Unchanged {
  template <class Words>
  SAMEBITS_INLINE Words operator()(Words words) const {
    return words;
  }
};

template <class Change>
SAMEBITS_INLINE Floats shuffled(const float* window, Ints entries, const Change& change) {
  return zero_where(entries < 0, change(pick(window, entries & (2 * kLanes - 1))));
}

// The next shuffle overwrites the lanes that this one has no use for.
template <class Change>
SAMEBITS_INLINE void run_shuffle(const Shuffle& shuffle, const float* source, float* target, const Change& change) {
  store(target + shuffle.target, shuffled(source + shuffle.window, load(shuffle.entries), change));
}

// The same as `copy_shuffled`, where a whole window or vector may not fit.
template <class Change>
[[gnu::noinline]] void copy_shuffled_near_ends(std::span<const Shuffle> steps, const float* source,
                                               std::int64_t readable, float* target, std::int64_t words,
                                               std::int64_t writable, const Change change) {
  for (const Shuffle& shuffle : steps) {
    if (shuffle.target >= words) return;
    if (shuffle.window + 2 * kLanes <= readable && shuffle.target + kLanes <= writable) {
      run_shuffle(shuffle, source, target, change);
      continue;
    }
    for (std::int64_t lane = 0; lane < kLanes && shuffle.target + lane < words; ++lane) {
      const std::int32_t entry = shuffle.entries[lane];
      target[shuffle.target + lane] = entry < 0 ? 0.0F : change(source[shuffle.window + entry]);
    }
  }
}

// Writes the first `words` of a copy. It may also read any word from its first source up to `source_end`, and write up
// to a vector more before `target_end`. After a whole copy, those are +0.0.
template <class Change = Unchanged>
SAMEBITS_INLINE void copy_shuffled(const Shuffles& copy, const float* source, const float* source_end, float* target,
                                   std::int64_t words, const float* target_end, const Change& change = {}) {
  if (source_end - source < copy.reach || target_end - target < words + kLanes) [[unlikely]] {
    return copy_shuffled_near_ends(copy.steps, source, source_end - source, target, words, target_end - target, change);
  }
  for (const Shuffle& shuffle : copy.steps) {
    if (words < copy.words && shuffle.target >= words) return;
    run_shuffle(shuffle, source, target, change);
  }
}

// A whole copy for each of `count` planes, where `change_of(plane)` is its change. It writes nothing else. Each shuffle
// stays in registers while it goes through as many planes as the first-level cache holds.
template <class ChangeOf>
SAMEBITS_INLINE void copy_planes_shuffled(const Shuffles& copy, const StridedRows sources, const float* source_end,
                                          const StridedOutputRows targets, std::int64_t count,
                                          const ChangeOf& change_of) {
  for (; count > 0 && source_end - sources[count - 1] < copy.reach; --count) {
    copy_shuffled_near_ends(copy.steps, sources[count - 1], source_end - sources[count - 1], targets[count - 1],
                            copy.words, copy.words, change_of(count - 1));
  }
  constexpr std::int64_t kPlanesAtOnce = 32;
  for (std::int64_t first = 0; first < count; first += kPlanesAtOnce) {
    const std::int64_t end = std::min(count, first + kPlanesAtOnce);
    for (const Shuffle shuffle : copy.steps) {
      const Ints entries = load(shuffle.entries);
      const float* window = sources[first] + shuffle.window;
      float* target = targets[first] + shuffle.target;
      for (std::int64_t plane = 0; plane < end - first; ++plane) {
        store_first(target + plane * targets.stride,
                    shuffled(window + plane * sources.stride, entries, change_of(first + plane)), shuffle.words);
      }
    }
  }
}

SAMEBITS_TARGET_END
