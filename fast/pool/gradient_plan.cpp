#include "fast/pool/costs.hpp"
#include "fast/pool/plan.hpp"
#include "fast/pool/workspace.hpp"

namespace samebits::fast {
namespace pool {
namespace {

// About 4 us of checking (Zen 4), which is long beside taking a task.
constexpr Tunable kCheckedIndices{"pool.checked_indices", 1 << 15, 8};
// From this many taps in a row, it is quicker to go through the windows than through the taps.
constexpr Tunable kWideKernel{"pool.wide_kernel", 16, 3};
// Stores fill about this many cells of `dx` in a nanosecond.
constexpr std::int64_t kCellsPerNanosecond = 16;

void require_indices_in_plane(const Call& call, const MaxPoolGradPlan& plan) {
  const std::int64_t count = plan.planes * plan.plane_windows;
  std::atomic<bool> stray{false};
  const IndexCheckPlan check{plan.indices, count, call.size(kCheckedIndices), plan.plane_cells, stray};
  call.run(kernels::pool_check_indices, check, {index::ceil_div(count, check.task_size), call.workers_for(count / 8)});
  if (!stray) return;
  const std::int64_t* const first = std::find_if(plan.indices, plan.indices + count,
                                                 [&](std::int64_t at) { return at < -1 || at >= plan.plane_cells; });
  refuse(ErrorCode::invalid_argument, "indices holds ", *first, " at position ", first - plan.indices,
         "; an index must be from -1 to ", plan.plane_cells - 1);
}

// False if the window is so large that its tables would take too much memory.
bool try_spread(const Call& call, AvgPoolGradPlan& plan, const Split& split) {
  const Axis& rows = plan.geometry.rows;
  const std::int64_t lanes = call.lanes(kernels::pool_spread);
  const std::int64_t share_floats = call.size(kRingFloats);
  plan.tiling = tile_for({plan.geometry.planes, rows.extent, plan.geometry.columns.extent}, split, share_floats / 8);
  Box& each = plan.tiling.each;
  const std::int64_t share_rows = share_floats / SpreadWorkspace::pitch_of(plan, lanes);
  each.rows = even_piece(each.rows, std::max(share_rows * rows.stride, 2 * rows.span()));
  const std::int64_t scratch_floats = SpreadWorkspace(plan, lanes, nullptr).floats();
  if (scratch_floats > kMostTableFloats) return false;
  call.run(kernels::pool_spread, plan, {plan.tiling.tasks(), split.workers, scratch_floats});
  return true;
}

void spread_small_planes(const Call& call, AvgPoolGradPlan& plan, const Split& split) {
  const Geometry& geometry = plan.geometry;
  const std::int64_t lanes = call.lanes(kernels::pool_spread_small_planes);
  const std::int64_t room = rows_in_a_lane(call, geometry, lanes);
  const std::int64_t fitting = room / packed_extent(geometry.rows);
  const std::int64_t most_rows = fitting > 0 ? room : room - 2 * (geometry.rows.span() - 1);
  plan.tiling = small_planes_for(call, {geometry.planes, geometry.rows.extent, geometry.columns.extent}, most_rows,
                                 fitting, split, lanes);
  call.run(kernels::pool_spread_small_planes, plan,
           {plan.tiling.tasks(), split.workers, SmallPlaneWorkspace(plan, lanes, nullptr).floats()});
}

void spread_wide(const Call& call, AvgPoolGradPlan& plan, const Split& split) {
  const Geometry& geometry = plan.geometry;
  plan.tiling =
      tile_for({geometry.planes, geometry.rows.extent, geometry.columns.extent}, split, call.size(kRingFloats) / 8);
  call.run(kernels::pool_spread_wide, plan,
           {plan.tiling.tasks(), split.workers, WideSpreadWorkspace(plan, nullptr).floats()});
}

void spread_in_scalars(const Call& call, AvgPoolGradPlan& plan, const Split& split) {
  const Box whole{plan.geometry.planes, plan.geometry.rows.extent, plan.geometry.columns.extent};
  plan.tiling = {whole, whole};
  if (split.tasks > 1) plan.tiling.each.planes = index::ceil_div(whole.planes, split.tasks);
  call.run(kernels::pool_spread_scalar, plan, {plan.tiling.tasks(), split.workers});
}

}  // namespace

void run_max_grad(const Call& call, MaxPoolGradPlan&& plan) {
  require_indices_in_plane(call, plan);
  if (plan.planes * plan.plane_cells == 0) return;
  const Split split =
      split_for(call, plan.planes * plan.plane_windows + plan.planes * plan.plane_cells / kCellsPerNanosecond);
  plan.tiling = tile_for({plan.planes, 1, plan.plane_cells}, split, plan.plane_cells);
  call.run(kernels::pool_scatter, plan, {plan.tiling.tasks(), split.workers});
}

void run_avg_grad(const Call& call, AvgPoolGradPlan&& plan) {
  const Geometry& geometry = plan.geometry;
  const std::int64_t cells = geometry.planes * geometry.plane_cells();
  if (cells == 0) return;
  if (is_tiny(call, geometry) && cells <= call.size(kFewTaps)) return spread_in_scalars(call, plan, {1, 1});
  const std::int64_t store_nanoseconds = cells / kCellsPerNanosecond;
  // With 16 lanes, planes of 14 x 14 take half as long with a lane each, and rows of 40 as long (Zen 5).
  const std::int64_t plane_lanes = call.lanes(kernels::pool_spread_small_planes);
  const bool is_small = geometry.columns.extent <= call.size(kNarrowColumns) * (plane_lanes == 16 ? 3 : 1) &&
                        rows_in_a_lane(call, geometry, plane_lanes) > 0;
  if (geometry.is_global() && !(is_small && geometry.plane_cells() < call.size(kFewGlobalCells))) {
    const Split split = split_for(call, store_nanoseconds);
    plan.tiling = tile_for({geometry.planes, 1, geometry.plane_cells()}, split, geometry.plane_cells());
    return call.run(kernels::pool_spread_global, plan, {plan.tiling.tasks(), split.workers});
  }
  // Each window adds to all its cells, so no sweep is shared.
  const auto split_at = [&](double tap_nanoseconds) {
    const auto taps = [](const Axis& axis) {
      return double(axis.windows) * double(std::min(axis.kernel, axis.extent));
    };
    const double adding = double(geometry.planes) * taps(geometry.rows) * taps(geometry.columns) * tap_nanoseconds;
    return split_for(call, store_nanoseconds + static_cast<std::int64_t>(std::min(adding, 1e15)));
  };
  const Axis& columns = geometry.columns;
  if (is_compact(geometry)) {
    const Split split = split_at(kVectorTapNanoseconds);
    if (is_small) return spread_small_planes(call, plan, split);
    const std::int64_t lanes = call.lanes(kernels::pool_spread_wide);
    const bool fills_lanes = columns.dilation <= lanes;
    const bool has_many_taps =
        columns.kernel >= call.size(kWideKernel) || columns.kernel > 4 * windows_over(columns, lanes);
    const bool is_wide = fills_lanes && has_many_taps && columns.kernel > columns.stride;
    if (!is_wide && try_spread(call, plan, split)) return;
    if (fills_lanes) return spread_wide(call, plan, split);
  }
  spread_in_scalars(call, plan, split_at(kScalarTapNanoseconds));
}

}  // namespace pool

std::string describe(const IndexCheckPlan& plan) {
  return fields("indices", plan.count, "task_size", plan.task_size, "plane_cells", plan.plane_cells);
}

std::string describe(const MaxPoolGradPlan& plan) {
  return fields("planes", plan.planes, "plane_windows", plan.plane_windows, "plane_cells", plan.plane_cells) + ' ' +
         describe(plan.tiling);
}

std::string describe(const AvgPoolGradPlan& plan) {
  return fields("counts_padding", plan.divisor == Divisor::include_padding) + ' ' + describe(plan.geometry) + ' ' +
         describe(plan.tiling);
}

}  // namespace samebits::fast
