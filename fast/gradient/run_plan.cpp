#include "fast/gradient/run_plan.hpp"

#include <algorithm>
#include <cmath>

#include "fast/runtime/text.hpp"

namespace samebits::fast::gradient {
namespace {

using index::ceil_div;

// The packed input and two outputs of `dy` stay in the first-level cache.
constexpr Tunable kBlockPositions{"weight_grad.run_k_block", 128, 4};
constexpr Tunable kPackedFloats{"weight_grad.run_packed_floats", 6 << 10, 96};
// A task's `dy` and its sums stay in the second.
constexpr Tunable kTaskOutputs{"weight_grad.run_outputs", 8, 2};
constexpr Tunable kTaskSums{"weight_grad.run_sums", 1024, 16};
constexpr std::int64_t kMostBorderRuns = 16;
// Enough columns for the additions to overlap.
constexpr std::int64_t kFewestColumns = 8;
constexpr double kLongestTaskNanoseconds = 1e7;

// The runs' sums take no more memory than their operands, and past 4 MiB at most an eighth as much.
bool has_room_for_sums(const WeightGradPlan& layer) {
  const std::int64_t weights = layer.group_outputs * layer.group_inputs * layer.taps();
  const double sums = double(layer.tiling.images.count * layer.runs.count()) * double(layer.groups * weights);
  return weights * (sums <= 1 << 20 ? 1 : 8) <= layer.runs.length * (layer.group_outputs + layer.group_inputs);
}

// Whole runs that read no padding are of one kind, and each other run is of its own. Empty if those are too many.
std::vector<Range> kinds_along(const WindowAxis& axis, const RunAxis& runs) {
  const std::int64_t room = axis.input_extent - axis.origin(runs.size - 1, axis.kernel - 1);
  const std::int64_t step = runs.size * axis.stride;
  const std::int64_t end = std::min(runs.extent / runs.size, ceil_div(std::max<std::int64_t>(room, 0), step));
  const Range inner{std::min(ceil_div(axis.padding_before, step), end), end};
  if (runs.runs() - inner.size() > kMostBorderRuns) return {};
  std::vector<Range> kinds;
  for (std::int64_t run = 0; run < runs.runs(); run = kinds.back().end) {
    kinds.push_back({run, run == inner.begin && inner.size() > 0 ? inner.end : run + 1});
  }
  return kinds;
}

// Returns the positions that the vectors go through.
double list_kinds(RunSumsPlan& plan, std::int64_t lanes) {
  const std::int64_t width = plan.width.output_extent;
  plan.down = {plan.height.output_extent, std::max<std::int64_t>(plan.runs.length / width, 1)};
  plan.across = {width, std::min(plan.runs.length, width)};
  const std::vector<Range> across = kinds_along(plan.width, plan.across);
  double positions = 0;
  plan.vectors.count = 0;
  for (const Range rows : kinds_along(plan.height, plan.down)) {
    for (const Range columns : across) {
      const std::int64_t vectors = ceil_div(plan.tiling.images.count * rows.size() * columns.size(), lanes);
      plan.kinds.push_back({rows, columns, {plan.vectors.count, plan.vectors.count + vectors}});
      plan.vectors.count += vectors;
      positions +=
          double(vectors * plan.down.outputs_of(rows.begin).size() * plan.across.outputs_of(columns.begin).size());
    }
  }
  return positions;
}

void choose_k_block(const Call& call, RunSumsPlan& plan, std::int64_t lanes) {
  const std::int64_t most = call.size(kBlockPositions), packed_floats = call.size(kPackedFloats);
  plan.cell_pitch = lanes;
  plan.block_images = 1;
  plan.width.positions = even_blocks(plan.across.size, most, 1).size;
  plan.height.positions = even_blocks(plan.down.size, std::max<std::int64_t>(most / plan.across.size, 1), 1).size;
  plan.fit_packed_input(packed_floats);
  plan.block_channels = std::clamp<std::int64_t>(
      std::min(packed_floats / plan.channel_pitch, ceil_div(kFewestColumns, plan.taps())), 1, plan.group_inputs);
  plan.packed_floats = plan.block_channels * plan.channel_pitch;
}

// Fitted like the other kernels' estimates.
double nanoseconds_of(const RunSumsPlan& plan, double positions, std::int64_t lanes) {
  const double outputs = double(plan.group_outputs), inputs = double(plan.group_inputs);
  const double tiles = inputs / double(plan.block_channels) * std::ceil(outputs / 2);
  const double products = std::max(tiles * kFewestColumns, outputs * inputs * double(plan.taps()));
  const double transposed =
      outputs * double(plan.inputs.pieces) + inputs * plan.cells_per_position() * double(plan.outputs.pieces);
  const double position =
      0.8 * kProductNanoseconds * products + 0.9 * kTransposeNanoseconds * double(lanes) * transposed;
  const auto k_blocks =
      ceil_div(plan.down.size, plan.height.positions) * ceil_div(plan.across.size, plan.width.positions);
  const double vector = 40 * double(plan.groups * k_blocks) * tiles +
                        0.14 * double(lanes) * (double(plan.elements()) + 100 * double(plan.tasks()));
  return double(plan.groups) * positions * position + double(plan.vectors.count) * vector;
}

void run_by_runs(const Call& call, RunSumsPlan& plan, std::int64_t lanes, double nanoseconds, float* output) {
  const int workers = call.workers_for(static_cast<std::int64_t>(std::min(nanoseconds, 1e15)));
  plan.vectors.limit(static_cast<std::int64_t>(double(plan.vectors.count) * kLongestTaskNanoseconds / nanoseconds));
  while (workers > 1 && plan.tasks() < 4 * workers &&
         (plan.vectors.halve() || plan.some_groups.halve() || (plan.tasks() < workers && plan.inputs.halve()))) {
  }
  const std::int64_t sums = plan.some_groups.largest() * plan.outputs.largest() * plan.inputs.largest() * plan.taps();
  plan.spare_row_at = plan.packed_floats + (plan.outputs.largest() * plan.block_positions() + sums) * lanes;

  const std::int64_t runs = plan.runs.count(), images = plan.tiling.images.count, row = images * plan.elements();
  const Scratch memory((runs > 1 ? runs + 1 : 1) * row);
  plan.run_sums = memory.data();
  call.run(kernels::weight_grad_runs, plan, {plan.tasks(), workers, plan.spare_row_at + plan.elements()});
  float* const image_sums = runs > 1 ? memory.data() + runs * row : memory.data();
  if (runs > 1) run_bias_grad(call, plan.run_sums, {runs, row, 1, 1}, 1, image_sums);
  run_bias_grad(call, image_sums, {images, plan.elements(), 1, 1}, 1, output);
}

}  // namespace

bool try_by_runs(const Call& call, const WeightGradPlan& layer, double nanoseconds, float* output) {
  if (!has_room_for_sums(layer) || layer.cuts_kernel()) return false;
  RunSumsPlan plan{layer};
  const std::int64_t lanes = call.lanes(kernels::weight_grad_runs), sums = call.size(kTaskSums);
  const double positions = list_kinds(plan, lanes);
  if (plan.kinds.empty()) return false;
  choose_k_block(call, plan, lanes);
  plan.outputs.count = plan.group_outputs;
  plan.outputs.limit(call.size(kTaskOutputs));
  plan.inputs.count = plan.group_inputs;
  plan.inputs.limit(sums / (plan.outputs.largest() * plan.taps()));
  plan.some_groups.count = plan.groups;
  plan.some_groups.limit(plan.outputs.pieces * plan.inputs.pieces > 1 ? 1 : sums * plan.groups / plan.elements());
  const double own = nanoseconds_of(plan, positions, lanes);
  if (own > nanoseconds) return false;
  run_by_runs(call, plan, lanes, own, output);
  return true;
}

}  // namespace samebits::fast::gradient

namespace samebits::fast {

std::string describe(const RunSumsPlan& plan) {
  return fields("vectors", plan.vectors, "kinds", plan.kinds.size(), "groups", plan.some_groups, "inputs", plan.inputs,
                "outputs", plan.outputs, "k_block", Shape{plan.height.positions, plan.width.positions}, "run_positions",
                plan.runs.length, "fused", plan.fused == Fused::yes);
}

}  // namespace samebits::fast
