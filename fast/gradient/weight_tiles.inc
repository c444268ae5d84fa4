// The arithmetic of the weight gradient. Each lane of a register tile is one weight. It adds the rounded products
// `dy * x` of a run left to right from +0.0, those in the padding included, and hands the sum to its own stack as the
// traversal says. A run that a chunk cuts is stored and loaded again, never restarted.

namespace {

// Consecutive positions of one run whose `x` lie evenly spaced.
struct Stretch {
  std::int64_t positions;
  std::int64_t advance;  // In floats, from its first `x` to the next stretch's.
};

// The part of a run that lies in the current chunk.
struct Piece {
  const Stretch* end;  // It begins where the piece before it ends.
  bool resumes;
  Step step;
};

// A chunk, ready for any tile.
struct ChunkTerms {
  const float* dy;  // A panel's rows for each position.
  const float* input;
  std::int64_t step;  // In floats, from one `x` of a stretch to the next.
  std::int64_t level_pitch;
  int piece_count;
  Piece pieces[WeightJob::kChunkPositions];
  Stretch stretches[WeightJob::kChunkPositions];
};

// Cuts a chunk's positions, in order, into stretches.
class StretchCutter {
 public:
  StretchCutter(const WeightJob& job, const Chunk& chunk, Stretch* stretches)
      : next_(stretches),
        step_(job.position_step()),
        line_positions_(chunk.columns.size()),
        line_step_(index::patch_cell<std::int64_t>(job.height.patch, 1, 0) * job.row_pitch),
        lines_(chunk.rows.size()),
        image_step_(job.image_pitch) {
    if (line_step_ == line_positions_ * step_) line_positions_ *= std::exchange(lines_, 1);
  }

  // Returns the end of the stretches so far.
  const Stretch* cut(std::int64_t positions) {
    while (positions > 0) {
      const std::int64_t count = index::smaller(positions, line_positions_ - position_);
      std::int64_t advance = count * step_;
      positions -= count;
      position_ += count;
      if (position_ == line_positions_) {
        advance += line_step_ - std::exchange(position_, 0) * step_;
        if (++line_ == lines_) advance += image_step_ - std::exchange(line_, 0) * line_step_;
      }
      *next_++ = {count, advance};
    }
    return next_;
  }

  // No pointer should step out of the input.
  void finish() { next_[-1].advance = 0; }

 private:
  Stretch* next_;
  std::int64_t step_;
  std::int64_t line_positions_;
  std::int64_t line_step_;
  std::int64_t lines_;
  std::int64_t image_step_;
  std::int64_t position_ = 0;
  std::int64_t line_ = 0;
};

// Moves `traversal` past the runs that end in `chunk`.
void cut_into_pieces(const WeightJob& job, const Chunk& chunk, Traversal& traversal, ChunkTerms& terms) {
  const std::int64_t first = chunk.first_position(job);
  StretchCutter cutter(job, chunk, terms.stretches);
  terms.piece_count = 0;
  for (std::int64_t left = chunk.images.size() * chunk.positions_per_image(); left > 0;) {
    const Range run = traversal.run();
    const std::int64_t begin = terms.piece_count == 0 ? first : run.begin;
    const bool ends = run.end - begin <= left;
    const std::int64_t positions = ends ? run.end - begin : left;
    const Step step = ends ? traversal.finish_run() : Step{traversal.depth(), traversal.depth()};
    terms.pieces[terms.piece_count++] = {cutter.cut(positions), begin > run.begin, step};
    left -= positions;
  }
  cutter.finish();
}

// A step that is known only when the kernel runs.
constexpr int kAnyStep = 0;

// A tile of `kColumns` columns by `kVectors` vectors of rows. With `kSharedInput` all rows read the same `x`.
template <int kColumns, int kVectors, bool kSharedInput, int kStep>
struct Tile {
  static constexpr int kRows = kVectors * kLanes;
  static constexpr int kSums = kColumns * kVectors;
  static constexpr int kUnrolled = kStep == kAnyStep ? 1 : 8;

  static SAMEBITS_INLINE void add_position(const float* dy, const float* const* taps, int position, Floats* sums) {
    Floats factors[kVectors];
    SAMEBITS_UNROLL for (int vector = 0; vector < kVectors; ++vector) {
      factors[vector] = load(dy + position * kRows + vector * kLanes);
    }
    SAMEBITS_UNROLL for (int column = 0; column < kColumns; ++column) {
      const float* const cell = taps[column] + position * kStep;
      SAMEBITS_UNROLL for (int vector = 0; vector < kVectors; ++vector) {
        sums[column * kVectors + vector] +=
            kSharedInput ? times_float(factors[vector], *cell) : factors[vector] * load(cell);
      }
    }
  }

  static SAMEBITS_INLINE void move(const float** taps, std::int64_t floats) {
    SAMEBITS_UNROLL for (int column = 0; column < kColumns; ++column) taps[column] = in_register(taps[column] + floats);
  }

  static SAMEBITS_INLINE void add_stretch(Stretch stretch, std::int64_t step, const float*& dy, const float** taps,
                                          Floats* sums) {
    for (;; stretch.positions -= kUnrolled, stretch.advance -= kUnrolled * step) {
      SAMEBITS_UNROLL for (int position = 0; position < kUnrolled; ++position) {
        add_position(dy, taps, position, sums);
        if (stretch.positions == position + 1) {
          dy += stretch.positions * kRows;
          return move(taps, stretch.advance);
        }
      }
      dy = in_register(dy + kUnrolled * kRows);
      move(taps, kUnrolled * step);
    }
  }

  [[gnu::noinline]] static void add_chunk(const ChunkTerms& terms, const std::int64_t* tap_offsets, float* stack) {
    const float* taps[kColumns];
    SAMEBITS_UNROLL for (int column = 0; column < kColumns; ++column) taps[column] = terms.input + tap_offsets[column];
    const std::int64_t step = kStep == kAnyStep ? terms.step : kStep;
    const float* dy = terms.dy;
    const Stretch* stretch = terms.stretches;
    for (int index = 0; index < terms.piece_count; ++index) {
      const Piece& piece = terms.pieces[index];
      float* level = stack + piece.step.top * terms.level_pitch;
      Floats sums[kSums];
      SAMEBITS_UNROLL for (int sum = 0; sum < kSums; ++sum) sums[sum] = Floats{};
      if (piece.resumes) {
        SAMEBITS_UNROLL for (int sum = 0; sum < kSums; ++sum) sums[sum] = load(level + sum * kLanes);
      }
      do {
        add_stretch(*stretch, step, dy, taps, sums);
      } while (++stretch != piece.end);
      for (int top = piece.step.top; top > piece.step.into; --top) {
        level -= terms.level_pitch;
        SAMEBITS_UNROLL for (int sum = 0; sum < kSums; ++sum) sums[sum] = load(level + sum * kLanes) + sums[sum];
      }
      SAMEBITS_UNROLL for (int sum = 0; sum < kSums; ++sum) store(level + sum * kLanes, sums[sum]);
    }
  }
};

template <int kColumns, int kVectors, bool kSharedInput>
void add_chunk_to_tile(const ChunkTerms& terms, const std::int64_t* tap_offsets, float* stack) {
  constexpr int kCell = kSharedInput ? 1 : kLanes;
  const auto add_chunk = terms.step == kCell       ? Tile<kColumns, kVectors, kSharedInput, kCell>::add_chunk
                         : terms.step == 2 * kCell ? Tile<kColumns, kVectors, kSharedInput, 2 * kCell>::add_chunk
                                                   : Tile<kColumns, kVectors, kSharedInput, kAnyStep>::add_chunk;
  add_chunk(terms, tap_offsets, stack);
}

// As many as there are registers for: vector ones for the sums, and general ones for the columns' pointers. An odd
// number of sums leaves a multiplier idle (106 against 118 GFLOP/s on Zen 4), but a kernel plane most often has 9.
constexpr int tile_columns(int vectors, bool shared_input) {
  if (!shared_input) return 9;
  return vectors > 1 && !kIsWide ? 6 : 8;
}

// Covers a panel with full tiles, and its last columns with narrow ones if that wastes less.
template <int kVectors, bool kSharedInput>
void add_chunk_to_panel(const ChunkTerms& terms, const std::int64_t* tap_offsets, std::int64_t columns, float* stack,
                        std::span<Lookahead> lookaheads) {
  constexpr int kRows = kVectors * kLanes;
  constexpr int kColumns = tile_columns(kVectors, kSharedInput);
  constexpr int kNarrow = kColumns % 3 == 0 ? 3 : 4;
  std::int64_t column = 0;
  for (; columns - column > kColumns - kNarrow; column += kColumns) {
    for (Lookahead& lookahead : lookaheads) lookahead.take_turn();
    add_chunk_to_tile<kColumns, kVectors, kSharedInput>(terms, tap_offsets + column, stack + column * kRows);
  }
  for (; column < columns; column += kNarrow) {
    add_chunk_to_tile<kNarrow, kVectors, kSharedInput>(terms, tap_offsets + column, stack + column * kRows);
  }
}

}  // namespace
