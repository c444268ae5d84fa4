// The permute kernels, compiled once for each instruction set. They only load, shuffle and store, so every bit of
// every word arrives unchanged, whatever the order of the tiles.

namespace {

// Tiles are built in steps of about this many floats, with a turn of the conveyor after each.
// 256 is 10% slower on 200 MB (Zen 3).
constexpr std::int64_t kStepFloats = 128;

// Where a tile's columns go: straight to the output, through the plan's table...
struct OutputColumns {
  float* first;
  const std::int64_t* offsets;
  SAMEBITS_INLINE float* operator[](std::int64_t column) const { return first + offsets[column]; }
  SAMEBITS_INLINE void built(std::int64_t /*floats*/) const {}
};

// ...or to a stage in scratch memory, from which the conveyor takes them later.
struct StagedColumns {
  float* first;
  std::int64_t pitch;
  Conveyor* conveyor;
  std::int64_t owed_floats = 0;
  SAMEBITS_INLINE float* operator[](std::int64_t column) const { return first + column * pitch; }
  SAMEBITS_INLINE void built(std::int64_t floats) {
    owed_floats += floats;
    if (owed_floats >= kStepFloats) conveyor->advance(std::exchange(owed_floats, 0));
  }
};

template <class Columns>
SAMEBITS_INLINE void copy_words(const PermuteJob& job, const Tile& tile, std::int64_t first_row, Columns& columns) {
  for (std::int64_t column = 0; column < tile.columns; ++column) {
    float* target = columns[column];
    for (std::int64_t row = first_row; row < tile.rows; ++row) {
      std::memcpy(target + row, tile.input + job.row_inputs[row] + column, sizeof(float));
    }
  }
}

template <int kFours, class Columns>
SAMEBITS_INLINE void transpose_block(const float* const* rows, std::int64_t row, std::int64_t column,
                                     Columns& columns) {
  SAMEBITS_UNROLL for (int four = 0; four < 4 * kFours; four += 4) {
    Floats block[4];
    load_four_columns(rows, column + four, block);
    SAMEBITS_UNROLL for (int part = 0; part < 4; ++part) store(columns[column + four + part] + row, block[part]);
  }
  columns.built(4 * kFours * kLanes);
}

// At least kLanes rows and four columns. The last block of each direction steps back and writes some words twice.
template <class Columns>
SAMEBITS_INLINE void transpose_blocks(const PermuteJob& job, const Tile& tile, Columns& columns) {
  const std::int64_t width = tile.columns;
  for (std::int64_t begin = 0; begin < tile.rows; begin += kLanes) {
    const std::int64_t row = index::stepped_back<std::int64_t>(tile.rows, kLanes, begin);
    const float* rows[kLanes];
    SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) rows[lane] = tile.input + job.row_inputs[row + lane];
    std::int64_t column = 0;
    for (; column + 16 <= width; column += 16) transpose_block<4>(rows, row, column, columns);
    for (; column < width; column += 4)
      transpose_block<1>(rows, row, index::stepped_back<std::int64_t>(width, 4, column), columns);
  }
}

// Two or three columns: each load takes four floats and drops the surplus, so the input's last row goes word by word.
template <class Columns>
SAMEBITS_INLINE void transpose_few_columns(const PermuteJob& job, const Tile& tile, Columns& columns) {
  const bool near_end = job.input_end - tile.input < job.row_inputs[tile.rows - 1] + 4;
  const std::int64_t safe_rows = near_end ? tile.rows - 1 : tile.rows;
  const std::int64_t* row_inputs = job.row_inputs;
  const std::int64_t width = tile.columns;
  float* const targets[3] = {columns[0], columns[1], columns[width - 1]};
  std::int64_t row = 0;
  for (; row + kLanes <= safe_rows; row += kLanes) {
    const float* rows[kLanes];
    SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) rows[lane] = tile.input + row_inputs[row + lane];
    Floats block[4];
    load_four_columns(rows, 0, block);
    store(targets[0] + row, block[0]);
    store(targets[1] + row, block[1]);
    if (width == 3) store(targets[2] + row, block[2]);
    columns.built(width * kLanes);
  }
  copy_words(job, tile, row, columns);
}

template <int kFloats>
SAMEBITS_INLINE void store_quad(float* target, const Floats& quads, int quad) {
  using Quad = float __attribute__((vector_size(4 * sizeof(float))));
  const Quad words = quad == 0 ? __builtin_shufflevector(quads, quads, 0, 1, 2, 3)
                               : __builtin_shufflevector(quads, quads, kLanes - 4, kLanes - 3, kLanes - 2, kLanes - 1);
  std::memcpy(target, &words, kFloats * sizeof(float));
}

// Spreads the vectors of up to four rows over kLanes columns, kFloats words to each.
template <int kFloats, class Columns>
SAMEBITS_INLINE void interleave_block(const float* const* rows, std::int64_t row, std::int64_t column,
                                      Columns& columns) {
  Floats block[4];
  SAMEBITS_UNROLL for (int lane = 0; lane < 4; ++lane) block[lane] = load(rows[lane] + column);
  transpose_quads(block);
  SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane)
      store_quad<kFloats>(columns[column + lane] + row, block[lane % 4], lane / 4);
}

// kRows rows of at least kLanes columns.
template <int kRows, class Columns>
SAMEBITS_INLINE void transpose_few_rows(const PermuteJob& job, const Tile& tile, std::int64_t row, Columns& columns) {
  const float* rows[4];
  SAMEBITS_UNROLL for (int lane = 0; lane < 4; ++lane) rows[lane] =
      tile.input + job.row_inputs[row + std::min(lane, kRows - 1)];
  const std::int64_t width = tile.columns;
  for (std::int64_t column = 0; column < width; column += kLanes) {
    interleave_block<kRows>(rows, row, index::stepped_back<std::int64_t>(width, kLanes, column), columns);
    columns.built(kRows * kLanes);
  }
}

// kChannels rows, whose columns adjoin in the output in stretches of at least kLanes.
template <int kChannels, class Columns>
SAMEBITS_INLINE void interleave_rows(const PermuteJob& job, const Tile& tile, std::int64_t stretch, Columns& columns) {
  for (std::int64_t first = 0; first < tile.columns; first += stretch) {
    const float* planes[kChannels];
    SAMEBITS_UNROLL for (int row = 0; row < kChannels; ++row) planes[row] = tile.input + job.row_inputs[row] + first;
    float* const target = columns[first];
    for (std::int64_t begin = 0; begin < stretch; begin += kLanes) {
      const std::int64_t column = index::stepped_back<std::int64_t>(stretch, kLanes, begin);
      interleave_channels<kChannels>(planes, column, target + column * kChannels);
      columns.built(kChannels * kLanes);
    }
  }
}

// kChannels columns, whose rows adjoin in the input in stretches of at least kLanes.
template <int kChannels, class Columns>
SAMEBITS_INLINE void separate_columns(const PermuteJob& job, const Tile& tile, std::int64_t stretch, Columns& columns) {
  for (std::int64_t first = 0; first < tile.rows; first += stretch) {
    float* planes[kChannels];
    SAMEBITS_UNROLL for (int column = 0; column < kChannels; ++column) planes[column] = columns[column] + first;
    const float* source = tile.input + job.row_inputs[first];
    for (std::int64_t begin = 0; begin < stretch; begin += kLanes) {
      const std::int64_t row = index::stepped_back<std::int64_t>(stretch, kLanes, begin);
      separate_channels<kChannels>(source + row * kChannels, planes, row);
      columns.built(kChannels * kLanes);
    }
  }
}

struct Transpose {
  template <class Columns>
  static void fill(const PermuteJob& job, const Tile tile, Columns columns) {
    if (const std::int64_t stretch = std::min(job.adjoining_rows, tile.rows); stretch >= kLanes) {
      if (tile.columns == 2) return separate_columns<2>(job, tile, stretch, columns);
      if (tile.columns == 3) return separate_columns<3>(job, tile, stretch, columns);
    }
    if (const std::int64_t stretch = std::min(job.adjoining_columns, tile.columns); stretch >= kLanes) {
      if (tile.rows == 2) return interleave_rows<2>(job, tile, stretch, columns);
      if (tile.rows == 3) return interleave_rows<3>(job, tile, stretch, columns);
    }
    if (tile.rows >= kLanes && tile.columns >= 4) return transpose_blocks(job, tile, columns);
    if (tile.rows >= kLanes && tile.columns >= 2) return transpose_few_columns(job, tile, columns);
    if (tile.columns < kLanes || tile.rows == 1) return copy_words(job, tile, 0, columns);
    if (tile.rows == 2) return transpose_few_rows<2>(job, tile, 0, columns);
    if (tile.rows == 3) return transpose_few_rows<3>(job, tile, 0, columns);
    transpose_few_rows<4>(job, tile, 0, columns);
    if (tile.rows > 4) transpose_few_rows<4>(job, tile, tile.rows - 4, columns);
  }
};

struct CopyCells {
  // Cells of kFloats to 2 * kFloats floats. Only kRows rows are read at a time, so that each line is used up before
  // rows at a power-of-two stride can evict it.
  template <int kFloats, int kRows, class Columns>
  static SAMEBITS_INLINE void fill_short(const std::int64_t* row_inputs, const Tile& tile, Columns& columns) {
    const std::int64_t floats = tile.cell_floats;
    for (std::int64_t begin = 0; begin < tile.rows; begin += kRows) {
      const std::int64_t row = index::stepped_back<std::int64_t>(tile.rows, kRows, begin);
      const float* rows[kRows];
      SAMEBITS_UNROLL for (int part = 0; part < kRows; ++part) rows[part] = tile.input + row_inputs[row + part];
      for (std::int64_t column = 0; column < tile.columns; ++column) {
        float* target = columns[column] + row * floats;
        // One move of the greatest length will do where a later cell exists to be read into, and overwrites the
        // surplus.
        SAMEBITS_UNROLL for (int part = 0; part < kRows - 1; ++part)
            std::memcpy(target + part * floats, rows[part] + column * floats, 2 * kFloats * sizeof(float));
        copy_both_ends<kFloats>(rows[kRows - 1] + column * floats, target + (kRows - 1) * floats, floats);
        columns.built(kRows * floats);
      }
    }
  }

  template <int kFloats, class Columns>
  static SAMEBITS_INLINE void fill_short(const std::int64_t* row_inputs, const Tile& tile, Columns& columns) {
    if (tile.rows >= 6) return fill_short<kFloats, 6>(row_inputs, tile, columns);
    fill_short<kFloats, 1>(row_inputs, tile, columns);
  }

  template <class Columns>
  static SAMEBITS_INLINE void fill_long(const std::int64_t* row_inputs, const Tile& tile, Columns& columns) {
    const std::int64_t floats = tile.cell_floats;
    for (std::int64_t column = 0; column < tile.columns; ++column) {
      const float* source = tile.input + column * floats;
      float* target = columns[column];
      for (std::int64_t row = 0; row < tile.rows; ++row, target += floats) {
        for (std::int64_t at = 0; at < floats; at += kStepFloats) {
          const std::int64_t count = std::min(kStepFloats, floats - at);
          copy_floats(source + row_inputs[row] + at, target + at, count);
          columns.built(count);
        }
      }
    }
  }

  template <class Columns>
  static void fill(const PermuteJob& job, const Tile tile, Columns columns) {
    if (tile.cell_floats < 2 || tile.cell_floats > 16) return fill_long(job.row_inputs, tile, columns);
    if (tile.cell_floats <= 4) return fill_short<2>(job.row_inputs, tile, columns);
    if (tile.cell_floats <= 8) return fill_short<4>(job.row_inputs, tile, columns);
    fill_short<8>(job.row_inputs, tile, columns);
  }
};

// One long column, each word from its own place.
struct Gather {
  template <class Columns>
  static void fill(const PermuteJob& job, const Tile tile, Columns columns) {
    float* target = columns[0];
    const std::int64_t* row_inputs = job.row_inputs;
    std::int64_t row = 0;
    for (; row + kLanes <= tile.rows; row += kLanes) {
      Floats words{};
      SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) words[lane] = tile.input[row_inputs[row + lane]];
      store(target + row, words);
    }
    copy_words(job, tile, row, columns);
  }
};

// Stands for: permute_build.cell, permute_build.read
template <class Method>
void run_tiles(const PermuteJob& job, std::int64_t task, float* stages) {
  const auto tiles = index::tile_of(job.tiles, job.tiles_per_task, task);
  if (job.stage_pitch == 0) {
    for (std::int64_t number = tiles.begin; number < tiles.end; ++number) {
      const Tile tile = job.tile(number);
      Method::fill(job, tile, OutputColumns{tile.output, job.column_outputs});
    }
    return;
  }
  Conveyor conveyor(job);
  Tile next = job.tile(tiles.begin);
  for (std::int64_t number = tiles.begin; number < tiles.end; ++number) {
    const Tile tile = next;
    if (number + 1 < job.tiles) {
      next = job.tile(number + 1);
      conveyor.fetch(next);
    }
    float* stage = stages + number % 2 * job.stage_floats();
    Method::fill(job, tile, StagedColumns{stage, job.stage_pitch, &conveyor});
    conveyor.finish_writing();
    conveyor.write_out(tile, stage);
  }
  conveyor.finish_writing();
  finish_streams();
}

}  // namespace

void permute_transpose(const PermuteJob& job, std::int64_t task, float* scratch) {
  run_tiles<Transpose>(job, task, scratch);
}
void permute_cells(const PermuteJob& job, std::int64_t task, float* scratch) {
  run_tiles<CopyCells>(job, task, scratch);
}
void permute_gather(const PermuteJob& job, std::int64_t task, float* scratch) { run_tiles<Gather>(job, task, scratch); }
