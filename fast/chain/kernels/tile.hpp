#pragma once

#include "fast/blocks/rows.hpp"
#include "fast/chain/plan.hpp"
#include "fast/simd/target.hpp"

namespace samebits::fast {

// A rectangle of one plane of a chain's output. `input` and `output` begin at its corner, and may be the same.
struct ChainTile {
  StridedRows input;
  StridedOutputRows output;
  std::int64_t plane;
  index::Interval<std::int64_t> rows;
  index::Interval<std::int64_t> columns;
  const float* bias = nullptr;  // For the tile's columns, padded to whole vectors. It is added before the first link.
};

}  // namespace samebits::fast

SAMEBITS_TARGET_BEGIN

void run_tile(const LaidChain& chain, const ChainTile& tile);

SAMEBITS_TARGET_END
