// The permute kernels. They only load, shuffle and store, so every bit of every word arrives unchanged, whatever the
// order of the tiles.

#include <algorithm>
#include <cstring>
#include <utility>

#include "fast/blocks/copy.hpp"
#include "fast/blocks/transpose.hpp"
#include "fast/permute/kernels/channels.hpp"
#include "fast/permute/kernels/pipeline.hpp"
#include "fast/permute/plan.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

// Tiles are built in steps of about this many floats, with a turn of the pipeline after each.
// 256 is 10% slower on 200 MB (Zen 3).
constexpr std::int64_t kStepFloats = 128;

// Where a tile's columns go: straight to the output, through the plan's table...
struct OutputColumns {
  float* first;
  const std::int64_t* offsets;
  SAMEBITS_INLINE float* operator[](std::int64_t column) const { return first + offsets[column]; }
  SAMEBITS_INLINE void built(std::int64_t /*floats*/) const {}
};

// ...or to a stage in scratch memory, from which the pipeline takes them later.
struct StagedColumns {
  float* first;
  std::int64_t pitch;
  Pipeline* pipeline;
  std::int64_t owed_floats = 0;
  SAMEBITS_INLINE float* operator[](std::int64_t column) const { return first + column * pitch; }
  SAMEBITS_INLINE void built(std::int64_t floats) {
    owed_floats += floats;
    if (owed_floats >= kStepFloats) pipeline->advance(std::exchange(owed_floats, 0));
  }
};

// Two or three columns: each load takes four floats and drops the surplus, so the input's last row goes word by word.
template <class Columns>
SAMEBITS_INLINE void transpose_few_columns(const PermutePlan& plan, const Tile& tile, Columns& columns) {
  const bool near_end = plan.input_end - tile.input < plan.row_inputs[tile.rows - 1] + 4;
  const std::int64_t safe_rows = near_end ? tile.rows - 1 : tile.rows;
  const std::int64_t* row_inputs = plan.row_inputs;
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
  transpose_words(ListedRows{tile.input, row_inputs}, row, tile.rows, columns, tile.columns);
}

// kChannels rows, whose columns adjoin in the output in stretches of at least kLanes.
template <int kChannels, class Columns>
SAMEBITS_INLINE void interleave_rows(const PermutePlan& plan, const Tile& tile, std::int64_t stretch,
                                     Columns& columns) {
  for (std::int64_t first = 0; first < tile.columns; first += stretch) {
    const float* planes[kChannels];
    SAMEBITS_UNROLL for (int row = 0; row < kChannels; ++row) planes[row] = tile.input + plan.row_inputs[row] + first;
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
SAMEBITS_INLINE void separate_columns(const PermutePlan& plan, const Tile& tile, std::int64_t stretch,
                                      Columns& columns) {
  for (std::int64_t first = 0; first < tile.rows; first += stretch) {
    float* planes[kChannels];
    SAMEBITS_UNROLL for (int column = 0; column < kChannels; ++column) planes[column] = columns[column] + first;
    const float* source = tile.input + plan.row_inputs[first];
    for (std::int64_t begin = 0; begin < stretch; begin += kLanes) {
      const std::int64_t row = index::stepped_back<std::int64_t>(stretch, kLanes, begin);
      separate_channels<kChannels>(source + row * kChannels, planes, row);
      columns.built(kChannels * kLanes);
    }
  }
}

struct Transpose {
  template <class Columns>
  static void fill(const PermutePlan& plan, const Tile tile, Columns columns) {
    if (const std::int64_t stretch = std::min(plan.adjoining_rows, tile.rows); stretch >= kLanes) {
      if (tile.columns == 2) return separate_columns<2>(plan, tile, stretch, columns);
      if (tile.columns == 3) return separate_columns<3>(plan, tile, stretch, columns);
    }
    if (const std::int64_t stretch = std::min(plan.adjoining_columns, tile.columns); stretch >= kLanes) {
      if (tile.rows == 2) return interleave_rows<2>(plan, tile, stretch, columns);
      if (tile.rows == 3) return interleave_rows<3>(plan, tile, stretch, columns);
    }
    if (tile.rows >= kLanes && (tile.columns == 2 || tile.columns == 3) && plan.input_end != nullptr) {
      return transpose_few_columns(plan, tile, columns);
    }
    copy_transposed(ListedRows{tile.input, plan.row_inputs}, tile.rows, columns, tile.columns,
                    [&](std::int64_t floats) SAMEBITS_INLINED { columns.built(floats); });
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
  static SAMEBITS_INLINE void fill_short(const PermutePlan& plan, const Tile& tile, Columns& columns) {
    if (tile.rows >= 6 && plan.input_end != nullptr) return fill_short<kFloats, 6>(plan.row_inputs, tile, columns);
    fill_short<kFloats, 1>(plan.row_inputs, tile, columns);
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
  static void fill(const PermutePlan& plan, const Tile tile, Columns columns) {
    if (tile.cell_floats < 2 || tile.cell_floats > 16) return fill_long(plan.row_inputs, tile, columns);
    if (tile.cell_floats <= 4) return fill_short<2>(plan, tile, columns);
    if (tile.cell_floats <= 8) return fill_short<4>(plan, tile, columns);
    fill_short<8>(plan, tile, columns);
  }
};

// One long column, each word from its own place.
struct Gather {
  template <class Columns>
  static void fill(const PermutePlan& plan, const Tile tile, Columns columns) {
    float* target = columns[0];
    const std::int64_t* row_inputs = plan.row_inputs;
    std::int64_t row = 0;
    for (; row + kLanes <= tile.rows; row += kLanes) {
      store(target + row, load_column(ListedRows{tile.input, row_inputs + row}, 0));
    }
    transpose_words(ListedRows{tile.input, row_inputs}, row, tile.rows, columns, tile.columns);
  }
};

// Stands for: permute_build.cell, permute_build.read
template <class Method>
void run_tiles(const PermutePlan& plan, std::int64_t task, float* stages) {
  const auto tiles = index::tile_of(plan.tiles, plan.tiles_per_task, task);
  if (plan.stage_pitch == 0) {
    for (std::int64_t number = tiles.begin; number < tiles.end; ++number) {
      const Tile tile = plan.tile(number);
      Method::fill(plan, tile, OutputColumns{tile.output, plan.column_outputs});
    }
    return;
  }
  Pipeline pipeline(plan);
  Tile next = plan.tile(tiles.begin);
  for (std::int64_t number = tiles.begin; number < tiles.end; ++number) {
    const Tile tile = next;
    if (number + 1 < plan.tiles) {
      next = plan.tile(number + 1);
      pipeline.fetch(next);
    }
    float* stage = stages + number % 2 * plan.stage_floats();
    Method::fill(plan, tile, StagedColumns{stage, plan.stage_pitch, &pipeline});
    pipeline.finish_writing();
    pipeline.write_out(tile, stage);
  }
  pipeline.finish_writing();
  finish_streams();
}

}  // namespace

void permute_transpose(const PermutePlan& plan, std::int64_t task, float* scratch) {
  run_tiles<Transpose>(plan, task, scratch);
}
void permute_cells(const PermutePlan& plan, std::int64_t task, float* scratch) {
  run_tiles<CopyCells>(plan, task, scratch);
}
void permute_gather(const PermutePlan& plan, std::int64_t task, float* scratch) {
  run_tiles<Gather>(plan, task, scratch);
}

SAMEBITS_TARGET_END
