// Pooling of small or narrow planes under small windows, and the average's gradient, with lanes across planes.
//
// Rows here are too short to repay a loop of their own. So a tile's rows are transposed into one padded plane of
// vectors, and the results are transposed back likewise. Each lane folds each window on its own, in the reference's
// order: its rows from left to right, and their lines from top to bottom.

#include <algorithm>
#include <type_traits>

#include "fast/blocks/prefetcher.hpp"
#include "fast/pool/kernels/transposed.hpp"
#include "fast/pool/workspace.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

// What a lane holds of a tile: these rows of some neighbouring planes.
struct LaneShare {
  std::int64_t planes;
  Range packed;  // Padding included.
  Range cells;   // Those that are read from the input, or written to `dx`.
  Range windows;

  std::int64_t packed_floats(const SmallPlaneWorkspace& space) const {
    return planes * packed.size() * space.width * kLanes;
  }
};

void list_places(const Geometry& geometry, const LaneShare& share, Divisor divisor, const SmallPlaneWorkspace& space) {
  const Axis rows = geometry.rows, columns = geometry.columns;
  for (std::int64_t plane = 0, cell = 0, window = 0; plane < share.planes; ++plane) {
    const auto packed_at = [&](std::int64_t row, std::int64_t column) {
      row += plane * share.packed.size() - share.packed.begin;
      return space.packed + (row * space.width + column + columns.pad_before) * kLanes;
    };
    for (std::int64_t row = share.cells.begin; row < share.cells.end; ++row) {
      for (std::int64_t column = 0; column < columns.extent; ++column) space.cells[cell++] = packed_at(row, column);
    }
    for (std::int64_t row = share.windows.begin; row < share.windows.end; ++row) {
      const float row_factor = count_factor(rows, row, divisor);
      for (std::int64_t column = 0; column < columns.windows; ++column, ++window) {
        space.windows[window] = packed_at(rows.coordinate(row), columns.coordinate(column));
        space.counts[window] = mul(row_factor, count_factor(columns, column, divisor));
        space.positions[window] =
            static_cast<std::int32_t>(rows.coordinate(row) * columns.extent + columns.coordinate(column));
      }
    }
  }
}

// Calls `body(planes)` for each round of the lanes. The last steps back.
template <class Body>
SAMEBITS_INLINE void for_each_round(Range planes, const LaneShare& share, const Body& body) {
  const std::int64_t round = kLanes * share.planes;
  for (std::int64_t begin = 0; begin < planes.size(); begin += round) {
    const std::int64_t first = planes.begin + index::stepped_back(planes.size(), round, begin);
    body(Range{first, first + round});
  }
}

// Packs `count` floats of each lane's row, asks for the next round's, and returns their sum.
template <class Packed>
[[gnu::noinline]] Floats pack(const StridedRows rows, std::int64_t count, const Packed packed) {
  const float* const next = address_past(rows.first, kLanes * rows.stride);
  const bool is_dense = 2 * count > rows.stride;
  if (!is_dense && count > 0) {
    Prefetcher<NestedSpans, Cache::l2> upcoming(next, {count, {kLanes, rows.stride}});
    upcoming.fetch(upcoming.lines());
  }
  return pack_cells(rows, count, packed, Floats{}, next, is_dense ? 1 : 0);
}

// Transposes the vectors `vector(i)` for `i < count` into a row for each lane, and asks for the next such rows.
template <class Vector>
SAMEBITS_INLINE void unpack(std::int64_t count, const Vector& vector, const StridedOutputRows rows) {
  if (count >= kLanes) {
    for (std::int64_t begin = 0; begin < count; begin += kLanes) {
      const std::int64_t at = index::stepped_back<std::int64_t>(count, kLanes, begin);
      Floats square[kLanes];
      SAMEBITS_UNROLL for (int part = 0; part < kLanes; ++part) square[part] = vector(at + part);
      transpose(square);
      SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) {
        prefetch(rows[lane] + at, kLanes * rows.stride);
        store(rows[lane] + at, square[lane]);
      }
    }
    return;
  }
  in_groups<4>(count, [&](std::int64_t at, auto group) SAMEBITS_INLINED {
    constexpr int kSize = decltype(group)::value;
    Floats columns[kSize];
    SAMEBITS_UNROLL for (int part = 0; part < kSize; ++part) columns[part] = vector(at + part);
    prefetch_floats<4 * kLanes>(rows.first, (rows.stride + at) * kLanes);
    for_each_lane<kSize>(columns,
                         [&](int lane, Quad words) SAMEBITS_INLINED { store_quad<kSize>(rows[lane] + at, words); });
  });
}

// Calls `body(height, width)`, with constants for the commonest kernels if `unrolls`.
template <class Body>
SAMEBITS_INLINE void with_kernel(std::int64_t height, std::int64_t width, bool unrolls, const Body& body) {
  if (unrolls && height == 2 && width == 2)
    return body(std::integral_constant<int, 2>(), std::integral_constant<int, 2>());
  if (unrolls && height == 3 && width == 3)
    return body(std::integral_constant<int, 3>(), std::integral_constant<int, 3>());
  body(height, width);
}

struct SmallPlanes {
  const PoolPlan& plan;
  const SmallPlaneWorkspace space;
  const LaneShare share;
  Tile place;

  const Tile& tile() const { return place; }

  SAMEBITS_INLINE Floats pack_input() const {
    const std::int64_t cells = plan.geometry.plane_cells(), width = plan.geometry.columns.extent;
    const auto* const input = reinterpret_cast<const float*>(plan.layouts.input.data);
    return pack({input + place.planes.begin * cells + share.cells.begin * width, share.planes * cells},
                share.planes * share.cells.size() * width, space.cells);
  }

  template <class F, class Taps>
  SAMEBITS_INLINE void fold_windows(Taps row_taps, Taps column_taps, NanFlags& flags) const {
    using State = typename F::State;
    const std::int64_t pitch = plan.geometry.plane_windows(),
                       count = share.planes * place.rows.size() * plan.geometry.columns.windows;
    const Axis rows = plan.geometry.rows;
    const Axis columns = plan.geometry.columns;
    const SmallPlaneWorkspace tables = space;
    const std::int64_t column_step = std::is_integral_v<Taps> ? columns.dilation : 1;
    const StridedOutputRows output{
        plan.dense_output() + place.planes.begin * pitch + place.rows.begin * columns.windows, share.planes * pitch};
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
        put_results<F, kSize>(
            plan, states, [&](int /*window*/) SAMEBITS_INLINED { return Floats{}; },
            [&](int lane) SAMEBITS_INLINED { return output[lane] + at; }, flags);
      } else {
        SAMEBITS_UNROLL for (int window = 0; window < kSize; ++window) {
          store(tables.values + (at + window) * kLanes,
                F::result(states[window], broadcast(tables.counts[at + window])));
        }
      }
    });
    if constexpr (!F::kLocates) unpack_results(count, output);
  }

  [[gnu::noinline]] void unpack_results(std::int64_t count, const StridedOutputRows output) const {
    const float* const values = space.values;
    unpack(
        count, [=](std::int64_t at) SAMEBITS_INLINED { return load(values + at * kLanes); }, output);
  }

  template <class F>
  [[gnu::noinline]] NanFlags fold() const {
    NanFlags flags{.sum = pack_input()};
    const Geometry& geometry = plan.geometry;
    with_kernel(geometry.rows.kernel, geometry.columns.kernel,
                (F::kAverages || F::kMissesNan) && geometry.columns.dilation == 1,
                [&](auto height, auto width) SAMEBITS_INLINED { fold_windows<F>(height, width, flags); });
    return flags;
  }
};

}  // namespace

void pool_small_planes(const PoolPlan& plan, std::int64_t task, float* scratch) {
  const Tile tile = plan.tiling.tile(task);
  const Axis& rows = plan.geometry.rows;
  // Planes that share a lane follow each other, so they are packed whole.
  const bool is_whole = plan.tiling.lane_planes > 1;
  const Range packed =
      is_whole ? Range{-rows.pad_before, packed_extent(rows) - rows.pad_before} : index::cells_spanned(rows, tile.rows);
  const LaneShare share{plan.tiling.lane_planes, packed, index::clipped(packed, {0, rows.extent}), tile.rows};
  SmallPlanes planes{plan, {plan, kLanes, scratch}, share, tile};
  list_places(plan.geometry, share, plan.fold.divisor, planes.space);
  std::fill_n(planes.space.packed, share.packed_floats(planes.space), pad_of(plan.fold));
  bool met_nan = false;
  for_each_round(tile.planes, share, [&](Range round) SAMEBITS_INLINED {
    planes.place.planes = round;
    fold_part(plan, planes, met_nan);
  });
}

// Each window in turn adds its share to its cells, which start from +0.0, as in the reference.
void pool_spread_small_planes(const AvgPoolGradPlan& plan, std::int64_t task, float* scratch) {
  const Tile tile = plan.tiling.tile(task);
  const Axis rows = plan.geometry.rows, columns = plan.geometry.columns;
  const Range down =
      plan.tiling.lane_planes > 1 ? Range{0, rows.windows} : index::windows_spanning(rows, rows.windows, tile.rows);
  const Range spanned = down.size() > 0 ? index::cells_spanned(rows, down) : tile.rows;
  const Range packed{std::min(spanned.begin, tile.rows.begin), std::max(spanned.end, tile.rows.end)};
  const SmallPlaneWorkspace space(plan, kLanes, scratch);
  const LaneShare share{plan.tiling.lane_planes, packed, tile.rows, down};
  list_places(plan.geometry, share, plan.divisor, space);
  const std::int64_t windows = share.planes * down.size() * columns.windows,
                     line_step = rows.dilation * space.width * kLanes;
  const StridedRows dy{plan.dy + down.begin * columns.windows, plan.geometry.plane_windows()};
  const StridedOutputRows dx{plan.dx + tile.rows.begin * columns.extent, plan.geometry.plane_cells()};
  for_each_round(tile.planes, share, [&](Range round) SAMEBITS_INLINED {
    pack({dy[round.begin], share.planes * dy.stride}, windows, StridedOutputRows{space.values, kLanes});
    std::fill_n(space.packed, share.packed_floats(space), 0.0F);
    const auto spread = [&](auto height, auto width) SAMEBITS_INLINED {
      for (std::int64_t window = 0; window < windows; ++window) {
        const Floats part = div(load(space.values + window * kLanes), space.counts[window]);
        float* line = space.windows[window];
        for (std::int64_t i = 0; i < height; ++i, line += line_step) {
          for (std::int64_t j = 0; j < width; ++j) {
            float* const cell = line + j * columns.dilation * kLanes;
            store(cell, add(load(cell), part));
          }
        }
      }
    };
    with_kernel(rows.kernel, columns.kernel, true, spread);
    float* const* const cells = space.cells;
    unpack(share.planes * tile.rows.size() * columns.extent,
           [=](std::int64_t at) SAMEBITS_INLINED { return canonical(load(cells[at])); },
           {dx[round.begin], share.planes * dx.stride});
  });
}

SAMEBITS_TARGET_END
