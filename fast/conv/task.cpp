#include "fast/conv/task.hpp"

#include "fast/chain/plan.hpp"

namespace samebits::fast::conv {
namespace {

using Lines = TaskPrefetcher::Lines;

// What packing a K block of the input reads, and the gaps between.
Lines input_lines(const ConvPlan& plan, const Task& task, std::int64_t group, std::int64_t first_channel) {
  const auto reach = [](const AxisPlan& axis, Range cells) {
    const std::int64_t first = index::input_coordinate(cells.begin, axis.input_step, axis.origins.front());
    const std::int64_t last = index::input_coordinate(cells.end - 1 + axis.halo, axis.input_step, axis.origins.back());
    return Range{std::clamp<std::int64_t>(first, 0, axis.input_extent - 1),
                 std::clamp<std::int64_t>(last + 1, 1, axis.input_extent)};
  };
  const Range rows = reach(plan.rows, task.rows.cells);
  const Range columns = reach(plan.columns, task.columns.cells);
  const std::int64_t row_step = plan.rows.origins.size() == 1 ? plan.rows.input_step : 1;
  const ImageLayout input = input_layout(plan);
  return {input.at(task.images.begin, group * plan.weights.inputs + first_channel, rows.begin, columns.begin),
          input.spans(task.images.size(), std::min(plan.k_block_channels, plan.weights.inputs - first_channel),
                      index::ceil_div(rows.size(), row_step), columns.size(), row_step)};
}

// A worker's next task is most often the one with the next number.
Lines next_input_lines(const ConvPlan& plan, const Task& task, std::int64_t number, const PanelBlock& block) {
  if (block.inputs.end < plan.weights.inputs) return input_lines(plan, task, block.group, block.inputs.end);
  if (block.group + 1 < task.groups.end) return input_lines(plan, task, block.group + 1, 0);
  const Task next(plan, number + 1);
  return input_lines(plan, next, next.groups.begin, 0);
}

Lines weight_lines(const WeightMatrix& weights, const PanelBlock& block) {
  const float* first = first_weight(weights, block);
  const std::int64_t outputs = block.channels(weights).size();
  const std::int64_t inputs = block.inputs.size();
  if (weights.packed)
    return {first, {inputs * weights.taps * weights.panel_width(), {block.panels, weights.packed_address(0, 1, 0)}}};
  if (weights.transposed) return {first, {outputs * weights.taps, {inputs, weights.row_pitch()}}};
  return {first, {inputs * weights.taps, {outputs, weights.row_pitch()}}};
}

Lines next_weight_lines(const ConvPlan& plan, const Task& task, const PanelBlock& block) {
  const auto lines = [&](std::int64_t panel, Range inputs) {
    return weight_lines(plan.weights, {block.group, panel, inputs, bundle_at(plan, task, panel)});
  };
  if (block.panel + block.panels < task.panels.end) return lines(block.panel + block.panels, block.inputs);
  const Range inputs{block.inputs.end, std::min(plan.weights.inputs, block.inputs.end + plan.k_block_channels)};
  return inputs.size() > 0 ? lines(task.panels.begin, inputs) : Lines();
}

}  // namespace

void TaskPrefetcher::aim(const ConvPlan& plan, const Task& task, std::int64_t number, const PanelBlock& block) {
  if (plan.prefetches_weights) weights = next_weight_lines(plan, task, block);
  if (!plan.prefetches_tensors) return;
  if (block.inputs.end == plan.weights.inputs) aim_at_outputs(plan, task, block);
  if (block.panel == task.panels.begin) inputs = next_input_lines(plan, task, number, block);
}

void TaskPrefetcher::aim_at_outputs(const ConvPlan& plan, const Task& task, const PanelBlock& block) {
  const Range channels = block.channels(plan.weights);
  const ImageLayout layout = output_layout(plan);
  const float* const first =
      first_output(plan, task, task.images.begin, block.group * plan.weights.outputs + channels.begin);
  const NestedSpans spans =
      layout.spans(task.images.size(), channels.size(), task.rows.outputs.size(), task.columns.outputs.size());
  outputs = {first, spans};
  const LaidChain::Step* const step = plan.chain != nullptr ? plan.chain->streamed() : nullptr;
  if (step != nullptr && step->row_stride == layout.channels) operands = {step->operand + (first - plan.output), spans};
}

void TaskPrefetcher::fetch() { inputs.fetch(weights.fetch(operands.fetch(outputs.fetch(pace_.take_due_lines())))); }

}  // namespace samebits::fast::conv
