#include <algorithm>

#include "fast/gradient/plan.hpp"

namespace samebits::fast::gradient {
namespace {

// Measured on Zen 4, whose second-level cache holds 1 MiB: 64@56x56 with 3x3 weights makes 50 products a nanosecond.
constexpr std::int64_t kProductsPerNanosecond = 50;
// A chunk's patches are read once for each panel, so they should stay in the second-level cache.
constexpr std::int64_t kPatchFloats = 48 << 10;
// A patch with a plane in each lane is read at once. Keeping it in the first-level cache saves a quarter at stride 2.
constexpr std::int64_t kLanePatchFloats = 6 << 10;
// Each block of rows copies the patches again, and each block of columns transposes `dy` again.
constexpr std::int64_t kMostRows = 64;
constexpr std::int64_t kFewestRows = 32;
constexpr std::int64_t kFewestColumns = 72;
// Tiles of 6 and of 8 columns both divide this.
constexpr std::int64_t kWholeTiles = 24;
// Storing and merging a subtree's own gradient costs about as much as 20 positions.
constexpr std::int64_t kFewestPositionsPerSubtree = 512;
// A strided copy goes cell by cell, at a quarter of the speed.
constexpr std::int64_t kStridedCopyCost = 4;

ChunkAxis chunk_axis(const ConvAxis& axis) {
  return {axis.input, axis.output, axis.kernel, axis.stride, axis.dilation, axis.pad_before};
}

// Whether each image is one window that covers it exactly, which makes the layer a linear one.
bool is_outer_product(const ConvGeometry& layer) {
  const auto is_covered = [](const ConvAxis& axis) {
    return axis.output == 1 && axis.kernel == axis.input && axis.pad_before == 0 &&
           (axis.dilation == 1 || axis.kernel == 1);
  };
  return layer.groups == 1 && is_covered(layer.rows) && is_covered(layer.columns);
}

// Whether many planes are mixed into one, cell by cell. The input and `dy` can then trade places to fill the lanes,
// since a product does not depend on the order of its factors.
bool is_single_projection(const ConvGeometry& layer) {
  const auto is_pointwise = [](const ConvAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.output == axis.input;
  };
  return layer.group_outputs == 1 && layer.group_inputs > 1 && is_pointwise(layer.rows) && is_pointwise(layer.columns);
}

void run_outer_products(const Call& call, const float* input, const float* dy, const ConvGeometry& layer, int workers,
                        float* output) {
  constexpr std::int64_t kRowsAtOnce = OuterProductJob::kMostRowsAtOnce;
  OuterProductJob job;
  job.input = input;
  job.dy = dy;
  Tiling& tiling = job.tiling;
  tiling.images = {layer.images, layer.images};
  tiling.rows = even_blocks(layer.group_outputs, OuterProductJob::kMostRows, kRowsAtOnce);
  tiling.columns = even_blocks(layer.group_inputs * layer.taps(), OuterProductJob::kMostColumns, kScratchLine);
  share_images(tiling, workers, kFewestPositionsPerSubtree);
  share_blocks(tiling, tiling.rows, workers, kFewestRows / 2, kRowsAtOnce);
  const std::int64_t chunks = index::ceil_div(tiling.images.size, OuterProductJob::kImagesPerChunk);
  job.stack_pitch = chunks > 1 ? (PairTree::most_waiting(chunks) + 1) * OuterProductJob::kMostColumns : 0;
  run_tiled(call, kernels::weight_grad_rows, job, workers, job.scratch_floats(), output);
}

// Compares the kernels in half cycles for each position of a group. A vector's product takes one, a tile takes at
// least six, and transposing a vector takes three.
bool prefers_planes(const WeightJob& job, std::int64_t lanes) {
  const auto vector_cost = [](std::int64_t columns) { return std::max<std::int64_t>(columns, 6) + 3; };
  const std::int64_t cells = std::min(job.height.stride * job.width.stride, job.taps());
  const std::int64_t by_outputs =
      index::ceil_div(job.group_outputs, lanes) * vector_cost(job.group_inputs * job.taps());
  const std::int64_t by_planes = job.group_outputs * job.group_inputs * (vector_cost(job.taps()) + 3 * cells);
  return by_planes < by_outputs * lanes;
}

void choose_patch(ChunkAxis& axis, std::int64_t per_tap_cost) {
  const auto dense = index::dense_patch_axis(axis.positions, axis.kernel, axis.stride, axis.dilation);
  const auto per_tap = index::per_tap_patch_axis(axis.positions, axis.kernel, axis.stride, axis.dilation);
  axis.patch = per_tap.extent() * per_tap_cost < dense.extent() ? per_tap : dense;
}

void lay_out_patches(WeightJob& job) {
  choose_patch(job.height, 1);
  choose_patch(job.width, job.width.stride == 1 ? 1 : kStridedCopyCost);
  job.row_pitch = job.width.patch.extent() * job.cell_pitch;
  job.image_pitch = job.height.patch.extent() * job.row_pitch;
  job.channel_pitch = job.chunk_images * job.image_pitch;
}

// The input is its own patch.
void lay_out_input(WeightJob& job) {
  for (ChunkAxis* axis : {&job.height, &job.width}) {
    axis->patch = index::dense_patch_axis(axis->positions, axis->kernel, axis->stride, axis->dilation);
  }
  job.row_pitch = job.width.input_extent;
  job.channel_pitch = job.input_plane();
  job.image_pitch = job.groups * job.group_inputs * job.channel_pitch;
}

// The largest chunk that has room in the tables and whose patch for one channel has room in the cache.
void choose_chunk(WeightJob& job, std::int64_t patch_floats) {
  constexpr std::int64_t kMost = WeightJob::kChunkPositions;
  const std::int64_t columns = job.width.output_extent;
  const std::int64_t run_rows = std::max<std::int64_t>(job.runs.length / columns, 1);
  const std::int64_t most_rows = std::max<std::int64_t>(kMost / columns, 1);
  job.chunk_images = even_blocks(job.tiling.images.size, std::max<std::int64_t>(kMost / job.positions(), 1), 1).size;
  job.height.positions = even_blocks(job.height.output_extent, most_rows, 1).size;
  if (job.positions() > kMost && run_rows <= most_rows) job.height.positions = most_rows / run_rows * run_rows;
  job.width.positions = std::min(columns, kMost);
  lay_out_patches(job);
  for (std::int64_t* extent : {&job.chunk_images, &job.height.positions, &job.width.positions}) {
    while (job.channel_pitch > patch_floats && *extent > 1) {
      *extent = index::ceil_div<std::int64_t>(*extent, 2);
      lay_out_patches(job);
    }
  }
}

bool reads_padding(const ChunkAxis& axis) {
  return axis.padding_before > 0 ||
         axis.origin(axis.output_extent - 1) + (axis.kernel - 1) * axis.dilation >= axis.input_extent;
}

void plan_outputs(WeightJob& job, std::int64_t lanes, int workers) {
  job.cell_pitch = 1;
  job.panel_rows = WeightJob::kPanelVectors * lanes;
  job.reads_in_place = !reads_padding(job.height) && !reads_padding(job.width);
  choose_chunk(job, kPatchFloats);
  const std::int64_t columns_in_cache = std::max<std::int64_t>(kPatchFloats / job.channel_pitch, 1) * job.taps();
  const std::int64_t most_columns = std::clamp(columns_in_cache, kWholeTiles, WeightJob::kMostColumns);

  Tiling& tiling = job.tiling;
  tiling.matrices = job.groups;
  tiling.rows = even_blocks(job.group_outputs, kMostRows, job.panel_rows);
  tiling.columns = even_blocks(job.group_inputs * job.taps(), most_columns / kWholeTiles * kWholeTiles, kWholeTiles);
  share_images(tiling, workers, index::ceil_div(kFewestPositionsPerSubtree, job.positions()));
  share_blocks(tiling, tiling.columns, workers, kFewestColumns, kWholeTiles);
  share_blocks(tiling, tiling.rows, workers, kFewestRows, job.panel_rows);
  if (tiling.tasks() < workers) share_blocks(tiling, tiling.rows, workers, job.panel_rows, job.panel_rows);
  if (tiling.tasks() < workers) share_blocks(tiling, tiling.columns, workers, kWholeTiles, kWholeTiles);

  // A block of columns may begin and end in the middle of a channel.
  const std::int64_t channels = std::min(job.group_inputs, index::ceil_div(tiling.columns.size, job.taps()) + 1);
  job.patch_floats = job.reads_in_place ? 0 : channels * job.channel_pitch;
  if (job.reads_in_place) lay_out_input(job);
}

void plan_planes(WeightJob& job, std::int64_t lanes, int workers) {
  job.cell_pitch = lanes;
  job.panel_rows = lanes;
  job.reads_in_place = false;
  choose_chunk(job, kLanePatchFloats);
  job.tiling.rows = {job.groups * job.group_outputs * job.group_inputs, lanes};
  job.tiling.columns = even_blocks(job.taps(), WeightJob::kMostColumns, 1);
  share_images(job.tiling, workers, index::ceil_div(kFewestPositionsPerSubtree, job.positions()));
  job.patch_floats = job.channel_pitch;
}

// Returns the floats of scratch that a task needs.
std::int64_t lay_out_scratch(WeightJob& job) {
  const Tiling& tiling = job.tiling;
  job.patch_floats = index::round_up(job.patch_floats, kScratchLine) + kScratchLine;
  job.level_pitch = (tiling.columns.size + WeightJob::kColumnSlack) * job.panel_rows;
  const std::int64_t stack_floats = Traversal::stack_levels(job.runs, tiling.images.size) * job.level_pitch;
  const bool one_chunk =
      job.chunk_images * job.height.positions * job.width.positions >= tiling.images.size * job.positions();
  job.stack_pitch = one_chunk ? 0 : stack_floats;
  const std::int64_t panels = index::ceil_div(tiling.rows.size, job.panel_rows);
  return WeightJob::kChunkPositions * job.panel_rows + job.patch_floats + (panels - 1) * job.stack_pitch + stack_floats;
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
  if (is_outer_product(layer)) return run_outer_products(call, input, dy, layer, call.workers_for(nanoseconds), output);

  if (is_single_projection(layer)) {
    ConvGeometry swapped = layer;
    std::swap(swapped.group_inputs, swapped.group_outputs);
    return run_weight_grad(call, dy, input, swapped, group, output);
  }

  WeightJob job;
  job.input = input;
  job.dy = dy;
  job.group_inputs = layer.group_inputs;
  job.group_outputs = layer.group_outputs;
  job.groups = layer.groups;
  job.height = chunk_axis(layer.rows);
  job.width = chunk_axis(layer.columns);
  job.runs = index::runs_of(layer.rows.output, layer.columns.output, group);
  job.tiling.images = {layer.images, layer.images};

  const bool by_planes = prefers_planes(job, call.lanes());
  const int workers = call.workers_for(by_planes ? 2 * nanoseconds : nanoseconds);
  const Kernel<WeightJob>& kernel = by_planes                           ? kernels::weight_grad_planes
                                    : job.group_outputs <= call.lanes() ? kernels::weight_grad_few_outputs
                                                                        : kernels::weight_grad_outputs;
  (by_planes ? plan_planes : plan_outputs)(job, call.lanes(kernel), workers);
  const std::int64_t scratch_floats = lay_out_scratch(job);
  run_tiled(call, kernel, job, workers, scratch_floats, output);
}

}  // namespace samebits::fast::gradient
