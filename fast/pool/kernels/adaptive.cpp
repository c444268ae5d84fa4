// Adaptive average pooling and its gradient. A window adds each of its rows from left to right, and those lines from
// top to bottom, and divides once. In the gradient each cell adds its windows' shares from the last to the first, and
// +0.0 where it has no more. Both are the reference's order.

#include "fast/pool/adaptive.hpp"

#include <algorithm>

#include "fast/blocks/packing.hpp"
#include "fast/blocks/row_reduction.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

using namespace pool;

// Calls `body(at, lanes)` for the vectors of a row of `count`.
template <class Body>
SAMEBITS_INLINE void for_each_piece(std::int64_t count, const Body& body) {
  std::int64_t at = 0;
  for (; at + kLanes <= count; at += kLanes) body(at, kLanes);
  if (at < count) body(at, count - at);
}

// What the averages of some columns of windows divide by.
class Counts {
 public:
  Counts(const AdaptivePlan& plan, const AdaptiveWorkspace& space, Range windows)
      : rows_{space.counts, space.pitch}, least_(plan.rows.least_cells()) {
    std::fill_n(space.counts, 2 * space.pitch, 1.0F);
    for (std::int64_t at = 0; at < windows.size(); ++at) {
      const std::int64_t width = plan.columns.cells_of(windows.begin + at).size();
      for (int more = 0; more < 2; ++more) rows_[more][at] = to_float((least_ + more) * width);
    }
  }

  const float* for_rows(Range cells) const { return rows_[cells.size() - least_]; }

 private:
  StridedOutputRows rows_;
  std::int64_t least_;
};

// Adds the line of one input row to the windows that hold it. The sums wait in the output.
SAMEBITS_INLINE void add_line(const AdaptivePlan& plan, const Tile& tile, const Counts& counts, std::int64_t plane,
                              std::int64_t row, const float* line) {
  const Range windows = index::clipped(plan.rows.windows_over(row), tile.rows);
  for (std::int64_t window = windows.begin; window < windows.end; ++window) {
    const Range cells = plan.rows.cells_of(window);
    const float* const divisors = counts.for_rows(cells);
    float* const sums = plan.target + (plane * plan.rows.windows + window) * plan.columns.windows + tile.columns.begin;
    for_each_piece(tile.columns.size(), [&](std::int64_t at, std::int64_t lanes) SAMEBITS_INLINED {
      const Floats sum =
          add(row == cells.begin ? Floats{} : load_first(sums + at, lanes), load_first(line + at, lanes));
      store_first(sums + at, row + 1 == cells.end ? canonical(div(sum, load(divisors + at))) : sum, lanes);
    });
  }
}

}  // namespace

// In the first sweep a lane is an input row, of any of the tile's planes, and in the second it is a window.
void pool_adaptive(const AdaptivePlan& plan, std::int64_t task, float* scratch) {
  const Tile tile = plan.tiling.tile(task);
  const AdaptiveWorkspace space(plan, 2 * kLanes, scratch);
  const Counts counts(plan, space, tile.columns);
  const std::int64_t columns = tile.columns.size();
  for (std::int64_t at = 0; at < columns; ++at) space.ranges[at] = plan.columns.cells_of(tile.columns.begin + at);
  const StridedOutputRows lines{space.rows, space.pitch}, windows{lines[kLanes], kLanes};
  const Range rows = plan.rows.cells_of(tile.rows);
  std::int64_t plane = tile.planes.begin, row = rows.begin;
  while (plane < tile.planes.end) {
    const float* cells[kLanes];
    std::int64_t planes_of[kLanes], rows_of[kLanes];
    int count = 0;
    for (; count < kLanes && plane < tile.planes.end; ++count) {
      cells[count] = plan.source + (plane * plan.rows.extent + row) * plan.columns.extent;
      planes_of[count] = plane;
      rows_of[count] = row;
      if (++row < rows.end) continue;
      row = rows.begin;
      ++plane;
    }
    const LaneRows lanes = LaneRows::of(cells, 0, count);
    for (std::int64_t at = 0; at < columns; ++at) {
      Floats sum{};
      fold_rows<1>(lanes.rows, space.ranges[at].begin, space.ranges[at].end, &sum);
      store(windows[at], sum);
    }
    copy_transposed(StridedRows{windows.first, kLanes}, columns, lines, kLanes);
    for (int lane = 0; lane < count; ++lane) add_line(plan, tile, counts, planes_of[lane], rows_of[lane], lines[lane]);
  }
}

// Lanes go across a row of `dx`. At each turn every cell takes one more of its windows in a row of them.
void pool_spread_adaptive(const AdaptivePlan& plan, std::int64_t task, float* scratch) {
  const Tile tile = plan.tiling.tile(task);
  const AdaptiveWorkspace space(plan, 2, scratch);
  const Range down = plan.rows.windows_over(tile.rows), across = plan.columns.windows_over(tile.columns);
  const Counts counts(plan, space, across);
  const std::int64_t columns = tile.columns.size();
  std::int64_t turns = 0;
  for (std::int64_t at = 0; at < columns; ++at) {
    const Range windows = plan.columns.windows_over(tile.columns.begin + at);
    space.ranges[at] = {windows.begin - across.begin, windows.end - across.begin};
    turns = std::max(turns, windows.size());
  }
  float* const shares = space.rows;
  float* const taken = space.rows + space.pitch;
  shares[across.size()] = 0.0F;
  for (std::int64_t plane = tile.planes.begin; plane < tile.planes.end; ++plane) {
    const StridedOutputRows dx{plan.target + plane * plan.rows.extent * plan.columns.extent + tile.columns.begin,
                               plan.columns.extent};
    for (std::int64_t row = tile.rows.begin; row < tile.rows.end; ++row) std::fill_n(dx[row], columns, 0.0F);
    for (std::int64_t window = down.end - 1; window >= down.begin; --window) {
      const Range cells = plan.rows.cells_of(window), rows = index::clipped(cells, tile.rows);
      const float* const dy = plan.source + (plane * plan.rows.windows + window) * plan.columns.windows + across.begin;
      for_each_piece(across.size(), [&](std::int64_t at, std::int64_t lanes) SAMEBITS_INLINED {
        store_first(shares + at, div(load_first(dy + at, lanes), load(counts.for_rows(cells) + at)), lanes);
      });
      for (std::int64_t turn = 1; turn <= turns; ++turn) {
        for (std::int64_t at = 0; at < columns; ++at) {
          const Range windows = space.ranges[at];
          taken[at] = shares[windows.end - turn >= windows.begin ? windows.end - turn : across.size()];
        }
        for (std::int64_t row = rows.begin; row < rows.end; ++row) {
          for_each_piece(columns, [&](std::int64_t at, std::int64_t lanes) SAMEBITS_INLINED {
            store_first(dx[row] + at, canonical(add(load_first(dx[row] + at, lanes), load_first(taken + at, lanes))),
                        lanes);
          });
        }
      }
    }
  }
}

SAMEBITS_TARGET_END
