#pragma once

// The shuffles that pooling needs beside transposes. Each stays inside the quads of a vector where it can.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "fast/simd/simd.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

constexpr int alternate_lane(int lane, int odd) { return lane / 4 * 4 + lane % 2 * 2 + odd + lane % 4 / 2 * kLanes; }
constexpr int alternate_quad(int lane, int odd) { return (lane / 4 * 2 + odd) * 4 + lane % 4; }

// In each quad, the even, or odd, lanes of that quad of `a`, followed by those of `b`.
template <int kOdd>
SAMEBITS_INLINE Floats alternate_lanes(Floats a, Floats b) {
  return shuffle<alternate_lane, kOdd>(a, b);
}

// The even, or odd, quads of `a` followed by those of `b`.
template <int kOdd>
SAMEBITS_INLINE Floats alternate_quads(Floats a, Floats b) {
  return shuffle<alternate_quad, kOdd>(a, b);
}

// `alternate_lanes` leaves the pairs of `a` and `b` shuffled together like two halves of a pack of cards. These say
// which of the kLanes items a lane then holds, and which lane holds an item.
constexpr int riffled_item(int lane) { return lane / 4 * 2 + lane % 2 + lane % 4 / 2 * (kLanes / 2); }
constexpr int riffled_lane(int item) { return item % (kLanes / 2) / 2 * 4 + item % 2 + item / (kLanes / 2) * 2; }

template <class Vector>
SAMEBITS_INLINE Vector riffled(Vector in_order) {
  return shuffle<riffled_item>(in_order, in_order);
}

template <class Vector>
SAMEBITS_INLINE Vector unriffled(Vector items) {
  return shuffle<riffled_lane>(items, items);
}

// In each quad, the first or second pair of lanes, with the lanes of a second vector between them.
constexpr int interleaved_lane(int lane, int second, int lanes) {
  return lane / 4 * 4 + 2 * second + lane % 4 / 2 + lane % 2 * lanes;
}

// Stores the first kCount, one or all, of some riffled positions, which are not negative, as 64-bit numbers in order.
// `Vector` is a Quad, for which riffling changes nothing, or a whole vector.
template <int kCount, class Vector>
SAMEBITS_INLINE void store_positions(std::int64_t* target, Vector positions) {
  static_assert(std::endian::native == std::endian::little);
  constexpr int kWidth = sizeof(Vector) / sizeof(std::int32_t);
  const Vector first = shuffle<interleaved_lane, 0, kWidth>(positions, Vector{});
  const Vector second = shuffle<interleaved_lane, 1, kWidth>(positions, Vector{});
  std::memcpy(target, &first, std::min(kCount, kWidth / 2) * sizeof(std::int64_t));
  if constexpr (kCount == kWidth) std::memcpy(target + kWidth / 2, &second, sizeof second);
}

}  // namespace
SAMEBITS_TARGET_END
