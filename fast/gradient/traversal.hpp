#pragma once

#include <bit>
#include <cstdint>

#include "fast/index/gradient.hpp"

// The order of every parameter gradient: runs, the pair tree of an image's runs, and the pair tree of the images.
//
// A pair tree needs only a stack of its finished subtrees, which grows and shrinks like the ones of a binary counter.
// The code here holds no floats. It tells a kernel which positions come next and what to do with their sum, and the
// kernel does that for as many gradient elements as it has lanes.
namespace samebits::fast::gradient {

using Range = index::Interval<std::int64_t>;
using Runs = index::Runs<std::int64_t>;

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

// Visits every run of every image. The runs' stack lies on top of the images', so the result ends on level 0.
// Stands for: kernel_parameter_gradient.image_values, kernel_parameter_gradient.image_tail
class Traversal {
 public:
  Traversal(const Runs& runs, std::int64_t images) : runs_(runs), image_tree_(images), run_tree_(runs.count()) {}

  static int stack_levels(const Runs& runs, std::int64_t images) {
    return PairTree::most_waiting(images) + PairTree::most_waiting(runs.count()) + 1;
  }

  bool finished() const { return image_tree_.finished(); }
  std::int64_t image() const { return image_tree_.taken(); }
  Range run() const { return index::run_in_line(runs_, line_, run_in_line_); }
  // The first free level, where the sum of an unfinished run can wait.
  int depth() const { return image_tree_.depth() + run_tree_.depth(); }

  // Takes the sum of the current run, and moves to the next.
  Step finish_run() {
    const int base = image_tree_.depth();
    const Step among_runs = run_tree_.push();
    if (++run_in_line_ == runs_.per_line) {
      run_in_line_ = 0;
      ++line_;
    }
    if (!run_tree_.finished()) return {base + among_runs.top, base + among_runs.into};
    line_ = 0;
    run_tree_ = PairTree(runs_.count());
    return {base + among_runs.top, image_tree_.push().into};
  }

 private:
  Runs runs_;
  PairTree image_tree_;
  PairTree run_tree_;
  std::int64_t line_ = 0;
  std::int64_t run_in_line_ = 0;
};

}  // namespace samebits::fast::gradient
