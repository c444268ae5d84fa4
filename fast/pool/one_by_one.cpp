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

struct Window {
  std::int64_t row;
  std::int64_t column;
  Range row_taps;
  Range column_taps;
};

float sum_of(const Geometry& geometry, PlaneRows<const float>& input, const Window& window) {
  float total = 0.0F;
  for_each_tap(geometry.rows, window.row, window.row_taps, [&](std::int64_t y) {
    const float* cells = input[y];
    float line = 0.0F;
    for_each_tap(geometry.columns, window.column, window.column_taps, [&](std::int64_t x) { line += cells[x]; });
    total += line;
  });
  return total;
}

// A maximum is associative, so one pass in row-major order gives what the two sweeps give.
std::pair<float, std::int64_t> maximum_of(const Geometry& geometry, PlaneRows<const float>& input, const Window& window,
                                          NanPolicy nan) {
  float best = -std::numeric_limits<float>::infinity();
  std::int64_t position = -1;
  for_each_tap(geometry.rows, window.row, window.row_taps, [&](std::int64_t y) {
    const float* cells = input[y];
    for_each_tap(geometry.columns, window.column, window.column_taps, [&](std::int64_t x) {
      if (std::isnan(cells[x]) ? nan == NanPolicy::propagate : position < 0 || cells[x] > best) {
        best = cells[x];
        position = y * geometry.columns.extent + x;
      }
    });
  });
  return {canonical(best), position};
}

}  // namespace

void pool_one_by_one(const PoolJob& job, const Tile& tile) {
  const Geometry& geometry = job.geometry;
  const Fold& fold = job.fold;
  for (std::int64_t plane = tile.planes.begin; plane < tile.planes.end; ++plane) {
    PlaneRows<const float> input(job.layouts.input, plane);
    PlaneRows<float> output(job.layouts.output, plane);
    for (std::int64_t row = tile.rows.begin; row < tile.rows.end; ++row) {
      const Range row_taps = geometry.rows.taps(row);
      float* const results = output[row];
      const std::int64_t first = plane * geometry.plane_windows() + row * geometry.columns.windows;
      for (std::int64_t column = tile.columns.begin; column < tile.columns.end; ++column) {
        const Range column_taps = geometry.columns.taps(column);
        const Window window{row, column, column_taps.size() > 0 ? row_taps : Range{}, column_taps};
        if (fold.average) {
          results[column] = averaged(sum_of(geometry, input, window), geometry, row, column, fold.divisor);
        } else {
          const auto [best, position] = maximum_of(geometry, input, window, fold.nan);
          results[column] = best;
          if (fold.indices != nullptr) fold.indices[first + column] = position;
        }
      }
    }
  }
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
