#pragma once

#include <cstdint>

#include "fast/index/conv_address.hpp"
#include "samebits/conv.hpp"

namespace samebits::fast {

// Output channels whose weights lie side by side. The same on every instruction set, so packed weights serve all.
inline constexpr std::int64_t kPanelChannels = 16;

// A layer's weights, as a GEMM's K x N operand.
struct WeightMatrix {
  const float* data = nullptr;
  bool packed = false;      // `data` holds panels already.
  bool transposed = false;  // `data` is `[inputs, outputs, taps]`, as for the input gradient.
  std::int64_t groups = 1;
  std::int64_t outputs = 1;  // Channels in a group.
  std::int64_t inputs = 1;
  std::int64_t taps = 1;
  std::int64_t row_gap = 0;  // What a strided view adds to the pitch of the first axis of `data`.
  bool are_finite = false;   // Packing has seen that they are.

  std::int64_t row_pitch() const { return (transposed ? outputs : inputs) * taps + row_gap; }
  std::int64_t panels() const { return index::ceil_div(outputs, kPanelChannels); }
  std::int64_t panel_width() const { return outputs <= 4 ? outputs : kPanelChannels; }
  std::int64_t packed_floats() const { return packed_address(groups, 0, 0); }
  index::Interval<std::int64_t> panel_channels(std::int64_t panel) const {
    return index::tile_of(outputs, kPanelChannels, panel);
  }
  std::int64_t packed_address(std::int64_t group, std::int64_t panel, std::int64_t input) const {
    return index::panel_address(group, panel, input * taps, panels(), inputs * taps, panel_width());
  }
};

// What PackedWeights holds.
struct WeightStore {
  Shape shape;
  WeightMatrix matrix;  // Its data are `panels`.
  Tensor panels;

  static const WeightStore& of(const PackedWeights& weights) { return *weights.store_; }
};

}  // namespace samebits::fast
