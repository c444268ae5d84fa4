#include <bit>
#include <cmath>
#include <limits>

#include "fast/pool/job.hpp"

// Padding is left out here, which changes no bits: -inf never displaces a maximum, and a sum that starts from +0.0 is
// never -0.0, so adding +0.0 to it does nothing.
namespace samebits::fast::pool {
namespace {

float canonical(float value) { return std::isnan(value) ? std::bit_cast<float>(0x7fc00000U) : value; }

float averaged(float total, const Geometry& geometry, std::int64_t row, std::int64_t column, Divisor divisor) {
  const std::int64_t count = geometry.rows.counted_taps(row, divisor) * geometry.columns.counted_taps(column, divisor);
  return count == 0 ? 0.0F : canonical(total / static_cast<float>(count));
}

// Calls `visit(coordinate)` for a window's taps inside the input.
template <class Visit>
void for_each_tap(const Axis& axis, std::int64_t window, const Range& taps, const Visit& visit) {
  for (std::int64_t tap = taps.begin; tap < taps.end; ++tap) visit(axis.coordinate(window, tap));
}

// A cell, a line or a window. A sum has no position, and nor has a maximum that has met nothing yet.
struct Partial {
  float value;
  std::int64_t position = -1;
};
static_assert(sizeof(Partial) == kFloatsPerKeptLine * sizeof(float));

template <bool kAverage>
struct Sweeps {
  const Geometry& geometry;
  const Fold& fold;

  template <class Item>
  Partial along(const Axis& axis, std::int64_t window, const Range& taps, const Item& item) const {
    Partial total{kAverage ? 0.0F : -std::numeric_limits<float>::infinity()};
    for_each_tap(axis, window, taps, [&](std::int64_t at) {
      const Partial next = item(at);
      if constexpr (kAverage) {
        total.value += next.value;
      } else if (std::isnan(next.value) ? fold.nan == NanPolicy::propagate
                                        : total.position < 0 || next.value > total.value) {
        total = next;
      }
    });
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
    if (kAverage || fold.indices == nullptr) return;
    fold.indices[(plane * geometry.rows.windows + row) * geometry.columns.windows + column] = total.position;
  }

  void one_by_one(const Layouts& layouts, const Tile& tile) const {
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

}  // namespace

[[gnu::flatten]] void pool_one_by_one(const PoolJob& job, const Tile& tile) {
  if (job.fold.average) return Sweeps<true>{job.geometry, job.fold}.one_by_one(job.layouts, tile);
  Sweeps<false>{job.geometry, job.fold}.one_by_one(job.layouts, tile);
}

void pool_column_by_column(const PoolJob& job, const Tile& tile, float* scratch) {
  auto* const lines = reinterpret_cast<Partial*>(scratch);
  if (job.fold.average) return Sweeps<true>{job.geometry, job.fold}.column_by_column(job.layouts, tile, lines);
  Sweeps<false>{job.geometry, job.fold}.column_by_column(job.layouts, tile, lines);
}

void spread_one_by_one(const AvgPoolGradJob& job, const Range& planes) {
  const Geometry& geometry = job.geometry;
  const float* dy = job.dy + planes.begin * geometry.plane_windows();
  for (std::int64_t plane = planes.begin; plane < planes.end; ++plane) {
    float* const dx = job.dx + plane * geometry.plane_cells();
    std::fill_n(dx, geometry.plane_cells(), 0.0F);
    for (std::int64_t row = 0; row < geometry.rows.windows; ++row) {
      const Range row_taps = geometry.rows.taps(row);
      for (std::int64_t column = 0; column < geometry.columns.windows; ++column, ++dy) {
        const Range column_taps = geometry.columns.taps(column);
        if (column_taps.size() == 0) continue;
        const float share = averaged(*dy, geometry, row, column, job.divisor);
        for_each_tap(geometry.rows, row, row_taps, [&](std::int64_t y) {
          float* const cells = dx + y * geometry.columns.extent;
          for_each_tap(geometry.columns, column, column_taps,
                       [&](std::int64_t x) { cells[x] = canonical(cells[x] + share); });
        });
      }
    }
  }
}

}  // namespace samebits::fast::pool
