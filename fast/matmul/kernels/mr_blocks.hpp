#pragma once

// Covers a piece of a product with micro-kernels of up to MR rows and NR columns.

#include <span>

#include "fast/blocks/rows.hpp"
#include "fast/chain/plan.hpp"
#include "fast/matmul/plan.hpp"
#include "fast/simd/target.hpp"

SAMEBITS_TARGET_BEGIN

inline constexpr int kTileColumns = matmul::nr_of(target_of(Isa::SAMEBITS_TARGET));
// The micro-kernel asks for a square of the next panel after this many k.
inline constexpr std::int64_t kSquare = kCacheLineFloats;

// One K block of NR columns of B, as the micro-kernel reads it.
struct Panel {
  const float* first;
  std::int64_t k_step;
  std::int64_t line_step;  // From some kPanelChannels columns to the next.
};

// Where the next panel comes from. It is fetched in squares, and each MR block takes one line's width of it.
struct Upcoming {
  const float* first = nullptr;
  std::int64_t row_step = 0;  // In a square.
  std::int64_t square_step = 0;
  std::int64_t line_step = 0;
  std::int64_t lines = 0;
};

// What is still to come of a run of micro-kernels.
struct PanelWork {
  StridedRows a = {};
  const Panel* b = nullptr;
  StridedOutputRows c = {};
  std::int64_t depth = 0;
  std::int64_t columns = 0;  // Of one tile.
  bool resumed = false;      // Earlier K blocks have left sums.
  // For the last K block alone. The first is padded to whole tiles, and the second may be null.
  const float* bias = nullptr;
  const float* row_bias = nullptr;
  Upcoming upcoming = {};
  bool fetches_a = false;  // Whether the rows of A are new to the cache, and too short for the core to foresee.
  // For the last K block alone: a plain chain, and the operand to fetch for any chain.
  std::span<const LaidChain::Step> links = {};
  StridedRows streamed = {nullptr, 0};
  std::int64_t row = 0, column = 0;  // Where `c` is, for the chain and the rows' bias.
};

// Down one panel.
void run_down(const MatmulPlan& plan, PanelWork& work, std::int64_t rows);
// Along at most MR rows, through the panels from `work.b` on.
void run_across(const MatmulPlan& plan, PanelWork& work, std::int64_t rows, std::int64_t panels);

SAMEBITS_TARGET_END
