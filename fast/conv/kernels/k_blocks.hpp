#pragma once

// The loops around the micro-kernels: a task walks its groups, K blocks, panels and phases.
//
// An output's products come in the reference's order: K blocks and their channels ascend, and a phase lists its taps in
// the order of addition. Between K blocks a sum is stored and loaded, never begun again. The padding is +0.0 in the
// packed input, so its products are formed like any other.
//
// A Route lays out a panel's sums, multiplies a K block into them, and writes them to the output.

#include <algorithm>

#include "fast/conv/kernels/gemm.hpp"
#include "fast/conv/kernels/packing.hpp"

SAMEBITS_TARGET_BEGIN

using namespace conv;

namespace {

// False if the task has no outputs: its phases lie past the end of the last cell.
inline bool begin_task(const ConvPlan& plan, const Task& task, float* scratch) {
  if (task.rows.outputs.size() == 0 || task.columns.outputs.size() == 0) return false;
  clear_padding(plan, task, scratch);
  return true;
}

// Multiplies the packed input by a panel, or a bundle of them. After the last K block, writes the outputs.
template <class Route>
SAMEBITS_INLINE void multiply_panel(const ConvPlan& plan, const Task& task, const Route& route, const PanelBlock& block,
                                    TaskPrefetcher& prefetcher, float* scratch) {
  const WeightMatrix& weights = plan.weights;
  const float* panel = weights.packed ? first_weight(weights, block) : scratch + plan.panel_at;
  const std::int64_t width = weights.panel_width();
  const bool resumed = block.inputs.begin > 0, is_last = block.inputs.end == weights.inputs;
  const std::int64_t place = resumed || !is_last ? block.panel - task.panels.begin : 0;
  float* sums = scratch + plan.sums_at + place * plan.panel_sums_floats;
  for (std::int64_t i = 0; i < block.panels; ++i) {
    if (!weights.packed) {
      pack_panel(weights, {block.group, block.panel + i, block.inputs}, plan.tap_orders.data(),
                 scratch + plan.panel_at + i * plan.panel_floats);
    }
    if (task.has_bare_phases && !resumed) std::fill_n(sums + i * plan.panel_sums_floats, route.sums_floats(), 0.0F);
  }
  for (const Phase& phase : plan.phases) {
    if (!task.has(phase)) continue;
    const auto first_k = index::k_of<std::int64_t>(0, 0, plan.k_block_channels, phase.taps, phase.earlier_taps);
    route.multiply({.packed_input = scratch,
                    .indirection = plan.indirection.data() + first_k,
                    .phase = &phase - plan.phases.data(),
                    .panel = panel + first_k * width,
                    .depth = block.inputs.size() * phase.taps,
                    .panel_width = width,
                    .channels = weights.panel_channels(block.panel).size(),
                    .panels = block.panels,
                    .panel_pitch = plan.panel_floats,
                    .sums_pitch = plan.panel_sums_floats,
                    .prefetcher = &prefetcher,
                    .resumed = resumed,
                    .fused = plan.fused,
                    .shares_broadcasts = plan.shares_broadcasts},
                   phase.row - task.rows.phases.begin, phase.column - task.columns.phases.begin, sums);
  }
  for (std::int64_t i = 0; is_last && i < block.panels; ++i) {
    const Range channels = weights.panel_channels(block.panel + i);
    route.write(sums + i * plan.panel_sums_floats, block.group * weights.outputs + channels.begin, channels.size());
  }
}

template <class Route>
SAMEBITS_INLINE void run_task(const ConvPlan& plan, std::int64_t number, float* scratch) {
  const Task task(plan, number);
  if (!begin_task(plan, task, scratch)) return;
  const WeightMatrix& weights = plan.weights;
  const Route route(plan, task, scratch);
  const InputPacker packer(plan, task);
  TaskPrefetcher prefetcher;
  for (std::int64_t group = task.groups.begin; group < task.groups.end; ++group) {
    for (std::int64_t k_block = 0; k_block * plan.k_block_channels < weights.inputs; ++k_block) {
      const Range inputs = index::tile_of(weights.inputs, plan.k_block_channels, k_block);
      packer.pack(group, inputs, scratch);
      for (PanelBlock block{group, task.panels.begin, inputs}; block.panel < task.panels.end;
           block.panel += block.panels) {
        block.panels = bundle_at(plan, task, block.panel);
        if (plan.prefetches_tensors || plan.prefetches_weights) {
          prefetcher.aim(plan, task, number, block);
          prefetcher.spread(route.products_per_k(block.channels(weights).size()) * inputs.size() * weights.taps,
                            index::ceil_div(task.panels.end - block.panel, block.panels));
        }
        multiply_panel(plan, task, route, block, prefetcher, scratch);
      }
    }
  }
}

}  // namespace

SAMEBITS_TARGET_END
