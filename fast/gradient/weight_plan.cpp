#include <algorithm>
#include <cmath>

#include "fast/gradient/run_plan.hpp"
#include "fast/runtime/text.hpp"

namespace samebits::fast::gradient {
namespace {

// Measured on Zen 4, whose second-level cache holds 1 MiB.
constexpr Tunable kBlockPositions{"weight_grad.k_block", WeightGradPlan::kMostBlockPositions, 4};
// A K block's packed input is read once for each panel, so it should stay in the second-level cache.
constexpr Tunable kPackedFloats{"weight_grad.packed_floats", 48 << 10, 96};
// With a plane in each lane it is read at once. Keeping it in the first-level cache saves a quarter at stride 2.
constexpr Tunable kLanePackedFloats{"weight_grad.lane_packed_floats", 6 << 10, 96};
// Each block of rows packs the input again, and each block of columns packs `dy` again.
constexpr Tunable kMostRows{"weight_grad.task_rows", 64, 8};
constexpr double kShortRowProducts = 4096;
constexpr std::int64_t kFewestRows = 32;
constexpr std::int64_t kFewestColumns = 72;
// An MR of 6 and an MR of 8 both divide this.
constexpr std::int64_t kColumnMultiple = 24;
constexpr Tunable kMostColumns{"weight_grad.task_columns", WeightGradPlan::kMostColumns, kColumnMultiple};
// A strided copy goes cell by cell, at a quarter of the speed.
constexpr std::int64_t kStridedCopyCost = 4;

WindowAxis window_axis(const ConvAxis& axis) {
  return {axis.input, axis.output, axis.kernel, axis.stride, axis.dilation, axis.pad_before, axis.kernel};
}

// Gives each task at most `most` taps of a larger kernel.
void cut_kernel(WeightGradPlan& plan, std::int64_t most) {
  if (plan.taps() <= most) return;
  plan.width.task_taps = even_blocks(plan.width.kernel, most, 1).size;
  plan.height.task_taps = even_blocks(plan.height.kernel, std::max<std::int64_t>(most / plan.width.kernel, 1), 1).size;
}

Blocks pieces_of_kernels(const WeightGradPlan& plan, std::int64_t kernels) {
  const bool cuts_rows = plan.width.task_taps < plan.width.kernel;
  return {kernels * plan.taps(), plan.height.task_taps * plan.width.task_taps,
          cuts_rows ? plan.width.kernel : plan.taps()};
}

void choose_packing(WindowAxis& axis, std::int64_t per_tap_cost) {
  const auto dense = index::dense_packed_axis(axis.positions, axis.task_taps, axis.stride, axis.dilation);
  const auto per_tap = index::per_tap_packed_axis(axis.positions, axis.task_taps, axis.stride, axis.dilation);
  axis.packed = per_tap.extent() * per_tap_cost < dense.extent() ? per_tap : dense;
}

void lay_out_packed_input(WeightGradPlan& plan) {
  choose_packing(plan.height, 1);
  choose_packing(plan.width, plan.width.stride == 1 ? 1 : kStridedCopyCost);
  plan.row_pitch = plan.width.packed.extent() * plan.cell_pitch;
  plan.image_pitch = plan.height.packed.extent() * plan.row_pitch;
  plan.channel_pitch = plan.block_images * plan.image_pitch;
}

// The input is read where it lies.
void lay_out_input(WeightGradPlan& plan) {
  for (WindowAxis* axis : {&plan.height, &plan.width}) {
    axis->packed = index::dense_packed_axis(axis->positions, axis->task_taps, axis->stride, axis->dilation);
  }
  plan.row_pitch = plan.width.input_extent;
  plan.channel_pitch = plan.input_plane();
  plan.image_pitch = plan.groups * plan.group_inputs * plan.channel_pitch;
}

// The largest K block that has room in the tables and whose packed input for one channel has room in the cache.
void choose_k_block(WeightGradPlan& plan, std::int64_t most, std::int64_t packed_floats) {
  const std::int64_t columns = plan.width.output_extent;
  const std::int64_t run_rows = std::max<std::int64_t>(plan.runs.length / columns, 1);
  const std::int64_t most_rows = std::max<std::int64_t>(most / columns, 1);
  plan.block_images = even_blocks(plan.tiling.images.size, std::max<std::int64_t>(most / plan.positions(), 1), 1).size;
  plan.height.positions = even_blocks(plan.height.output_extent, most_rows, 1).size;
  if (plan.positions() > most && run_rows <= most_rows) plan.height.positions = most_rows / run_rows * run_rows;
  plan.width.positions = columns <= most ? columns : most < plan.runs.length ? most : most - most % plan.runs.length;
  plan.fit_packed_input(packed_floats);
}

bool reads_padding(const WindowAxis& axis) {
  return axis.padding_before > 0 ||
         axis.origin(axis.output_extent - 1) + (axis.kernel - 1) * axis.dilation >= axis.input_extent;
}

void plan_outputs(const Call& call, WeightGradPlan& plan, std::int64_t lanes, int workers) {
  plan.cell_pitch = 1;
  plan.panel_rows = WeightGradPlan::kPanelVectors * lanes;
  plan.reads_in_place = !reads_padding(plan.height) && !reads_padding(plan.width);
  const std::int64_t packed_floats = call.size(kPackedFloats);
  choose_k_block(plan, call.size(kBlockPositions), packed_floats);
  const std::int64_t columns_in_cache = std::max<std::int64_t>(packed_floats / plan.channel_pitch, 1) * plan.taps();
  const std::int64_t most_columns = std::clamp(columns_in_cache, kColumnMultiple, call.size(kMostColumns));

  Tiling& tiling = plan.tiling;
  tiling.matrices = plan.groups;
  // Rows of few columns and positions are quickly done, so more of them share a task's set-up.
  const double row_products = double(tiling.images.count * plan.positions()) * double(plan.group_inputs * plan.taps());
  const auto more = static_cast<std::int64_t>(std::clamp(kShortRowProducts / row_products, 1.0, 16.0));
  tiling.rows =
      even_blocks(plan.group_outputs, more * std::max(call.size(kMostRows), plan.panel_rows), plan.panel_rows);
  tiling.columns = plan.cuts_kernel() ? pieces_of_kernels(plan, plan.group_inputs)
                                      : even_blocks(plan.group_inputs * plan.taps(),
                                                    most_columns / kColumnMultiple * kColumnMultiple, kColumnMultiple);
  const auto share_columns = [&](std::int64_t fewest) {
    if (!plan.cuts_kernel()) share_blocks(tiling, tiling.columns, workers, fewest, kColumnMultiple);
  };
  share_images(tiling, workers, index::ceil_div(call.size(kFewestPositionsPerSubtree), plan.positions()));
  share_columns(kFewestColumns);
  share_blocks(tiling, tiling.rows, workers, kFewestRows, plan.panel_rows);
  if (tiling.tasks() < workers) share_blocks(tiling, tiling.rows, workers, plan.panel_rows, plan.panel_rows);
  if (tiling.tasks() < workers) share_columns(kColumnMultiple);

  // A block of columns may begin and end in the middle of a channel.
  const std::int64_t channels = std::min(plan.group_inputs, index::ceil_div(tiling.columns.size, plan.taps()) + 1);
  plan.packed_floats = plan.reads_in_place ? 0 : channels * plan.channel_pitch;
  if (plan.reads_in_place) lay_out_input(plan);
}

void plan_planes(const Call& call, WeightGradPlan& plan, std::int64_t lanes, int workers) {
  plan.cell_pitch = lanes;
  plan.panel_rows = lanes;
  plan.reads_in_place = false;
  choose_k_block(plan, call.size(kBlockPositions), call.size(kLanePackedFloats));
  plan.tiling.rows = {plan.groups * plan.group_outputs * plan.group_inputs, lanes};
  plan.tiling.columns = pieces_of_kernels(plan, 1);
  share_images(plan.tiling, workers, index::ceil_div(call.size(kFewestPositionsPerSubtree), plan.positions()));
  plan.packed_floats = plan.channel_pitch;
}

// Each vector of planes is a task, and packs the input under its K blocks, halo included.
double nanoseconds_by_planes(const Call& call, WeightGradPlan plan, std::int64_t lanes) {
  plan_planes(call, plan, lanes, 1);
  const double images = double(plan.tiling.images.count), taps = double(plan.taps());
  const double position = kProductNanoseconds * std::max(taps, 8.0) +
                          kTransposeNanoseconds * double(lanes) * (plan.cells_per_position() + 0.5);
  const double image = double(plan.positions()) * position + 18 * double(plan.runs.count()) * std::ceil(taps / 9);
  return double(plan.tiling.rows.blocks()) * (images * image + 265);
}

double nanoseconds_by_outputs(const Call& call, WeightGradPlan plan, std::int64_t lanes) {
  plan_outputs(call, plan, lanes, 1);
  const Tiling& tiling = plan.tiling;
  const double columns = double(tiling.columns.count), runs = double(tiling.images.count * plan.runs.count());
  const double position =
      kProductNanoseconds * std::max(columns, 6.0) + kTransposeNanoseconds * double(lanes * tiling.columns.blocks());
  const double vector = double(tiling.images.count * plan.positions()) * position + 8 * runs * std::ceil(columns / 8);
  return double(plan.groups * index::ceil_div(plan.group_outputs, lanes)) * vector +
         4.6 * double(tiling.tasks()) * (runs + 50) + 0.4 * double(tiling.elements());
}

// Returns the floats of scratch that a task needs.
std::int64_t lay_out_scratch(WeightGradPlan& plan) {
  const Tiling& tiling = plan.tiling;
  plan.packed_floats = index::round_up(plan.packed_floats, kCacheLineFloats);
  plan.level_pitch = (tiling.columns.size + WeightGradPlan::kColumnSlack) * plan.panel_rows;
  const std::int64_t stack_floats = Traversal::stack_levels(plan.runs, tiling.images.size) * plan.level_pitch;
  const bool one_k_block =
      plan.block_images * plan.height.positions * plan.width.positions >= tiling.images.size * plan.positions();
  plan.stack_pitch = one_k_block ? 0 : stack_floats;
  const std::int64_t panels = index::ceil_div(tiling.rows.size, plan.panel_rows);
  return WeightGradPlan::kMostBlockPositions * plan.panel_rows + plan.packed_floats + (panels - 1) * plan.stack_pitch +
         stack_floats;
}

}  // namespace

void run_windows(const Call& call, const float* input, const float* dy, const ConvGeometry& layer, const Runs& runs,
                 float* output) {
  WeightGradPlan plan;
  plan.input = input;
  plan.dy = dy;
  plan.input_end = input + layer.images * layer.input_channels() * layer.input_plane();
  plan.dy_end = dy + layer.images * layer.output_channels() * layer.output_plane();
  plan.group_inputs = layer.group_inputs;
  plan.group_outputs = layer.group_outputs;
  plan.groups = layer.groups;
  plan.height = window_axis(layer.rows);
  plan.width = window_axis(layer.columns);
  plan.runs = runs;
  plan.tiling.images = {layer.images, layer.images};
  plan.fused = call.fused();
  plan.shares_broadcasts = call.shares_broadcasts();
  cut_kernel(plan, call.size(kMostColumns));

  // Wide vectors of planes would leave a large kernel's K blocks mostly halo.
  constexpr std::int64_t kMostWideTaps = 25;
  const std::int64_t narrow_lanes = call.lanes(kernels::weight_grad_few_outputs);
  const bool has_few_planes =
      plan.groups * plan.group_outputs * plan.group_inputs <= narrow_lanes || plan.taps() > kMostWideTaps;
  const auto& of_planes = has_few_planes ? kernels::weight_grad_few_planes : kernels::weight_grad_planes;
  const auto& of_outputs =
      plan.group_outputs <= narrow_lanes ? kernels::weight_grad_few_outputs : kernels::weight_grad_outputs;
  const double planes_time = nanoseconds_by_planes(call, plan, call.lanes(of_planes));
  const double outputs_time = nanoseconds_by_outputs(call, plan, call.lanes(of_outputs));
  const double nanoseconds = std::min(planes_time, outputs_time);
  if (try_by_runs(call, plan, nanoseconds, output)) return;
  const bool by_planes = planes_time < outputs_time;
  const int workers = call.workers_for(static_cast<std::int64_t>(std::min(nanoseconds, 1e15)));
  const Kernel<WeightGradPlan>& kernel = by_planes ? of_planes : of_outputs;
  (by_planes ? plan_planes : plan_outputs)(call, plan, call.lanes(kernel), workers);
  const std::int64_t scratch_floats = lay_out_scratch(plan);
  run_tiled(call, kernel, plan, workers, scratch_floats, output);
}

}  // namespace samebits::fast::gradient

namespace samebits::fast {

void WeightGradPlan::fit_packed_input(std::int64_t floats) {
  gradient::lay_out_packed_input(*this);
  for (std::int64_t* extent : {&block_images, &height.positions, &width.positions}) {
    while (channel_pitch > floats && *extent > 1) {
      *extent = index::ceil_div<std::int64_t>(*extent, 2);
      gradient::lay_out_packed_input(*this);
    }
  }
}

std::string describe(const WeightGradPlan& plan) {
  return describe(plan.tiling) + ' ' +
         fields("k_block", Shape{plan.block_images, plan.height.positions, plan.width.positions}, "run_positions",
                plan.runs.length, "reads_in_place", plan.reads_in_place, "fused", plan.fused == Fused::yes,
                "shares_broadcasts", plan.shares_broadcasts);
}

}  // namespace samebits::fast
