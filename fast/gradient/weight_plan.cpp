#include <algorithm>

#include "fast/gradient/plan.hpp"
#include "fast/runtime/text.hpp"

namespace samebits::fast::gradient {
namespace {

// Measured on Zen 4, whose second-level cache holds 1 MiB: 64@56x56 with 3x3 weights makes 50 products a nanosecond.
constexpr std::int64_t kProductsPerNanosecond = 50;
constexpr Tunable kBlockPositions{"weight_grad.k_block", WeightGradPlan::kMostBlockPositions, 4};
// A K block's packed input is read once for each panel, so it should stay in the second-level cache.
constexpr Tunable kPackedFloats{"weight_grad.packed_floats", 48 << 10, 96};
// With a plane in each lane it is read at once. Keeping it in the first-level cache saves a quarter at stride 2.
constexpr Tunable kLanePackedFloats{"weight_grad.lane_packed_floats", 6 << 10, 96};
// Each block of rows packs the input again, and each block of columns packs `dy` again.
constexpr Tunable kMostRows{"weight_grad.task_rows", 64, 8};
constexpr std::int64_t kFewestRows = 32;
constexpr std::int64_t kFewestColumns = 72;
// An MR of 6 and an MR of 8 both divide this.
constexpr std::int64_t kColumnMultiple = 24;
constexpr Tunable kMostColumns{"weight_grad.task_columns", WeightGradPlan::kMostColumns, kColumnMultiple};
constexpr Tunable kMostProductRows{"outer_product.task_rows", OuterProductPlan::kMostRows, 4};
constexpr Tunable kMostProductColumns{"outer_product.task_columns", OuterProductPlan::kMostColumns, kCacheLineFloats};
// Storing and merging a subtree's own gradient costs about as much as 20 positions.
constexpr Tunable kFewestPositionsPerSubtree{"weight_grad.subtree_positions", 512, 2};
// A strided copy goes cell by cell, at a quarter of the speed.
constexpr std::int64_t kStridedCopyCost = 4;

WindowAxis window_axis(const ConvAxis& axis) {
  return {axis.input, axis.output, axis.kernel, axis.stride, axis.dilation, axis.pad_before, axis.kernel};
}

// Whether many planes are mixed into one, cell by cell. The input and `dy` can then trade places to fill the lanes,
// since a product does not depend on the order of its factors.
bool is_single_projection(const ConvGeometry& layer) {
  return layer.group_outputs == 1 && layer.group_inputs > 1 && layer.is_pointwise();
}

void run_outer_products(const Call& call, const float* input, const float* dy, const ConvGeometry& layer, int workers,
                        float* output) {
  constexpr std::int64_t kRowsAtOnce = OuterProductPlan::kMostRowsAtOnce;
  OuterProductPlan plan;
  plan.input = input;
  plan.dy = dy;
  Tiling& tiling = plan.tiling;
  tiling.images = {layer.images, layer.images};
  tiling.rows = even_blocks(layer.group_outputs, call.size(kMostProductRows), kRowsAtOnce);
  tiling.columns = even_blocks(layer.group_inputs * layer.taps(), call.size(kMostProductColumns), kCacheLineFloats);
  share_images(tiling, workers, call.size(kFewestPositionsPerSubtree));
  share_blocks(tiling, tiling.rows, workers, kFewestRows / 2, kRowsAtOnce);
  const std::int64_t k_blocks = index::ceil_div(tiling.images.size, OuterProductPlan::kBlockImages);
  plan.stack_pitch = k_blocks > 1 ? (PairTree::most_waiting(k_blocks) + 1) * OuterProductPlan::kMostColumns : 0;
  run_tiled(call, kernels::weight_grad_rows, plan, workers, plan.scratch_floats(), output);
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
  plan.width.positions = std::min(columns, most);
  lay_out_packed_input(plan);
  for (std::int64_t* extent : {&plan.block_images, &plan.height.positions, &plan.width.positions}) {
    while (plan.channel_pitch > packed_floats && *extent > 1) {
      *extent = index::ceil_div<std::int64_t>(*extent, 2);
      lay_out_packed_input(plan);
    }
  }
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
  tiling.rows = even_blocks(plan.group_outputs, std::max(call.size(kMostRows), plan.panel_rows), plan.panel_rows);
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

// These costs are half cycles for each position, fitted to drawn layers on a Zen 5. A vector's product takes one, a
// step of the micro-kernel at least six, and transposing a vector about one for every three lanes.
double vector_cost(std::int64_t columns) { return double(std::max<std::int64_t>(columns, 6) + 3); }

double set_up_cost(const WeightGradPlan& plan) { return 1000 / double(plan.tiling.images.count * plan.positions()); }

// The micro-kernel moves its pointers at the end of each row, which tells where rows are short.
double cost_by_outputs(const WeightGradPlan& plan, std::int64_t lanes) {
  const double products =
      double(index::ceil_div(plan.group_outputs, lanes)) * vector_cost(plan.group_inputs * plan.taps());
  const double short_rows = 10 * double(plan.group_inputs) / double(plan.width.output_extent);
  return double(plan.groups) * (products + short_rows + set_up_cost(plan));
}

// Each vector of planes is a task, and packs the input under its K blocks, halo included.
double cost_by_planes(const Call& call, WeightGradPlan plan, std::int64_t lanes) {
  plan_planes(call, plan, lanes, 1);
  const double cells = double(plan.image_pitch) / double(lanes * plan.height.positions * plan.width.positions);
  return double(plan.tiling.rows.blocks()) *
         (vector_cost(plan.taps()) + double(lanes) / 3 * (cells + 1) + set_up_cost(plan));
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

// Saturates, since the weights and the positions may each number 2^40.
std::int64_t count_products(const ConvGeometry& layer) {
  const std::int64_t positions = layer.images * layer.output_plane();
  const std::int64_t weights = layer.output_channels() * layer.group_inputs * layer.taps();
  std::int64_t products = 0;
  return __builtin_mul_overflow(positions, weights, &products) ? kMaxElements : std::min(products, kMaxElements);
}

}  // namespace

void run_weight_grad(const Call& call, const float* input, const float* dy, const ConvGeometry& layer,
                     std::int64_t group, float* output) {
  const std::int64_t nanoseconds = count_products(layer) / kProductsPerNanosecond;
  if (layer.is_linear()) return run_outer_products(call, input, dy, layer, call.workers_for(nanoseconds), output);

  if (is_single_projection(layer)) {
    ConvGeometry swapped = layer;
    std::swap(swapped.group_inputs, swapped.group_outputs);
    return run_weight_grad(call, dy, input, swapped, group, output);
  }

  WeightGradPlan plan;
  plan.input = input;
  plan.dy = dy;
  plan.group_inputs = layer.group_inputs;
  plan.group_outputs = layer.group_outputs;
  plan.groups = layer.groups;
  plan.height = window_axis(layer.rows);
  plan.width = window_axis(layer.columns);
  plan.runs = index::runs_of(layer.rows.output, layer.columns.output, group);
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
  const bool by_planes =
      cost_by_planes(call, plan, call.lanes(of_planes)) < cost_by_outputs(plan, call.lanes(of_outputs));
  const int workers = call.workers_for(by_planes ? 2 * nanoseconds : nanoseconds);
  const Kernel<WeightGradPlan>& kernel = by_planes ? of_planes : of_outputs;
  (by_planes ? plan_planes : plan_outputs)(call, plan, call.lanes(kernel), workers);
  const std::int64_t scratch_floats = lay_out_scratch(plan);
  run_tiled(call, kernel, plan, workers, scratch_floats, output);
}

}  // namespace samebits::fast::gradient

namespace samebits::fast {

std::string describe(const OuterProductPlan& plan) { return describe(plan.tiling); }
std::string describe(const WeightGradPlan& plan) {
  return describe(plan.tiling) + ' ' +
         fields("k_block", Shape{plan.block_images, plan.height.positions, plan.width.positions}, "run_positions",
                plan.runs.length, "reads_in_place", plan.reads_in_place, "fused", plan.fused == Fused::yes,
                "shares_broadcasts", plan.shares_broadcasts);
}

}  // namespace samebits::fast
