#include "fast/pool/plan.hpp"

#include <bit>
#include <limits>

#include "fast/pool/costs.hpp"
#include "fast/pool/workspace.hpp"

// Figures are for one thread of a Zen 4.
namespace samebits::fast {
namespace pool {
namespace {

// A block of strips reads about this much. Half or twice as much was no quicker on 112 x 112 planes.
constexpr Tunable kBlockFloats{"pool.block_floats", 2048, 32};
// Fewer rows repeat too much halo; 32 made 2 x 2 windows on 1024 columns 1.8 times slower, through cache conflicts.
constexpr Tunable kLeastBlockRows{"pool.least_block_rows", 8, 1};
// Bands with this many floats in a channel go one after another: 1.2 ms, not 2.3, on 8 x 64 x 112 x 112 in 4 bands.
constexpr Tunable kTallBandFloats{"pool.tall_band_floats", 1024, 8};
// These bound the tables of a tile of strips.
constexpr Tunable kMostStripColumns{"pool.most_strip_columns", 4096, 16};
constexpr Tunable kMostStripRows{"pool.most_strip_rows", 256, 4};
// At 25 taps for each cell, two sweeps are as quick as a window at a time (8 x 8 planes).
constexpr std::int64_t kSmallPlaneTaps = 16;
// Global pooling keeps this many lines between its sweeps, in the first-level cache.
constexpr Tunable kGlobalLines{"pool.global_lines", 1024, 4};
// A plane this large fills the lanes with its own rows, so it may be a task of its own.
constexpr Tunable kLargePlaneCells{"pool.large_plane_cells", 16384, 16};
// Bounds a scalar task on a very long row.
constexpr Tunable kMostScalarColumns{"pool.most_scalar_columns", 65536, 4};

// Kernels hold columns, and the positions of maxima, in 32 bits, padding included.
bool fits_lanes(const PoolPlan& plan) {
  const auto reach = [](const Axis& axis) { return index::padded_extent(axis) + axis.stride; };
  std::int64_t cells = reach(plan.geometry.columns);
  if (plan.fold.indices != nullptr && __builtin_mul_overflow(cells, reach(plan.geometry.rows), &cells)) return false;
  return cells <= std::numeric_limits<std::int32_t>::max();
}

// With fewer windows in a row, one strip could reach past both sides of the plane.
std::int64_t least_strip_columns(const Call& call, const Geometry& geometry) {
  return call.lanes(kernels::pool_strips) + geometry.columns.kernel / 2;
}

bool suits_strips(const Call& call, const Geometry& geometry) {
  const std::int64_t kernel = geometry.columns.kernel;
  const std::int64_t stride = geometry.columns.stride;
  const auto is_common = [&](const Axis& axis) {
    const std::int64_t overhang = index::cells_spanned(axis, {0, axis.windows}).end - axis.extent;
    return axis.kernel == kernel && axis.stride == stride && axis.dilation == 1 &&
           std::max(axis.pad_before, overhang) <= kernel / 2;
  };
  const bool compiled = (kernel == 3 && stride <= 3) || ((kernel == 2 || kernel == 5) && stride == 1) ||
                        (kernel == stride && (kernel == 2 || kernel == 4));
  return compiled && is_common(geometry.rows) && is_common(geometry.columns) &&
         geometry.columns.windows >= least_strip_columns(call, geometry);
}

// A strip of a few rows is mostly set-up. Planes of 2 x 40 or 4 x 20 take half as long with a lane each (Zen 5).
bool has_short_strips(const Call& call, const Geometry& geometry) {
  return geometry.rows.windows <= 4 && geometry.plane_windows() <= 8 * call.lanes(kernels::pool_small_planes);
}

void run_strips(const Call& call, PoolStripPlan plan, const Split& split) {
  const Axis& rows = plan.geometry.rows;
  const Axis& columns = plan.geometry.columns;
  plan.tiling = tile_for(outputs_of(plan.geometry), split, call.size(kMostStripColumns));
  Box& each = plan.tiling.each;
  if (each.columns < columns.windows) {
    const std::int64_t most_across = columns.windows / least_strip_columns(call, plan.geometry);
    each.columns = std::max(each.columns, index::ceil_div(columns.windows, most_across));
  }
  const std::int64_t row_floats = each.columns * rows.stride * rows.stride;
  each.rows = even_piece(each.rows, std::min(call.size(kMostStripRows), kMostTableFloats / row_floats));

  const std::int64_t least_rows = call.size(kLeastBlockRows);
  const std::int64_t band_rows = plan.layouts.input.mean_band_rows();
  plan.band_by_band =
      band_rows < rows.extent && band_rows >= least_rows && band_rows * columns.extent >= call.size(kTallBandFloats);
  const std::int64_t height =
      plan.band_by_band ? std::min(each.rows, index::ceil_div(band_rows, rows.stride)) : each.rows;
  plan.block_rows = even_piece(height, std::max(call.size(kBlockFloats) / row_floats, least_rows));
  call.run(kernels::pool_strips, plan, {plan.tiling.tasks(), split.workers, StripWorkspace(plan, nullptr).floats()});
}

bool suits_small_planes(const Call& call, const PoolPlan& plan) {
  const Geometry& geometry = plan.geometry;
  return !plan.layouts.input.is_banded() && !plan.layouts.output.is_banded() &&
         rows_in_a_lane(call, geometry, call.lanes(kernels::pool_small_planes)) > 0 &&
         geometry.rows.kernel * geometry.columns.kernel * geometry.plane_windows() <=
             kSmallPlaneTaps * geometry.plane_cells();
}

void run_small_planes(const Call& call, PoolPlan& plan, std::int64_t sweeping) {
  const std::int64_t packing = plan.geometry.planes * plan.geometry.plane_cells() / kPackedCellsPerNanosecond;
  const Split split = split_for(call, packing + sweeping);
  const std::int64_t lanes = call.lanes(kernels::pool_small_planes);
  const Axis& rows = plan.geometry.rows;
  const std::int64_t room = rows_in_a_lane(call, plan.geometry, lanes);
  plan.tiling = small_planes_for(call, outputs_of(plan.geometry), (room - rows.span()) / rows.stride + 1,
                                 room / packed_extent(rows), split, lanes);
  call.run(kernels::pool_small_planes, plan,
           {plan.tiling.tasks(), split.workers, SmallPlaneWorkspace(plan, lanes, nullptr).floats()});
}

void run_planes(const Call& call, PoolRingPlan plan, const Split& split) {
  const Axis& rows = plan.geometry.rows;
  const Axis& columns = plan.geometry.columns;
  const std::int64_t lanes = call.lanes(kernels::pool_planes);
  plan.shares_lines = rows.windows > 1 && rows.span() > rows.stride;
  plan.ring_lines = plan.shares_lines ? std::bit_ceil(static_cast<std::uint64_t>(rows.span())) : rows.kernel;
  // A large window gets a larger ring, or its tiles would be mostly halo.
  const std::int64_t ring_floats = call.size(kRingFloats);
  const std::int64_t least = std::min(index::ceil_div(4 * columns.span(), columns.stride),
                                      std::max<std::int64_t>(ring_floats / plan.ring_lines, 4));
  const std::int64_t most = std::max(ring_floats / ((plan.ring_lines + columns.stride) * lanes), least);
  plan.tiling = tile_for(outputs_of(plan.geometry), split, most, lanes);
  call.run(kernels::pool_planes, plan,
           {plan.tiling.tasks(), split.workers, RingWorkspace(plan, lanes, nullptr).floats()});
}

void run_global(const Call& call, PoolGlobalPlan plan, const Split& split) {
  const Geometry& geometry = plan.geometry;
  const std::int64_t lanes = call.lanes(kernels::pool_global);
  const std::int64_t group = 2 * lanes;  // The planes that the second sweep folds at once.
  const bool large = geometry.plane_cells() >= call.size(kLargePlaneCells);
  plan.tiling = tile_for(outputs_of(geometry), split, 1, large ? 1 : group);
  const std::int64_t lines = call.size(kGlobalLines);
  plan.batch_rows = std::min(geometry.rows.extent, lines);
  const std::int64_t fitting = lines / std::max(plan.batch_rows, std::min(lanes, lines));
  plan.batch_planes = fitting > group ? fitting / group * group : fitting;
  call.run(kernels::pool_global, plan,
           {plan.tiling.tasks(), split.workers, GlobalWorkspace(plan, lanes, nullptr).floats()});
}

void run_scalars(const Call& call, PoolPlan& plan) {
  const Axis& rows = plan.geometry.rows;
  const Split split = split_for(call, sweep_nanoseconds(plan.geometry, kScalarTapNanoseconds));
  plan.tiling = tile_for(outputs_of(plan.geometry), split, call.size(kMostScalarColumns));
  const std::int64_t line_floats = rows.extent * kFloatsPerScalarLine;
  const bool keeps_lines = rows.kernel > rows.stride && line_floats <= 8 * kMostTableFloats &&
                           plan.tiling.each.rows * std::min(rows.kernel, rows.extent) > 2 * rows.extent;
  call.run(keeps_lines ? kernels::pool_scalar_columns : kernels::pool_scalar, plan,
           {plan.tiling.tasks(), split.workers, keeps_lines ? line_floats : 0});
}

}  // namespace

void run_pool(const Call& call, PoolPlan&& plan) {
  const Geometry& geometry = plan.geometry;
  if (geometry.planes == 0) return;
  if (is_tiny(call, geometry)) {
    plan.tiling = {outputs_of(geometry), outputs_of(geometry)};
    return call.run(kernels::pool_scalar, plan, {});
  }
  const std::int64_t sweeping = sweep_nanoseconds(geometry, kVectorTapNanoseconds);
  const Split split = split_for(call, sweeping);
  const bool in_lanes = is_compact(geometry) && fits_lanes(plan);
  const bool small = in_lanes && suits_small_planes(call, plan);
  if (geometry.is_global() && !(small && geometry.plane_cells() < call.size(kFewGlobalCells)))
    return run_global(call, {plan}, split);
  if (!in_lanes) return run_scalars(call, plan);
  if (suits_strips(call, geometry) && !(small && has_short_strips(call, geometry)))
    return run_strips(call, {plan}, split);
  if (small) return run_small_planes(call, plan, sweeping);
  run_planes(call, {plan}, split);
}

}  // namespace pool

std::string describe(const PoolPlan& plan) {
  const pool::Fold& fold = plan.fold;
  const std::string rule =
      fold.average
          ? fields("fold", "average", "counts_padding", fold.divisor == Divisor::include_padding)
          : fields("fold", "maximum", "ignores_nan", fold.nan == NanPolicy::ignore, "indices", fold.indices != nullptr);
  return rule + ' ' + describe(plan.geometry) + ' ' +
         fields("input_bands", plan.layouts.input.bands.size(), "output_bands", plan.layouts.output.bands.size()) +
         ' ' + describe(plan.tiling);
}

std::string describe(const PoolStripPlan& plan) {
  return describe(PoolPlan(plan)) + ' ' + fields("block_rows", plan.block_rows, "band_by_band", plan.band_by_band);
}

std::string describe(const PoolRingPlan& plan) {
  return describe(PoolPlan(plan)) + ' ' + fields("ring_lines", plan.ring_lines, "shares_lines", plan.shares_lines);
}

std::string describe(const PoolGlobalPlan& plan) {
  return describe(PoolPlan(plan)) + ' ' + fields("batch_planes", plan.batch_planes, "batch_rows", plan.batch_rows);
}

}  // namespace samebits::fast
