// Pooling of small planes under small windows, and the average's gradient, with lanes across planes.
//
// Rows here are too short to repay a loop of their own. So whole planes are transposed into one padded plane of
// vectors, and the results are transposed back likewise. Each lane folds each window on its own, in the reference's
// order: its rows from left to right, and their lines from top to bottom.

#include <algorithm>
#include <type_traits>

#include "fast/blocks/transpose.hpp"
#include "fast/pool/kernels/transposed.hpp"
#include "fast/pool/workspace.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

void list_places(const Geometry& geometry, Divisor divisor, const SmallPlaneWorkspace& space) {
  const Axis& rows = geometry.rows;
  const Axis& columns = geometry.columns;
  const auto packed_at = [&](std::int64_t row, std::int64_t column) {
    return space.packed + ((row + rows.pad_before) * space.width + column + columns.pad_before) * kLanes;
  };
  for (std::int64_t row = 0, at = 0; row < rows.extent; ++row) {
    for (std::int64_t column = 0; column < columns.extent; ++column) space.cells[at++] = packed_at(row, column);
  }
  for (std::int64_t row = 0, at = 0; row < rows.windows; ++row) {
    const float row_factor = count_factor(rows, row, divisor);
    for (std::int64_t column = 0; column < columns.windows; ++column, ++at) {
      space.windows[at] = packed_at(rows.coordinate(row), columns.coordinate(column));
      space.counts[at] = mul(row_factor, count_factor(columns, column, divisor));
      space.positions[at] =
          static_cast<std::int32_t>(rows.coordinate(row) * columns.extent + columns.coordinate(column));
    }
  }
}

struct SmallPlanes {
  const PoolPlan& plan;
  const SmallPlaneWorkspace space;
  Tile place;

  const Tile& tile() const { return place; }

  // Returns the sum of all cells.
  [[gnu::noinline]] Floats pack() const {
    const std::int64_t count = plan.geometry.plane_cells();
    const StridedRows planes{reinterpret_cast<const float*>(plan.layouts.input.data) + place.planes.begin * count,
                             count};
    float* const* const cells = space.cells;
    return pack_cells(planes, count, cells, Floats{}, address_past(planes[0], count * kLanes + kAheadFloats), 1);
  }

  // `Taps` is a constant for the commonest kernels.
  template <class F, class Taps>
  SAMEBITS_INLINE void fold_windows(Taps row_taps, Taps column_taps, NanFlags& flags) const {
    using State = typename F::State;
    const std::int64_t count = plan.geometry.plane_windows();
    const Axis rows = plan.geometry.rows;
    const Axis columns = plan.geometry.columns;
    const SmallPlaneWorkspace tables = space;
    const std::int64_t column_step = std::is_integral_v<Taps> ? columns.dilation : 1;
    float* const first = plan.dense_output() + place.planes.begin * count;
    in_groups<4>(count, [&](std::int64_t at, auto group) SAMEBITS_INLINED {
      constexpr int kSize = decltype(group)::value;
      const auto line = [&](std::int64_t row_tap, int window) SAMEBITS_INLINED {
        const float* const cells = tables.windows[at + window] + row_tap * rows.dilation * tables.width * kLanes;
        const auto cell = [&](std::int64_t tap, int) SAMEBITS_INLINED {
          return F::cell(load(cells + tap * column_step * kLanes),
                         broadcast_int(row_tap * rows.dilation * columns.extent + tap * column_step));
        };
        State state;
        fold_items<F, 1>(column_taps, cell, &state);
        return state;
      };
      State states[kSize];
      fold_items<F, kSize>(row_taps, line, states);
      if constexpr (F::kLocates) {
        SAMEBITS_UNROLL for (int window = 0; window < kSize; ++window) {
          states[window].position += tables.positions[at + window];
        }
      }
      prefetch_floats<4 * kLanes>(first, (count + at) * kLanes);
      put_results<F, kSize>(
          plan, states, [&](int window) SAMEBITS_INLINED { return broadcast(tables.counts[at + window]); },
          [&](int lane) SAMEBITS_INLINED { return first + lane * count + at; }, flags);
    });
  }

  template <class F>
  [[gnu::noinline]] NanFlags fold() const {
    NanFlags flags{.sum = pack()};
    const std::int64_t height = plan.geometry.rows.kernel;
    const std::int64_t width = plan.geometry.columns.kernel;
    const bool square = (F::kAverages || F::kMissesNan) && height == width && plan.geometry.columns.dilation == 1;
    if (square && width == 2) {
      fold_windows<F>(std::integral_constant<int, 2>(), {}, flags);
    } else if (square && width == 3) {
      fold_windows<F>(std::integral_constant<int, 3>(), {}, flags);
    } else {
      fold_windows<F>(height, width, flags);
    }
    return flags;
  }
};

}  // namespace

void pool_small_planes(const PoolPlan& plan, std::int64_t task, float* scratch) {
  const Tile tile = plan.tiling.tile(task);
  SmallPlanes planes{plan, {plan.geometry, kLanes, scratch}, tile};
  list_places(plan.geometry, plan.fold.divisor, planes.space);
  std::fill_n(planes.space.packed, planes.space.height * planes.space.width * kLanes, pad_of(plan.fold));
  bool met_nan = false;
  for (std::int64_t begin = 0; begin < tile.planes.size(); begin += kLanes) {
    const std::int64_t first = tile.planes.begin + index::stepped_back<std::int64_t>(tile.planes.size(), kLanes, begin);
    planes.place.planes = {first, first + kLanes};
    fold_part(plan, planes, met_nan);
  }
}

// Each window in turn adds its share to its cells, which start from +0.0, as in the reference.
void pool_spread_small_planes(const AvgPoolGradPlan& plan, std::int64_t task, float* scratch) {
  const Range planes = plan.tiling.tile(task).planes;
  const Axis rows = plan.geometry.rows, columns = plan.geometry.columns;
  const std::int64_t windows = plan.geometry.plane_windows(), cells = plan.geometry.plane_cells();
  const SmallSpreadWorkspace space(plan.geometry, kLanes, scratch);
  list_places(plan.geometry, plan.divisor, space);
  for (std::int64_t begin = 0; begin < planes.size(); begin += kLanes) {
    const std::int64_t first = planes.begin + index::stepped_back<std::int64_t>(planes.size(), kLanes, begin);
    copy_transposed(StridedRows{plan.dy + first * windows, windows}, kLanes, StridedOutputRows{space.dy, kLanes},
                    windows);
    std::fill_n(space.packed, space.height * space.width * kLanes, 0.0F);
    for (std::int64_t window = 0; window < windows; ++window) {
      const Floats share = div(load(space.dy + window * kLanes), space.counts[window]);
      float* line = space.windows[window];
      for (std::int64_t i = 0; i < rows.kernel; ++i, line += rows.dilation * space.width * kLanes) {
        for (std::int64_t j = 0; j < columns.kernel; ++j) {
          float* const cell = line + j * columns.dilation * kLanes;
          store(cell, add(load(cell), share));
        }
      }
    }
    for (std::int64_t cell = 0; cell < cells; ++cell) store(space.cells[cell], canonical(load(space.cells[cell])));
    copy_transposed(space.cells, cells, StridedOutputRows{plan.dx + first * cells, cells}, kLanes);
  }
}

SAMEBITS_TARGET_END
