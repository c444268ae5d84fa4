#pragma once

#include <cstdint>

#include "fast/blocks/pair_tree_order.hpp"
#include "fast/index/gradient.hpp"

// The order of every parameter gradient: runs, the pair tree of an image's runs, and the pair tree of the images.
//
// The code here holds no floats. It tells a kernel which positions come next and what to do with their sum, and the
// kernel does that for as many gradient elements as it has lanes.
namespace samebits::fast::gradient {

using Range = index::Interval<std::int64_t>;
using Runs = index::Runs<std::int64_t>;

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
