// Shuffles between kChannels planes and their interleaved form, for two or three channels and kLanes cells.

namespace {

constexpr auto kLaneList = std::make_index_sequence<kLanes>();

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

// Lane `i` comes from `from[kSource(i, kWhich)]`.
template <auto kSource, int kWhich, std::size_t... kLane>
SAMEBITS_INLINE Floats choose(const Floats* from, std::index_sequence<kLane...> /*lanes*/) {
  const Floats of_two = __builtin_shufflevector(from[0], from[1], (kLane + (kSource(kLane, kWhich) == 1) * kLanes)...);
  return __builtin_shufflevector(of_two, from[2], (kLane + (kSource(kLane, kWhich) == 2) * kLanes)...);
}

// Lane `i` is `from[kSource(i, kWhich)]`.
template <auto kSource, int kWhich, std::size_t... kLane>
SAMEBITS_INLINE Floats rearrange(Floats from, std::index_sequence<kLane...> /*lanes*/) {
  return __builtin_shufflevector(from, from, kSource(kLane, kWhich)...);
}

template <int kChannels>
SAMEBITS_INLINE void interleave_channels(const float* const* planes, std::int64_t cell, float* target) {
  const Floats first = load(planes[0] + cell);
  const Floats second = load(planes[1] + cell);
  if constexpr (kChannels == 2) {
    store(target, interleave_low(first, second));
    store(target + kLanes, interleave_high(first, second));
  } else {
    const Floats placed[3] = {rearrange<cell_in, 0>(first, kLaneList), rearrange<cell_in, 1>(second, kLaneList),
                              rearrange<cell_in, 2>(load(planes[2] + cell), kLaneList)};
    store(target, choose<channel_in, 0>(placed, kLaneList));
    store(target + kLanes, choose<channel_in, 1>(placed, kLaneList));
    store(target + 2 * kLanes, choose<channel_in, 2>(placed, kLaneList));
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
    store(planes[0] + cell, rearrange<lane_of, 0>(choose<vector_with, 0>(mixed, kLaneList), kLaneList));
    store(planes[1] + cell, rearrange<lane_of, 1>(choose<vector_with, 1>(mixed, kLaneList), kLaneList));
    store(planes[2] + cell, rearrange<lane_of, 2>(choose<vector_with, 2>(mixed, kLaneList), kLaneList));
  }
}

}  // namespace
