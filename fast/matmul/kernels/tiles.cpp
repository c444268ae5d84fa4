// A matrix product in tiles of MR x NR. This file packs B, which only moves words, and chooses the order of the tiles.
// mr_blocks.cpp says why the bits are the reference's.

#include <algorithm>
#include <cstdlib>

#include "fast/blocks/packing.hpp"
#include "fast/chain/kernels/tile.hpp"
#include "fast/matmul/kernels/mr_blocks.hpp"
#include "fast/matmul/kernels/rows_of_a.hpp"

SAMEBITS_TARGET_BEGIN

using namespace matmul;

namespace {

// Where a K block of B begins in some column.
const float* corner_of(const MatmulPlan& plan, const Matrix& b, std::int64_t k, std::int64_t column) {
  if (plan.panel_stride == 0) return b.at(k, column);
  return b.at(k, column % kPanelChannels) + column / kPanelChannels * plan.panel_stride;
}

Panel panel_of_b(const MatmulPlan& plan, const Matrix& b, Range ks, Range columns, float* scratch) {
  const float* const first = corner_of(plan, b, ks.begin, columns.begin);
  if (plan.panel_stride != 0) return {first, b.row_stride, plan.panel_stride};
  const std::int64_t width = index::round_up<std::int64_t>(columns.size(), kLanes);
  const bool is_small = plan.k * std::abs(b.row_stride) <= kPageFloats * 4;
  const bool is_read_seldom = plan.rows.largest() <= 2 * MatmulPlan::kMostMr;
  if (b.column_stride == 1 && columns.size() == width && (is_small || is_read_seldom || b.row_stride == width)) {
    return {first, b.row_stride, kPanelChannels};
  }
  if (b.column_stride == 1) {
    pack_neighbours(StridedRows{first, b.row_stride}, ks.size(), columns.size(), StridedOutputRows{scratch, width},
                    width);
  } else {
    for (std::int64_t lane = 0; lane < width; lane += kLanes) {
      const LaneRows lanes = LaneRows::of(StridedRows{first, b.column_stride}, lane, columns.size());
      const StridedOutputRows panel{scratch + lane, width};
      b.row_stride == 1 ? lanes.pack(0, ks.size(), panel) : lanes.pack_strided(0, b.row_stride, ks.size(), panel);
    }
  }
  return {scratch, width, kPanelChannels};
}

Upcoming upcoming_of(const MatmulPlan& plan, const float* first, std::int64_t columns) {
  if (first == nullptr) return {};
  const std::int64_t lines = index::ceil_div(columns, kSquare);
  const Matrix& b = plan.b;
  if (b.column_stride != 1) return {first, b.column_stride, kSquare, kSquare * b.column_stride, lines};
  return {first, b.row_stride, kSquare * b.row_stride, plan.panel_stride != 0 ? plan.panel_stride : kSquare, lines};
}

bool has_short_rows(const MatmulPlan& plan) { return !plan.packs_a() && plan.k <= 8 * kCacheLineFloats; }

// Adding +0.0 to the bias, or in its place, also turns a fused sum of -0.0 into +0.0.
void pad_bias(const float* bias, Range columns, float* padded) {
  for (std::int64_t at = 0; at < columns.size(); at += kLanes) {
    const std::int64_t lanes = std::min<std::int64_t>(columns.size() - at, kLanes);
    store(padded + at, bias != nullptr ? add(load_first(bias + columns.begin + at, lanes), 0.0F) : Floats{});
  }
}

void aim_at_chain(const LaidChain& chain, std::int64_t row, std::int64_t column, PanelWork& work) {
  work.row = row;
  work.column = column;
  if (chain.suits_registers()) work.links = chain.steps();
  if (const LaidChain::Step* const step = chain.streamed()) work.streamed = {step->operand + column, step->row_stride};
}

}  // namespace

// Each panel meets all of the task's rows while it is in the cache.
void matmul_tiles(const MatmulPlan& plan, std::int64_t task, float* scratch) {
  const Range tiles = plan.tiles.take(task);
  const Range rows = plan.rows.take(task);
  const Range batches = plan.batches.take(task);
  const std::int64_t first_column = tiles.begin * kTileColumns;
  for (std::int64_t batch = batches.begin; batch < batches.end; ++batch) {
    const Matrix b = plan.b_of(batch);
    const Range all_rows{batch * plan.m + rows.begin, batch * plan.m + rows.end};
    float* const output = plan.output + all_rows.begin * plan.n;
    for (Range ks{0, 0}; ks.end < plan.k;) {
      ks = {ks.end, std::min(plan.k, ks.end + plan.k_block)};
      const bool is_last = ks.end == plan.k;
      const StridedRows a = rows_of_a(plan, plan.a_of(batch), rows, ks, scratch);
      for (std::int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
        const Range columns = index::tile_of<std::int64_t>(plan.n, kTileColumns, tile);
        const float* const next = tile + 1 < tiles.end      ? corner_of(plan, b, ks.begin, columns.end)
                                  : !is_last                ? corner_of(plan, b, ks.end, first_column)
                                  : batch + 1 < batches.end ? corner_of(plan, plan.b_of(batch + 1), 0, first_column)
                                                            : nullptr;
        float bias[kTileColumns];
        if (is_last) pad_bias(plan.bias, columns, bias);
        const Panel panel = panel_of_b(plan, b, ks, columns, scratch + plan.packed_a_floats());
        PanelWork work{.a = a,
                       .b = &panel,
                       .c = {output + columns.begin, plan.n},
                       .depth = ks.size(),
                       .columns = columns.size(),
                       .resumed = ks.begin > 0,
                       .bias = is_last ? bias : nullptr,
                       .row_bias = is_last ? plan.row_bias.from(all_rows.begin) : nullptr,
                       .upcoming = upcoming_of(plan, next, kTileColumns),
                       .fetches_a = tile == tiles.begin && has_short_rows(plan)};
        const LaidChain* const chain = is_last ? plan.chain : nullptr;
        if (chain != nullptr) aim_at_chain(*chain, all_rows.begin, columns.begin, work);
        run_down(plan, work, rows.size());
        if (chain != nullptr && !chain->suits_registers()) {
          float* const corner = output + columns.begin;
          run_tile(*chain, {{corner, plan.n}, {corner, plan.n}, 0, all_rows, columns});
        }
      }
    }
  }
}

// With few k, writing the output is much of the work, and memory takes it best in long stretches. So all of the task's
// panels are packed at once, and MR rows at a time pass along them.
void matmul_shallow(const MatmulPlan& plan, std::int64_t task, float* scratch) {
  const Range tiles = plan.tiles.take(task);
  const Range rows = plan.rows.take(task);
  const Range batches = plan.batches.take(task);
  const Range ks{0, plan.k}, columns{tiles.begin * kTileColumns, std::min(plan.n, tiles.end * kTileColumns)};
  const std::int64_t whole = columns.size() / kTileColumns, rest = columns.size() % kTileColumns;
  const EvenBlocks blocks(rows.size(), MatmulPlan::kMostMr);
  float bias[MatmulPlan::kMostShallowColumns];
  pad_bias(plan.bias, columns, bias);
  Panel panels[MatmulPlan::kMostShallowColumns / kTileColumns];
  for (std::int64_t batch = batches.begin; batch < batches.end; ++batch) {
    const Matrix b = plan.b_of(batch);
    for (std::int64_t at = 0; at < tiles.size(); ++at) {
      panels[at] = panel_of_b(plan, b, ks, index::tile_of<std::int64_t>(plan.n, kTileColumns, tiles.begin + at),
                              scratch + plan.packed_a_floats() + at * plan.k * kTileColumns);
    }
    const StridedRows a = rows_of_a(plan, plan.a_of(batch), rows, ks, scratch);
    const std::int64_t first_row = batch * plan.m + rows.begin;
    const float* const next = batch + 1 < batches.end ? corner_of(plan, plan.b_of(batch + 1), 0, columns.begin)
                              : columns.end < plan.n  ? corner_of(plan, b, 0, columns.end)
                                                      : nullptr;
    PanelWork work{.depth = plan.k,
                   .row_bias = plan.row_bias.from(first_row),
                   .upcoming = upcoming_of(plan, next, columns.size())};
    for (Range block{0, 0}; block.end < rows.size();) {
      block = {block.end, block.end + blocks.size + (block.end < blocks.larger * (blocks.size + 1) ? 1 : 0)};
      work.a = {a[block.begin], a.stride};
      work.b = panels;
      work.c = {plan.output + (first_row + block.begin) * plan.n + columns.begin, plan.n};
      work.columns = kTileColumns;
      work.bias = bias;
      work.fetches_a = has_short_rows(plan);
      work.row = block.begin;
      if (whole > 0) run_across(plan, work, block.size(), whole);
      work.columns = rest;
      if (rest > 0) run_across(plan, work, block.size(), 1);
    }
  }
}

SAMEBITS_TARGET_END
