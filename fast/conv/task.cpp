#include "fast/conv/task.hpp"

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
  const std::int64_t height = plan.rows.input_extent;
  const std::int64_t width = plan.columns.input_extent;
  const std::int64_t row_step = plan.rows.origins.size() == 1 ? plan.rows.input_step : 1;
  const std::int64_t channels = plan.weights.groups * plan.weights.inputs;
  const std::int64_t plane = task.images.begin * channels + group * plan.weights.inputs + first_channel;
  return {plan.input + index::plane_address(plane, rows.begin, columns.begin, height, width),
          {columns.size(),
           {index::ceil_div(rows.size(), row_step), row_step * width},
           {std::min(plan.k_block_channels, plan.weights.inputs - first_channel), height * width},
           {task.images.size(), channels * height * width}}};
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
  const std::int64_t plane = plan.rows.output_extent * plan.columns.output_extent;
  outputs = {first_output(plan, task, task.images.begin, block.group * plan.weights.outputs + channels.begin),
             {task.columns.outputs.size(),
              {task.rows.outputs.size(), plan.columns.output_extent},
              {channels.size(), plane},
              {task.images.size(), plan.weights.groups * plan.weights.outputs * plane}}};
}

void TaskPrefetcher::fetch() { inputs.fetch(weights.fetch(outputs.fetch(pace_.take_due_lines()))); }

}  // namespace samebits::fast::conv
