#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "fast/blocks/shuffle_table.hpp"
#include "fast/runtime/kernel.hpp"
#include "fast/runtime/loop_nest.hpp"

// A permute is cut into tiles. A tile is a matrix of cells: its columns are neighbours in the input, and its rows are
// neighbours in the output. Rows and columns may each span several axes, so tables give their offsets on the side
// where they are scattered. A cell is the innermost stretch that both sides keep together, often one float.
namespace samebits::fast {

#define SAMEBITS_KERNEL SAMEBITS_DECLARE_KERNEL
#include "fast/permute/kernels.inc"
#undef SAMEBITS_KERNEL

// One direction of a tile. Only its outermost axis is cut, so every tile can use the same table.
struct TileSide {
  std::int64_t total = 1;     // Of the whole tensor.
  std::int64_t per_tile = 1;  // The last tile along this side may have fewer.
  int loop = -1;              // The loop that steps along this side, if it is cut.

  bool is_whole() const { return per_tile == total; }
};

struct TileLoop {
  std::int64_t count;
  std::int64_t input_step;
  std::int64_t output_step;
};

struct Tile {
  const float* input;
  float* output;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t cell_floats;
};

// Stands for: permute_build.Recipe
struct PermutePlan {
  PermutePlan() {}  // Not defaulted, so that the loops are never cleared.

  const Kernel<PermutePlan>* kernel = nullptr;
  const float* input = nullptr;
  // If not null, a kernel may load words that it does not need. Only `permute_shuffle` has one for an input with gaps.
  const float* input_end = nullptr;
  float* output = nullptr;

  TileSide rows;
  TileSide columns;
  TileSide cell;
  const std::int64_t* row_inputs = nullptr;      // Where each row of a tile starts in the input.
  const std::int64_t* column_outputs = nullptr;  // Where each column of a tile starts in the output.
  Shuffles shuffles;                             // For `permute_shuffle`, in place of those two.

  std::int64_t adjoining_rows = 1;     // Rows follow each other in the input in stretches of this many.
  std::int64_t adjoining_columns = 1;  // And so do columns where they are built.
  bool dense_input = false;            // A tile's rows follow each other in the input without a gap.
  bool dense_output = false;           // A tile's columns follow each other in the output without a gap.
  bool streaming = false;              // The output is larger than the cache, and is stored past it.
  std::int64_t stage_pitch = 0;        // If not 0, tiles are built in scratch memory, with columns this far apart.

  std::int64_t tiles = 1;
  std::int64_t tiles_per_task = 1;
  int loop_count = 0;
  std::array<TileLoop, kMaxRank> loops;  // Over the tiles, outermost first.

  std::int64_t stage_floats() const { return stage_pitch * columns.per_tile; }

  Tile tile(std::int64_t number) const {
    Tile tile{input, output, rows.per_tile, columns.per_tile, cell.per_tile};
    for (int loop = loop_count - 1; loop >= 0; --loop) {
      const std::int64_t step = index::take_coordinate(number, loops[loop].count);
      tile.input += step * loops[loop].input_step;
      tile.output += step * loops[loop].output_step;
      if (loop == rows.loop) tile.rows = index::tile_of(rows.total, rows.per_tile, step).size();
      if (loop == columns.loop) tile.columns = index::tile_of(columns.total, columns.per_tile, step).size();
      if (loop == cell.loop) tile.cell_floats = index::tile_of(cell.total, cell.per_tile, step).size();
    }
    return tile;
  }
};

std::string describe(const PermutePlan& plan);

class Call;

// Plans and runs a copy of the floats that `nest` visits from `input`, in that order. `nest` is used up. If they have
// gaps that may be read, `end` is where those end, and otherwise null.
void run_permute(const Call& call, const float* input, LoopNest& nest, bool is_dense, const float* end, float* output);

}  // namespace samebits::fast
