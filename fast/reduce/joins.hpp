#pragma once

#include "fast/reduce/plan.hpp"
#include "fast/simd/scalar.hpp"

namespace samebits::fast {

// The result for no elements.
constexpr float start_of(Reduction reduction) {
  constexpr float kStarts[] = {0.0F, 1.0F, kMinusInfinity, kInfinity};
  return kStarts[static_cast<int>(reduction)];
}

// Joins the results of two neighbouring stretches of a row.
struct Join {
  Reduction reduction;

  float operator()(float left, float right) const {
    if (reduction == Reduction::sum) return add(left, right);
    if (reduction == Reduction::product) return mul(left, right);
    return reduction == Reduction::maximum ? greater_or_nan(right, left) : lesser_or_nan(right, left);
  }
};

}  // namespace samebits::fast
