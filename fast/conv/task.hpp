#pragma once

#include <algorithm>
#include <cstdint>

#include "fast/blocks/prefetcher.hpp"
#include "fast/conv/plan.hpp"
#include "fast/simd/scalar.hpp"

// What a task's number stands for: its piece of the plan, and the memory that it reads and writes.
namespace samebits::fast::conv {

struct AxisPiece {
  Range cells;
  Range phases;
  Range outputs;

  AxisPiece(const AxisPlan& axis, std::int64_t& task)
      : cells(axis.cells.take(task)),
        phases(axis.phases.take(task)),
        outputs(index::outputs_of(cells, phases, axis.output_step, axis.output_extent)) {}

  bool has_phase(std::int64_t phase) const { return phases.begin <= phase && phase < phases.end; }
};

struct Task {
  Range panels;
  AxisPiece columns;
  AxisPiece rows;
  Range groups;
  Range images;
  bool has_bare_phases;  // No tap adds to their outputs.

  Task(const ConvPlan& plan, std::int64_t task)
      : panels(plan.panels.take(task)),
        columns(plan.columns, task),
        rows(plan.rows, task),
        groups(plan.groups.take(task)),
        images(plan.images.take(task)),
        has_bare_phases(std::ranges::count_if(plan.phases, [&](const Phase& phase) { return has(phase); }) <
                        rows.phases.size() * columns.phases.size()) {}

  bool has(const Phase& phase) const { return rows.has_phase(phase.row) && columns.has_phase(phase.column); }
};

// The part of a task's subplane that lies inside the input, along one axis.
struct InsidePart {
  Range entries;
  std::int64_t first_input;
  bool whole;

  InsidePart(const AxisPlan& axis, Range cells, std::int64_t subplane_origin) {
    const std::int64_t origin = index::input_coordinate(cells.begin, axis.input_step, subplane_origin);
    const std::int64_t count = axis.entries_for(cells.size());
    // A step that is a constant spares the divisions.
    entries = axis.entry_step == 1 ? index::entries_inside<std::int64_t>(count, 1, origin, axis.input_extent)
                                   : index::entries_inside(count, axis.entry_step, origin, axis.input_extent);
    first_input = index::input_coordinate(entries.begin, axis.entry_step, origin);
    whole = entries.size() == count;
  }
};

// The weights of a panel of one group, or of a bundle of them, for the input channels of one K block.
struct PanelBlock {
  std::int64_t group;
  std::int64_t panel;
  Range inputs;
  std::int64_t panels = 1;

  Range channels(const WeightMatrix& weights) const {
    return {weights.panel_channels(panel).begin, weights.panel_channels(panel + panels - 1).end};
  }
};

// How many panels a task takes together from this one on. A short last panel goes alone.
inline std::int64_t bundle_at(const ConvPlan& plan, const Task& task, std::int64_t panel) {
  const std::int64_t most =
      std::min({plan.bundle, task.panels.end - panel, plan.weights.outputs / kPanelChannels - panel});
  return most >= 4 ? 4 : most >= 2 ? 2 : 1;
}

inline const float* first_weight(const WeightMatrix& weights, const PanelBlock& block) {
  const std::int64_t output = weights.panel_channels(block.panel).begin;
  const std::int64_t input = block.inputs.begin;
  const auto at = [&](std::int64_t row, std::int64_t column, std::int64_t rows, std::int64_t columns) {
    row += block.group * rows;
    return weights.data +
           (index::plane_address<std::int64_t>(row, column, 0, columns, weights.taps) + row * weights.row_gap);
  };
  if (weights.packed) return weights.data + weights.packed_address(block.group, block.panel, input);
  return weights.transposed ? at(input, output, weights.inputs, weights.outputs)
                            : at(output, input, weights.outputs, weights.inputs);
}

// Images in memory: `[N, C, H, W]`, or `[N, H, W, C]`.
template <class Float>
struct ImageLayout {
  Float* data;
  std::int64_t channels, height, width;
  bool has_channels_last;

  std::int64_t image_pitch() const { return channels * height * width; }
  std::int64_t channel_pitch() const { return has_channels_last ? 1 : height * width; }
  std::int64_t row_pitch() const { return has_channels_last ? width * channels : width; }

  Float* at(std::int64_t image, std::int64_t channel, std::int64_t row, std::int64_t column) const {
    if (has_channels_last) return data + index::plane_address(image * height + row, column, channel, width, channels);
    return data + index::plane_address(image * channels + channel, row, column, height, width);
  }

  // A box of cells, for the prefetcher. It takes every `row_step`-th row.
  NestedSpans spans(std::int64_t images, std::int64_t some_channels, std::int64_t rows, std::int64_t columns,
                    std::int64_t row_step = 1) const {
    const Repeat by_row{rows, row_step * row_pitch()}, by_image{images, image_pitch()};
    if (has_channels_last) return {some_channels, {columns, channels}, by_row, by_image};
    return {columns, by_row, {some_channels, channel_pitch()}, by_image};
  }
};

inline ImageLayout<const float> input_layout(const ConvPlan& plan) {
  return {plan.input, plan.weights.groups * plan.weights.inputs, plan.rows.input_extent, plan.columns.input_extent,
          plan.has_channels_last_input};
}

inline ImageLayout<float> output_layout(const ConvPlan& plan) {
  return {plan.output, plan.weights.groups * plan.weights.outputs, plan.rows.output_extent, plan.columns.output_extent,
          plan.chain != nullptr};
}

// The first output that a task has in a channel.
inline float* first_output(const ConvPlan& plan, const Task& task, std::int64_t image, std::int64_t channel) {
  return output_layout(plan).at(image, channel, task.rows.outputs.begin, task.columns.outputs.begin);
}

// The bias, or +0.0 for none. Adding it in place of the bias also turns a fused sum of -0.0 into +0.0.
inline float bias_of(const Buffers& buffers, std::int64_t channel) {
  return buffers.bias != nullptr ? add(buffers.bias[channel], 0.0F) : 0.0F;
}

// Fetches what a task will pack and write next, while its micro-kernels run.
class TaskPrefetcher {
 public:
  using Lines = Prefetcher<NestedSpans, Cache::l1>;

  Lines outputs;
  Lines operands;  // Of the chain.
  Lines weights;
  Lines inputs;

  // Aims at what the plan says is worth fetching while task `number` multiplies `block`.
  void aim(const ConvPlan& plan, const Task& task, std::int64_t number, const PanelBlock& block);
  void aim_at_outputs(const ConvPlan& plan, const Task& task, const PanelBlock& block);

  // Spreads the outputs, the weights and one of `shares` of the inputs over this many products: over the first three
  // quarters of them, since the last lines need time to arrive and border regions leave some products out.
  void spread(std::int64_t products, std::int64_t shares) {
    pace_ = {products * 3 / 4,
             outputs.lines() + operands.lines() + weights.lines() + index::ceil_div(inputs.lines(), shares)};
  }

  SAMEBITS_INLINE void advance(std::int64_t products) {
    if (pace_.advance(products)) fetch();
  }

 private:
  void fetch();

  // Bursts of 32 lines hold up the micro-kernel, and lose the 7% that prefetching gains on 16 channels of 32x32.
  Pace<16> pace_;
};

}  // namespace samebits::fast::conv
