// The weight gradient where an image is one position. Each lane is one weight, and each rounded product is a leaf of
// its pair tree of the images. A chunk of images is a subtree of that tree.

namespace {

constexpr std::int64_t kInputPitch = OuterProductJob::kMostColumns;
constexpr std::int64_t kDyPitch = OuterProductJob::kDyPitch;

// With 32 registers two output channels can share each load of the input.
constexpr int kRowsAtOnce = kIsWide ? OuterProductJob::kMostRowsAtOnce : 1;
// A level of a stack holds one row after the other.
constexpr std::int64_t kLevelPitch = kRowsAtOnce * kInputPitch;

// The same columns of those output channels.
struct RowVectors {
  Floats rows[kRowsAtOnce];
};

SAMEBITS_INLINE RowVectors operator+(RowVectors left, const RowVectors right) {
  SAMEBITS_UNROLL for (int row = 0; row < kRowsAtOnce; ++row) left.rows[row] += right.rows[row];
  return left;
}

SAMEBITS_INLINE RowVectors load_rows(const float* source) {
  RowVectors vectors;
  SAMEBITS_UNROLL for (int row = 0; row < kRowsAtOnce; ++row) vectors.rows[row] = load(source + row * kInputPitch);
  return vectors;
}

SAMEBITS_INLINE RowVectors add_to(const float* waiting, const RowVectors sum) { return load_rows(waiting) + sum; }

SAMEBITS_INLINE void put(float* target, const RowVectors vectors) {
  SAMEBITS_UNROLL for (int row = 0; row < kRowsAtOnce; ++row) store(target + row * kInputPitch, vectors.rows[row]);
}

struct LevelTerms {
  const float* level;

  SAMEBITS_INLINE RowVectors at(int /*leaf*/, std::int64_t column) const { return load_rows(level + column); }
  SAMEBITS_INLINE void move(std::int64_t columns) { level = in_register(level + columns); }
  static SAMEBITS_INLINE LevelTerms of_level(const float* level) { return {level}; }
};

// The products of `kLeaves` images of the copied input with their `dy`.
template <int kLeaves>
struct ProductTerms {
  SAMEBITS_INLINE ProductTerms(const float* input, const float* dy, std::int64_t image)
      : first(input + image * kInputPitch) {
    SAMEBITS_UNROLL for (int leaf = 0; leaf < kLeaves; ++leaf) {
      SAMEBITS_UNROLL for (int row = 0; row < kRowsAtOnce; ++row) {
        factors[leaf][row] = broadcast(dy[(image + leaf) * kDyPitch + row]);
      }
    }
  }

  SAMEBITS_INLINE RowVectors at(int leaf, std::int64_t column) const {
    Floats x = load(first + leaf * kInputPitch + column);
    if constexpr (kRowsAtOnce > 1) settle(x);
    RowVectors products;
    SAMEBITS_UNROLL for (int row = 0; row < kRowsAtOnce; ++row) products.rows[row] = factors[leaf][row] * x;
    return products;
  }
  SAMEBITS_INLINE void move(std::int64_t columns) { first = in_register(first + columns); }
  static SAMEBITS_INLINE LevelTerms of_level(const float* level) { return {level}; }

  const float* first;
  Floats factors[kLeaves][kRowsAtOnce];
};

// One leaf: the sum of a full chunk, from its last quarter and the two subtrees that wait for it.
struct ChunkSumTerms {
  ProductTerms<kImagesAtOnce> last_quarter;
  const float* waiting;

  SAMEBITS_INLINE RowVectors at(int /*leaf*/, std::int64_t column) const {
    return add_to(waiting + column,
                  add_to(waiting + kLevelPitch + column, pair_tree<kImagesAtOnce>(last_quarter, 0, column)));
  }
  SAMEBITS_INLINE void move(std::int64_t columns) {
    last_quarter.move(columns);
    waiting = in_register(waiting + columns);
  }
  static SAMEBITS_INLINE LevelTerms of_level(const float* level) { return {level}; }
};

// A chunk of images, as those output channels see it.
struct RowChunk {
  const float* input;
  const float* dy;
  std::int64_t columns;
  RowStack inner;  // For the subtrees within the chunk.

  // Carries out `step` for the sum of a full chunk.
  SAMEBITS_INLINE void push_full(const RowStack stack, const Step step) const {
    using Quarter = ProductTerms<kImagesAtOnce>;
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
      const ProductTerms<kLeaves> terms(input, dy, tree.taken());
      push_terms<kLeaves, kScratchLine>(terms, inner, tree.push(kLeaves), columns);
    }
    if constexpr (kLeaves > 1) sum_short<kLeaves / 2>(images, tree);
  }
};

// Rows that lie a power of two apart would evict each other from the cache, so the kernel works on a copy.
void copy_rows(const StridedRows source, std::int64_t rows, std::int64_t columns, float* target, std::int64_t pitch) {
  for (std::int64_t row = 0; row < rows; ++row, target += pitch) {
    std::int64_t column = 0;
    for (; column + kLanes <= columns; column += kLanes) {
      store(in_register(target + column), load(source[row] + column));
    }
    for (; column % kScratchLine != 0 || column < columns; column += kLanes) {
      store(target + column, column < columns ? load_first(source[row] + column, columns - column) : Floats{});
    }
  }
}

}  // namespace

void weight_grad_rows(const OuterProductJob& job, std::int64_t task, float* scratch) {
  constexpr std::int64_t kChunk = OuterProductJob::kImagesPerChunk;
  const Block block = job.tiling.block(task);
  const std::int64_t outputs = job.tiling.rows.count;
  const std::int64_t inputs = job.tiling.columns.count;
  const std::int64_t columns = block.columns.size();
  float* const input = scratch;
  float* const dy = input + kChunk * kInputPitch;
  float* const chunk_sums = dy + kChunk * kDyPitch;
  float* const stacks = chunk_sums + OuterProductJob::kLevelsInChunk * kLevelPitch;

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
      const std::int64_t turns = index::ceil_div<std::int64_t>(block.rows.size(), 2 * kRowsAtOnce);
      lookaheads = {
          Lookahead({{job.input + next * inputs + block.columns.begin, inputs}, count, columns}, turns),
          Lookahead({{job.dy + next * outputs + block.rows.begin, outputs}, count, block.rows.size()}, turns)};
    }
    for (std::int64_t row = 0; row < block.rows.size(); row += kRowsAtOnce) {
      const RowChunk chunk{input, dy + row, columns, {chunk_sums, kLevelPitch}};
      const RowStack stack{job.stack_pitch == 0 ? chunk_sums : stacks + row * job.stack_pitch, kLevelPitch};
      lookaheads[row / kRowsAtOnce % 2].take_turn();
      if (images == kChunk) {
        chunk.push_full(stack, among_chunks);
      } else {
        chunk.sum_short(images, PairTree(images));
        if (job.stack_pitch != 0) push_terms<1>(LevelTerms{chunk_sums}, stack, among_chunks, columns);
      }
      for (int next = 0; chunks.finished() && next < kRowsAtOnce && row + next < block.rows.size(); ++next) {
        float* const output = block.output + (row + next) * inputs;
        for (std::int64_t at = 0; at < columns; at += kScratchLine) prefetch(output, at + 2 * kRowsAtOnce * inputs);
        write_row(stack.first + next * kInputPitch, output, columns);
      }
    }
  }
}
