#pragma once

// The software pipeline of a large permute. A tile is transposed into a small buffer, the stage, and copied from there
// to the output in whole cache lines. It only moves words.

#include <algorithm>
#include <cstdint>

#include "fast/blocks/copy.hpp"
#include "fast/blocks/prefetcher.hpp"
#include "fast/permute/plan.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

// A position among the equally long pieces that a tile occupies in the output.
struct PieceCursor {
  float* tile = nullptr;
  const std::int64_t* offsets = nullptr;  // Of each column.
  std::int64_t columns = 0;
  std::int64_t piece_columns = 0;
  std::int64_t piece_floats = 0;
  std::int64_t next_column = 0;
  float* at = nullptr;
  std::int64_t floats_left = 0;

  SAMEBITS_INLINE bool start_next_piece() {
    if (next_column == columns) return false;
    at = tile + offsets[next_column];
    next_column += piece_columns;
    floats_left = piece_floats;
    return true;
  }
};

// While one tile is shuffled, fetches the next and writes out the one before, a few lines at a time. Doing the three
// in turn leaves the memory idle for half the time: 44 ms against 27 for a 200 MB transpose (Zen 3).
class Pipeline {
 public:
  explicit Pipeline(const PermutePlan& plan) : plan_(plan) {}

  SAMEBITS_INLINE void fetch(const Tile& tile) {
    const std::int64_t row_floats = tile.columns * tile.cell_floats;
    incoming_ = {tile.input, plan_.dense_input ? ListedSpans(tile.rows * row_floats, plan_.row_inputs, 1)
                                               : ListedSpans(row_floats, plan_.row_inputs, tile.rows)};
  }

  // The tile before must have been finished.
  SAMEBITS_INLINE void write_out(const Tile& tile, const float* stage) {
    const std::int64_t joined = std::min(plan_.adjoining_columns, tile.columns);
    outgoing_ = {tile.output, plan_.column_outputs, tile.columns, joined, joined * tile.rows * tile.cell_floats};
    stage_ = stage;
  }

  // Moves about this many floats each way.
  SAMEBITS_INLINE void advance(std::int64_t floats) {
    incoming_.fetch(index::ceil_div(floats, kCacheLineFloats));
    write_some(floats);
  }

  void finish_writing() { write_some(kMaxElements); }

 private:
  // Whole cache lines can bypass the cache. The partial ones at a piece's ends cannot: other tiles share them.
  SAMEBITS_INLINE void write_some(std::int64_t floats) {
    while (floats > 0) {
      if (outgoing_.floats_left == 0 && !start_writing_piece()) return;
      const std::int64_t count = std::min(index::round_up(floats, kCacheLineFloats), outgoing_.floats_left);
      const float* source = source_;
      float* target = outgoing_.at;
      const std::int64_t streamed = plan_.streaming ? count & -kCacheLineFloats : 0;
      for (std::int64_t at = 0; at < streamed; at += kCacheLineFloats) {
        SAMEBITS_UNROLL for (int part = 0; part < kCacheLineFloats; part += kLanes)
            stream(target + at + part, load(source + at + part));
      }
      if (streamed < count) copy_floats(source + streamed, target + streamed, count - streamed);
      wrote(count);
      floats -= count;
    }
  }

  // Fetches the lines of a piece that will be stored through the cache. Such a store, if it misses, holds up every
  // store behind it: [64, 512, 7, 7] goes to channels last in 620 us, and without this in 850 (Zen 4).
  SAMEBITS_INLINE void fetch_for_writing(const float* piece) const {
    if (plan_.streaming) {
      if (floats_to_line(piece) != 0) prefetch(piece, 0);
      if (floats_to_line(piece + outgoing_.piece_floats) != 0) prefetch(piece, outgoing_.piece_floats);
    } else {
      for (std::int64_t at = 0; at < outgoing_.piece_floats; at += kCacheLineFloats) prefetch(piece, at);
    }
  }

  SAMEBITS_INLINE bool start_writing_piece() {
    constexpr std::int64_t kPiecesAhead = 4;
    const std::int64_t column = outgoing_.next_column;
    if (!outgoing_.start_next_piece()) return false;
    source_ = stage_ + column * plan_.stage_pitch;
    const std::int64_t later = outgoing_.next_column + kPiecesAhead * outgoing_.piece_columns;
    if (later < outgoing_.columns) fetch_for_writing(outgoing_.tile + outgoing_.offsets[later]);
    if (!plan_.streaming) return true;
    const std::int64_t head = std::min(floats_to_line(outgoing_.at), outgoing_.floats_left);
    copy_floats(source_, outgoing_.at, head);
    wrote(head);
    return true;
  }

  SAMEBITS_INLINE void wrote(std::int64_t floats) {
    source_ += floats;
    outgoing_.at += floats;
    outgoing_.floats_left -= floats;
  }

  static SAMEBITS_INLINE std::int64_t floats_to_line(const float* address) {
    return static_cast<std::int64_t>(-(reinterpret_cast<std::uintptr_t>(address) / sizeof(float)) % kCacheLineFloats);
  }

  const PermutePlan& plan_;
  // Into the second-level cache only, which takes a fifth off 200 MB (Zen 4).
  Prefetcher<ListedSpans, Cache::l2> incoming_;
  PieceCursor outgoing_;
  const float* stage_ = nullptr;
  const float* source_ = nullptr;
};

}  // namespace
SAMEBITS_TARGET_END
