// A convolution's weight gradient, with a lane for each output channel of one group. The lanes share each `x`.
// This file only packs operands; weight_gemm.hpp says why the bits are the reference's.

#include <algorithm>
#include <cstdint>

#include "fast/gradient/kernels/weight_gemm.hpp"
#include "fast/gradient/kernels/weight_packing.hpp"

SAMEBITS_TARGET_BEGIN

void weight_grad_outputs(const WeightGradPlan& plan, std::int64_t task_number, float* scratch) {
  constexpr int kVectors = WeightGradPlan::kPanelVectors;
  WeightTask task(plan, task_number, scratch);
  const Block& block = task.block;
  const std::int64_t group_input = block.matrix * plan.group_inputs;
  const Range inputs{group_input + block.columns.begin / plan.taps(),
                     group_input + index::ceil_div(block.columns.end, plan.taps())};
  const std::int64_t group_output = block.matrix * plan.group_outputs;
  const Range outputs{group_output + block.rows.begin, group_output + block.rows.end};
  const float* const input = plan.input + inputs.begin * plan.input_plane();
  const StridedRows dy{plan.dy + outputs.begin * plan.positions(), plan.positions()};
  const std::int64_t panels = index::ceil_div(block.rows.size(), plan.panel_rows);
  const std::int64_t turns =
      panels * std::max<std::int64_t>(block.columns.size() / kWidestMr<kVectors, Input::shared>, 1);
  PackedInput packed(plan, task.first_tap, inputs.size(), task.packed_input);
  do {
    const KBlock& k_block = task.k_blocks.current();
    task.next_operands = operands_after(plan, block, task.k_blocks, inputs, outputs, turns);
    if (plan.reads_in_place) {
      task.input = input + k_block.images.begin * plan.image_pitch +
                   plan.height.origin(k_block.rows.begin, task.first_tap.height) * plan.row_pitch +
                   plan.width.origin(k_block.columns.begin, task.first_tap.width);
    } else {
      packed.pack(k_block, plan.input, inputs);
    }
    for (std::int64_t panel = 0; panel < panels; ++panel) {
      const Range rows = index::tile_of(block.rows.size(), plan.panel_rows, panel);
      const std::int64_t pitch = index::round_up<std::int64_t>(rows.size(), kLanes);
      for (std::int64_t row = 0; row < pitch; row += kLanes) {
        pack_dy(plan, k_block, {LaneRows::of(dy, rows.begin + row, rows.end), plan.dy_end}, task.packed_dy + row,
                pitch);
      }
      if (pitch == kLanes) {
        add_to_panel<1, Input::shared>(task, panel, rows);
      } else {
        add_to_panel<kVectors, Input::shared>(task, panel, rows);
      }
    }
  } while (task.k_blocks.advance());
}

// The same for groups whose outputs would leave most of the widest vectors empty. It has no wider build.
void weight_grad_few_outputs(const WeightGradPlan& plan, std::int64_t task, float* scratch) {
  weight_grad_outputs(plan, task, scratch);
}

SAMEBITS_TARGET_END
