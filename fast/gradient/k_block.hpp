#pragma once

#include <cstdint>

#include "fast/blocks/prefetcher.hpp"
#include "fast/gradient/plan.hpp"

// Goes through the K dimension of a convolution's weight gradient. The code here holds no floats: it says where each
// position's `x` lies, where runs end, and what to do with their sums.
namespace samebits::fast::gradient {

// Consecutive positions of the output planes.
struct KBlock {
  Range images;
  Range rows;
  Range columns;

  std::int64_t positions_per_image() const { return rows.size() * columns.size(); }
  std::int64_t first_position(const WeightGradPlan& plan) const {
    return rows.begin * plan.width.output_extent + columns.begin;
  }
};

// Consecutive positions of one run whose `x` lie evenly spaced.
struct Stretch {
  std::int64_t positions;
  std::int64_t advance;  // In floats, from its first `x` to the next stretch's.
};

// The part of a run that lies in one K block.
struct Piece {
  const Stretch* end;  // It begins where the piece before it ends.
  bool resumes;
  Step step;
};

// A task's K blocks, one after the other.
class KBlocks {
 public:
  KBlocks(const WeightGradPlan& plan, Range images);

  const KBlock& current() const { return current_; }
  bool is_last() const { return traversal_.finished(); }
  // Its images are empty after the last.
  KBlock following() const;
  // False after the last.
  bool advance();

  std::span<const Piece> pieces() const { return {pieces_, piece_count_}; }
  const Stretch* stretches() const { return stretches_; }

 private:
  KBlock starting_at(std::int64_t image, std::int64_t row, std::int64_t column) const;
  void cut_into_pieces();

  const WeightGradPlan& plan_;
  std::int64_t images_end_;
  KBlock current_;
  Traversal traversal_;
  std::size_t piece_count_ = 0;
  Piece pieces_[WeightGradPlan::kMostBlockPositions];
  Stretch stretches_[WeightGradPlan::kMostBlockPositions];
};

// For each of a task's columns, where its `x` lies for a K block's first position. The slack repeats the last column.
struct IndirectionBuffer {
  IndirectionBuffer(const WeightGradPlan& plan, Range columns);

  std::int64_t offsets[WeightGradPlan::kMostColumns + WeightGradPlan::kColumnSlack];
};

// Fetches both operands of the next K block, in some turns. The hardware does not foresee so many short streams:
// without this, 128 x 16 x 32 x 32 takes 16% longer (Zen 4).
class NextOperands {
 public:
  using Lines = Prefetcher<NestedSpans, Cache::l2>;

  NextOperands() = default;
  NextOperands(const Lines& first, const Lines& second, std::int64_t turns)
      : operands_{first, second},
        lines_per_turn_{index::ceil_div(first.lines(), turns), index::ceil_div(second.lines(), turns)} {}

  SAMEBITS_INLINE void take_turn() {
    for (int operand = 0; operand < 2; ++operand) operands_[operand].fetch(lines_per_turn_[operand]);
  }

 private:
  Lines operands_[2];
  std::int64_t lines_per_turn_[2] = {};
};

// What the next K block packs of these channels or, after the last, the task's rows of the gradient.
NextOperands operands_after(const WeightGradPlan& plan, const Block& block, const KBlocks& k_blocks, Range inputs,
                            Range outputs, std::int64_t turns);

}  // namespace samebits::fast::gradient
