#pragma once

#include "fast/blocks/vector_loop.hpp"

SAMEBITS_TARGET_BEGIN

// The maximum that a softmax subtracts. Its order is free: that can change only the sign of a zero, which no result
// shows, or what becomes of a NaN, which reaches the row's total anyway.
SAMEBITS_INLINE float softmax_maximum(const float* row, std::int64_t length) {
  if (length < kLanes) {
    float maximum = row[0];
    for (std::int64_t column = 1; column < length; ++column) maximum = greater_of(row[column], maximum);
    return maximum;
  }
  Floats maxima = load(row);
  cover_with_vectors(length, [&](VectorSlot slot) SAMEBITS_INLINED { maxima = greater_of(slot.read(row), maxima); });
  return greatest_lane(maxima);
}

SAMEBITS_TARGET_END
