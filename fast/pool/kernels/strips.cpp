// Pooling under the commonest windows, with lanes across neighbouring outputs of a row.
//
// A strip is one vector wide and runs down a block of rows. Each input row is folded once, left to right, and its line
// goes into the windows that are open, whose accumulators are a ring in registers. So each lane folds its own window's
// rows and then their lines in the reference's order. A strip at the side of the plane reads past its row, into the
// row before or after, and turns those lanes into padding.

#include <algorithm>

#include "fast/blocks/rows.hpp"
#include "fast/pool/kernels/folds.hpp"
#include "fast/pool/kernels/lane_order.hpp"
#include "fast/pool/workspace.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

// The next block is fetched into the first-level cache, and the memory this far past it into the second. That takes
// 8 x 64 x 112 x 112 from 1.06 ms to 0.73 at stride 2.
constexpr std::int64_t kFarInputFloats = 3072;
constexpr std::int64_t kFarOutputFloats = 1024;

// At stride 2 a strip's windows stay riffled, as `load_taps` leaves them, until they are stored.
template <int kStride, class Vector>
SAMEBITS_INLINE Vector in_strip_order(Vector in_row_order) {
  return kStride == 2 ? riffled(in_row_order) : in_row_order;
}

// Reads the cells that kLanes windows span; at stride 3, one more. `taps` has room for at least four.
template <int kKernel, int kStride>
SAMEBITS_INLINE void load_taps(const float* cells, Floats* taps) {
  if constexpr (kStride > 2) return load_four_columns(StridedRows{cells, kStride}, 0, taps);
  SAMEBITS_UNROLL for (int tap = 0; tap < kKernel; ++tap) {
    if constexpr (kStride == 1) {
      taps[tap] = load(cells + tap);
    } else if (tap % 2 == 0 && tap + 1 < kKernel) {
      taps[tap] = alternate_lanes<0>(load(cells + tap), load(cells + tap + kLanes));
    } else {
      taps[tap] = alternate_lanes<1>(load(cells + tap - 1), load(cells + tap - 1 + kLanes));
    }
  }
}

// The line of neighbouring taps, the first of which is at `position`.
template <class F, int kTaps>
SAMEBITS_INLINE typename F::State fold_taps(const Floats* taps, Ints position) {
  typename F::State line = F::start(F::cell(taps[F::kTrustsNoNan ? kTaps - 1 : 0], Ints{}));
  SAMEBITS_UNROLL for (int tap = 1; tap < kTaps; ++tap) {
    if constexpr (F::kTrustsNoNan) {
      line = F::next(taps[kTaps - 1 - tap], line);
    } else {
      line = F::next(line, F::cell(taps[tap], Ints{} + tap));
    }
  }
  if constexpr (F::kLocates) line.position += position;
  return line;
}

// Some output rows of one plane, whose input fits the first-level cache.
template <int kKernel, int kStride>
struct StripBlock {
  // The most taps of a window that lie outside the plane on one side.
  static constexpr int kOverhang = kKernel / 2;

  const PoolStripPlan& plan;
  Tile place;
  std::int64_t first_column;  // Under the first tap of the block's first window.
  const float* const* rows;   // Each at that column.
  float* const* outputs;      // Each at the block's first window.
  const float* row_factors;
  const float* column_factors;
  // Strips go down, but memory is quickest from end to end: so they ask for the next block in that order.
  const float* upcoming_input;
  const float* upcoming_output;
  std::int64_t* indices = plan.fold.indices;
  const float* dense_output = plan.dense_output();

  const Tile& tile() const { return place; }

  // One or two strips. With kSides, the first may reach past the left of the plane and the second past its right.
  template <class F, int kStrips, bool kSides>
  SAMEBITS_INLINE void fold_strips(std::int64_t left, std::int64_t right, NanFlags& flags) {
    using State = typename F::State;
    const std::int64_t windows[] = {left, right};
    const Ints width = broadcast_int(plan.geometry.columns.extent);
    Ints positions[kStrips];
    Floats column_factor[kStrips];
    SAMEBITS_UNROLL for (int strip = 0; strip < kStrips; ++strip) {
      positions[strip] =
          in_strip_order<kStride>(lane_numbers()) * kStride + broadcast_int(first_column + windows[strip] * kStride);
      column_factor[strip] = F::kAverages ? in_strip_order<kStride>(load(column_factors + windows[strip])) : Floats{};
    }
    typename F::Mask masks[2][kOverhang];
    SAMEBITS_UNROLL for (int tap = 0; tap < kOverhang; ++tap) {
      masks[0][tap] = F::mask(positions[0] + tap < 0);
      masks[1][tap] = F::mask(positions[kStrips - 1] + (kKernel - 1 - tap) >= width);
    }
    if constexpr (F::kLocates) {
      const Ints first_row = broadcast_int(plan.geometry.rows.coordinate(place.rows.begin));
      for (Ints& position : positions) position += first_row * width;
    }
    Floats seen = flags.sum;
    Floats least = flags.least;
    State open[kStrips][kKernel] = {};  // The windows that have had 1, 2, ... lines.

    // `phase` is the row's number in the block, modulo the stride.
    const auto take_row = [&](const float* row, int phase) SAMEBITS_INLINED {
      Floats watched[kStrips];
      SAMEBITS_UNROLL for (int strip = 0; strip < kStrips; ++strip) {
        Floats taps[std::max(kKernel, 4)];
        load_taps<kKernel, kStride>(row + windows[strip] * kStride, taps);
        // Each cell is under the first kStride taps of a strip, or else under the last tap of the rightmost.
        const Floats first = taps[0];
        const Floats last = taps[kKernel - 1];
        Floats others = taps[1];
        SAMEBITS_UNROLL for (int tap = 2; tap < kStride; ++tap) others = add(others, taps[tap]);
        SAMEBITS_UNROLL for (int tap = 0; kSides && tap < kOverhang; ++tap) {
          Floats& outer = taps[strip == 0 ? tap : kKernel - 1 - tap];
          outer = F::hide(outer, masks[strip][tap]);
        }
        const State line = fold_taps<F, kKernel>(taps, positions[strip]);
        watched[strip] = first;
        if constexpr (F::kTrustsNoNan) watched[strip] = line;
        if constexpr (kStride > 1) watched[strip] = add(watched[strip], others);
        if (kSides && strip == 1 && kKernel > kStride) watched[strip] = add(watched[strip], last);
        if constexpr (F::kLocates) positions[strip] += width;
        SAMEBITS_UNROLL for (int had = kKernel - 1; had >= 0; --had) {
          if (had % kStride == phase) open[strip][had] = had == 0 ? line : F::next(open[strip][had - 1], line);
        }
      }
      if constexpr (F::kMissesNan) seen = add(seen, kStrips == 1 ? watched[0] : add(watched[0], watched[kStrips - 1]));
    };

    constexpr int kHalo = kKernel - kStride;
    constexpr int kStep = kStrips * kLanes;  // Outputs for each row of windows, and then cells.
    constexpr int kInputStep = kStep * kStride * kStride;
    const StripBlock block = *this;
    SAMEBITS_UNROLL for (int row = 0; row < kHalo; ++row) take_row(block.rows[row], row % kStride);
    const std::int64_t count = place.rows.size();
    for (std::int64_t at = 0; at < count; ++at) {
      SAMEBITS_UNROLL for (int row = kHalo; row < kKernel; ++row) {
        take_row(block.rows[at * kStride + row], row % kStride);
      }
      prefetch_floats<kInputStep>(block.upcoming_input, at * kInputStep);
      prefetch_floats<kInputStep, Cache::l2>(block.upcoming_input, at * kInputStep + kFarInputFloats);
      prefetch_floats<kStep>(block.upcoming_output, at * kStep);
      prefetch_floats<kStep, Cache::l2>(block.upcoming_output, at * kStep + kFarOutputFloats);
      SAMEBITS_UNROLL for (int strip = 0; strip < kStrips; ++strip) {
        const State total = open[strip][kKernel - 1];
        float* const target = block.outputs[at] + windows[strip];
        const Floats count_of_cells = F::kAverages ? mul(column_factor[strip], block.row_factors[at]) : Floats{};
        const Floats results = F::result(total, count_of_cells);
        store(target, kStride == 2 ? unriffled(results) : results);
        if constexpr (F::kLocates) {
          least = lesser_of(least, total.value);
          store_positions<kLanes>(block.indices + (target - block.dense_output),
                                  kStride == 2 ? total.position : riffled(total.position));
          prefetch_floats<2 * kLanes>(reinterpret_cast<const float*>(block.indices),
                                      2 * (block.upcoming_output - block.dense_output + at * kStep + strip * kLanes));
        }
      }
    }
    upcoming_input = address_past(upcoming_input, count * kInputStep);
    upcoming_output = address_past(upcoming_output, count * kStep);
    flags = {seen, least};
  }

  // Strips go in twos, which halves the cost of the loop. The rarer folds make do with one form of it.
  template <class F>
  [[gnu::noinline]] NanFlags fold() {
    const std::int64_t last = place.columns.size() - kLanes;
    const auto inner = [&](std::int64_t window) { return std::min(window, last - kOverhang); };
    NanFlags flags;
    if constexpr (F::kAverages || F::kMissesNan) {
      const bool inside =
          first_column >= 0 && first_column + place.columns.size() * kStride <= plan.geometry.columns.extent;
      if (kKernel == kStride && !F::kLocates && inside) {
        fold_strips<F, 2, F::kLocates>(0, last, flags);
      } else {
        fold_strips<F, 2, true>(0, last, flags);
      }
      std::int64_t window = kLanes;
      if constexpr (!F::kLocates) {
        for (; window + kLanes < last; window += 2 * kLanes) {
          fold_strips<F, 2, false>(window, inner(window + kLanes), flags);
        }
      }
      for (; window < last; window += kLanes) fold_strips<F, 1, false>(inner(window), 0, flags);
    } else {
      for (std::int64_t left = 0, right = last; left < right + kLanes; left += kLanes, right -= kLanes) {
        fold_strips<F, 2, true>(inner(left), std::max<std::int64_t>(right, kOverhang), flags);
      }
    }
    return flags;
  }
};

template <int kKernel, int kStride>
void fold_blocks(const PoolStripPlan& plan, const Tile& tile, float* scratch) {
  const Geometry& geometry = plan.geometry;
  const StripWorkspace space(plan, scratch);
  if (plan.fold.average) {
    list_count_factors(geometry.rows, tile.rows, plan.fold.divisor, space.row_factors);
    list_count_factors(geometry.columns, tile.columns, plan.fold.divisor, space.column_factors);
  }
  const Range spanned = columns_read(geometry.columns, tile.columns);
  std::fill_n(space.input.padding_row, spanned.size(), pad_of(plan.fold));
  RowTable input(plan.layouts.input, {tile.planes, index::cells_spanned(geometry.rows, tile.rows), spanned},
                 space.input);
  RowTable output(plan.layouts.output, tile, space.output);
  StripBlock<kKernel, kStride> block{plan, tile, spanned.begin, {}, {}, {}, space.column_factors, {}, {}};
  bool met_nan = false;
  for (std::int64_t plane = tile.planes.begin; plane < tile.planes.end; ++plane) {
    input.move_to(plane);
    output.move_to(plane);
    block.place.planes = {plane, plane + 1};
    for (std::int64_t first = 0; first < tile.rows.size(); first += plan.block_rows) {
      const std::int64_t count = std::min(plan.block_rows, tile.rows.size() - first);
      block.place.rows = {tile.rows.begin + first, tile.rows.begin + first + count};
      block.rows = input.rows() + first * kStride;
      block.outputs = output.rows() + first;
      block.row_factors = space.row_factors + first;
      block.upcoming_input = input.upcoming(first * kStride + geometry.rows.pad_before, count * kStride);
      block.upcoming_output = output.upcoming(first, count);
      fold_part(plan, block, met_nan);
    }
  }
}

void fold_tile(const PoolStripPlan& plan, const Tile& tile, float* scratch) {
  const Axis& axis = plan.geometry.columns;
  if (axis.stride == 4) return fold_blocks<4, 4>(plan, tile, scratch);
  if (axis.stride == 3) return fold_blocks<3, 3>(plan, tile, scratch);
  if (axis.kernel == 2 && axis.stride == 1) return fold_blocks<2, 1>(plan, tile, scratch);
  if (axis.kernel == 2) return fold_blocks<2, 2>(plan, tile, scratch);
  if (axis.kernel == 5) return fold_blocks<5, 1>(plan, tile, scratch);
  if (axis.stride == 2) return fold_blocks<3, 2>(plan, tile, scratch);
  fold_blocks<3, 1>(plan, tile, scratch);
}

}  // namespace

void pool_strips(const PoolStripPlan& plan, std::int64_t task, float* scratch) {
  const Tile tile = plan.tiling.tile(task);
  const Axis& axis = plan.geometry.rows;
  if (!plan.band_by_band) return fold_tile(plan, tile, scratch);
  // Tall bands go one after another, which is the order of their memory.
  for (Range planes{0, tile.planes.begin}; planes.end < tile.planes.end;) {
    PlaneRows<const float> input(plan.layouts.input, planes.end);
    planes = {planes.end, std::min(tile.planes.end, planes.end + input.planes_left())};
    for (Range rows{0, tile.rows.begin}; rows.end < tile.rows.end;) {
      const Range band = input.band_of(std::min(rows.end * axis.stride, axis.extent - 1));
      rows = {rows.end, std::min(tile.rows.end, index::band_output_rows(axis, axis.windows, band).end)};
      fold_tile(plan, {planes, rows, tile.columns}, scratch);
    }
  }
}

SAMEBITS_TARGET_END
