// The weight gradient where an image is one position, as in a linear layer.
//
// Order: each lane is one weight, and each rounded product is a leaf of its pair tree of the images. A K block of
// images is a subtree of that tree. No product is added to a running total, so the GEMM micro-kernel has no part here,
// and the fused order has the same bits.

#include <algorithm>
#include <cstdint>

#include "fast/blocks/packing.hpp"
#include "fast/blocks/pair_tree.hpp"
#include "fast/gradient/k_block.hpp"
#include "fast/gradient/kernels/results.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

using namespace gradient;
using SAMEBITS_TARGET::add;

// Images whose subtree is added up in registers.
constexpr int kImagesAtOnce = 8;
constexpr std::int64_t kInputPitch = OuterProductPlan::kMostColumns;
constexpr std::int64_t kDyPitch = OuterProductPlan::kDyPitch;

// With 32 registers two output channels can share each load of the input.
constexpr int kRowsAtOnce = kLanes == 16 ? OuterProductPlan::kMostRowsAtOnce : 1;
// A level of a stack holds one row after the other.
constexpr std::int64_t kLevelPitch = kRowsAtOnce * kInputPitch;

// The same columns of those output channels.
struct RowVectors {
  Floats rows[kRowsAtOnce];
};

SAMEBITS_INLINE RowVectors add(RowVectors left, const RowVectors right) {
  SAMEBITS_UNROLL for (int row = 0; row < kRowsAtOnce; ++row) left.rows[row] = add(left.rows[row], right.rows[row]);
  return left;
}

SAMEBITS_INLINE RowVectors load_rows(const float* source) {
  RowVectors vectors;
  SAMEBITS_UNROLL for (int row = 0; row < kRowsAtOnce; ++row) vectors.rows[row] = load(source + row * kInputPitch);
  return vectors;
}

SAMEBITS_INLINE RowVectors add_to(const float* waiting, const RowVectors sum) { return add(load_rows(waiting), sum); }

SAMEBITS_INLINE void put(float* target, const RowVectors vectors) {
  SAMEBITS_UNROLL for (int row = 0; row < kRowsAtOnce; ++row) store(target + row * kInputPitch, vectors.rows[row]);
}

struct LevelLeaves {
  const float* level;

  SAMEBITS_INLINE RowVectors at(int /*leaf*/, std::int64_t column) const { return load_rows(level + column); }
  SAMEBITS_INLINE void move(std::int64_t columns) { level = pointer_barrier(level + columns); }
  static SAMEBITS_INLINE LevelLeaves of_level(const float* level) { return {level}; }
};

// The products of `kLeaves` images of the packed input with their `dy`.
template <int kLeaves>
struct ProductLeaves {
  SAMEBITS_INLINE ProductLeaves(const float* input, const float* dy, std::int64_t image)
      : first(input + image * kInputPitch) {
    SAMEBITS_UNROLL for (int leaf = 0; leaf < kLeaves; ++leaf) {
      SAMEBITS_UNROLL for (int row = 0; row < kRowsAtOnce; ++row) {
        factors[leaf][row] = broadcast(dy[(image + leaf) * kDyPitch + row]);
      }
    }
  }

  SAMEBITS_INLINE RowVectors at(int leaf, std::int64_t column) const {
    Floats x = load(first + leaf * kInputPitch + column);
    if constexpr (kRowsAtOnce > 1) value_barrier(x);
    RowVectors products;
    SAMEBITS_UNROLL for (int row = 0; row < kRowsAtOnce; ++row) products.rows[row] = mul(factors[leaf][row], x);
    return products;
  }
  SAMEBITS_INLINE void move(std::int64_t columns) { first = pointer_barrier(first + columns); }
  static SAMEBITS_INLINE LevelLeaves of_level(const float* level) { return {level}; }

  const float* first;
  Floats factors[kLeaves][kRowsAtOnce];
};

// One leaf: the sum of a full K block, from its last quarter and the two subtrees that wait for it.
struct KBlockLeaf {
  ProductLeaves<kImagesAtOnce> last_quarter;
  const float* waiting;

  SAMEBITS_INLINE RowVectors at(int /*leaf*/, std::int64_t column) const {
    return add_to(waiting + column,
                  add_to(waiting + kLevelPitch + column, subtree_sum<kImagesAtOnce>(last_quarter, 0, column)));
  }
  SAMEBITS_INLINE void move(std::int64_t columns) {
    last_quarter.move(columns);
    waiting = pointer_barrier(waiting + columns);
  }
  static SAMEBITS_INLINE LevelLeaves of_level(const float* level) { return {level}; }
};

// A K block of images, as those output channels see it.
struct PackedImages {
  const float* input;
  const float* dy;
  std::int64_t columns;
  RowStack inner;  // For the subtrees within the K block.

  // Carries out `step` for the sum of a full K block.
  SAMEBITS_INLINE void push_full(const RowStack stack, const Step step) const {
    using Quarter = ProductLeaves<kImagesAtOnce>;
    static_assert(OuterProductPlan::kBlockImages == 4 * kImagesAtOnce);
    push_with_carries<kImagesAtOnce, kCacheLineFloats, 0>(Quarter(input, dy, 0), inner, 0, columns);
    push_with_carries<kImagesAtOnce, kCacheLineFloats, 1>(Quarter(input, dy, kImagesAtOnce), inner, 1, columns);
    push_with_carries<kImagesAtOnce, kCacheLineFloats, 0>(Quarter(input, dy, 2 * kImagesAtOnce), inner, 1, columns);
    push_leaves<1, kCacheLineFloats>(KBlockLeaf{Quarter(input, dy, 3 * kImagesAtOnce), inner.first}, stack, step,
                                     columns);
  }

  // Sums a shorter K block into the first level of `inner`, in the largest subtrees that fit.
  template <int kLeaves = kImagesAtOnce>
  SAMEBITS_INLINE void sum_short(std::int64_t images, PairTree tree) const {
    while (tree.taken() + kLeaves <= images) {
      const ProductLeaves<kLeaves> leaves(input, dy, tree.taken());
      push_leaves<kLeaves, kCacheLineFloats>(leaves, inner, tree.push(kLeaves), columns);
    }
    if constexpr (kLeaves > 1) sum_short<kLeaves / 2>(images, tree);
  }
};

// Rows that lie a power of two apart would evict each other from the cache, so the kernel works on a copy.
void pack(const StridedRows source, std::int64_t images, std::int64_t columns, const StridedOutputRows target) {
  pack_neighbours(source, images, columns, target, index::round_up(columns, kCacheLineFloats));
}

}  // namespace

void weight_grad_rows(const OuterProductPlan& plan, std::int64_t task, float* scratch) {
  constexpr std::int64_t kImages = OuterProductPlan::kBlockImages;
  const Block block = plan.tiling.block(task);
  const std::int64_t outputs = plan.tiling.rows.count;
  const std::int64_t inputs = plan.tiling.columns.count;
  const std::int64_t columns = block.columns.size();
  const StridedRows whole_input{plan.input + block.columns.begin, inputs};
  const StridedRows whole_dy{plan.dy + block.rows.begin, outputs};
  float* const input = scratch;
  float* const dy = input + kImages * kInputPitch;
  float* const block_sums = dy + kImages * kDyPitch;
  float* const stacks = block_sums + OuterProductPlan::kLevelsInBlock * kLevelPitch;

  for (PairTree k_blocks(index::ceil_div(block.images.size(), kImages)); !k_blocks.finished();) {
    const std::int64_t first = block.images.begin + k_blocks.taken() * kImages;
    const std::int64_t images = std::min(kImages, block.images.end - first);
    pack({whole_input[first], inputs}, images, columns, {input, kInputPitch});
    pack({whole_dy[first], outputs}, images, block.rows.size(), {dy, kDyPitch});
    const Step among_blocks = k_blocks.push();
    NextOperands next_operands;
    if (!k_blocks.finished()) {
      const std::int64_t next = first + kImages;
      const std::int64_t count = std::min(kImages, block.images.end - next);
      next_operands = {{whole_input[next], {columns, {count, inputs}}},
                       {whole_dy[next], {block.rows.size(), {count, outputs}}},
                       index::ceil_div<std::int64_t>(block.rows.size(), kRowsAtOnce)};
    }
    for (std::int64_t row = 0; row < block.rows.size(); row += kRowsAtOnce) {
      const PackedImages packed{input, dy + row, columns, {block_sums, kLevelPitch}};
      const RowStack stack{plan.stack_pitch == 0 ? block_sums : stacks + row * plan.stack_pitch, kLevelPitch};
      next_operands.take_turn();
      if (images == kImages) {
        packed.push_full(stack, among_blocks);
      } else {
        packed.sum_short(images, PairTree(images));
        if (plan.stack_pitch != 0) push_leaves<1>(LevelLeaves{block_sums}, stack, among_blocks, columns);
      }
      for (int next = 0; k_blocks.finished() && next < kRowsAtOnce && row + next < block.rows.size(); ++next) {
        float* const output = block.output + (row + next) * inputs;
        for (std::int64_t at = 0; at < columns; at += kCacheLineFloats) prefetch(output, at + 2 * kRowsAtOnce * inputs);
        write_row(stack.first + next * kInputPitch, output, columns);
      }
    }
  }
}

SAMEBITS_TARGET_END
