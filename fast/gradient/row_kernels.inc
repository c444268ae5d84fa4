// The kernels whose leaves are whole rows: gradients where an image is one position, and the merge of partials.
// Each lane is one gradient element and goes through the pair tree of the images, so no addition changes its operands.

namespace {

// Images whose subtree is added up in registers.
constexpr int kImagesAtOnce = 8;

// The products of `kLeaves` rows with a factor for each.
template <int kLeaves>
struct ScaledRowTerms {
  StridedRows rows;
  Floats factors[kLeaves];

  SAMEBITS_INLINE Floats at(int row, std::int64_t column) const { return factors[row] * load(rows[row] + column); }
};

// Pushes images from `image` up to `end` for one output channel, in the largest subtrees that fit.
template <int kLeaves>
SAMEBITS_INLINE void push_products(const StridedRows input, const StridedRows dy, std::int64_t image, std::int64_t end,
                                   PairTree& tree, const RowStack stack, std::int64_t columns) {
  for (; image + kLeaves <= end; image += kLeaves) {
    ScaledRowTerms<kLeaves> terms;
    terms.rows = {input[image], input.stride};
    SAMEBITS_UNROLL for (int leaf = 0; leaf < kLeaves; ++leaf) terms.factors[leaf] = broadcast(*dy[image + leaf]);
    push_terms<kLeaves>(terms, stack, tree.push(kLeaves), columns);
  }
  if constexpr (kLeaves > 1) push_products<kLeaves / 2>(input, dy, image, end, tree, stack, columns);
}

// Rows that lie a power of two apart would evict each other from the cache, so the kernel works on a copy.
void copy_rows(const StridedRows source, std::int64_t rows, std::int64_t columns, float* target, std::int64_t pitch) {
  for (std::int64_t row = 0; row < rows; ++row, target += pitch) {
    std::int64_t column = 0;
    for (; column + kLanes <= columns; column += kLanes) store(target + column, load(source[row] + column));
    if (column < columns) store(target + column, load_first(source[row] + column, columns - column));
  }
}

}  // namespace

void bias_grad_rows(const BiasJob& job, std::int64_t task, float* scratch) {
  const Block block = job.tiling.block(task);
  const std::int64_t channels = job.tiling.columns.count;
  const std::int64_t columns = block.columns.size();
  const StridedRows dy{job.dy + block.images.begin * channels + block.columns.begin, channels};
  const RowStack stack{scratch, job.pitch};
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

void weight_grad_rows(const OuterProductJob& job, std::int64_t task, float* scratch) {
  constexpr std::int64_t kChunk = OuterProductJob::kImagesPerChunk;
  const Block block = job.tiling.block(task);
  const std::int64_t outputs = job.tiling.rows.count;
  const std::int64_t inputs = job.tiling.columns.count;
  const std::int64_t columns = block.columns.size();
  float* const input = scratch;
  float* const dy = input + kChunk * job.pitch;
  float* const stacks = dy + kChunk * job.dy_pitch;
  const std::int64_t stack_pitch = block.images.size() > kChunk ? job.levels * job.pitch : 0;

  for (PairTree tree(block.images.size()); !tree.finished();) {
    const std::int64_t first = block.images.begin + tree.taken();
    const std::int64_t images = index::smaller(kChunk, block.images.end - first);
    copy_rows({job.input + first * inputs + block.columns.begin, inputs}, images, columns, input, job.pitch);
    copy_rows({job.dy + first * outputs + block.rows.begin, outputs}, images, block.rows.size(), dy, job.dy_pitch);
    const PairTree before = tree;
    for (std::int64_t row = 0; row < block.rows.size(); ++row) {
      const RowStack stack{stacks + row * stack_pitch, job.pitch};
      tree = before;
      push_products<kImagesAtOnce>({input, job.pitch}, {dy + row, job.dy_pitch}, 0, images, tree, stack, columns);
      if (tree.finished()) write_row(stack.level(0), block.output + row * inputs, columns);
    }
  }
}

void merge_subtrees(const MergeJob& job, std::int64_t task, float* scratch) {
  const Block block = job.tiling.block(task);
  const RowStack stack{scratch, job.pitch};
  for (const MergeStep& next : job.steps) {
    push_rows<1>({next.subtree + block.columns.begin, 0}, stack, next.step, block.columns.size());
  }
  for (int result = 0; result < job.results; ++result) {
    write_row(stack.level(result), block.output + result * job.tiling.columns.count, block.columns.size());
  }
}
