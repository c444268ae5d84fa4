#pragma once

// Shuffles between kChannels planes and their interleaved form, for two or three channels and kLanes cells. They move
// words and change none.

#include <cstdint>

#include "fast/simd/simd.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

// Three is coprime to kLanes, so the cells of one channel all fall in different lanes of the interleaved vectors.
// One shuffle for each channel puts them there, and the rest is choosing between vectors.
constexpr int lane_of(int cell, int channel) { return (3 * cell + channel) % kLanes; }
constexpr int cell_in(int lane, int channel) {
  int cell = 0;
  while (lane_of(cell, channel) != lane) ++cell;
  return cell;
}
constexpr int channel_in(int lane, int vector) { return (vector * kLanes + lane) % 3; }
constexpr int vector_with(int lane, int channel) { return (3 * cell_in(lane, channel) + channel) / kLanes; }

template <auto kSource>
constexpr int own_lane_of(int lane, int which, int vector) {
  return lane + (kSource(lane, which) == vector ? kLanes : 0);
}

// Lane `i` comes from `from[kSource(i, kWhich)]`.
template <auto kSource, int kWhich>
SAMEBITS_INLINE Floats choose(const Floats* from) {
  return shuffle<own_lane_of<kSource>, kWhich, 2>(shuffle<own_lane_of<kSource>, kWhich, 1>(from[0], from[1]), from[2]);
}

// Lane `i` is `from[kSource(i, kWhich)]`.
template <auto kSource, int kWhich>
SAMEBITS_INLINE Floats rearrange(Floats from) {
  return shuffle<kSource, kWhich>(from, from);
}

template <int kChannels>
SAMEBITS_INLINE void interleave_channels(const float* const* planes, std::int64_t cell, float* target) {
  const Floats first = load(planes[0] + cell);
  const Floats second = load(planes[1] + cell);
  if constexpr (kChannels == 2) {
    store(target, interleave_low(first, second));
    store(target + kLanes, interleave_high(first, second));
  } else {
    const Floats placed[3] = {rearrange<cell_in, 0>(first), rearrange<cell_in, 1>(second),
                              rearrange<cell_in, 2>(load(planes[2] + cell))};
    store(target, choose<channel_in, 0>(placed));
    store(target + kLanes, choose<channel_in, 1>(placed));
    store(target + 2 * kLanes, choose<channel_in, 2>(placed));
  }
}

template <int kChannels>
SAMEBITS_INLINE void separate_channels(const float* source, float* const* planes, std::int64_t cell) {
  Floats mixed[kChannels];
  SAMEBITS_UNROLL for (int vector = 0; vector < kChannels; ++vector) mixed[vector] = load(source + vector * kLanes);
  if constexpr (kChannels == 2) {
    store(planes[0] + cell, evens(mixed[0], mixed[1]));
    store(planes[1] + cell, odds(mixed[0], mixed[1]));
  } else {
    store(planes[0] + cell, rearrange<lane_of, 0>(choose<vector_with, 0>(mixed)));
    store(planes[1] + cell, rearrange<lane_of, 1>(choose<vector_with, 1>(mixed)));
    store(planes[2] + cell, rearrange<lane_of, 2>(choose<vector_with, 2>(mixed)));
  }
}

}  // namespace
SAMEBITS_TARGET_END
