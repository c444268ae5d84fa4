// Pooling one window at a time, over its cells inside the input alone: for a handful of outputs, and for windows that
// are nearly all padding or gaps. Each row of a window is folded left to right, and those lines top to bottom. In the
// average's gradient, the windows add their shares to `dx` in row-major order.
//
// That is the reference's order with the padding left out, which changes no bits: -inf never displaces a maximum, and a
// sum that starts from +0.0 is never -0.0, so adding +0.0 to it does nothing.

#include "fast/simd/scalar.hpp"

#include <algorithm>

#include "fast/pool/plan.hpp"
#include "fast/pool/workspace.hpp"
#include "fast/simd/target.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

using namespace pool;

float averaged(float total, const Geometry& geometry, std::int64_t row, std::int64_t column, Divisor divisor) {
  const std::int64_t count = geometry.rows.counted_taps(row, divisor) * geometry.columns.counted_taps(column, divisor);
  return count == 0 ? 0.0F : canonical(div(total, to_float(count)));
}

// Calls `visit(coordinate)` for some of a window's taps.
template <class Visit>
void for_each_tap(const Axis& axis, std::int64_t window, const Range& taps, const Visit& visit) {
  for (std::int64_t tap = taps.begin; tap < taps.end; ++tap) visit(axis.coordinate(window, tap));
}

// A cell, a line or a window. A sum has no position, and nor has a maximum that has met nothing yet.
struct Partial {
  float value;
  std::int64_t position = -1;
};
static_assert(sizeof(Partial) == kFloatsPerScalarLine * sizeof(float));

enum class Result { average, maximum, located_maximum };

template <Result kResult>
struct Sweeps {
  static constexpr bool kAverage = kResult == Result::average;
  static constexpr bool kLocates = kResult == Result::located_maximum;

  const Geometry& geometry;
  const Fold& fold;

  Partial next(const Partial& total, const Partial& item) const {
    if constexpr (kAverage) return {add(total.value, item.value)};
    const bool spreads = fold.nan == NanPolicy::propagate;
    if constexpr (!kLocates)
      return {spreads ? greater_or_nan(item.value, total.value) : greater_of(item.value, total.value)};
    if (is_nan(item.value)) [[unlikely]] {
      return spreads ? item : total;
    }
    return total.position < 0 || is_greater(item.value, total.value) ? item : total;
  }

  template <class Item>
  Partial along(const Axis& axis, std::int64_t window, const Range& taps, const Item& item) const {
    Partial total{kAverage ? 0.0F : kMinusInfinity};
    for_each_tap(axis, window, taps, [&](std::int64_t at) { total = next(total, item(at)); });
    return total;
  }

  Partial line(PlaneRows<const float>& input, std::int64_t y, std::int64_t column, const Range& taps) const {
    const float* const cells = input[y];
    return along(geometry.columns, column, taps, [&](std::int64_t x) {
      return Partial{cells[x], y * geometry.columns.extent + x};
    });
  }

  void put(const Partial& total, std::int64_t plane, std::int64_t row, std::int64_t column, float* results) const {
    results[column] = kAverage ? averaged(total.value, geometry, row, column, fold.divisor) : canonical(total.value);
    if constexpr (!kLocates) return;
    fold.indices[(plane * geometry.rows.windows + row) * geometry.columns.windows + column] = total.position;
  }

  void window_by_window(const Layouts& layouts, const Tile& tile) const {
    for (std::int64_t plane = tile.planes.begin; plane < tile.planes.end; ++plane) {
      PlaneRows<const float> input(layouts.input, plane);
      PlaneRows<float> output(layouts.output, plane);
      for (std::int64_t row = tile.rows.begin; row < tile.rows.end; ++row) {
        const Range row_taps = geometry.rows.taps(row);
        float* const results = output[row];
        for (std::int64_t column = tile.columns.begin; column < tile.columns.end; ++column) {
          const Range taps = geometry.columns.taps(column);
          const auto line_at = [&](std::int64_t y) { return line(input, y, column, taps); };
          put(along(geometry.rows, row, taps.size() > 0 ? row_taps : Range{}, line_at), plane, row, column, results);
        }
      }
    }
  }

  // The windows of a column share their lines.
  void column_by_column(const Layouts& layouts, const Tile& tile, Partial* lines) const {
    const Range reached = index::clipped(index::cells_spanned(geometry.rows, tile.rows), {0, geometry.rows.extent});
    const auto line_at = [&](std::int64_t y) { return lines[y]; };
    for (std::int64_t plane = tile.planes.begin; plane < tile.planes.end; ++plane) {
      PlaneRows<const float> input(layouts.input, plane);
      PlaneRows<float> output(layouts.output, plane);
      for (std::int64_t column = tile.columns.begin; column < tile.columns.end; ++column) {
        const Range taps = geometry.columns.taps(column);
        for (std::int64_t y = reached.begin; y < reached.end; ++y) lines[y] = line(input, y, column, taps);
        for (std::int64_t row = tile.rows.begin; row < tile.rows.end; ++row) {
          put(along(geometry.rows, row, geometry.rows.taps(row), line_at), plane, row, column, output[row]);
        }
      }
    }
  }
};

template <class Body>
void with_sweeps(const PoolPlan& plan, const Body& body) {
  if (plan.fold.average) return body(Sweeps<Result::average>{plan.geometry, plan.fold});
  if (plan.fold.indices == nullptr) return body(Sweeps<Result::maximum>{plan.geometry, plan.fold});
  body(Sweeps<Result::located_maximum>{plan.geometry, plan.fold});
}

}  // namespace

[[gnu::flatten]] void pool_tile_in_scalars(const PoolPlan& plan, const Tile& tile) {
  with_sweeps(plan, [&](const auto& sweeps) { sweeps.window_by_window(plan.layouts, tile); });
}

void settle_empty_windows(const PoolPlan& plan, const Tile& tile) {
  const auto& [planes, rows, columns] = plan.geometry;
  const bool spreads = plan.fold.nan == NanPolicy::propagate;
  for (std::int64_t plane = tile.planes.begin; plane < tile.planes.end; ++plane) {
    for (std::int64_t row = tile.rows.begin; row < tile.rows.end; ++row) {
      const Range down = rows.taps(row);
      float* const maxima = plan.dense_output() + (plane * rows.windows + row) * columns.windows;
      std::int64_t* const indices = plan.fold.indices + (maxima - plan.dense_output());
      for (std::int64_t column = tile.columns.begin; column < tile.columns.end; ++column) {
        if (spreads ? !is_equal(maxima[column], kMinusInfinity) : !is_nan(maxima[column])) continue;
        const Range across = columns.taps(column);
        const bool has_cell = spreads && down.size() > 0 && across.size() > 0;
        maxima[column] = kMinusInfinity;
        indices[column] =
            has_cell ? rows.coordinate(row, down.begin) * columns.extent + columns.coordinate(column, across.begin)
                     : -1;
      }
    }
  }
}

void pool_scalar(const PoolPlan& plan, std::int64_t task, float* /*scratch*/) {
  pool_tile_in_scalars(plan, plan.tiling.tile(task));
}

void pool_scalar_columns(const PoolPlan& plan, std::int64_t task, float* scratch) {
  const Tile tile = plan.tiling.tile(task);
  auto* const lines = reinterpret_cast<Partial*>(scratch);
  with_sweeps(plan, [&](const auto& sweeps) { sweeps.column_by_column(plan.layouts, tile, lines); });
}

// A task owns whole planes.
void pool_spread_scalar(const AvgPoolGradPlan& plan, std::int64_t task, float* /*scratch*/) {
  const Geometry& geometry = plan.geometry;
  const Range planes = plan.tiling.tile(task).planes;
  const float* dy = plan.dy + planes.begin * geometry.plane_windows();
  for (std::int64_t plane = planes.begin; plane < planes.end; ++plane) {
    float* const dx = plan.dx + plane * geometry.plane_cells();
    std::fill_n(dx, geometry.plane_cells(), 0.0F);
    for (std::int64_t row = 0; row < geometry.rows.windows; ++row) {
      const Range row_taps = geometry.rows.taps(row);
      for (std::int64_t column = 0; column < geometry.columns.windows; ++column, ++dy) {
        const Range column_taps = geometry.columns.taps(column);
        if (column_taps.size() == 0) continue;
        const float share = averaged(*dy, geometry, row, column, plan.divisor);
        for_each_tap(geometry.rows, row, row_taps, [&](std::int64_t y) {
          float* const cells = dx + y * geometry.columns.extent;
          for_each_tap(geometry.columns, column, column_taps,
                       [&](std::int64_t x) { cells[x] = canonical(add(cells[x], share)); });
        });
      }
    }
  }
}

SAMEBITS_TARGET_END
