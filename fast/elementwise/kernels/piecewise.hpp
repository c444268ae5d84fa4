#pragma once

// The activations that are a few comparisons and products.

#include "fast/simd/simd.hpp"

SAMEBITS_TARGET_BEGIN

// `greater_of` and `lesser_of` give their second operand if the two are equal or one is NaN.
SAMEBITS_INLINE Floats relu_of(Floats x) { return greater_of(Floats{}, x); }
SAMEBITS_INLINE Floats clamp_of(Floats x, float least, float most) {
  return lesser_of(broadcast(most), greater_of(broadcast(least), x));
}

SAMEBITS_INLINE Floats hardsigmoid_of(Floats x) { return div(clamp_of(add(x, 3.0F), 0.0F, 6.0F), 6.0F); }
SAMEBITS_INLINE Floats hardswish_of(Floats x) { return div(mul(x, clamp_of(add(x, 3.0F), 0.0F, 6.0F)), 6.0F); }

SAMEBITS_INLINE Floats leaky_relu_of(Floats x, float slope, float /*unused*/) {
  return select(is_greater(x, 0.0F), x, mul(x, slope));
}

SAMEBITS_TARGET_END
