#include "fast/permute/plan.hpp"

#include <algorithm>
#include <cstdlib>

namespace samebits::fast {
namespace {

std::int64_t knob(const char* name, std::int64_t value) {
  const char* t = std::getenv(name);
  return t ? std::atoll(t) : value;
}
const std::int64_t kTileFloats = knob("TILE", 16384);
const std::int64_t kRowFloats = knob("ROWS", 128);
const std::int64_t kDenseTileFloats = knob("DENSE", 4096);
const std::int64_t kStreamFromFloats = knob("STREAM", 3 << 20);
const std::int64_t kStageFromFloats = knob("STAGE", 1 << 15);
const std::int64_t kInputOrder = knob("ORDER", 1);
constexpr std::int64_t kSmallestTileFloats = 64;
constexpr std::int64_t kGatherFloats = 512;
constexpr std::int64_t kTaskFloats = 1 << 15;
constexpr std::int64_t kLineFloats = 16;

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

void add_tile_loops(const LoopNest& nest, const AxisRoles& roles, bool input_order, PermuteJob& job) {
  std::array<int, kMaxRank> order;
  for (int axis = 0; axis < nest.rank(); ++axis) order[axis] = axis;
  if (input_order) {
    std::sort(order.begin(), order.begin() + nest.rank(),
              [&](int a, int b) { return nest[a].stride > nest[b].stride; });
  }
  for (int place = 0; place < nest.rank(); ++place) {
    const int axis = order[place];
    std::int64_t steps = 1;
    if (roles.role(axis) != Role::outer) {
      const AxisRoles::Side& axes = roles.role(axis) == Role::row ? roles.rows : roles.columns;
      TileSide& side = roles.role(axis) == Role::row ? job.rows : job.columns;
      if (axis != axes.axes[axes.count - 1] || side.per_tile == side.total) continue;
      steps = side.per_tile / (side.total / nest[axis].extent);
      side.loop = job.loop_count;
    }
    job.loops[job.loop_count++] = {index::ceil_div(nest[axis].extent, steps), steps * nest[axis].stride,
                                   steps * roles.output_stride(axis)};
  }
  if (job.cell.per_tile != job.cell.total) {
    job.cell.loop = job.loop_count;
    job.loops[job.loop_count++] = {index::ceil_div(job.cell.total, job.cell.per_tile), job.cell.per_tile,
                                   job.cell.per_tile};
  }
  for (int loop = 0; loop < job.loop_count; ++loop) job.tiles *= job.loops[loop].count;
}

}  // namespace

// Stands for: permute_build.recipe, permute_build.picks, permute_build.splits
void plan_permute(const Shape& shape, const Axes& axes, PermutePlan& plan) {
  std::array<std::int64_t, kMaxRank> strides;
  index::row_major_strides(shape.data(), static_cast<int>(shape.size()), strides.data());
  LoopNest nest;
  for (const std::int64_t axis : axes) nest.append({shape[axis], strides[axis]});
  const std::int64_t floats = nest.steps();
  const std::int64_t cell = nest.innermost().stride == 1 ? nest.take_innermost().extent : 1;

  PermuteJob& job = plan.job;
  AxisRoles roles(nest, cell);
  job.cell = {cell, std::min(cell, kTileFloats)};
  const std::int64_t tile_cells = kTileFloats / job.cell.per_tile;
  const std::int64_t side_cells = index::ceil_div(kRowFloats, cell);
  grow_sides(roles, cell >= kTileFloats ? 1 : std::max<std::int64_t>(side_cells, 2));
  job.kernel = cell == 1 ? &kernels::permute_transpose : &kernels::permute_cells;

  if (roles.rows.total * roles.columns.total * cell < kSmallestTileFloats &&
      floats > roles.rows.total * roles.columns.total * cell) {
    // Both sides stop short, as in [N, 3, 3] to [N, 3, 3]: take a long stretch of the output as one column.
    roles.clear();
    while (roles.rows.total * cell < kGatherFloats && roles.grow_rows()) {
    }
    job.rows = cut(roles.rows, nest, kGatherFloats / cell);
    if (cell == 1) job.kernel = &kernels::permute_gather;
  } else {
    const std::int64_t narrow = std::max<std::int64_t>(kDenseTileFloats / cell, 1);
    job.rows = cut(roles.rows, nest,
                   std::max(std::min(side_cells * (cell > 1 ? 8 : 1), tile_cells), narrow / roles.columns.total));
    const bool dense = job.rows.per_tile == job.rows.total && roles.columns.count == 1 &&
                       roles.columns.axes[0] == nest.rank() - 1 - roles.rows.count;
    job.columns =
        cut(roles.columns, nest, std::max<std::int64_t>((dense ? narrow : tile_cells) / job.rows.per_tile, 1));
  }
  nest_side(
      roles.rows, nest, job.rows.per_tile, [&](int axis) { return nest[axis].stride; }, plan.row_nest);
  nest_side(
      roles.columns, nest, job.columns.per_tile, [&](int axis) { return roles.output_stride(axis); }, plan.column_nest);

  const std::int64_t column_floats = job.rows.per_tile * job.cell.per_tile;
  const std::int64_t tile_floats = column_floats * job.columns.per_tile;
  job.dense_output =
      plan.column_nest.rank() == 0 || (plan.column_nest.rank() == 1 && plan.column_nest[0].stride == column_floats &&
                                       job.rows.per_tile == job.rows.total);
  job.streaming = floats >= kStreamFromFloats && (job.dense_output || column_floats >= 4 * kLineFloats);
  if (job.streaming || (cell == 1 && !job.dense_output && floats >= kStageFromFloats && column_floats >= kLineFloats)) {
    job.stage_pitch = job.dense_output ? column_floats : index::round_up(column_floats, 2 * kLineFloats) + kLineFloats;
  }
  add_tile_loops(nest, roles, kInputOrder != 0 && !job.dense_output, job);
  job.tiles_per_task = job.tiles == 1 ? 1 : index::ceil_div(job.streaming ? 8 * kTaskFloats : kTaskFloats, tile_floats);
}

}  // namespace samebits::fast
