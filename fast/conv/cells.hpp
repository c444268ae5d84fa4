#pragma once

#include "fast/conv/plan.hpp"

namespace samebits::fast::conv {

// For a layer whose axes pick cells. Forward, it copies the picked cells of each of the input's planes. `spreads` is
// the way back, with +0.0 between the cells. With `weights`, each is also scaled by its channel's, and takes its bias.
void move_cells(const Call& call, const ConvGeometry& geometry, bool spreads, const float* weights,
                const Buffers& buffers);

inline constexpr std::int64_t kMostPaddedCells = 512;

// Copies each plane of the input to `corner` in a larger plane of +0.0, which has at most kMostPaddedCells.
void pad_planes(const Call& call, std::int64_t planes, Size2 plane, Size2 corner, Size2 padded, const Buffers& buffers);

}  // namespace samebits::fast::conv
