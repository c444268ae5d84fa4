// The weight gradient of a convolution: each task packs a chunk, runs its tiles over it, and goes on to the next.

namespace {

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
    terms.step = job.position_step();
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
  template <int kVectors, bool kSharedInput>
  void add_to_panel(std::int64_t panel, const Range rows) {
    float* const stack = stacks_ + panel * job_.stack_pitch;
    add_chunk_to_panel<kVectors, kSharedInput>(terms, tap_offsets_, block.columns.size(), stack, lookaheads);
    if (!traversal_.finished()) return;
    const std::int64_t pitch = job_.tiling.columns.count;
    write_panel(stack, kVectors * kLanes, rows.size(), block.columns.size(), block.output + rows.begin * pitch, pitch);
  }

  const Block block;
  Chunk chunk;
  float* const dy;
  float* const patches;
  ChunkTerms terms;
  std::array<Lookahead, 2> lookaheads;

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

// What packing a chunk reads of `dy` for these output channels.
Stripes dy_stripes(const WeightJob& job, const Chunk& chunk, const Range outputs) {
  const std::int64_t channels = job.groups * job.group_outputs;
  const std::int64_t first =
      index::batch_address(channels, job.positions(), chunk.images.begin, outputs.begin, chunk.first_position(job));
  return {{job.dy + first, job.positions()},
          outputs.size(),
          chunk.positions_per_image(),
          chunk.images.size(),
          channels * job.positions()};
}

// The same for the input. Nothing, if the windows lie so far apart that most of it would not be read.
Stripes input_stripes(const WeightJob& job, const Chunk& chunk, const Range inputs) {
  constexpr std::int64_t kMostFloats = 16 * WeightJob::kChunkPositions;
  const Range rows = job.height.inputs_under(chunk.rows);
  const Range columns = job.width.inputs_under(chunk.columns);
  const std::int64_t width = job.width.input_extent;
  const std::int64_t floats = (rows.size() - 1) * width + columns.size();
  if (rows.size() == 0 || floats > kMostFloats) return {};
  const std::int64_t channels = job.groups * job.group_inputs;
  const std::int64_t first = index::batch_address(channels, job.input_plane(), chunk.images.begin, inputs.begin,
                                                  rows.begin * width + columns.begin);
  return {
      {job.input + first, job.input_plane()}, inputs.size(), floats, chunk.images.size(), channels * job.input_plane()};
}

// For what the next chunk packs or, after the last, for the rows of the gradient.
std::array<Lookahead, 2> look_ahead(const WeightJob& job, const WeightTask& task, const Range inputs,
                                    const Range outputs, std::int64_t turns) {
  const Block& block = task.block;
  const Chunk next = chunk_after(job, task.chunk, block.images.end);
  if (next.images.size() == 0) {
    return {Lookahead({{block.output, job.tiling.columns.count}, block.rows.size(), block.columns.size()}, turns)};
  }
  return {Lookahead(input_stripes(job, next, inputs), turns), Lookahead(dy_stripes(job, next, outputs), turns)};
}

}  // namespace
