// The kernels whose leaves are whole rows: gradients where an image is one position, and the merge of partials.
// Each lane is one gradient element and goes through the pair tree of the images, so no addition changes its operands.

namespace {

// Images whose subtree is added up in registers.
constexpr int kImagesAtOnce = 8;

constexpr std::int64_t kInputPitch = OuterProductJob::kMostColumns;
constexpr std::int64_t kDyPitch = OuterProductJob::kMostRows;

// The products of `kLeaves` rows of the copied input with a factor for each.
template <int kLeaves>
struct ScaledRowTerms {
  const float* first;
  Floats factors[kLeaves];

  SAMEBITS_INLINE Floats at(int row, std::int64_t column) const {
    return factors[row] * load(first + row * kInputPitch + column);
  }
  SAMEBITS_INLINE void move(std::int64_t columns) { first = in_register(first + columns); }
};

// Pushes images from `image` up to `end` for one output channel, in the largest subtrees that fit.
template <int kLeaves>
SAMEBITS_INLINE void push_products(const float* input, const float* dy, std::int64_t image, std::int64_t end,
                                   const Step* steps, float* stack, std::int64_t columns) {
  for (; image + kLeaves <= end; image += kLeaves) {
    ScaledRowTerms<kLeaves> terms;
    terms.first = input + image * kInputPitch;
    SAMEBITS_UNROLL for (int leaf = 0; leaf < kLeaves; ++leaf) {
      terms.factors[leaf] = broadcast(dy[(image + leaf) * kDyPitch]);
    }
    push_terms<kLeaves, kScratchLine>(terms, {stack, kInputPitch}, *steps++, columns);
  }
  if constexpr (kLeaves > 1) push_products<kLeaves / 2>(input, dy, image, end, steps, stack, columns);
}

// Rows that lie a power of two apart would evict each other from the cache, so the kernel works on a copy.
void copy_rows(const StridedRows source, std::int64_t rows, std::int64_t columns, float* target, std::int64_t pitch) {
  for (std::int64_t row = 0; row < rows; ++row, target += pitch) {
    std::int64_t column = 0;
    for (; column + kLanes <= columns; column += kLanes)
      store(in_register(target + column), load(source[row] + column));
    for (; column % kScratchLine != 0 || column < columns; column += kLanes) {
      store(target + column, column < columns ? load_first(source[row] + column, columns - column) : Floats{});
    }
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
  float* const dy = input + kChunk * kInputPitch;
  float* const chunk_sums = dy + kChunk * kDyPitch;
  float* const stacks = chunk_sums + OuterProductJob::kLevelsInChunk * kInputPitch;

  for (PairTree chunks(index::ceil_div(block.images.size(), kChunk)); !chunks.finished();) {
    const std::int64_t first = block.images.begin + chunks.taken() * kChunk;
    const std::int64_t images = index::smaller(kChunk, block.images.end - first);
    copy_rows({job.input + first * inputs + block.columns.begin, inputs}, images, columns, input, kInputPitch);
    copy_rows({job.dy + first * outputs + block.rows.begin, outputs}, images, block.rows.size(), dy, kDyPitch);
    Step steps[kChunk];
    Step* step = steps;
    PairTree tree(images);
    for (std::int64_t leaves = kImagesAtOnce; !tree.finished(); leaves /= 2) {
      while (tree.taken() + leaves <= images) *step++ = tree.push(leaves);
    }
    const Step among_chunks = chunks.push();
    std::array<Lookahead, 2> lookaheads;
    if (!chunks.finished()) {
      const std::int64_t next = first + kChunk;
      const std::int64_t count = index::smaller(kChunk, block.images.end - next);
      const std::int64_t turns = index::ceil_div<std::int64_t>(block.rows.size(), 2);
      lookaheads = {
          Lookahead({{job.input + next * inputs + block.columns.begin, inputs}, count, columns}, turns),
          Lookahead({{job.dy + next * outputs + block.rows.begin, outputs}, count, block.rows.size()}, turns)};
    }
    for (std::int64_t row = 0; row < block.rows.size(); ++row) {
      float* const output = block.output + row * inputs;
      if (chunks.finished()) {
        for (std::int64_t at = 0; at < columns; at += kScratchLine) prefetch(output, at + inputs);
      }
      lookaheads[row % 2].take_turn();
      push_products<kImagesAtOnce>(input, dy + row, 0, images, steps, chunk_sums, columns);
      float* const stack = job.stack_pitch == 0 ? chunk_sums : stacks + row * job.stack_pitch;
      if (stack != chunk_sums)
        push_terms<1, kScratchLine>(RowTerms{{chunk_sums, 0}}, {stack, kInputPitch}, among_chunks, columns);
      if (chunks.finished()) write_row(stack, output, columns);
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
