#include "fast/permute/plan.hpp"

#include <algorithm>

namespace samebits::fast {
namespace {

// Measurements are from a Zen 3, with 32 KiB, 512 KiB and 32 MiB of cache.
constexpr std::int64_t kLineFloats = 16;
// Tiles of 128 x 128 transpose 200 MB in 26 ms; 64 x 64 take 29 and 32 x 512 take 35.
constexpr std::int64_t kSideFloats = 128;
constexpr std::int64_t kTileFloats = kSideFloats * kSideFloats;
// A tile that is contiguous on one side has no use for long pieces there, so it is kept in the first-level cache.
constexpr std::int64_t kNarrowTileFloats = 4096;
// Stores that bypass the cache halve the time at 25 MB, win by a third at 12 MB and lose at 4 MB.
constexpr std::int64_t kStreamFromFloats = 2 << 20;
// Columns a multiple of this apart evict each other's half-written lines. A stage takes 1024 x 1024 from 960 us to
// 370, and would take 1000 x 1000 from 160 us to 400.
constexpr std::int64_t kCollidingFloats = 256;
constexpr std::int64_t kStageFromFloats = 1 << 15;
// Planning tiles takes 150 ns, in which this many words can be gathered.
constexpr std::int64_t kUnplannedFloats = 128;
// Finding a tile costs as much as moving this many floats, so smaller ones give way to long gathered columns.
constexpr std::int64_t kSmallestTileFloats = 64;
constexpr std::int64_t kGatherFloats = 512;
constexpr std::int64_t kTaskFloats = 1 << 15;

enum class Role : char { outer, row, column };

// The merged axes in output order, and the part that each plays in a tile.
class AxisRoles {
 public:
  AxisRoles(const LoopNest& nest, std::int64_t cell_floats) : nest_(nest), cell_floats_(cell_floats) {
    for (int axis = nest.rank() - 1; axis >= 0; --axis) {
      output_strides_[axis] = cell_floats;
      cell_floats *= nest[axis].extent;
    }
    clear();
  }

  // The axes of one side, innermost first.
  struct Side {
    std::int64_t total = 1;
    int count = 0;
    std::array<std::int8_t, kMaxRank> axes;
  };

  void clear() {
    std::fill_n(roles_.begin(), nest_.rank(), Role::outer);
    rows.total = columns.total = 1;
    rows.count = columns.count = 0;
  }

  // Each adds the next axis that is contiguous with the side, unless the other side has it.
  bool grow_rows() { return take(rows, Role::row, nest_.rank() - 1 - rows.count); }
  bool grow_columns() {
    int axis = nest_.rank() - 1;
    while (axis >= 0 && nest_[axis].stride != columns.total * cell_floats_) --axis;
    return take(columns, Role::column, axis);
  }

  Role role(int axis) const { return roles_[axis]; }
  std::int64_t output_stride(int axis) const { return output_strides_[axis]; }

  Side rows;
  Side columns;

 private:
  bool take(Side& side, Role role, int axis) {
    if (axis < 0 || roles_[axis] != Role::outer) return false;
    roles_[axis] = role;
    side.axes[side.count++] = static_cast<std::int8_t>(axis);
    side.total *= nest_[axis].extent;
    return true;
  }

  const LoopNest& nest_;
  std::int64_t cell_floats_;
  std::array<Role, kMaxRank> roles_;
  std::array<std::int64_t, kMaxRank> output_strides_;
};

// Grows the shorter side first, until both are long enough or cannot grow.
void grow_sides(AxisRoles& roles, std::int64_t wanted) {
  bool rows_open = true;
  bool columns_open = true;
  while (true) {
    rows_open = rows_open && roles.rows.total < wanted;
    columns_open = columns_open && roles.columns.total < wanted;
    if (rows_open && (!columns_open || roles.rows.total <= roles.columns.total)) {
      rows_open = roles.grow_rows();
    } else if (columns_open) {
      columns_open = roles.grow_columns();
    } else {
      return;
    }
  }
}

// Cuts a side's outermost axis into tiles of about `wanted` cells, evenly, and in whole cache lines where it can.
TileSide cut(const AxisRoles::Side& side, const LoopNest& nest, std::int64_t wanted) {
  if (side.count == 0 || side.total <= wanted + wanted / 2) return {side.total, side.total};
  const std::int64_t extent = nest[side.axes[side.count - 1]].extent;
  const std::int64_t inner = side.total / extent;
  std::int64_t steps = index::ceil_div(extent, index::ceil_div(side.total, wanted));
  if (steps >= kLineFloats) steps = std::min(extent, index::round_up(steps, kLineFloats));
  return {side.total, steps * inner};
}

// The loops over one tile's side, stepping by `stride_of(axis)`.
template <class StrideOf>
void nest_side(const AxisRoles::Side& side, const LoopNest& nest, std::int64_t per_tile, StrideOf stride_of,
               LoopNest& loops) {
  for (int place = side.count - 1; place >= 0; --place) {
    const int axis = side.axes[place];
    const bool is_cut = place == side.count - 1 && per_tile != side.total;
    loops.append({is_cut ? per_tile / (side.total / nest[axis].extent) : nest[axis].extent, stride_of(axis)});
  }
}

// Tiles follow the output, so that threads write pages of their own: two take 1024 x 1024 in 290 us, and in 590 the
// other way (Zen 4). Scattered tiles that are stored past the cache follow the input.
void add_tile_loops(const LoopNest& nest, const AxisRoles& roles, PermuteJob& job) {
  std::array<int, kMaxRank> order;
  for (int axis = 0; axis < nest.rank(); ++axis) order[axis] = axis;
  if (job.streaming && !job.dense_output) {
    std::sort(order.begin(), order.begin() + nest.rank(),
              [&](int a, int b) { return nest[a].stride > nest[b].stride; });
  }
  for (int place = 0; place < nest.rank(); ++place) {
    const int axis = order[place];
    std::int64_t steps = 1;
    if (roles.role(axis) != Role::outer) {
      const AxisRoles::Side& axes = roles.role(axis) == Role::row ? roles.rows : roles.columns;
      TileSide& side = roles.role(axis) == Role::row ? job.rows : job.columns;
      if (axis != axes.axes[axes.count - 1] || side.is_whole()) continue;
      steps = side.per_tile / (side.total / nest[axis].extent);
      side.loop = job.loop_count;
    }
    job.loops[job.loop_count++] = {index::ceil_div(nest[axis].extent, steps), steps * nest[axis].stride,
                                   steps * roles.output_stride(axis)};
  }
  if (!job.cell.is_whole()) {
    job.cell.loop = job.loop_count;
    job.loops[job.loop_count++] = {index::ceil_div(job.cell.total, job.cell.per_tile), job.cell.per_tile,
                                   job.cell.per_tile};
  }
  for (int loop = 0; loop < job.loop_count; ++loop) job.tiles *= job.loops[loop].count;
}

// Chooses the kernel and the three sides of a tile.
void shape_tiles(const LoopNest& nest, std::int64_t cell, AxisRoles& roles, PermuteJob& job) {
  job.kernel = cell == 1 ? &kernels::permute_transpose : &kernels::permute_cells;
  job.cell = {cell, std::min(cell, kTileFloats)};
  const std::int64_t side_cells = index::ceil_div(kSideFloats, cell);
  grow_sides(roles, cell >= kTileFloats ? 1 : std::max<std::int64_t>(side_cells, 2));

  const std::int64_t cells = roles.rows.total * roles.columns.total;
  if (cells * cell < kSmallestTileFloats) {
    // Each side has run into the other, as in [N, 3, 3] with its last two axes swapped.
    roles.clear();
    while (roles.rows.total * cell < kGatherFloats && roles.grow_rows()) {
    }
    job.rows = cut(roles.rows, nest, kGatherFloats / cell);
    if (cell == 1) job.kernel = &kernels::permute_gather;
    return;
  }
  const std::int64_t tile_cells = kTileFloats / job.cell.per_tile;
  const std::int64_t narrow_cells = std::max<std::int64_t>(kNarrowTileFloats / cell, 1);
  // Cells of whole lines read well in any order, so their tiles can favour long pieces of the output.
  const std::int64_t row_cells = std::min(cell >= kLineFloats ? 8 * side_cells : side_cells, tile_cells);
  job.rows = cut(roles.rows, nest, std::max(row_cells, narrow_cells / roles.columns.total));
  const bool columns_adjoin =
      job.rows.is_whole() && roles.columns.count == 1 && roles.columns.axes[0] == nest.rank() - 1 - roles.rows.count;
  job.columns = cut(roles.columns, nest,
                    std::max<std::int64_t>((columns_adjoin ? narrow_cells : tile_cells) / job.rows.per_tile, 1));
}

// Chooses whether tiles go straight to the output or through a stage.
void route_tiles(std::int64_t floats, PermutePlan& plan) {
  PermuteJob& job = plan.job;
  const auto adjoining = [](const LoopNest& nest, const TileSide& across, std::int64_t stride) {
    return across.is_whole() && nest.innermost().stride == stride ? nest.innermost().extent : 1;
  };
  const std::int64_t row_floats = job.columns.per_tile * job.cell.per_tile;
  const std::int64_t column_floats = job.rows.per_tile * job.cell.per_tile;
  job.adjoining_rows = adjoining(plan.row_nest, job.columns, row_floats);
  job.adjoining_columns = adjoining(plan.column_nest, job.rows, column_floats);
  job.dense_input = job.adjoining_rows == job.rows.per_tile;
  job.dense_output = job.adjoining_columns == job.columns.per_tile;
  job.streaming = floats >= kStreamFromFloats && job.kernel != &kernels::permute_gather &&
                  (job.dense_output || column_floats >= 4 * kLineFloats);
  const bool columns_collide =
      !job.dense_output && job.cell.total < kLineFloats && plan.column_nest.innermost().stride % kCollidingFloats == 0;
  if (job.streaming || (columns_collide && floats >= kStageFromFloats)) {
    // An odd number of lines, so that the stage's own columns do not collide.
    job.stage_pitch = job.dense_output ? column_floats : index::round_up(column_floats, 2 * kLineFloats) + kLineFloats;
    if (!job.dense_output) job.adjoining_columns = 1;
  }
  // The conveyor starts empty in each task, so its tasks are longer.
  job.tiles_per_task =
      index::ceil_div(job.streaming ? 8 * kTaskFloats : kTaskFloats, column_floats * job.columns.per_tile);
}

}  // namespace

// Stands for: permute_build.recipe, permute_build.picks, permute_build.splits
void plan_permute(const Shape& shape, const Axes& axes, PermutePlan& plan) {
  std::array<std::int64_t, kMaxRank> strides;
  index::row_major_strides(shape.data(), static_cast<int>(shape.size()), strides.data());
  LoopNest nest;
  for (const std::int64_t axis : axes) nest.append({shape[axis], strides[axis]});
  const std::int64_t floats = nest.steps();
  PermuteJob& job = plan.job;
  if (floats <= kUnplannedFloats) {
    job.kernel = &kernels::permute_gather;
    job.rows = {floats, floats};
    for (int axis = 0; axis < nest.rank(); ++axis) plan.row_nest.append(nest[axis]);
    return;
  }

  const std::int64_t cell = nest.innermost().stride == 1 ? nest.take_innermost().extent : 1;
  AxisRoles roles(nest, cell);
  shape_tiles(nest, cell, roles, job);
  nest_side(
      roles.rows, nest, job.rows.per_tile, [&](int axis) { return nest[axis].stride; }, plan.row_nest);
  nest_side(
      roles.columns, nest, job.columns.per_tile, [&](int axis) { return roles.output_stride(axis); }, plan.column_nest);
  route_tiles(floats, plan);
  add_tile_loops(nest, roles, job);
}

}  // namespace samebits::fast
