// The kernels whose leaves are whole rows: the bias gradient where an image is one run, and the merge of partials.
// Each lane is one gradient element and goes through the pair tree of the images, so no addition changes its operands.

#include <algorithm>
#include <cstdint>

#include "fast/blocks/packing.hpp"
#include "fast/blocks/pair_tree.hpp"
#include "fast/blocks/row_reduction.hpp"
#include "fast/gradient/kernels/results.hpp"
#include "fast/gradient/plan.hpp"

SAMEBITS_TARGET_BEGIN

using namespace gradient;

namespace {

// Lane `j` is the pair tree of the `j`th kLeaves floats.
template <int kLeaves>
SAMEBITS_INLINE Floats neighbouring_subtrees(const float* leaves) {
  if constexpr (kLeaves == 1) {
    return load(leaves);
  } else {
    const Floats left = neighbouring_subtrees<kLeaves / 2>(leaves);
    const Floats right = neighbouring_subtrees<kLeaves / 2>(leaves + kLeaves / 2 * kLanes);
    return add(evens(left, right), odds(left, right));
  }
}

// Writes the sums of some images' runs, or of equal subtrees of them, and returns how many.
std::int64_t make_leaves(const StridedRows runs, std::int64_t images, std::int64_t positions, float* leaves) {
  constexpr std::int64_t kSubtree = 16;
  if (runs.stride == 1 && images % (kSubtree * kLanes) == 0) {
    for (std::int64_t leaf = 0; leaf < images / kSubtree; leaf += kLanes) {
      store(leaves + leaf, neighbouring_subtrees<kSubtree>(runs.first + leaf * kSubtree));
    }
    return images / kSubtree;
  }
  for (std::int64_t image = 0; image < images; image += kLanes) {
    Floats sum{};
    if (image + kLanes > images) {
      fold_rows<1>(LaneRows::of(runs, image, images).rows, 0, positions, &sum);
    } else if (runs.stride > 1) {
      fold_rows<1>(StridedRows{runs[image], runs.stride}, 0, positions, &sum);
    } else {
      sum = load(runs[image]);
    }
    store(leaves + image, sum);
  }
  return images;
}

}  // namespace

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

// For few channels, and images of one run. A lane sums the run of one image. The sums of a batch of images are then
// the leaves of one subtree, which is added with lanes across its pairs.
void bias_grad_images(const BiasPlan& plan, std::int64_t task, float* scratch) {
  constexpr std::int64_t kBatch = BiasPlan::kImagesPerBatch;
  const Block block = plan.tiling.block(task);
  const std::int64_t channels = plan.tiling.columns.count;
  const std::int64_t image_floats = channels * plan.positions;
  const RowStack stack{scratch, plan.pitch};
  float* const subtree = stack.level(plan.levels);
  float* const leaves = subtree + plan.pitch;
  std::fill_n(subtree, plan.pitch + std::min(kBatch, block.images.size()) + 2 * kLanes, 0.0F);
  for (PairTree batches(index::ceil_div(block.images.size(), kBatch)); !batches.finished();) {
    const Range images = index::tile_of(block.images.size(), kBatch, batches.taken());
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      const float* const first =
          plan.dy + (block.images.begin + images.begin) * image_floats + channel * plan.positions;
      subtree[channel] =
          pair_tree_of_row(leaves, make_leaves({first, image_floats}, images.size(), plan.positions, leaves), leaves);
    }
    push_leaves<1>(RowLeaves{{subtree, 0}}, stack, batches.push(), channels);
  }
  write_row(stack.level(0), block.output, channels);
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
