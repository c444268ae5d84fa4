// The gradients of pooling. Each cell of `dx` starts from +0.0 and adds the shares of its windows in row-major window
// order, as in the reference. A task owns its cells, so no other adds to them.

#include <algorithm>
#include <utility>

#include "fast/blocks/rows.hpp"
#include "fast/blocks/vector_loop.hpp"
#include "fast/pool/kernels/folds.hpp"
#include "fast/pool/workspace.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

// `count` copies of a value that fills a vector.
SAMEBITS_INLINE void fill_cells(float* target, std::int64_t count, Floats value) {
  if (count < kLanes) return store_first(target, value, count);
  for (std::int64_t at = 0; at + kLanes < count; at += kLanes) store(target + at, value);
  store(target + count - kLanes, value);
}

// Lays one row of shares out under its windows' first taps, which start at `target`. The cells between stay +0.0.
// With `repeat > 1`, each share is laid under all of its window's taps.
SAMEBITS_INLINE void lay_out_shares(const float* dy, std::int64_t count, const float* column_factors, float row_factor,
                                    std::int64_t stride, std::int64_t repeat, float* target) {
  for (std::int64_t at = 0; at < count; at += kLanes) {
    const std::int64_t lanes = std::min<std::int64_t>(count - at, kLanes);
    const Floats values = lanes == kLanes ? load(dy + at) : load_first(dy + at, lanes);
    const Floats shares = div(values, mul(load(column_factors + at), row_factor));
    float* const first = target + at * stride;
    if (stride == 1) {
      store(first, shares);
    } else if (stride == 2) {
      const Floats second = repeat == 2 ? shares : Floats{};
      store(first, interleave_low(shares, second));
      store(first + kLanes, interleave_high(shares, second));
    } else if (repeat == 1) {
      for (std::int64_t lane = 0; lane < lanes; ++lane) first[lane * stride] = shares[lane];
    } else {
      for (std::int64_t lane = 0; lane < lanes; ++lane) {
        fill_cells(first + lane * stride, repeat, broadcast(shares[lane]));
      }
    }
  }
}

// The share rows that one row of `dx` adds, and how each is walked: from the last tap to the first, which is from the
// leftmost window to the rightmost.
struct Sources {
  const float* const* begin;
  const float* const* end;
  std::int64_t taps;
  std::int64_t dilation;
};

// The vectors of a row of `dx` from `first` on; the last steps back to fit.
template <int kVectors>
SAMEBITS_INLINE void add_shares(const Sources& sources, std::int64_t first, std::int64_t width, float* dx) {
  const std::int64_t last =
      std::max<std::int64_t>(index::stepped_back<std::int64_t>(width, kLanes, first + (kVectors - 1) * kLanes), 0) -
      first;
  Floats sums[kVectors] = {};
  for (const float* const* row = sources.begin; row != sources.end; ++row) {
    const float* shares = *row + first;
    std::int64_t taps = sources.taps;
    do {
      SAMEBITS_UNROLL for (int at = 0; at < kVectors; ++at) {
        sums[at] = add(sums[at], load(shares + (at + 1 < kVectors ? at * kLanes : last)));
      }
      shares += sources.dilation;
    } while (--taps > 0);
  }
  SAMEBITS_UNROLL for (int at = 0; at < kVectors; ++at) {
    if (at * kLanes % kCacheLineFloats == 0) prefetch(dx + first, kAheadFloats + at * kLanes);
    if (at + 1 < kVectors) store(dx + first + at * kLanes, canonical(sums[at]));
  }
  store_first(dx + first + last, canonical(sums[kVectors - 1]),
              kVectors > 1 ? kLanes : std::min<std::int64_t>(width, kLanes));
}

SAMEBITS_INLINE void add_row_of_shares(const Sources& sources, std::int64_t width, float* dx) {
  std::int64_t first = 0;
  for (; width - first > 5 * kLanes; first += 4 * kLanes) add_shares<4>(sources, first, width, dx);
  switch (index::ceil_div<std::int64_t>(width - first, kLanes)) {
    case 1:
      return add_shares<1>(sources, first, width, dx);
    case 2:
      return add_shares<2>(sources, first, width, dx);
    case 3:
      return add_shares<3>(sources, first, width, dx);
    case 4:
      return add_shares<4>(sources, first, width, dx);
    default:
      return add_shares<5>(sources, first, width, dx);
  }
}

// One row of windows, for the columns of a tile.
struct WindowRow {
  Axis columns;
  Range cells;
  const float* shares;  // From that of window `first_window`.
  std::int64_t first_window;
  const std::int32_t* gaps;

  // Adds it to kRows rows of `dx`.
  template <int kRows, int kVectors>
  void add_to(const StridedOutputRows dx) const {
    for (Range block{0, cells.begin}; block.end < cells.end;) {
      block = {block.end, std::min(cells.end, block.end + kVectors * kLanes)};
      const auto for_each = [&](const auto& body) SAMEBITS_INLINED {
        SAMEBITS_UNROLL for (int at = 0; at < kVectors; ++at) {
          const std::int64_t lanes = std::clamp<std::int64_t>(block.size() - at * kLanes, 0, kLanes);
          SAMEBITS_UNROLL for (int row = 0; row < kRows; ++row)
              body(row, at, dx[row] + block.begin + at * kLanes, lanes);
        }
      };
      Floats sums[kRows][kVectors];
      for_each([&](int row, int at, const float* from, std::int64_t lanes)
                   SAMEBITS_INLINED { sums[row][at] = load_first(from, lanes); });
      const Range windows = index::windows_spanning(columns, columns.windows, block);
      for (std::int64_t window = windows.begin; window < windows.end; ++window) {
        const std::int32_t* const mask = gaps + (block.begin - columns.coordinate(window));
        SAMEBITS_UNROLL for (int at = 0; at < kVectors; ++at) {
          const Floats share = zero_where(load(mask + at * kLanes), broadcast(shares[window - first_window]));
          SAMEBITS_UNROLL for (int row = 0; row < kRows; ++row) sums[row][at] = add(sums[row][at], share);
        }
      }
      for_each([&](int row, int at, float* to, std::int64_t lanes)
                   SAMEBITS_INLINED { store_first(to, canonical(sums[row][at]), lanes); });
    }
  }
};

// Finite terms never add up to NaN, and the others leave their total infinite or NaN.
SAMEBITS_INLINE bool may_make_nan(Floats total) { return any(is_nan(mul(total, 0.0F))); }

void make_canonical(float* cells, std::int64_t count) {
  for_each_vector({0, count}, [&](const VectorSlot slot) SAMEBITS_INLINED { slot.write(cells, slot.read(cells)); });
}

// These stay in the first-level cache, with their windows.
constexpr std::int64_t kScatterBlockCells = 2048;

// Whole planes of few cells, which are cleared and finished many at a time. They take turns, since neighbouring windows
// often select the same cell, and would wait for each other.
void scatter_small_planes(const MaxPoolGradPlan& plan, Range planes) {
  const std::int64_t cells = plan.plane_cells, windows = plan.plane_windows;
  for (Range block{0, planes.begin}; block.end < planes.end;) {
    block = {block.end, std::min(planes.end, block.end + kScatterBlockCells /
                                                             std::max(cells, std::min(windows, kScatterBlockCells)))};
    float* const dx = plan.dx + block.begin * cells;
    const float* const dy = plan.dy + block.begin * windows;
    const std::int64_t* const indices = plan.indices + block.begin * windows;
    const std::int64_t count = block.size() * cells;
    fill_cells(dx, count, Floats{});
    Floats total{};
    for_each_vector({0, block.size() * windows}, [&](const VectorSlot slot) SAMEBITS_INLINED {
      total = add(total, slot.read(dy));
      prefetch<Cache::l2>(reinterpret_cast<const float*>(indices + slot.first), 2 * block.size() * windows);
    });
    for (std::int64_t window = 0; window < windows; ++window) {
      std::int64_t at = window;
      for (float* plane = dx; plane != dx + count; plane += cells, at += windows) {
        if (const std::int64_t cell = indices[at]; cell >= 0) plane[cell] = add(plane[cell], dy[at]);
      }
    }
    if (may_make_nan(total)) make_canonical(dx, count);
  }
}

}  // namespace

void pool_check_indices(const IndexCheckPlan& plan, std::int64_t task, float* /*scratch*/) {
  const Range range = index::tile_of(plan.count, plan.task_size, task);
  // An index is in range if neither `index + 1` nor `last - index` has its top bit set. The compiler vectorises this.
  const auto last = static_cast<std::uint64_t>(plan.plane_cells - 1);
  std::uint64_t bits = 0;
  for (std::int64_t at = range.begin; at < range.end; ++at) {
    const auto cell = static_cast<std::uint64_t>(plan.indices[at]);
    bits |= (cell + 1) | (last - cell);
  }
  if (bits >> 63 != 0) plan.stray.store(true, std::memory_order_relaxed);
}

// Neighbouring windows often select the same cell, so the additions go one at a time. A task owns the cells `columns`
// of its planes, and passes over the indices of others.
void pool_scatter(const MaxPoolGradPlan& plan, std::int64_t task, float* /*scratch*/) {
  const Tile tile = plan.tiling.tile(task);
  const std::int64_t owned = tile.columns.size();
  const std::int64_t windows = plan.plane_windows;
  if (owned == plan.plane_cells && owned <= kScatterBlockCells / 4) return scatter_small_planes(plan, tile.planes);
  // Clearing the next plane a little at each step hides the wait for its memory behind the additions.
  const std::int64_t pace = index::ceil_div(owned, std::max<std::int64_t>(windows / kLanes, 1) * kLanes) * kLanes;
  fill_cells(plan.dx + tile.planes.begin * plan.plane_cells + tile.columns.begin, owned, Floats{});
  for (std::int64_t plane = tile.planes.begin; plane < tile.planes.end; ++plane) {
    float* const dx = plan.dx + plane * plan.plane_cells + tile.columns.begin;
    const float* const dy = plan.dy + plane * windows;
    const std::int64_t* const indices = plan.indices + plane * windows;
    const auto scatter = [&](std::int64_t window) SAMEBITS_INLINED {
      const auto cell = static_cast<std::uint64_t>(indices[window] - tile.columns.begin);
      if (cell < static_cast<std::uint64_t>(owned)) [[likely]] {
        dx[cell] = add(dx[cell], dy[window]);
      }
    };
    std::int64_t uncleared = plane + 1 < tile.planes.end ? owned : 0;
    float* next = uncleared > 0 ? dx + plan.plane_cells : dx;
    Floats total{};
    std::int64_t window = 0;
    for (; window + kLanes <= windows; window += kLanes) {
      total = add(total, load(dy + window));
      SAMEBITS_UNROLL for (int step = 0; step < kLanes; ++step) scatter(window + step);
      if (uncleared < pace) continue;
      for (std::int64_t at = 0; at < pace; at += kLanes) store(next + at, Floats{});
      next += pace;
      uncleared -= pace;
    }
    float rest = 0.0F;
    for (; window < windows; ++window) {
      rest = add(rest, dy[window]);
      scatter(window);
    }
    fill_cells(next, uncleared, Floats{});
    if (may_make_nan(add(total, rest))) make_canonical(dx, owned);
  }
}

// Lanes go across a row of `dx`. The shares are first laid out with +0.0 between them, so that each tap is a plain
// load; a sum from +0.0 is never -0.0, so those zeros change nothing.
void pool_spread(const AvgPoolGradPlan& plan, std::int64_t task, float* scratch) {
  const Tile tile = plan.tiling.tile(task);
  const Axis rows = plan.geometry.rows;
  const Axis columns = plan.geometry.columns;
  const SpreadWorkspace space(plan, kLanes, scratch);
  const Range down = index::windows_spanning(rows, rows.windows, tile.rows);
  const Range across = index::windows_spanning(columns, columns.windows, tile.columns);
  std::fill_n(space.shares, down.size() * space.pitch, 0.0F);
  list_count_factors(rows, down, plan.divisor, space.row_factors);
  list_count_factors(columns, across, plan.divisor, space.column_factors);
  std::fill_n(space.column_factors + across.size(), kLanes, 1.0F);

  // A share row starts at the leftmost first tap of a window that can reach the tile.
  const std::int64_t origin = tile.columns.begin - (columns.span() - 1);
  const bool apart = columns.dilation == 1 && columns.kernel <= columns.stride;
  const float** source = space.sources;
  for (std::int64_t row = tile.rows.begin; row < tile.rows.end; ++row) {
    const Range windows = index::windows_spanning(rows, rows.windows, {row, row + 1});
    for (std::int64_t window = windows.begin; window < windows.end; ++window) {
      if (rows.dilation > 1 && (row - rows.coordinate(window)) % rows.dilation != 0) continue;
      *source++ = space.shares + (window - down.begin) * space.pitch + (apart ? columns.span() - 1 : 0);
    }
    space.source_ends[row - tile.rows.begin] = source;
  }

  for (std::int64_t plane = tile.planes.begin; plane < tile.planes.end; ++plane) {
    for (std::int64_t at = 0; at < down.size() && across.size() > 0; ++at) {
      const float* const dy = plan.dy + (plane * rows.windows + down.begin + at) * columns.windows + across.begin;
      lay_out_shares(dy, across.size(), space.column_factors, space.row_factors[at], columns.stride,
                     apart ? columns.kernel : 1,
                     space.shares + at * space.pitch + (columns.coordinate(across.begin) - origin));
    }
    Sources sources{nullptr, space.sources, apart ? 1 : columns.kernel, columns.dilation};
    float* dx = plan.dx + (plane * rows.extent + tile.rows.begin) * columns.extent + tile.columns.begin;
    for (std::int64_t at = 0; at < tile.rows.size(); ++at) {
      sources.begin = std::exchange(sources.end, space.source_ends[at]);
      add_row_of_shares(sources, tile.columns.size(), dx + at * columns.extent);
    }
  }
}

// For large windows, one row of them at a time. A vector of `dx` adds the share of each window that meets it, with
// +0.0 in the lanes that the window does not hold.
void pool_spread_wide(const AvgPoolGradPlan& plan, std::int64_t task, float* scratch) {
  constexpr int kRowsAtOnce = 8;
  constexpr std::int64_t kMargin = WideSpreadWorkspace::kMargin;
  const Tile tile = plan.tiling.tile(task);
  const Axis rows = plan.geometry.rows, columns = plan.geometry.columns;
  const WideSpreadWorkspace space(plan, scratch);
  const Range down = index::windows_spanning(rows, rows.windows, tile.rows);
  const Range across = index::windows_spanning(columns, columns.windows, tile.columns);
  list_count_factors(columns, across, plan.divisor, space.column_factors);
  std::fill_n(space.column_factors + across.size(), kLanes, 1.0F);
  std::fill_n(space.gaps, columns.span() + 2 * kMargin, -1);
  for (std::int64_t tap = 0; tap < columns.kernel; ++tap) space.gaps[kMargin + tap * columns.dilation] = 0;
  const WindowRow window_row{columns, tile.columns, space.shares, across.begin, space.gaps + kMargin};

  for (std::int64_t plane = tile.planes.begin; plane < tile.planes.end; ++plane) {
    const StridedOutputRows dx{plan.dx + plane * plan.geometry.plane_cells(), columns.extent};
    for (std::int64_t row = tile.rows.begin; row < tile.rows.end; ++row) {
      fill_cells(dx[row] + tile.columns.begin, tile.columns.size(), Floats{});
    }
    for (std::int64_t window = down.begin; window < down.end; ++window) {
      lay_out_shares(plan.dy + (plane * rows.windows + window) * columns.windows + across.begin, across.size(),
                     space.column_factors, count_factor(rows, window, plan.divisor), 1, 1, space.shares);
      Range taps = index::steps_within(rows.coordinate(window), rows.dilation, rows.kernel, tile.rows);
      const auto next_rows = [&](int count) {
        const std::int64_t tap = std::exchange(taps.begin, taps.begin + count);
        return StridedOutputRows{dx[rows.coordinate(window, tap)], rows.dilation * dx.stride};
      };
      while (taps.size() >= kRowsAtOnce) window_row.add_to<kRowsAtOnce, 1>(next_rows(kRowsAtOnce));
      while (taps.size() > 0) window_row.add_to<1, 4>(next_rows(1));
    }
  }
}

// A task owns the cells `columns` of its planes.
void pool_spread_global(const AvgPoolGradPlan& plan, std::int64_t task, float* /*scratch*/) {
  const Tile tile = plan.tiling.tile(task);
  const std::int64_t cells = plan.geometry.plane_cells();
  for (std::int64_t plane = tile.planes.begin; plane < tile.planes.end; plane += kLanes) {
    const std::int64_t count = std::min<std::int64_t>(tile.planes.end - plane, kLanes);
    const Floats shares = canonical(add(0.0F, div(load_first(plan.dy + plane, count), to_float(cells))));
    for (std::int64_t lane = 0; lane < count; ++lane) {
      fill_cells(plan.dx + (plane + lane) * cells + tile.columns.begin, tile.columns.size(), broadcast(shares[lane]));
    }
  }
}

SAMEBITS_TARGET_END
