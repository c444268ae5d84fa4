// The weight gradient of a convolution. Each lane of a register tile is one weight. It adds the rounded products
// `dy * x` of a run left to right from +0.0, those in the padding included, and hands the sum to its own stack as the
// traversal says. A run that a chunk cuts is stored and loaded again, never restarted.

namespace {

// The part of a run that lies in the current chunk.
struct Piece {
  int end;  // Among the chunk's positions. It begins where the piece before it ends.
  bool resumes;
  Step step;
};

// A chunk, ready for any tile.
struct ChunkTerms {
  const float* dy;  // A panel's rows for each position.
  const float* input;
  const std::int64_t* position_offsets;
  std::int64_t level_pitch;
  int piece_count;
  Piece pieces[WeightJob::kChunkPositions];
};

// Moves `traversal` past the runs that end in `chunk`.
void cut_into_pieces(const WeightJob& job, const Chunk& chunk, Traversal& traversal, ChunkTerms& terms) {
  const std::int64_t first = chunk.rows.begin * job.width.output_extent + chunk.columns.begin;
  const auto positions = static_cast<int>(chunk.images.size() * chunk.positions_per_image());
  terms.piece_count = 0;
  for (int done = 0; done < positions;) {
    const Range run = traversal.run();
    const std::int64_t begin = done == 0 ? first : run.begin;
    const bool ends = run.end - begin <= positions - done;
    done = ends ? done + static_cast<int>(run.end - begin) : positions;
    const Step step = ends ? traversal.finish_run() : Step{traversal.depth(), traversal.depth()};
    terms.pieces[terms.piece_count++] = {done, begin > run.begin, step};
  }
}

// A tile of `kColumns` columns by `kVectors` vectors of rows. With `kSharedInput` all rows read the same `x`.
template <int kColumns, int kVectors, bool kSharedInput>
struct Tile {
  static constexpr int kRows = kVectors * kLanes;
  static constexpr int kSums = kColumns * kVectors;

  static SAMEBITS_INLINE void add_position(const float* dy, const float* const* taps, std::int64_t offset,
                                           Floats* sums) {
    Floats factors[kVectors];
    SAMEBITS_UNROLL for (int vector = 0; vector < kVectors; ++vector) factors[vector] = load(dy + vector * kLanes);
    SAMEBITS_UNROLL for (int column = 0; column < kColumns; ++column) {
      const Floats x = kSharedInput ? broadcast(taps[column][offset]) : load(taps[column] + offset);
      SAMEBITS_UNROLL for (int vector = 0; vector < kVectors; ++vector) {
        sums[column * kVectors + vector] += factors[vector] * x;
      }
    }
  }

  [[gnu::noinline]] static void add_chunk(const ChunkTerms& terms, const std::int64_t* tap_offsets, float* stack) {
    const float* taps[kColumns];
    SAMEBITS_UNROLL for (int column = 0; column < kColumns; ++column) taps[column] = terms.input + tap_offsets[column];
    const float* dy = terms.dy;
    const std::int64_t* offset = terms.position_offsets;
    for (int index = 0; index < terms.piece_count; ++index) {
      const Piece& piece = terms.pieces[index];
      float* level = stack + piece.step.top * terms.level_pitch;
      Floats sums[kSums];
      SAMEBITS_UNROLL for (int sum = 0; sum < kSums; ++sum) sums[sum] = Floats{};
      if (piece.resumes) {
        SAMEBITS_UNROLL for (int sum = 0; sum < kSums; ++sum) sums[sum] = load(level + sum * kLanes);
      }
      const std::int64_t* const end = terms.position_offsets + piece.end;
      for (; offset != end; ++offset, dy += kRows) add_position(dy, taps, *offset, sums);
      for (int top = piece.step.top; top > piece.step.into; --top) {
        level -= terms.level_pitch;
        SAMEBITS_UNROLL for (int sum = 0; sum < kSums; ++sum) sums[sum] = load(level + sum * kLanes) + sums[sum];
      }
      SAMEBITS_UNROLL for (int sum = 0; sum < kSums; ++sum) store(level + sum * kLanes, sums[sum]);
    }
  }
};

// Covers a panel with tiles of `kColumns`, and its last columns with tiles of 3 if that wastes less.
template <int kColumns, int kVectors, bool kSharedInput>
void add_chunk_to_panel(const ChunkTerms& terms, const std::int64_t* tap_offsets, std::int64_t columns, float* stack) {
  constexpr int kRows = kVectors * kLanes;
  std::int64_t column = 0;
  for (; columns - column > kColumns - 3; column += kColumns) {
    Tile<kColumns, kVectors, kSharedInput>::add_chunk(terms, tap_offsets + column, stack + column * kRows);
  }
  for (; column < columns; column += 3) {
    Tile<3, kVectors, kSharedInput>::add_chunk(terms, tap_offsets + column, stack + column * kRows);
  }
}

// Transposes a panel's results, which lie `pitch` apart for each column, into rows of the gradient.
// Stands for: kernel_parameter_gradient.written
void write_panel(const float* sums, std::int64_t pitch, std::int64_t rows, std::int64_t columns, float* output,
                 std::int64_t output_pitch) {
  for (std::int64_t row = 0; row < rows; row += kLanes) {
    for (std::int64_t column = 0; column < columns; column += kLanes) {
      Floats square[kLanes];
      SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) {
        square[lane] = canonical(load(sums + (column + lane) * pitch + row));
      }
      transpose(square);
      const std::int64_t count = index::smaller<std::int64_t>(kLanes, columns - column);
      SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) {
        if (row + lane < rows) store_first(output + (row + lane) * output_pitch + column, square[lane], count);
      }
    }
  }
}

// What both kernels keep for a task. They differ in where their rows find `dy` and `x`.
class WeightTask {
 public:
  WeightTask(const WeightJob& job, std::int64_t task, float* scratch)
      : block(job.tiling.block(task)),
        chunk(chunk_at(job, block.images, 0, 0)),
        dy(scratch),
        patches(dy + WeightJob::kChunkPositions * job.panel_rows),
        job_(job),
        stacks_(patches + job.patch_floats),
        traversal_(job.runs, block.images.size()) {
    terms.dy = dy;
    terms.input = patches;
    terms.position_offsets = job.position_offsets.data();
    terms.level_pitch = job.level_pitch;
    find_tap_offsets();
    cut_into_pieces(job, chunk, traversal_, terms);
  }

  // False after the last chunk.
  bool next_chunk() {
    if (traversal_.finished()) return false;
    chunk = chunk_after(job_, chunk, block.images.end);
    cut_into_pieces(job_, chunk, traversal_, terms);
    return true;
  }

  // Adds the packed chunk to the panel of these rows of the block. After the last chunk, writes them.
  template <int kColumns, int kVectors, bool kSharedInput>
  void add_to_panel(std::int64_t panel, const Range rows) {
    float* const stack = stacks_ + panel * job_.stack_pitch;
    add_chunk_to_panel<kColumns, kVectors, kSharedInput>(terms, tap_offsets_, block.columns.size(), stack);
    if (!traversal_.finished()) return;
    const std::int64_t pitch = job_.tiling.columns.count;
    write_panel(stack, kVectors * kLanes, rows.size(), block.columns.size(), block.output + rows.begin * pitch, pitch);
  }

  const Block block;
  Chunk chunk;
  float* const dy;
  float* const patches;
  ChunkTerms terms;

 private:
  void find_tap_offsets() {
    const std::int64_t columns = block.columns.size();
    std::int64_t across = block.columns.begin % job_.width.kernel;
    std::int64_t down = block.columns.begin / job_.width.kernel % job_.height.kernel;
    std::int64_t channel = 0;
    for (std::int64_t column = 0; column < columns; ++column) {
      tap_offsets_[column] = channel * job_.channel_pitch +
                             index::patch_cell<std::int64_t>(job_.height.patch, 0, down) * job_.row_pitch +
                             index::patch_cell<std::int64_t>(job_.width.patch, 0, across) * job_.cell_pitch;
      if (++across < job_.width.kernel) continue;
      across = 0;
      if (++down < job_.height.kernel) continue;
      down = 0;
      ++channel;
    }
    for (int spare = 0; spare < WeightJob::kColumnSlack; ++spare) {
      tap_offsets_[columns + spare] = tap_offsets_[columns - 1];
    }
  }

  const WeightJob& job_;
  float* const stacks_;
  Traversal traversal_;
  std::int64_t tap_offsets_[WeightJob::kMostColumns + WeightJob::kColumnSlack];
};

// The planes of `dy` for a vector of output channels. Lanes past `end` repeat the last one, and are never written out.
LanePlanes output_planes(const WeightJob& job, std::int64_t first, std::int64_t end) {
  LanePlanes source;
  for (int lane = 0; lane < kLanes; ++lane) {
    source.planes[lane] = job.dy + index::smaller(first + lane, end - 1) * job.positions();
  }
  return source;
}

}  // namespace

// Lanes are output channels of one group, which share each `x`.
void weight_grad_outputs(const WeightJob& job, std::int64_t task_number, float* scratch) {
  WeightTask task(job, task_number, scratch);
  const Block& block = task.block;
  const Range channels{block.columns.begin / job.taps(), index::ceil_div(block.columns.end, job.taps())};
  const float* const input = job.input + (block.matrix * job.group_inputs + channels.begin) * job.input_plane();
  const std::int64_t first_output = block.matrix * job.group_outputs + block.rows.begin;
  do {
    const Chunk& chunk = task.chunk;
    if (job.reads_in_place) {
      task.terms.input = input + chunk.images.begin * job.image_pitch +
                         job.height.origin(chunk.rows.begin) * job.row_pitch + job.width.origin(chunk.columns.begin);
    } else {
      pack_patches(job, chunk, SinglePlane{input}, channels.size(), task.patches);
    }
    for (std::int64_t panel = 0; panel * job.panel_rows < block.rows.size(); ++panel) {
      const Range rows = index::tile_of(block.rows.size(), job.panel_rows, panel);
      const std::int64_t pitch = index::round_up<std::int64_t>(rows.size(), kLanes);
      for (std::int64_t row = 0; row < pitch; row += kLanes) {
        pack_dy(job, chunk, output_planes(job, first_output + rows.begin + row, first_output + rows.end), task.dy + row,
                pitch);
      }
      if (pitch > kLanes) {
        task.add_to_panel<6, 2, true>(panel, rows);
      } else {
        task.add_to_panel<9, 1, true>(panel, rows);
      }
    }
  } while (task.next_chunk());
}

// Lanes are kernel planes, each with a plane of `dy` and a plane of the input to itself: for groups with few outputs.
void weight_grad_planes(const WeightJob& job, std::int64_t task_number, float* scratch) {
  WeightTask task(job, task_number, scratch);
  const Range planes = task.block.rows;
  LanePlanes dy;
  LanePlanes input;
  for (int lane = 0; lane < kLanes; ++lane) {
    const std::int64_t plane = index::smaller(planes.begin + lane, planes.end - 1);
    dy.planes[lane] = job.dy + plane / job.group_inputs * job.positions();
    input.planes[lane] =
        job.input + index::input_channel_of(job.group_inputs, job.group_outputs, plane) * job.input_plane();
  }
  do {
    pack_patches(job, task.chunk, input, 1, task.patches);
    pack_dy(job, task.chunk, dy, task.dy, kLanes);
    task.add_to_panel<9, 1, false>(0, {0, planes.size()});
  } while (task.next_chunk());
}
