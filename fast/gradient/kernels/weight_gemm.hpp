#pragma once

// The arithmetic of a convolution's weight gradient. The micro-kernel's A is `x` and its B is `dy`, so it holds the
// gradient transposed, and each lane of it is one weight.
//
// Order: a lane adds the products `dy * x` of a run left to right from +0.0, those in the padding included, and
// hands the sum to its own stack as the traversal says. A run that a K block cuts is stored and loaded again, never
// restarted. So every addition has the reference's operands, but for the sign of a fused run's zero, which the last
// addition of +0.0 settles.

#include <cstdint>

#include "fast/blocks/micro_kernel.hpp"
#include "fast/blocks/transpose.hpp"
#include "fast/gradient/k_block.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

using namespace gradient;

// Whether the lanes share each `x`, as output channels do, or each has its own.
enum class Input { shared, per_lane };

// What a task keeps while it goes through its K blocks.
struct WeightTask {
  WeightTask(const WeightGradPlan& task_plan, std::int64_t task, float* scratch)
      : plan(task_plan),
        block(plan.tiling.block(task)),
        packed_dy(scratch),
        packed_input(packed_dy + WeightGradPlan::kMostBlockPositions * plan.panel_rows),
        stacks(packed_input + plan.packed_floats),
        input(packed_input),
        k_blocks(plan, block.images),
        first_tap(plan.first_tap(block.columns)),
        indirection(plan, block.columns) {}

  const WeightGradPlan& plan;
  const Block block;
  float* const packed_dy;  // A panel's rows for each position.
  float* const packed_input;
  float* const stacks;
  const float* input;  // What the indirection buffer counts from.
  NextOperands next_operands;
  KBlocks k_blocks;
  const Size2 first_tap;
  const IndirectionBuffer indirection;
};

// A step between two `x` that is known only when the kernel runs.
inline constexpr int kAnyStep = 0;

template <class MultiplyAdd, int kMr, int kVectors, Input kInput, int kStep>
struct RunAdder {
  using Sums = MicroKernel<kMr, kVectors, MultiplyAdd>;
  // With a constant step, eight positions are read at constant offsets, and the MR pointers move only once.
  static constexpr int kUnrolled = kStep == kAnyStep ? 1 : 8;

  struct Operands {
    const float* dy;
    const float* const* taps;
    int position;

    SAMEBITS_INLINE decltype(auto) a(int row, int /*vector*/) const {
      if constexpr (kInput == Input::shared) {
        return taps[row][position * kStep];
      } else {
        return load(taps[row] + position * kStep);
      }
    }
    SAMEBITS_INLINE Floats b(int vector) const { return load(dy + position * Sums::kNr + vector * kLanes); }
  };

  static SAMEBITS_INLINE void move(const float** taps, std::int64_t floats) {
    SAMEBITS_UNROLL for (int row = 0; row < kMr; ++row) taps[row] = pointer_barrier(taps[row] + floats);
  }

  static SAMEBITS_INLINE void add_stretch(Stretch stretch, std::int64_t step, const float*& dy, const float** taps,
                                          Sums& sums) {
    for (;; stretch.positions -= kUnrolled, stretch.advance -= kUnrolled * step) {
      SAMEBITS_UNROLL for (int position = 0; position < kUnrolled; ++position) {
        sums.step(Operands{dy, taps, position});
        if (stretch.positions == position + 1) {
          dy += stretch.positions * Sums::kNr;
          return move(taps, stretch.advance);
        }
      }
      dy = pointer_barrier(dy + kUnrolled * Sums::kNr);
      move(taps, kUnrolled * step);
    }
  }

  [[gnu::noinline]] static void add_k_block(const WeightTask& task, std::int64_t column, float* stack) {
    const float* taps[kMr];
    SAMEBITS_UNROLL for (int row = 0; row < kMr; ++row) taps[row] = task.input + task.indirection.offsets[column + row];
    const std::int64_t step = kStep == kAnyStep ? task.plan.position_step() : kStep;
    const float* dy = task.packed_dy;
    const Stretch* stretch = task.k_blocks.stretches();
    for (const Piece& piece : task.k_blocks.pieces()) {
      StridedOutputRows level{stack + piece.step.top * task.plan.level_pitch, Sums::kNr};
      Sums sums;
      sums.clear();
      if (piece.resumes) sums.load_from(level);
      do {
        add_stretch(*stretch, step, dy, taps, sums);
      } while (++stretch != piece.end);
      for (int top = piece.step.top; top > piece.step.into; --top) {
        level.first -= task.plan.level_pitch;
        sums.add_from(level);
      }
      sums.store_to(level);
    }
    if (!task.k_blocks.is_last()) return;
    for (int at = 0; at < kMr * Sums::kNr; at += kLanes) store(stack + at, canonical(add(load(stack + at), 0.0F)));
  }
};

template <int kMr, int kVectors, Input kInput>
void add_to_columns(const WeightTask& task, std::int64_t column, float* stack) {
  constexpr int kCell = kInput == Input::shared ? 1 : kLanes;
  const std::int64_t step = task.plan.position_step();
  const auto add_with = [&]<class MultiplyAdd>(MultiplyAdd) {
    const auto add_k_block = step == kCell       ? RunAdder<MultiplyAdd, kMr, kVectors, kInput, kCell>::add_k_block
                             : step == 2 * kCell ? RunAdder<MultiplyAdd, kMr, kVectors, kInput, 2 * kCell>::add_k_block
                                                 : RunAdder<MultiplyAdd, kMr, kVectors, kInput, kAnyStep>::add_k_block;
    add_k_block(task, column, stack + column * kVectors * kLanes);
  };
  if constexpr (kVectors > 1) {
    with_multiply_add(task.plan.fused, task.plan.shares_broadcasts, add_with);
  } else {
    with_multiply_add(task.plan.fused, add_with);
  }
}

// As many as there are registers for: vector ones for the sums, and general ones for the pointers. An odd number of
// sums leaves a multiplier idle (106 against 118 GFLOP/s on Zen 4), but a kernel plane most often has 9.
template <int kVectors, Input kInput>
inline constexpr int kWidestMr = kInput == Input::per_lane ? 9 : (kVectors > 1 && kVectorRegisters <= 16 ? 6 : 8);

// Adds the packed K block to the panel of these rows of the task's block. After the last K block, writes them.
// Stands for: kernel_parameter_gradient.written
template <int kVectors, Input kInput>
void add_to_panel(WeightTask& task, std::int64_t panel, const Range rows) {
  constexpr int kMr = kWidestMr<kVectors, kInput>;
  constexpr int kNarrowMr = kMr % 3 == 0 ? 3 : 4;  // For the last columns, where it wastes less.
  float* const stack = task.stacks + panel * task.plan.stack_pitch;
  const std::int64_t columns = task.block.columns.size();
  std::int64_t column = 0;
  for (; columns - column > kMr - kNarrowMr; column += kMr) {
    task.next_operands.take_turn();
    add_to_columns<kMr, kVectors, kInput>(task, column, stack);
  }
  for (; column < columns; column += kNarrowMr) add_to_columns<kNarrowMr, kVectors, kInput>(task, column, stack);
  if (!task.k_blocks.is_last()) return;
  const std::int64_t pitch = task.plan.tiling.columns.count;
  const StridedRows sums{stack, kVectors * kLanes};
  const StridedOutputRows output{task.block.output + rows.begin * pitch, pitch};
  if (columns < pitch || columns >= kLanes) return copy_transposed(sums, columns, output, rows.size());
  for (std::int64_t row = 0; row < rows.size(); row += kLanes) {
    transpose_to_short_rows(
        columns, [&](int at) SAMEBITS_INLINED { return load(sums[at] + row); },
        std::min<std::int64_t>(rows.size() - row, kLanes), output[row]);
  }
}

}  // namespace
SAMEBITS_TARGET_END
