#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "fast/index/partition.hpp"

namespace samebits::fast {

// `count` things in `pieces` of nearly equal size. A task is one piece of each of a plan's cuts.
struct Cut {
  std::int64_t count = 1;
  std::int64_t pieces = 1;

  std::int64_t largest() const { return pieces == 1 ? count : index::ceil_div(count, pieces); }

  void limit(std::int64_t most) {
    pieces = count <= most ? 1 : index::ceil_div(count, std::max<std::int64_t>(most, 1));
  }

  // False if each piece is one thing already.
  bool halve() {
    if (largest() == 1) return false;
    pieces = std::min(count, 2 * pieces);
    return true;
  }

  // Takes this cut's digit off a task number.
  index::Interval<std::int64_t> take(std::int64_t& task) const {
    if (pieces == 1) return {0, count};
    const std::int64_t piece = task % pieces;
    task /= pieces;
    return index::share_of(count, pieces, piece);
  }
};

// `count >= 1` things in the fewest blocks of at most `most`: some that are one larger, and then at least one of
// `size`.
struct EvenBlocks {
  EvenBlocks(std::int64_t count, std::int64_t most) : size(count) {
    if (count <= most) return;
    const std::int64_t blocks = index::ceil_div(count, most);
    size = count / blocks;
    larger = count % blocks;
    others = blocks - larger;
  }

  std::int64_t size;
  std::int64_t larger = 0;
  std::int64_t others = 1;
};

// Halves `first` and then `second` until each worker has a few tasks, so that a late one holds up the others for little
// time.
inline std::int64_t cut_for_workers(int workers, Cut& first, Cut& second) {
  constexpr std::int64_t kTasksPerWorker = 4;
  while (workers > 1 && first.pieces * second.pieces < workers * kTasksPerWorker && (first.halve() || second.halve())) {
  }
  return first.pieces * second.pieces;
}

inline std::string text_of(const Cut& cut) { return std::to_string(cut.count) + "/" + std::to_string(cut.pieces); }

}  // namespace samebits::fast
