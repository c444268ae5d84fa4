#include "fast/permute/plan.hpp"

#include <algorithm>
#include <cstdlib>

#include "fast/runtime/call.hpp"
#include "fast/simd/cache.hpp"

namespace samebits::fast {
namespace {

// Measurements are from a Zen 3, with 32 KiB, 512 KiB and 32 MiB of cache.
// A transpose in the second-level cache moves about six floats a nanosecond.
constexpr std::int64_t kFloatsPerNanosecond = 6;
// Tiles of 128 x 128 transpose 200 MB in 26 ms; 64 x 64 take 29 and 32 x 512 take 35.
constexpr Tunable kSideFloats{"permute.tile_side", 128, 8};
// Memory is slow to start on each piece. Reversing the axes of 200 MB is a seventh faster than with 128 (Zen 5).
constexpr Tunable kStreamingSideFloats{"permute.streaming_tile_side", 160, 10};
// A tile that is contiguous on one side has no use for long pieces there, so it is kept in the first-level cache.
constexpr Tunable kNarrowTileFloats{"permute.narrow_tile", 4096, 64};
// Stores that bypass the cache halve the time at 25 MB, win by a third at 12 MB and lose at 4 MB.
constexpr Tunable kStreamFromFloats{"permute.stream_from", 2 << 20, 64};
// Columns a multiple of this apart evict each other's half-written lines. A stage takes 1024 x 1024 from 960 us to
// 370, and would take 1000 x 1000 from 160 us to 400.
constexpr Tunable kCollidingFloats{"permute.colliding_stride", 256, 2};
constexpr Tunable kStageFromFloats{"permute.stage_from", 1 << 15, 16};
// An Ice Lake waits for each half-written line that has left its second-level cache, whether or not columns collide. A
// stage takes 1000 x 1000 from 1900 us to 700 there, and breaks even at 500 x 500.
constexpr Tunable kIntelStageFromFloats{"permute.intel_stage_from", 1 << 18, 32};
// Planning tiles takes 150 ns, in which this many words can be gathered.
constexpr Tunable kUnplannedFloats{"permute.unplanned", 128, 1};
// Finding a tile costs as much as moving this many floats, so smaller ones give way to long gathered columns.
constexpr std::int64_t kSmallestTileFloats = 64;
constexpr Tunable kGatherFloats{"permute.gathered_column", 512, kSmallestTileFloats};
// Planning shuffles takes a microsecond.
constexpr Tunable kShuffleFromFloats{"permute.shuffle_from", 4096, 16};
constexpr std::int64_t kFewestWordsPerShuffle = 3;
constexpr Tunable kTaskFloats{"permute.task", 1 << 15, 16};
// Tables this short stay on the stack.
constexpr std::int64_t kShortTableEntries = 256;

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
  if (steps >= kCacheLineFloats) steps = std::min(extent, index::round_up(steps, kCacheLineFloats));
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
void add_tile_loops(const LoopNest& nest, const AxisRoles& roles, PermutePlan& plan) {
  std::array<int, kMaxRank> order;
  for (int axis = 0; axis < nest.rank(); ++axis) order[axis] = axis;
  if (plan.streaming && !plan.dense_output) {
    std::sort(order.begin(), order.begin() + nest.rank(),
              [&](int a, int b) { return nest[a].stride > nest[b].stride; });
  }
  for (int place = 0; place < nest.rank(); ++place) {
    const int axis = order[place];
    std::int64_t steps = 1;
    if (roles.role(axis) != Role::outer) {
      const AxisRoles::Side& axes = roles.role(axis) == Role::row ? roles.rows : roles.columns;
      TileSide& side = roles.role(axis) == Role::row ? plan.rows : plan.columns;
      if (axis != axes.axes[axes.count - 1] || side.is_whole()) continue;
      steps = side.per_tile / (side.total / nest[axis].extent);
      side.loop = plan.loop_count;
    }
    plan.loops[plan.loop_count++] = {index::ceil_div(nest[axis].extent, steps), steps * nest[axis].stride,
                                     steps * roles.output_stride(axis)};
  }
  if (!plan.cell.is_whole()) {
    plan.cell.loop = plan.loop_count;
    plan.loops[plan.loop_count++] = {index::ceil_div(plan.cell.total, plan.cell.per_tile), plan.cell.per_tile,
                                     plan.cell.per_tile};
  }
  for (int loop = 0; loop < plan.loop_count; ++loop) plan.tiles *= plan.loops[loop].count;
}

// Makes each tile one long column, a stretch of the output.
void gather_rows(const Call& call, const LoopNest& nest, std::int64_t cell, AxisRoles& roles, PermutePlan& plan) {
  roles.clear();
  while (roles.rows.total * cell < call.size(kGatherFloats) && roles.grow_rows()) {
  }
  plan.rows = cut(roles.rows, nest, call.size(kGatherFloats) / cell);
}

// Chooses the kernel and the three sides of a tile.
void shape_tiles(const Call& call, const LoopNest& nest, std::int64_t cell, AxisRoles& roles, PermutePlan& plan) {
  const std::int64_t side_floats =
      call.size(nest.steps() * cell >= call.size(kStreamFromFloats) ? kStreamingSideFloats : kSideFloats);
  const std::int64_t tile_floats = side_floats * side_floats;
  plan.kernel = cell == 1 ? &kernels::permute_transpose : &kernels::permute_cells;
  plan.cell = {cell, std::min(cell, tile_floats)};
  const std::int64_t side_cells = index::ceil_div(side_floats, cell);
  grow_sides(roles, cell >= tile_floats ? 1 : std::max<std::int64_t>(side_cells, 2));

  const std::int64_t cells = roles.rows.total * roles.columns.total;
  if (cells * cell < kSmallestTileFloats || roles.columns.total * cell == 1) {
    // Each side has run into the other, as in [N, 3, 3] with its last two axes swapped, or no stride is 1.
    gather_rows(call, nest, cell, roles, plan);
    if (cell == 1) plan.kernel = &kernels::permute_gather;
    return;
  }
  const std::int64_t tile_cells = tile_floats / plan.cell.per_tile;
  const std::int64_t narrow_cells = std::max<std::int64_t>(call.size(kNarrowTileFloats) / cell, 1);
  // Cells of whole lines read well in any order, so their tiles can favour long pieces of the output.
  const std::int64_t row_cells = std::min(cell >= kCacheLineFloats ? 8 * side_cells : side_cells, tile_cells);
  plan.rows = cut(roles.rows, nest, std::max(row_cells, narrow_cells / roles.columns.total));
  const bool columns_adjoin =
      plan.rows.is_whole() && roles.columns.count == 1 && roles.columns.axes[0] == nest.rank() - 1 - roles.rows.count;
  plan.columns = cut(roles.columns, nest,
                     std::max<std::int64_t>((columns_adjoin ? narrow_cells : tile_cells) / plan.rows.per_tile, 1));
}

// The loops that give the tables of a plan.
struct TileNests {
  LoopNest rows;
  LoopNest columns;
};

// Chooses whether tiles go straight to the output or through a stage.
void route_tiles(const Call& call, std::int64_t floats, const TileNests& nests, PermutePlan& plan) {
  const auto adjoining = [](const LoopNest& nest, const TileSide& across, std::int64_t stride) {
    return across.is_whole() && nest.innermost().stride == stride ? nest.innermost().extent : 1;
  };
  const std::int64_t row_floats = plan.columns.per_tile * plan.cell.per_tile;
  const std::int64_t column_floats = plan.rows.per_tile * plan.cell.per_tile;
  plan.adjoining_rows = adjoining(nests.rows, plan.columns, row_floats);
  plan.adjoining_columns = adjoining(nests.columns, plan.rows, column_floats);
  plan.dense_input = plan.adjoining_rows == plan.rows.per_tile;
  plan.dense_output = plan.adjoining_columns == plan.columns.per_tile;
  // Short columns that adjoin leave the stage as one piece, since the ends of a piece cannot bypass the cache.
  const bool joins = plan.dense_output || (plan.adjoining_columns > 1 && column_floats < call.size(kCollidingFloats));
  const std::int64_t piece_floats = column_floats * (joins ? plan.adjoining_columns : 1);
  plan.streaming = floats >= call.size(kStreamFromFloats) && plan.kernel != &kernels::permute_gather &&
                   (plan.dense_output || piece_floats >= 4 * kCacheLineFloats);
  const bool splits_lines = !plan.dense_output && plan.cell.total < kCacheLineFloats;
  // Columns also collide if they miss a multiple of the cache's whole period by a float or two.
  const std::int64_t pitch = nests.columns.innermost().stride, period = call.size(kCollidingFloats);
  const bool columns_collide = splits_lines && floats >= call.size(kStageFromFloats) &&
                               (pitch % period == 0 || (pitch > period && (pitch + 2) % (4 * period) <= 4));
  const bool lines_stall = splits_lines && floats >= call.size(kIntelStageFromFloats) && call.tunes_for_intel();
  if (plan.streaming || columns_collide || lines_stall) {
    // An odd number of lines, so that the stage's own columns do not collide.
    plan.stage_pitch = joins ? column_floats : index::round_up(column_floats, 2 * kCacheLineFloats) + kCacheLineFloats;
    if (!joins) plan.adjoining_columns = 1;
  }
  // The pipeline starts empty in each task, so its tasks are longer.
  const std::int64_t task_floats = call.size(kTaskFloats);
  plan.tiles_per_task =
      index::ceil_div(plan.streaming ? std::clamp(floats / 64, 8 * task_floats, 64 * task_floats) : task_floats,
                      column_floats * plan.columns.per_tile);
}

// Stands for: permute_build.recipe, permute_build.picks, permute_build.splits
void plan_tiles(const Call& call, std::int64_t floats, LoopNest& nest, TileNests& nests, PermutePlan& plan) {
  if (floats <= call.size(kUnplannedFloats)) {
    plan.kernel = &kernels::permute_gather;
    plan.rows = {floats, floats};
    for (int axis = 0; axis < nest.rank(); ++axis) nests.rows.append(nest[axis]);
    return;
  }

  const std::int64_t cell = nest.innermost().stride == 1 ? nest.take_innermost().extent : 1;
  AxisRoles roles(nest, cell);
  shape_tiles(call, nest, cell, roles, plan);
  nest_side(
      roles.rows, nest, plan.rows.per_tile, [&](int axis) { return nest[axis].stride; }, nests.rows);
  nest_side(
      roles.columns, nest, plan.columns.per_tile, [&](int axis) { return roles.output_stride(axis); }, nests.columns);
  route_tiles(call, floats, nests, plan);
  add_tile_loops(nest, roles, plan);
}

void run_tiles(const Call& call, const PermutePlan& plan, std::int64_t floats) {
  call.run(*plan.kernel, plan,
           {.tasks = index::ceil_div(plan.tiles, plan.tiles_per_task),
            .workers = call.workers_for(floats / kFloatsPerNanosecond),
            .scratch_floats = 2 * plan.stage_floats()});
}

// False, with nothing written, unless neighbouring outputs have near inputs, whose cache lines no other tile needs.
bool try_shuffles(const Call& call, const float* input, const float* end, const LoopNest& nest, float* output) {
  PermutePlan plan;
  AxisRoles roles(nest, 1);
  gather_rows(call, nest, 1, roles, plan);
  for (int axis = 0; axis < nest.rank(); ++axis) {
    const std::int64_t stride = std::abs(nest[axis].stride);
    if (roles.role(axis) == Role::outer && stride > 0 && stride < kCacheLineFloats) return false;
  }
  LoopNest rows;
  nest_side(
      roles.rows, nest, plan.rows.per_tile, [&](int axis) { return nest[axis].stride; }, rows);
  if (plan.rows.per_tile > ShuffleTable::kMostShuffles * kCacheLineFloats) return false;
  const Scratch memory(2 * plan.rows.per_tile);
  const std::span offsets(reinterpret_cast<std::int64_t*>(memory.data()), plan.rows.per_tile);
  rows.write_offsets(offsets.data());
  ShuffleTable table(call.lanes(kernels::permute_shuffle));
  for (const std::int64_t offset : offsets) table.add(offset);
  plan.shuffles = table.take();
  if (table.is_full() || plan.shuffles.words < kFewestWordsPerShuffle * std::ssize(plan.shuffles.steps)) return false;
  plan.kernel = &kernels::permute_shuffle;
  plan.input = input;
  plan.input_end = end;
  plan.output = output;
  plan.tiles_per_task = index::ceil_div(call.size(kTaskFloats), plan.rows.per_tile);
  add_tile_loops(nest, roles, plan);
  run_tiles(call, plan, nest.steps());
  return true;
}

// Whether tiles are small, or move single words or short cells without a transpose.
bool is_awkward(const Call& call, const PermutePlan& plan) {
  return plan.cell.total < 2 * kCacheLineFloats &&
         (plan.columns.total == 1 ||
          plan.rows.per_tile * plan.columns.per_tile * plan.cell.total < call.size(kGatherFloats));
}

}  // namespace

std::string describe(const PermutePlan& plan) {
  return fields("tiles", plan.tiles, "rows", plan.rows.per_tile, "columns", plan.columns.per_tile, "cell_floats",
                plan.cell.per_tile, "stage_pitch", plan.stage_pitch, "streaming", plan.streaming);
}

// Stands for: permute_build.build
void run_permute(const Call& call, const float* input, LoopNest& nest, bool is_dense, const float* end, float* output) {
  const std::int64_t floats = nest.steps();
  if (is_dense) end = input + floats;
  PermutePlan plan;
  TileNests nests;
  plan_tiles(call, floats, nest, nests, plan);
  if (end != nullptr && floats >= call.size(kShuffleFromFloats) && is_awkward(call, plan)) {
    nest.append({plan.cell.total, 1});
    if (try_shuffles(call, input, end, nest, output)) return;
  }

  const std::int64_t entries = plan.rows.per_tile + plan.columns.per_tile;
  std::array<std::int64_t, kShortTableEntries> short_tables;
  const Scratch long_tables(entries > kShortTableEntries ? 2 * entries : 0);
  auto* tables =
      entries > kShortTableEntries ? reinterpret_cast<std::int64_t*>(long_tables.data()) : short_tables.data();
  nests.rows.write_offsets(tables);
  nests.columns.write_offsets(tables + plan.rows.per_tile);
  plan.row_inputs = tables;
  plan.column_outputs = tables + plan.rows.per_tile;
  plan.input = input;
  plan.input_end = is_dense ? end : nullptr;
  plan.output = output;
  run_tiles(call, plan, floats);
}

}  // namespace samebits::fast
