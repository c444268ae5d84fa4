// The permute kernels, compiled once for each instruction set. They only load, shuffle and store, so every bit of
// every word arrives unchanged, whatever the order of the tiles.

namespace {

constexpr std::int64_t kLineFloats = 16;

// Where a tile's columns go: to the output, through the plan's table, or to the stage.
struct ScatteredColumns {
  float* first;
  const std::int64_t* offsets;
  SAMEBITS_INLINE float* operator[](std::int64_t column) const { return first + offsets[column]; }
};

struct EvenColumns {
  float* first;
  std::int64_t pitch;
  SAMEBITS_INLINE float* operator[](std::int64_t column) const { return first + column * pitch; }
};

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

// Whole cache lines bypass the cache. The partial ones at the ends do not: they are shared with other tiles.
SAMEBITS_INLINE void stream_floats(const float* source, float* target, std::int64_t count) {
  const auto to_line =
      static_cast<std::int64_t>(-(reinterpret_cast<std::uintptr_t>(target) / sizeof(float)) % kLineFloats);
  std::int64_t at = std::min(to_line, count);
  copy_floats(source, target, at);
  for (; at + kLineFloats <= count; at += kLineFloats) {
    SAMEBITS_UNROLL for (int part = 0; part < kLineFloats; part += kLanes)
        stream(target + at + part, load(source + at + part));
  }
  copy_floats(source + at, target + at, count - at);
}

template <class Columns>
SAMEBITS_INLINE void copy_words(const PermuteJob& job, const Tile& tile, std::int64_t first_row,
                                const Columns& columns) {
  for (std::int64_t column = 0; column < tile.columns; ++column) {
    float* target = columns[column];
    for (std::int64_t row = first_row; row < tile.rows; ++row) {
      std::memcpy(target + row, tile.input + job.row_inputs[row] + column, sizeof(float));
    }
  }
}

// At least kLanes rows and four columns. The last block of each direction steps back and writes some words twice.
template <class Columns>
SAMEBITS_INLINE void transpose_blocks(const PermuteJob& job, const Tile& tile, const Tile& next,
                                      const Columns& columns) {
  const std::int64_t width = tile.columns;
  for (std::int64_t begin = 0; begin < tile.rows; begin += kLanes) {
    const std::int64_t row = index::stepped_back<std::int64_t>(tile.rows, kLanes, begin);
    const float* rows[kLanes];
    SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) rows[lane] = tile.input + job.row_inputs[row + lane];
    const std::int64_t ahead = next.input - tile.input;
    for (std::int64_t first = 0; first < width; first += 4) {
      const std::int64_t column = index::stepped_back<std::int64_t>(width, 4, first);
      if (ahead != 0 && first % kLineFloats == 0) {
        SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) prefetch(rows[lane] + column, ahead);
      }
      Floats block[4];
      load_four_columns(rows, column, block);
      SAMEBITS_UNROLL for (int part = 0; part < 4; ++part) store(columns[column + part] + row, block[part]);
    }
  }
}

// Two or three columns: each load takes four floats and drops the surplus, so the input's last rows go word by word.
template <class Columns>
SAMEBITS_INLINE void transpose_few_columns(const PermuteJob& job, const Tile& tile, const Columns& columns) {
  const bool near_end = job.input_end - tile.input < job.row_inputs[tile.rows - 1] + 4;
  const std::int64_t safe_rows = near_end ? tile.rows - 1 : tile.rows;
  const bool has_third = tile.columns == 3;
  std::int64_t row = 0;
  for (; row + kLanes <= safe_rows; row += kLanes) {
    const float* rows[kLanes];
    SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) rows[lane] = tile.input + job.row_inputs[row + lane];
    Floats block[4];
    load_four_columns(rows, 0, block);
    store(columns[0] + row, block[0]);
    store(columns[1] + row, block[1]);
    if (has_third) store(columns[2] + row, block[2]);
  }
  copy_words(job, tile, row, columns);
}

template <int kFloats>
SAMEBITS_INLINE void store_quad(float* target, const Floats& quads, int quad) {
  const float words[4] = {quads[4 * quad], quads[4 * quad + 1], quads[4 * quad + 2], quads[4 * quad + 3]};
  std::memcpy(target, words, kFloats * sizeof(float));
}

// kRows rows of at least kLanes columns, interleaved.
template <int kRows, class Columns>
SAMEBITS_INLINE void transpose_few_rows(const PermuteJob& job, const Tile& tile, std::int64_t row,
                                        const Columns& columns) {
  const float* rows[4];
  SAMEBITS_UNROLL for (int lane = 0; lane < 4; ++lane) rows[lane] =
      tile.input + job.row_inputs[row + std::min(lane, kRows - 1)];
  const std::int64_t width = tile.columns;
  for (std::int64_t first = 0; first < width; first += kLanes) {
    const std::int64_t column = index::stepped_back<std::int64_t>(width, kLanes, first);
    Floats block[4];
    SAMEBITS_UNROLL for (int lane = 0; lane < 4; ++lane) block[lane] = load(rows[lane] + column);
    transpose_quads(block);
    SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane)
        store_quad<kRows>(columns[column + lane] + row, block[lane % 4], lane / 4);
  }
}

struct Transpose {
  template <class Columns>
  static void fill(const PermuteJob& job, const Tile& tile, const Tile& next, const Columns columns) {
    if (tile.rows >= kLanes && tile.columns >= 4) return transpose_blocks(job, tile, next, columns);
    if (tile.rows >= kLanes && tile.columns >= 2) return transpose_few_columns(job, tile, columns);
    if (tile.columns < kLanes || tile.rows == 1) return copy_words(job, tile, 0, columns);
    if (tile.rows == 2) return transpose_few_rows<2>(job, tile, 0, columns);
    if (tile.rows == 3) return transpose_few_rows<3>(job, tile, 0, columns);
    transpose_few_rows<4>(job, tile, 0, columns);
    if (tile.rows > 4) transpose_few_rows<4>(job, tile, tile.rows - 4, columns);
  }
};

struct CopyCells {
  template <class Columns>
  static void fill(const PermuteJob& job, const Tile& tile, const Tile& /*next*/, const Columns columns) {
    const std::int64_t floats = tile.cell_floats;
    const std::int64_t rows = tile.rows;
    const std::int64_t* row_inputs = job.row_inputs;
    for (std::int64_t column = 0; column < tile.columns; ++column) {
      const float* source = tile.input + column * floats;
      float* target = columns[column];
      for (std::int64_t row = 0; row < rows; ++row)
        copy_floats(source + row_inputs[row], target + row * floats, floats);
    }
  }
};

// One long column, each word from its own place.
struct Gather {
  template <class Columns>
  static void fill(const PermuteJob& job, const Tile& tile, const Tile& /*next*/, const Columns columns) {
    float* target = columns[0];
    const float* source = tile.input;
    const std::int64_t* row_inputs = job.row_inputs;
    const std::int64_t rows = tile.rows;
    std::int64_t row = 0;
    for (; row + kLanes <= rows; row += kLanes) {
      Floats words{};
      SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) words[lane] = source[row_inputs[row + lane]];
      store(target + row, words);
    }
    copy_words(job, tile, row, columns);
  }
};

void flush_stage(const PermuteJob& job, const Tile& tile, const float* stage) {
  const std::int64_t pieces = job.dense_output ? 1 : tile.columns;
  const std::int64_t floats = tile.rows * tile.cell_floats * (job.dense_output ? tile.columns : 1);
  for (std::int64_t piece = 0; piece < pieces; ++piece) {
    const float* source = stage + piece * job.stage_pitch;
    float* target = tile.output + job.column_outputs[piece];
    if (job.streaming) {
      stream_floats(source, target, floats);
    } else {
      copy_floats(source, target, floats);
    }
  }
}

// Stands for: permute_build.cell, permute_build.read
template <class Method>
void run_tiles(const PermuteJob& job, std::int64_t task, float* stage) {
  const auto tiles = index::tile_of(job.tiles, job.tiles_per_task, task);
  Tile tile = job.tile(tiles.begin);
  for (std::int64_t number = tiles.begin; number < tiles.end; ++number) {
    const Tile next = number + 1 < job.tiles ? job.tile(number + 1) : tile;
    if (job.stage_pitch == 0) {
      Method::fill(job, tile, next, ScatteredColumns{tile.output, job.column_outputs});
    } else {
      Method::fill(job, tile, next, EvenColumns{stage, job.stage_pitch});
      flush_stage(job, tile, stage);
    }
    tile = next;
  }
  if (job.streaming) finish_streams();
}

}  // namespace

void permute_transpose(const PermuteJob& job, std::int64_t task, float* scratch) {
  run_tiles<Transpose>(job, task, scratch);
}
void permute_cells(const PermuteJob& job, std::int64_t task, float* scratch) {
  run_tiles<CopyCells>(job, task, scratch);
}
void permute_gather(const PermuteJob& job, std::int64_t task, float* scratch) { run_tiles<Gather>(job, task, scratch); }
