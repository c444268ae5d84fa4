#pragma once

// Short copies, for which a call of memcpy would cost more than the copy.

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "fast/index/partition.hpp"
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

constexpr int third_of_two(int lane) { return 3 * lane < 2 * kLanes ? 3 * lane : 0; }
constexpr int third_of_last(int lane) { return 3 * lane < 2 * kLanes ? lane : 3 * lane - kLanes; }

// Every kStep-th of the kStep * kLanes floats from `source` on.
template <int kStep>
SAMEBITS_INLINE Floats load_every(const float* source) {
  if constexpr (kStep == 1) {
    return load(source);
  } else if constexpr (kStep == 3) {
    return shuffle<third_of_last>(shuffle<third_of_two>(load(source), load(source + kLanes)),
                                  load(source + 2 * kLanes));
  } else {
    return evens(load_every<kStep / 2>(source), load_every<kStep / 2>(source + kStep / 2 * kLanes));
  }
}

// `target[i] = source[i * step]`. It may read the floats between those, but none after the last.
SAMEBITS_INLINE void copy_strided(const float* source, std::int64_t step, float* target, std::int64_t count) {
  std::int64_t at = 0;
  const auto in_vectors = [&]<int kStep>(std::integral_constant<int, kStep>) SAMEBITS_INLINED {
    for (; at < count - 1; at += kLanes) {
      at = index::stepped_back<std::int64_t>(count - 1, kLanes, at);
      store(target + at, load_every<kStep>(source + at * kStep));
    }
  };
  if (count > kLanes) {
    if (step == 2) in_vectors(std::integral_constant<int, 2>());
    if (step == 3) in_vectors(std::integral_constant<int, 3>());
    if (step == 4) in_vectors(std::integral_constant<int, 4>());
  }
  for (; at < count; ++at) {
    target[at] = source[at * step];
    loop_barrier();
  }
}

SAMEBITS_TARGET_END
