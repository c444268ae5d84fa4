#pragma once

// Short copies, for which a call of memcpy would cost more than the copy.

#include <cstdint>
#include <cstring>

#include "fast/simd/simd.hpp"

SAMEBITS_TARGET_BEGIN

// For kFloats <= count <= 2 * kFloats.
template <int kFloats>
SAMEBITS_INLINE void copy_both_ends(const float* source, float* target, std::int64_t count) {
  std::memcpy(target, source, kFloats * sizeof(float));
  std::memcpy(target + count - kFloats, source + count - kFloats, kFloats * sizeof(float));
}

SAMEBITS_INLINE void copy_floats(const float* source, float* target, std::int64_t count) {
  if (count >= kLanes) {
    for (std::int64_t at = 0; at < count - kLanes; at += kLanes) {
      store(target + at, load(source + at));
      loop_barrier();
    }
    store(target + count - kLanes, load(source + count - kLanes));
  } else if (kLanes > 8 && count >= 8) {
    copy_both_ends<8>(source, target, count);
  } else if (count >= 4) {
    copy_both_ends<4>(source, target, count);
  } else if (count >= 2) {
    copy_both_ends<2>(source, target, count);
  } else if (count == 1) {
    std::memcpy(target, source, sizeof(float));
  }
}

SAMEBITS_TARGET_END
