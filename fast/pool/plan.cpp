#include "fast/pool/plan.hpp"

#include <limits>

#include "fast/pool/workspace.hpp"

// Figures are for one thread of a Zen 4.
namespace samebits::fast::pool {
namespace {

// Setting a kernel up takes about 150 ns, which is as long as this many taps take one by one.
constexpr std::int64_t kFewTaps = 64;
constexpr double kVectorTapNanoseconds = 0.04;
constexpr double kScalarTapNanoseconds = 1.5;

// A block of strips reads about this much. Half or twice as much was no quicker on 112 x 112 planes.
constexpr std::int64_t kBlockFloats = 2048;
// Fewer rows repeat too much halo; 32 made 2 x 2 windows on 1024 columns 1.8 times slower, through cache conflicts.
constexpr std::int64_t kLeastBlockRows = 8;
// Bands with this many floats in a channel go one after another: 1.2 ms, not 2.3, on 8 x 64 x 112 x 112 in 4 bands.
constexpr std::int64_t kTallBandFloats = 1024;
// A staged plane of vectors stays in the first-level cache, beside the input.
constexpr std::int64_t kSmallPlaneCells = 640;
// At 25 taps for each cell, two sweeps are as quick as a window at a time (8 x 8 planes).
constexpr std::int64_t kSmallPlaneTaps = 16;
// A ring or a block of shares. From 4096 to 65536 made no difference to 7 x 7 windows on 2048 columns.
constexpr std::int64_t kRingFloats = 16384;

// These bound each worker's scratch memory.
constexpr std::int64_t kLongestSpan = 65536;
constexpr std::int64_t kMostStripColumns = 4096;
constexpr std::int64_t kMostStripRows = 256;
constexpr std::int64_t kMostTableFloats = 1 << 19;

Box outputs_of(const Geometry& geometry) { return {geometry.planes, geometry.rows.windows, geometry.columns.windows}; }

bool is_global(const Geometry& geometry) { return geometry.rows.is_global() && geometry.columns.is_global(); }

bool is_tiny(const Geometry& geometry) {
  return std::max(geometry.rows.kernel, geometry.columns.kernel) <= kFewTaps &&
         geometry.planes * geometry.plane_windows() * geometry.rows.kernel * geometry.columns.kernel <= kFewTaps;
}

// Whether a kernel may visit all of the cells and taps that the windows span. If they are nearly all padding or gaps,
// it is quicker to seek out the others.
bool is_compact(const Geometry& geometry) {
  const auto along = [](const Axis& axis) {
    return axis.extent > 0 && axis.span() <= kLongestSpan && axis.kernel <= 4 * axis.extent + 16 &&
           axis.stride <= kLongestSpan && (axis.stride <= 32 * axis.kernel || axis.windows == 1);
  };
  return along(geometry.rows) && along(geometry.columns);
}

// Kernels hold columns, and the positions of maxima, in 32 bits, padding included.
bool fits_lanes(const PoolJob& job) {
  const auto reach = [](const Axis& axis) { return index::padded_extent(axis) + axis.stride; };
  std::int64_t cells = reach(job.geometry.columns);
  if (job.fold.indices != nullptr && __builtin_mul_overflow(cells, reach(job.geometry.rows), &cells)) return false;
  return cells <= std::numeric_limits<std::int32_t>::max();
}

bool suits_strips(const Geometry& geometry, std::int64_t lanes) {
  const std::int64_t kernel = geometry.columns.kernel;
  const std::int64_t stride = geometry.columns.stride;
  const auto is_common = [&](const Axis& axis) {
    const std::int64_t overhang = index::cells_spanned(axis, {0, axis.windows}).end - axis.extent;
    return axis.kernel == kernel && axis.stride == stride && axis.dilation == 1 &&
           std::max(axis.pad_before, overhang) <= kernel / 2;
  };
  const bool compiled = (kernel == 3 && stride <= 3) || (kernel == 5 && stride == 1) ||
                        (kernel == stride && (kernel == 2 || kernel == 4));
  return compiled && is_common(geometry.rows) && is_common(geometry.columns) &&
         geometry.columns.windows >= lanes + kernel / 2;
}

void run_strips(const Call& call, PoolJob& job, int workers) {
  const Axis& rows = job.geometry.rows;
  job.tiling = tile_for(outputs_of(job.geometry), workers, kMostStripColumns);
  Box& each = job.tiling.each;
  const std::int64_t row_floats = each.columns * rows.stride * rows.stride;
  each.rows = even_piece(each.rows, std::min(kMostStripRows, kMostTableFloats / row_floats));
  const std::int64_t band_rows = job.layouts.input.mean_band_rows();
  job.band_by_band = band_rows < rows.extent && band_rows >= kLeastBlockRows &&
                     band_rows * job.geometry.columns.extent >= kTallBandFloats;
  const std::int64_t run = job.band_by_band ? std::min(each.rows, index::ceil_div(band_rows, rows.stride)) : each.rows;
  job.block_rows = even_piece(run, std::max(kBlockFloats / row_floats, kLeastBlockRows));
  call.run(kernels::pool_strips, job, {job.tiling.tasks(), workers, StripWorkspace(job, nullptr).floats()});
}

bool suits_small_planes(const PoolJob& job, std::int64_t lanes) {
  const Geometry& geometry = job.geometry;
  return !job.layouts.input.is_banded() && !job.layouts.output.is_banded() && geometry.planes >= lanes &&
         staged_extent(geometry.rows) <= kSmallPlaneCells / staged_extent(geometry.columns) &&
         geometry.rows.kernel * geometry.columns.kernel * geometry.plane_windows() <=
             kSmallPlaneTaps * geometry.plane_cells();
}

void run_small_planes(const Call& call, PoolJob& job, int workers) {
  const Box outputs = outputs_of(job.geometry);
  job.tiling = {outputs, outputs};
  // Every task must fill the lanes, the last one too.
  std::int64_t& planes = job.tiling.each.planes;
  if (workers > 1) planes = index::round_up(index::ceil_div(planes, std::int64_t{4} * workers), call.lanes());
  while (outputs.planes % planes != 0 && outputs.planes % planes < call.lanes()) planes += call.lanes();
  call.run(kernels::pool_small_planes, job,
           {job.tiling.tasks(), workers, SmallPlaneWorkspace(job.geometry, call.lanes(), nullptr).floats()});
}

void run_planes(const Call& call, PoolJob& job, int workers) {
  const Axis& rows = job.geometry.rows;
  const Axis& columns = job.geometry.columns;
  job.shares_lines = rows.windows > 1 && rows.span() > rows.stride;
  const std::int64_t lines = ring_lines_of(job);
  // A large window gets a larger ring, or its tiles would be mostly halo.
  const std::int64_t least =
      std::min(index::ceil_div(4 * columns.span(), columns.stride), std::max<std::int64_t>(kRingFloats / lines, 4));
  const std::int64_t most = std::max(kRingFloats / ((lines + columns.stride) * call.lanes()), least);
  job.tiling = tile_for(outputs_of(job.geometry), workers, most, call.lanes());
  call.run(kernels::pool_planes, job,
           {job.tiling.tasks(), workers, PlaneWorkspace(job, call.lanes(), nullptr).floats()});
}

void run_without_lanes(const Call& call, PoolJob& job) {
  const Axis& rows = job.geometry.rows;
  const int workers = call.workers_for(sweep_nanoseconds(job.geometry, kScalarTapNanoseconds));
  job.tiling = tile_for(outputs_of(job.geometry), workers, kMaxPoolElements);
  const std::int64_t line_floats = rows.extent * kFloatsPerKeptLine;
  const bool keeps_lines = rows.kernel > rows.stride && line_floats <= 8 * kMostTableFloats &&
                           job.tiling.each.rows * std::min(rows.kernel, rows.extent) > 2 * rows.extent;
  call.parallel_for({job.tiling.tasks(), workers, keeps_lines ? line_floats : 0},
                    [&](std::int64_t task, float* scratch) {
                      const Tile tile = job.tiling.tile(task);
                      keeps_lines ? pool_column_by_column(job, tile, scratch) : pool_one_by_one(job, tile);
                    });
}

[[noreturn]] void refuse_indices(const MaxPoolGradJob& job) {
  std::int64_t at = 0;
  while (job.indices[at] >= -1 && job.indices[at] < job.plane_cells) ++at;
  refuse(ErrorCode::invalid_argument, "indices holds ", job.indices[at], " at position ", at,
         "; an index must be from -1 to ", job.plane_cells - 1);
}

// False if the window is so large that its tables would take too much memory.
bool try_spread(const Call& call, AvgPoolGradJob& job, int workers) {
  const Axis& rows = job.geometry.rows;
  const Axis& columns = job.geometry.columns;
  job.tiling = tile_for({job.geometry.planes, rows.extent, columns.extent}, workers, kRingFloats / 8);
  Box& each = job.tiling.each;
  const std::int64_t share_rows = kRingFloats / SpreadWorkspace::pitch_of(job);
  each.rows = even_piece(each.rows, std::max(share_rows * rows.stride, 2 * rows.span()));
  const std::int64_t scratch_floats = SpreadWorkspace(job, nullptr).floats();
  if (scratch_floats > kMostTableFloats) return false;
  call.run(kernels::pool_spread, job, {job.tiling.tasks(), workers, scratch_floats});
  return true;
}

}  // namespace

void run_pool(const Call& call, PoolJob job) {
  const Geometry& geometry = job.geometry;
  if (geometry.planes == 0) return;
  const Box outputs = outputs_of(geometry);
  if (is_tiny(geometry)) return pool_one_by_one(job, {{0, outputs.planes}, {0, outputs.rows}, {0, outputs.columns}});

  const int workers = call.workers_for(sweep_nanoseconds(geometry, kVectorTapNanoseconds));
  const bool in_lanes = is_compact(geometry) && fits_lanes(job);
  const bool small = in_lanes && suits_small_planes(job, call.lanes());
  // Searching a plane of less than a vector for its maximum takes four times as long as tracking it.
  if (is_global(geometry) && !(small && job.fold.indices != nullptr && geometry.plane_cells() < call.lanes())) {
    job.tiling = tile_for(outputs, workers, 1, geometry.plane_cells() < kRingFloats ? 2 * call.lanes() : 1);
    return call.run(kernels::pool_global, job, {job.tiling.tasks(), workers, kGlobalScratchFloats});
  }
  if (!in_lanes) return run_without_lanes(call, job);
  if (suits_strips(geometry, call.lanes())) return run_strips(call, job, workers);
  if (small) return run_small_planes(call, job, workers);
  run_planes(call, job, workers);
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
  const auto workers = [&](double tap_nanoseconds) {
    return call.workers_for(cells / 16 + sweep_nanoseconds(geometry, tap_nanoseconds));
  };
  if (is_compact(geometry) && try_spread(call, job, workers(kVectorTapNanoseconds))) return;
  call.parallel_for({geometry.planes, workers(kScalarTapNanoseconds)}, [&](std::int64_t plane, float*) {
    spread_one_by_one(job, {plane, plane + 1});
  });
}

}  // namespace samebits::fast::pool
