// The memory traffic around a tile, compiled once for each instruction set.

namespace {

constexpr std::int64_t kLineFloats = 16;

template <int kFloats>
SAMEBITS_INLINE void copy_both_ends(const float* source, float* target, std::int64_t count) {
  std::memcpy(target, source, kFloats * sizeof(float));
  std::memcpy(target + count - kFloats, source + count - kFloats, kFloats * sizeof(float));
}

SAMEBITS_INLINE void copy_floats(const float* source, float* target, std::int64_t count) {
  if (count >= kLanes) {
    for (std::int64_t at = 0; at < count - kLanes; at += kLanes) {
      store(target + at, load(source + at));
      asm("");  // Keeps the loop from becoming a call of memcpy, which costs more than a short copy.
    }
    store(target + count - kLanes, load(source + count - kLanes));
  } else if (count >= 4) {
    copy_both_ends<4>(source, target, count);
  } else if (count >= 2) {
    copy_both_ends<2>(source, target, count);
  } else if (count == 1) {
    std::memcpy(target, source, sizeof(float));
  }
}

// A position among the equally long pieces that a tile occupies on one side.
template <class Float>
struct PieceCursor {
  Float* tile = nullptr;
  const std::int64_t* offsets = nullptr;
  std::int64_t pieces = 0;
  std::int64_t piece_floats = 0;
  std::int64_t started = 0;
  Float* at = nullptr;
  std::int64_t floats_left = 0;

  SAMEBITS_INLINE bool start_next_piece() {
    if (started == pieces) return false;
    at = tile + offsets[started++];
    floats_left = piece_floats;
    return true;
  }
};

// While one tile is shuffled, fetches the next and writes out the one before, a few lines at a time. Doing the three
// in turn leaves the memory idle for half the time: 44 ms against 27 for a 200 MB transpose (Zen 3).
class Conveyor {
 public:
  explicit Conveyor(const PermuteJob& job) : job_(job) {}

  SAMEBITS_INLINE void fetch(const Tile& tile) {
    const std::int64_t row_floats = tile.columns * tile.cell_floats;
    incoming_ = job_.dense_input ? PieceCursor<const float>{tile.input, job_.row_inputs, 1, tile.rows * row_floats}
                                 : PieceCursor<const float>{tile.input, job_.row_inputs, tile.rows, row_floats};
  }

  // The tile before must have been finished.
  SAMEBITS_INLINE void write_out(const Tile& tile, const float* stage) {
    const std::int64_t column_floats = tile.rows * tile.cell_floats;
    outgoing_ = job_.dense_output
                    ? PieceCursor<float>{tile.output, job_.column_outputs, 1, tile.columns * column_floats}
                    : PieceCursor<float>{tile.output, job_.column_outputs, tile.columns, column_floats};
    stage_ = stage;
  }

  // Moves about this many floats each way.
  SAMEBITS_INLINE void advance(std::int64_t floats) {
    fetch_some(floats);
    write_some(floats);
  }

  void finish_writing() { write_some(kMaxElements); }

 private:
  // Into the second-level cache only, which takes a fifth off 200 MB (Zen 4).
  SAMEBITS_INLINE void fetch_some(std::int64_t floats) {
    while (floats > 0 && (incoming_.floats_left > 0 || incoming_.start_next_piece())) {
      const std::int64_t count = std::min(floats, incoming_.floats_left);
      for (std::int64_t at = 0; at < count; at += kLineFloats) prefetch<true>(incoming_.at, at);
      if (count == incoming_.floats_left) prefetch<true>(incoming_.at, count - 1);
      incoming_.at += count;
      incoming_.floats_left -= count;
      floats -= count;
    }
  }

  // Whole cache lines can bypass the cache. The partial ones at a piece's ends cannot: other tiles share them.
  SAMEBITS_INLINE void write_some(std::int64_t floats) {
    while (floats > 0) {
      if (outgoing_.floats_left == 0 && !start_writing_piece()) return;
      const std::int64_t count = std::min(index::round_up(floats, kLineFloats), outgoing_.floats_left);
      const float* source = source_;
      float* target = outgoing_.at;
      const std::int64_t streamed = job_.streaming ? count & -kLineFloats : 0;
      for (std::int64_t at = 0; at < streamed; at += kLineFloats) {
        SAMEBITS_UNROLL for (int part = 0; part < kLineFloats; part += kLanes)
            stream(target + at + part, load(source + at + part));
      }
      if (streamed < count) copy_floats(source + streamed, target + streamed, count - streamed);
      wrote(count);
      floats -= count;
    }
  }

  // Fetches the lines of a piece that will be stored through the cache. Such a store, if it misses, holds up every
  // store behind it: [64, 512, 7, 7] goes to channels last in 620 us, and without this in 850 (Zen 4).
  SAMEBITS_INLINE void fetch_for_writing(const float* piece) const {
    if (job_.streaming) {
      if (floats_to_line(piece) != 0) prefetch(piece, 0);
      if (floats_to_line(piece + outgoing_.piece_floats) != 0) prefetch(piece, outgoing_.piece_floats);
    } else {
      for (std::int64_t at = 0; at < outgoing_.piece_floats; at += kLineFloats) prefetch(piece, at);
    }
  }

  SAMEBITS_INLINE bool start_writing_piece() {
    constexpr std::int64_t kPiecesAhead = 4;
    if (!outgoing_.start_next_piece()) return false;
    source_ = stage_ + (outgoing_.started - 1) * job_.stage_pitch;
    if (outgoing_.started + kPiecesAhead < outgoing_.pieces) {
      fetch_for_writing(outgoing_.tile + outgoing_.offsets[outgoing_.started + kPiecesAhead]);
    }
    if (!job_.streaming) return true;
    const std::int64_t head = std::min(floats_to_line(outgoing_.at), outgoing_.floats_left);
    copy_floats(source_, outgoing_.at, head);
    wrote(head);
    return true;
  }

  SAMEBITS_INLINE void wrote(std::int64_t floats) {
    source_ += floats;
    outgoing_.at += floats;
    outgoing_.floats_left -= floats;
  }

  static SAMEBITS_INLINE std::int64_t floats_to_line(const float* address) {
    return static_cast<std::int64_t>(-(reinterpret_cast<std::uintptr_t>(address) / sizeof(float)) % kLineFloats);
  }

  const PermuteJob& job_;
  PieceCursor<const float> incoming_;
  PieceCursor<float> outgoing_;
  const float* stage_ = nullptr;
  const float* source_ = nullptr;
};

}  // namespace
