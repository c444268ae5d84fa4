#pragma once

// The pair tree adds neighbours, then neighbouring sums, and so on; a value without a partner moves up unchanged.
//
// It needs only a stack of its finished subtrees, which grows and shrinks like the ones of a binary counter. This file
// does no arithmetic. It says what to do with each new leaf, and pair_tree.hpp does that in every lane.

#include <bit>
#include <cstdint>

namespace samebits::fast {

// The most runs whose sums a kernel holds before any goes into a tree.
inline constexpr std::int64_t kMostHeldRuns = 1024;

// What becomes of a new sum: stack levels `top - 1` down to `into` are added to it in turn, and it goes to `into`.
struct Step {
  int top;
  int into;
};

// Stands for: kernel_parameter_gradient.element
class PairTree {
 public:
  explicit PairTree(std::int64_t leaves) : leaves_(leaves) {}

  // The most subtrees that wait on the stack while a leaf is being computed.
  static int most_waiting(std::int64_t leaves) {
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(leaves))) - 1;
  }

  bool finished() const { return taken_ == leaves_; }
  std::int64_t taken() const { return taken_; }
  int depth() const { return depth_; }

  // Takes the sum of the next `width` leaves. `width` is a power of two that divides the number taken so far.
  Step push(std::int64_t width = 1) {
    taken_ += width;
    const int carries = finished() ? depth_ : trailing_zeros(taken_) - trailing_zeros(width);
    const Step step{depth_, depth_ - carries};
    depth_ = step.into + 1;
    return step;
  }

 private:
  static int trailing_zeros(std::int64_t count) { return std::countr_zero(static_cast<std::uint64_t>(count)); }

  std::int64_t leaves_;
  std::int64_t taken_ = 0;
  int depth_ = 0;
};

// The whole tree of a few leaves, level by level and in place. There is at least one.
template <class Join>
float join_in_pairs(float* leaves, std::int64_t count, const Join& join) {
  for (; count > 1; count = (count + 1) / 2) {
    for (std::int64_t at = 0; at < count; at += 2) {
      leaves[at / 2] = at + 1 < count ? join(leaves[at], leaves[at + 1]) : leaves[at];
    }
  }
  return leaves[0];
}

}  // namespace samebits::fast
