#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "fast/index/permute.hpp"
#include "samebits/tensor.hpp"

namespace samebits::fast {

using Loop = index::StridedAxis<std::int64_t>;

// `view.strides()` of a view that has been checked, without the cost of a call.
template <class Element>
void write_strides(const BasicView<Element>& view, std::int64_t* strides) {
  if (view.is_contiguous()) {
    index::row_major_strides(view.shape().data(), static_cast<int>(view.shape().size()), strides);
  } else {
    std::ranges::copy(view.strides(), strides);
  }
}

// Nested strided loops, outermost first, with neighbours merged wherever that visits the same offsets.
class LoopNest {
 public:
  LoopNest() {}  // Not defaulted: that would let `LoopNest{}` clear a kilobyte in every call.

  void append(const Loop& inner) {
    if (inner.extent == 1) return;
    if (rank_ > 0 && index::can_merge(loops_[rank_ - 1], inner)) {
      loops_[rank_ - 1] = index::merged(loops_[rank_ - 1], inner);
    } else {
      loops_[rank_++] = inner;
    }
  }

  // Removes the innermost loop and returns it; a loop of one step if there is none.
  Loop take_innermost() { return rank_ > 0 ? loops_[--rank_] : Loop{1, 1}; }

  int rank() const { return rank_; }
  const Loop& operator[](int depth) const { return loops_[depth]; }
  Loop innermost() const { return rank_ > 0 ? loops_[rank_ - 1] : Loop{1, 1}; }

  std::int64_t steps() const {
    std::int64_t product = 1;
    for (int depth = 0; depth < rank_; ++depth) product *= loops_[depth].extent;
    return product;
  }

  std::int64_t offset_at(std::int64_t step) const {
    return rank_ == 1 ? step * loops_[0].stride : index::walk_offset(loops_.data(), rank_, step);
  }

  // The offset at every step, without a division.
  void write_offsets(std::int64_t* offsets) const {
    offsets[0] = 0;
    std::int64_t written = 1;
    for (int depth = rank_ - 1; depth >= 0; --depth) {
      const auto [extent, stride] = loops_[depth];
      // Each offset is the one a whole inner nest before it, one stride on.
      if (written == 1) {
        for (std::int64_t step = 1; step < extent; ++step) offsets[step] = step * stride;
      } else {
        for (std::int64_t step = written; step < written * extent; ++step)
          offsets[step] = offsets[step - written] + stride;
      }
      written *= extent;
    }
  }

 private:
  int rank_ = 0;
  std::array<Loop, kMaxRank> loops_;
};

}  // namespace samebits::fast
