// The kernels whose leaves are whole rows: gradients where an image is one position, and the merge of partials.
// Each lane is one gradient element and goes through the pair tree of the images, so no addition changes its operands.

namespace {

// Images whose subtree is added up in registers.
constexpr int kImagesAtOnce = 8;

constexpr std::int64_t kInputPitch = OuterProductJob::kMostColumns;
constexpr std::int64_t kDyPitch = OuterProductJob::kDyPitch;

// The products of `kLeaves` rows of the copied input with a factor for each.
template <int kLeaves>
struct ScaledRowTerms {
  SAMEBITS_INLINE ScaledRowTerms(const float* input, const float* dy, std::int64_t image)
      : first(input + image * kInputPitch) {
    SAMEBITS_UNROLL for (int leaf = 0; leaf < kLeaves; ++leaf) factors[leaf] = broadcast(dy[(image + leaf) * kDyPitch]);
  }

  SAMEBITS_INLINE Floats at(int row, std::int64_t column) const {
    return factors[row] * load(first + row * kInputPitch + column);
  }
  SAMEBITS_INLINE void move(std::int64_t columns) { first = in_register(first + columns); }

  const float* first;
  Floats factors[kLeaves];
};

// One row: the sum of a full chunk, from its last quarter and the two subtrees that wait for it.
struct ChunkSumTerms {
  ScaledRowTerms<kImagesAtOnce> last_quarter;
  const float* waiting;

  SAMEBITS_INLINE Floats at(int /*row*/, std::int64_t column) const {
    return load(waiting + column) +
           (load(waiting + kInputPitch + column) + pair_tree<kImagesAtOnce>(last_quarter, 0, column));
  }
  SAMEBITS_INLINE void move(std::int64_t columns) {
    last_quarter.move(columns);
    waiting = in_register(waiting + columns);
  }
};

// A chunk of images, as one output channel sees it.
struct RowChunk {
  const float* input;
  const float* dy;
  std::int64_t columns;
  RowStack inner;  // For the subtrees within the chunk.

  // Carries out `step` for the sum of a full chunk.
  SAMEBITS_INLINE void push_full(const RowStack stack, const Step step) const {
    using Quarter = ScaledRowTerms<kImagesAtOnce>;
    static_assert(OuterProductJob::kImagesPerChunk == 4 * kImagesAtOnce);
    push_with_carries<kImagesAtOnce, kScratchLine, 0>(Quarter(input, dy, 0), inner, 0, columns);
    push_with_carries<kImagesAtOnce, kScratchLine, 1>(Quarter(input, dy, kImagesAtOnce), inner, 1, columns);
    push_with_carries<kImagesAtOnce, kScratchLine, 0>(Quarter(input, dy, 2 * kImagesAtOnce), inner, 1, columns);
    push_terms<1, kScratchLine>(ChunkSumTerms{Quarter(input, dy, 3 * kImagesAtOnce), inner.first}, stack, step,
                                columns);
  }

  // Sums a shorter chunk into the first level of `inner`, in the largest subtrees that fit.
  template <int kLeaves = kImagesAtOnce>
  SAMEBITS_INLINE void sum_short(std::int64_t images, PairTree tree) const {
    while (tree.taken() + kLeaves <= images) {
      const ScaledRowTerms<kLeaves> terms(input, dy, tree.taken());
      push_terms<kLeaves, kScratchLine>(terms, inner, tree.push(kLeaves), columns);
    }
    if constexpr (kLeaves > 1) sum_short<kLeaves / 2>(images, tree);
  }
};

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
      const RowChunk chunk{input, dy + row, columns, {chunk_sums, kInputPitch}};
      const RowStack stack{job.stack_pitch == 0 ? chunk_sums : stacks + row * job.stack_pitch, kInputPitch};
      lookaheads[row % 2].take_turn();
      if (images == kChunk) {
        chunk.push_full(stack, among_chunks);
      } else {
        chunk.sum_short(images, PairTree(images));
        if (job.stack_pitch != 0) push_terms<1>(RowTerms{{chunk_sums, 0}}, stack, among_chunks, columns);
      }
      if (!chunks.finished()) continue;
      float* const output = block.output + row * inputs;
      for (std::int64_t at = 0; at < columns; at += kScratchLine) prefetch(output, at + 2 * inputs);
      write_row(stack.first, output, columns);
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
