#pragma once

#include <algorithm>
#include <memory>

#include "properties/support/equivalence.hpp"

namespace samebits::properties {

// Inside a PROPERTY. A tensor of drawn values in a drawn layout: its axes lie in any order, and each may be reversed,
// spaced out or broadcast. Its lowest or highest element touches an unmapped page.
class StridedOperand {
 public:
  explicit StridedOperand(const reference::Extents& shape) : plain{shape, {}}, strides_(shape) {
    std::int64_t next_stride = draw_one_in(5) ? draw(2, 3) : 1;
    std::int64_t reach = 0;
    for (const std::int64_t place : draw_permutation(std::ssize(shape))) {
      const std::size_t axis = shape.size() - 1 - place;
      const std::int64_t last = std::max<std::int64_t>(shape[axis] - 1, 0);
      const std::int64_t sign = draw_from({1, 1, 1, 1, -1, 0});
      strides_[axis] = sign * next_stride;
      if (sign == 0) continue;
      first_ += sign < 0 ? last * next_stride : 0;
      reach += last * next_stride;
      next_stride = next_stride * (last + 1) + (draw_one_in(5) ? draw(1, 9) : 0);
    }
    const std::vector<float> memory = draw_values(reach + 1);
    guarded_ = std::make_unique<GuardedInput<float>>(Shape{reach + 1}, memory, draw_placement());
    append_values(memory, 0, first_);
    note("shape " + list_text(shape) + ", strides " + to_string(strides_));
    count_kind("strided", !view().is_contiguous());
  }

  ConstView view() const { return {guarded_->view().data() + first_, plain.shape, strides_}; }

  reference::Tensor plain;

 private:
  void append_values(const std::vector<float>& memory, std::size_t axis, std::int64_t offset) {
    if (axis == plain.shape.size()) return plain.values.push_back(memory[offset]);
    for (std::int64_t at = 0; at < plain.shape[axis]; ++at) {
      append_values(memory, axis + 1, offset + at * strides_[axis]);
    }
  }

  Strides strides_;
  std::int64_t first_ = 0;
  std::unique_ptr<GuardedInput<float>> guarded_;
};

}  // namespace samebits::properties
