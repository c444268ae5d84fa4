// The kernels whose leaves are whole rows: the bias gradient where an image is one position, and the merge of partials.
// Each lane is one gradient element and goes through the pair tree of the images, so no addition changes its operands.

#include <cstdint>

#include "fast/blocks/pair_tree.hpp"
#include "fast/gradient/kernels/results.hpp"
#include "fast/gradient/plan.hpp"

SAMEBITS_TARGET_BEGIN

using namespace gradient;

void bias_grad_rows(const BiasPlan& plan, std::int64_t task, float* scratch) {
  constexpr int kImagesAtOnce = 8;  // Their subtree is added up in registers.
  const Block block = plan.tiling.block(task);
  const std::int64_t channels = plan.tiling.columns.count;
  const std::int64_t columns = block.columns.size();
  const StridedRows dy{plan.dy + block.images.begin * channels + block.columns.begin, channels};
  const RowStack stack{scratch, plan.pitch};
  for (PairTree tree(block.images.size()); !tree.finished();) {
    const StridedRows next{dy[tree.taken()], channels};
    if (tree.taken() + kImagesAtOnce <= block.images.size()) {
      push_rows<kImagesAtOnce>(next, stack, tree.push(kImagesAtOnce), columns);
    } else {
      push_rows<1>(next, stack, tree.push(), columns);
    }
  }
  write_row(stack.level(0), block.output, columns);
}

void merge_subtrees(const MergePlan& plan, std::int64_t task, float* scratch) {
  const Block block = plan.tiling.block(task);
  const RowStack stack{scratch, plan.pitch};
  for (const MergeStep& next : plan.steps) {
    push_rows<1>({next.subtree + block.columns.begin, 0}, stack, next.step, block.columns.size());
  }
  for (int result = 0; result < plan.results; ++result) {
    write_row(stack.level(result), block.output + result * plan.tiling.columns.count, block.columns.size());
  }
}

SAMEBITS_TARGET_END
