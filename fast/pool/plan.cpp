#include "fast/pool/plan.hpp"

#include <cstdlib>
#include <limits>
#include "fast/pool/workspace.hpp"
#define KNOB(name, value)                                                    \
  ([] {                                                                      \
    static const std::int64_t v = getenv(name) ? atol(getenv(name)) : value; \
    return v;                                                                \
  }())

namespace samebits::fast::pool {
namespace {

// Up to this many taps in all, setting a kernel up costs more than it saves.
constexpr std::int64_t kFewTaps = 64;
constexpr std::int64_t kLongestSpan = 4096;
constexpr std::int64_t kMostScratchFloats = 1 << 19;
constexpr double kVectorTapNanoseconds = 0.04;
constexpr double kScalarTapNanoseconds = 1.5;

Box outputs_of(const Geometry& geometry) { return {geometry.planes, geometry.rows.windows, geometry.columns.windows}; }

bool is_global(const Geometry& geometry) { return geometry.rows.is_global() && geometry.columns.is_global(); }

bool is_tiny(const Geometry& geometry) {
  return std::max(geometry.rows.kernel, geometry.columns.kernel) <= kFewTaps &&
         geometry.planes * geometry.plane_windows() * geometry.rows.kernel * geometry.columns.kernel <= kFewTaps;
}

// Whether a kernel may visit all of the cells and taps that the windows span. If they are nearly all padding or gaps,
// it is quicker to seek out the others.
bool is_compact(const Axis& axis) {
  return axis.extent > 0 && axis.span() <= kLongestSpan && axis.kernel <= 4 * axis.extent + 16 &&
         axis.stride <= kLongestSpan && (axis.stride <= 32 * axis.kernel || axis.windows == 1);
}

// Kernels hold columns, and the positions of maxima, in 32 bits, padding included.
bool fits_lanes(const PoolJob& job) {
  const auto reach = [](const Axis& axis) { return index::padded_extent(axis) + axis.stride; };
  std::int64_t cells = reach(job.geometry.columns);
  if (job.fold.indices != nullptr && __builtin_mul_overflow(cells, reach(job.geometry.rows), &cells)) return false;
  return cells <= std::numeric_limits<std::int32_t>::max();
}

bool suits_strips(const Geometry& geometry, std::int64_t lanes) {
  const Axis& columns = geometry.columns;
  const auto is_common = [&](const Axis& axis) {
    return axis.kernel == columns.kernel && axis.stride == columns.stride && axis.dilation == 1 &&
           std::max(axis.pad_before, index::cells_spanned(axis, {0, axis.windows}).end - axis.extent) <=
               axis.kernel / 2;
  };
  const bool compiled = columns.stride == 1 ? columns.kernel == 3 || columns.kernel == 5
                                            : columns.stride == 2 && (columns.kernel == 2 || columns.kernel == 3);
  return compiled && is_common(geometry.rows) && is_common(columns) && columns.windows >= lanes + columns.kernel / 2 &&
         geometry.rows.extent > 0 && KNOB("STRIPS", 1);
}

void run_strips(const Call& call, PoolJob& job, int workers) {
  const Geometry& geometry = job.geometry;
  job.tiling = tile_for(outputs_of(geometry), workers, 4096);
  const std::int64_t row_floats = job.tiling.each.columns * geometry.columns.stride * geometry.rows.stride;
  job.tiling.each.rows = even_piece(job.tiling.each.rows, std::min<std::int64_t>(256, (1 << 18) / row_floats));
  const std::int64_t most_rows = std::max(KNOB("BLOCK", 2048) / row_floats, KNOB("MINROWS", 8));
  std::int64_t rows = job.tiling.each.rows;
  const std::int64_t band_rows = job.layouts.input.mean_band_rows();
  job.band_by_band = band_rows < geometry.rows.extent && band_rows >= 8 && band_rows * geometry.columns.extent >= 1024;
  if (job.band_by_band) rows = std::min(rows, index::ceil_div(band_rows, geometry.rows.stride));
  job.block_rows = even_piece(rows, most_rows);
  call.run(kernels::pool_strips, job, {job.tiling.tasks(), workers, StripWorkspace(job, nullptr).floats()});
}

// False if even a narrow tile needs too much scratch memory.
bool try_planes(const Call& call, PoolJob& job, int workers) {
  const Geometry& geometry = job.geometry;
  job.shares_lines = geometry.rows.windows > 1 && geometry.rows.span() > geometry.rows.stride;
  const std::int64_t window_floats = (ring_lines_of(job) + geometry.columns.stride) * call.lanes();
  const std::int64_t least = index::ceil_div(4 * geometry.columns.span(), geometry.columns.stride);
  job.tiling =
      tile_for(outputs_of(geometry), workers, std::max(KNOB("RING", 16384) / window_floats, least), call.lanes());
  const std::int64_t scratch_floats = PlaneWorkspace(job, call.lanes(), nullptr).floats();
  if (scratch_floats > kMostScratchFloats) return false;
  call.run(kernels::pool_planes, job, {job.tiling.tasks(), workers, scratch_floats});
  return true;
}

[[noreturn]] void refuse_indices(const MaxPoolGradJob& job) {
  std::int64_t at = 0;
  while (job.indices[at] >= -1 && job.indices[at] < job.plane_cells) ++at;
  refuse(ErrorCode::invalid_argument, "indices holds ", job.indices[at], " at position ", at,
         "; an index must be from -1 to ", job.plane_cells - 1);
}

}  // namespace

void run_pool(const Call& call, PoolJob job) {
  const Geometry& geometry = job.geometry;
  if (geometry.planes == 0) return;
  const Box outputs = outputs_of(geometry);
  if (is_tiny(geometry)) return pool_one_by_one(job, {{0, outputs.planes}, {0, outputs.rows}, {0, outputs.columns}});

  int workers = call.workers_for(sweep_nanoseconds(geometry, kVectorTapNanoseconds));
  if (is_global(geometry)) {
    job.tiling = tile_for(outputs, workers, 1, geometry.plane_cells() < 4096 ? 16 : 1);
    return call.run(kernels::pool_global, job, {job.tiling.tasks(), workers, kGlobalScratchFloats});
  }
  if (fits_lanes(job)) {
    if (suits_strips(geometry, call.lanes())) return run_strips(call, job, workers);
    if (is_compact(geometry.rows) && is_compact(geometry.columns) && try_planes(call, job, workers)) return;
  }
  workers = call.workers_for(sweep_nanoseconds(geometry, kScalarTapNanoseconds));
  job.tiling = tile_for(outputs, workers, outputs.columns);
  call.parallel_for({job.tiling.tasks(), workers},
                    [&](std::int64_t task, float*) { pool_one_by_one(job, job.tiling.tile(task)); });
}

void run_max_grad(const Call& call, MaxPoolGradJob job, std::int64_t planes) {
  constexpr std::int64_t kCheckTaskSize = 1 << 15;
  const std::int64_t count = planes * job.plane_windows;
  std::atomic<bool> stray{false};
  call.run(kernels::pool_check_indices, IndexCheckJob{job.indices, count, kCheckTaskSize, job.plane_cells, stray},
           {index::ceil_div(count, kCheckTaskSize), call.workers_for(count / 8)});
  if (stray) refuse_indices(job);
  if (planes * job.plane_cells == 0) return;
  const int workers = call.workers_for(count + planes * job.plane_cells / 16);
  job.tiling = tile_for({planes, 1, job.plane_cells}, workers, job.plane_cells);
  call.run(kernels::pool_scatter, job, {job.tiling.tasks(), workers});
}

void run_avg_grad(const Call& call, AvgPoolGradJob job) {
  const Geometry& geometry = job.geometry;
  const std::int64_t cells = geometry.planes * geometry.plane_cells();
  if (cells == 0) return;
  if (is_tiny(geometry) && cells <= kFewTaps) return spread_one_by_one(job, {0, geometry.planes});
  if (is_global(geometry)) {
    const int workers = call.workers_for(cells / 16);
    job.tiling = tile_for({geometry.planes, 1, geometry.plane_cells()}, workers, geometry.plane_cells());
    return call.run(kernels::pool_spread_global, job, {job.tiling.tasks(), workers});
  }
  if (is_compact(geometry.rows) && is_compact(geometry.columns)) {
    const int workers = call.workers_for(cells / 16 + sweep_nanoseconds(geometry, kVectorTapNanoseconds));
    job.tiling = tile_for({geometry.planes, geometry.rows.extent, geometry.columns.extent}, workers, 2048);
    const std::int64_t share_rows =
        KNOB("SHARES", 16384) / (job.tiling.each.columns + 2 * geometry.columns.span() + 16);
    job.tiling.each.rows =
        even_piece(job.tiling.each.rows, std::max(share_rows * geometry.rows.stride, 2 * geometry.rows.span()));
    const std::int64_t scratch_floats = SpreadWorkspace(job, nullptr).floats();
    if (scratch_floats <= kMostScratchFloats) {
      return call.run(kernels::pool_spread, job, {job.tiling.tasks(), workers, scratch_floats});
    }
  }
  call.parallel_for(
      {geometry.planes, call.workers_for(cells / 16 + sweep_nanoseconds(geometry, kScalarTapNanoseconds))},
      [&](std::int64_t plane, float*) {
        spread_one_by_one(job, {plane, plane + 1});
      });
}

}  // namespace samebits::fast::pool
