// A convolution's weight gradient for groups with few outputs. A lane is a kernel plane, and has a plane of `dy` and a
// plane of the input to itself. This file only packs operands; weight_gemm.hpp says why the bits are the reference's.

#include <algorithm>
#include <cstdint>

#include "fast/gradient/kernels/weight_gemm.hpp"
#include "fast/gradient/kernels/weight_packing.hpp"

SAMEBITS_TARGET_BEGIN

void weight_grad_planes(const WeightGradPlan& plan, std::int64_t task_number, float* scratch) {
  constexpr std::int64_t kTurns = 3;  // Before each of the two packings, and before the arithmetic.
  WeightTask task(plan, task_number, scratch);
  const Range planes = task.block.rows;
  const auto input_under = [&](std::int64_t plane) {
    return index::input_channel_of(plan.group_inputs, plan.group_outputs, plane);
  };
  LaneRows dy;
  LaneRows input;
  for (int lane = 0; lane < kLanes; ++lane) {
    const std::int64_t plane = std::min(planes.begin + lane, planes.end - 1);
    dy.rows[lane] = plan.dy + plane / plan.group_inputs * plan.positions();
    input.rows[lane] = plan.input + input_under(plane) * plan.input_plane();
  }
  const Range outputs{planes.begin / plan.group_inputs, index::ceil_div(planes.end, plan.group_inputs)};
  const Range inputs{input_under(planes.begin), std::max(input_under(planes.begin), input_under(planes.end - 1)) + 1};
  const LanePlanes input_planes(input, plan.input_end), dy_planes(dy, plan.dy_end);
  PackedInput packed(plan, task.first_tap, 1, task.packed_input);
  do {
    // Within a plane, packing fetches ahead by itself.
    const bool ends_plane = task.k_blocks.following().first_position(plan) == 0;
    task.next_operands =
        ends_plane ? operands_after(plan, task.block, task.k_blocks, inputs, outputs, kTurns) : NextOperands();
    task.next_operands.take_turn();
    packed.pack(task.k_blocks.current(), input_planes, {0, 1});
    task.next_operands.take_turn();
    pack_dy(plan, task.k_blocks.current(), dy_planes, task.packed_dy, kLanes);
    add_to_panel<1, Input::per_lane>(task, 0, {0, planes.size()});
  } while (task.k_blocks.advance());
}

// The same for planes that would leave most of the widest vectors empty. It has no wider build.
void weight_grad_few_planes(const WeightGradPlan& plan, std::int64_t task, float* scratch) {
  weight_grad_planes(plan, task, scratch);
}

SAMEBITS_TARGET_END
