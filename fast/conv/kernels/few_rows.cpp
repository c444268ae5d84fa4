// A linear layer of so few rows that packing its weights would take longer than using them. The rows are the
// micro-kernel's MR, a lane is an output, and the weights are read once where they lie. Each sum adds its inputs in
// ascending order from +0.0 and then the bias, as the reference does.

#include <algorithm>
#include <array>

#include "fast/blocks/micro_kernel.hpp"
#include "fast/conv/plan.hpp"

SAMEBITS_TARGET_BEGIN

using namespace conv;

namespace {

// One column of the layer's input, and the weights that it meets.
struct InputColumn {
  StridedRows input;
  Floats weights;

  SAMEBITS_INLINE const float& a(int row, int /*vector*/) const { return *input[row]; }
  SAMEBITS_INLINE Floats b(int /*vector*/) const { return weights; }
};

template <int kRows>
SAMEBITS_INLINE void write_outputs(const FewRowsPlan& plan, std::int64_t output, const MicroKernel<kRows, 1>& kernel) {
  const Floats bias = plan.bias != nullptr ? load(plan.bias + output) : Floats{};
  SAMEBITS_UNROLL for (int row = 0; row < kRows; ++row) {
    store(plan.output + row * plan.weights.outputs + output, canonical(add(kernel.sums[row][0], bias)));
  }
}

// Adds inputs `input + skipped` to `input + 3`. The weights of the lanes for `input` begin at `weights`.
template <int kRows>
SAMEBITS_INLINE void add_four_inputs(const FewRowsPlan& plan, const StridedRows weights, std::int64_t input,
                                     std::int64_t skipped, MicroKernel<kRows, 1>& kernel) {
  Floats columns[4];
  load_four_columns(weights, 0, columns);
  SAMEBITS_UNROLL for (int i = 0; i < 4; ++i) {
    if (i >= skipped) kernel.step(InputColumn{{plan.input + input + i, plan.weights.inputs}, columns[i]});
  }
}

// An output's weights are a row, so they are transposed in registers.
template <int kRows>
void multiply_by_output_rows(const FewRowsPlan plan, Range outputs, float* /*scratch*/) {
  constexpr int kVectors = std::min<int>(kPanelChannels / kLanes, 2);
  constexpr std::int64_t kNr = kVectors * kLanes;
  const std::int64_t inputs = plan.weights.inputs;
  const std::int64_t pitch = plan.weights.row_pitch();
  for (std::int64_t next = outputs.begin; next < outputs.end; next += kNr) {
    const std::int64_t output = index::stepped_back(outputs.end, kNr, next);
    const float* weights = plan.weights.data + output * pitch;
    MicroKernel<kRows, 1> kernels[kVectors] = {};
    std::int64_t input = 0;
    // A line at a time: rows that are a power of two apart share a cache set, which holds only eight.
    for (; input + kCacheLineFloats <= inputs; input += kCacheLineFloats) {
      SAMEBITS_UNROLL for (int v = 0; v < kVectors; ++v) {
        const float* lines = pointer_barrier(weights + v * kLanes * pitch + input);
        SAMEBITS_UNROLL for (int i = 0; i < kCacheLineFloats; i += 4) {
          // The next outputs' weights follow these, and are asked for in order at the same pace.
          SAMEBITS_UNROLL for (int line = 0; line < kLanes / 4; ++line) {
            prefetch(weights, kNr * (pitch + input) + (v * kCacheLineFloats + i) * kLanes + line * kCacheLineFloats);
          }
          add_four_inputs(plan, {lines + i, pitch}, input + i, 0, kernels[v]);
        }
      }
    }
    for (; input < inputs; input += 4) {
      const std::int64_t first = index::stepped_back<std::int64_t>(inputs, 4, input);
      SAMEBITS_UNROLL for (int v = 0; v < kVectors; ++v) {
        add_four_inputs(plan, {weights + v * kLanes * pitch + first, pitch}, first, input - first, kernels[v]);
      }
    }
    SAMEBITS_UNROLL for (int v = 0; v < kVectors; ++v) write_outputs(plan, output + v * kLanes, kernels[v]);
  }
}

// Adds a K block of kDepth inputs to all of a task's sums.
template <int kRows, int kDepth>
SAMEBITS_INLINE void add_k_block(const FewRowsPlan& plan, std::int64_t input, Range outputs, float* sums) {
  const std::int64_t pitch = plan.weights.row_pitch();
  Floats a[kDepth][kRows];
  SAMEBITS_UNROLL for (int k = 0; k < kDepth; ++k) {
    SAMEBITS_UNROLL for (int row = 0; row < kRows; ++row) {
      a[k][row] = broadcast(plan.input[row * plan.weights.inputs + input + k]);
    }
  }
  for (std::int64_t next = outputs.begin; next < outputs.end; next += kLanes, sums += kRows * kLanes) {
    const float* weights =
        plan.weights.data + input * pitch + index::stepped_back<std::int64_t>(outputs.end, kLanes, next);
    SAMEBITS_UNROLL for (int k = 0; k < kDepth; k += 2) prefetch(weights, (kDepth + k + next / kLanes % 2) * pitch);
    MicroKernel<kRows, 1> kernel;
    kernel.load_from(StridedRows{sums, kLanes});
    SAMEBITS_UNROLL for (int k = 0; k < kDepth; ++k) {
      const Floats b = load(weights + k * pitch);
      kernel.step(RegisterOperands{a[k], &b});
    }
    kernel.store_to(StridedOutputRows{sums, kLanes});
  }
}

// An input's weights are a row, so all of a task's sums move along together.
template <int kRows>
void multiply_by_input_rows(const FewRowsPlan plan, Range outputs, float* sums) {
  std::fill_n(sums, kRows * index::round_up<std::int64_t>(outputs.size(), kLanes), 0.0F);
  std::int64_t input = 0;
  for (; input + 4 <= plan.weights.inputs; input += 4) add_k_block<kRows, 4>(plan, input, outputs, sums);
  for (; input < plan.weights.inputs; ++input) add_k_block<kRows, 1>(plan, input, outputs, sums);
  for (std::int64_t next = outputs.begin; next < outputs.end; next += kLanes, sums += kRows * kLanes) {
    MicroKernel<kRows, 1> kernel;
    kernel.load_from(StridedRows{sums, kLanes});
    write_outputs(plan, index::stepped_back<std::int64_t>(outputs.end, kLanes, next), kernel);
  }
}

}  // namespace

void conv_few_rows(const FewRowsPlan& plan, std::int64_t task, float* scratch) {
  static constexpr std::array kByOutputRows{&multiply_by_output_rows<1>, &multiply_by_output_rows<2>,
                                            &multiply_by_output_rows<3>, &multiply_by_output_rows<4>};
  static constexpr std::array kByInputRows{&multiply_by_input_rows<1>, &multiply_by_input_rows<2>,
                                           &multiply_by_input_rows<3>, &multiply_by_input_rows<4>};
  static_assert(kByOutputRows.size() == FewRowsPlan::kMostRows);
  const Range panels = plan.panels.take(task);
  const Range outputs{panels.begin * kPanelChannels,
                      panels.end == plan.panels.count ? plan.weights.outputs : panels.end * kPanelChannels};
  (plan.weights.transposed ? kByInputRows : kByOutputRows)[plan.rows - 1](plan, outputs, scratch);
}

SAMEBITS_TARGET_END
