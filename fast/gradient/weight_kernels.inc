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
  template <int kColumns, int kVectors, bool kSharedInput>
  void add_to_panel(std::int64_t panel, const Range rows) {
    float* const stack = stacks_ + panel * job_.stack_pitch;
    add_chunk_to_panel<kColumns, kVectors, kSharedInput>(terms, tap_offsets_, block.columns.size(), stack, lookaheads);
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

// The planes of `dy` for a vector of output channels. Lanes past `end` repeat the last one, and are never written out.
LanePlanes output_planes(const WeightJob& job, std::int64_t first, std::int64_t end) {
  LanePlanes source;
  for (int lane = 0; lane < kLanes; ++lane) {
    source.planes[lane] = job.dy + index::smaller(first + lane, end - 1) * job.positions();
  }
  return source;
}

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

// Lanes are output channels of one group, which share each `x`.
void weight_grad_outputs(const WeightJob& job, std::int64_t task_number, float* scratch) {
  WeightTask task(job, task_number, scratch);
  const Block& block = task.block;
  const Range channels{block.columns.begin / job.taps(), index::ceil_div(block.columns.end, job.taps())};
  const std::int64_t first_input = block.matrix * job.group_inputs + channels.begin;
  const float* const input = job.input + first_input * job.input_plane();
  const std::int64_t tiles = index::ceil_div(block.rows.size(), job.panel_rows) *
                             index::larger<std::int64_t>(block.columns.size() / WeightJob::kTileColumns, 1);
  const std::int64_t first_output = block.matrix * job.group_outputs + block.rows.begin;
  Patches patches(job, channels.size(), task.patches);
  do {
    const Chunk& chunk = task.chunk;
    task.lookaheads = look_ahead(job, task, {first_input, first_input + channels.size()},
                                 {first_output, first_output + block.rows.size()}, tiles);
    if (job.reads_in_place) {
      task.terms.input = input + chunk.images.begin * job.image_pitch +
                         job.height.origin(chunk.rows.begin) * job.row_pitch + job.width.origin(chunk.columns.begin);
    } else {
      patches.pack(chunk, SinglePlane{input, job.height.patch.segments * job.width.patch.segments == 1});
    }
    for (std::int64_t panel = 0; panel * job.panel_rows < block.rows.size(); ++panel) {
      const Range rows = index::tile_of(block.rows.size(), job.panel_rows, panel);
      const std::int64_t pitch = index::round_up<std::int64_t>(rows.size(), kLanes);
      for (std::int64_t row = 0; row < pitch; row += kLanes) {
        pack_dy(job, chunk, output_planes(job, first_output + rows.begin + row, first_output + rows.end), task.dy + row,
                pitch);
      }
      if (pitch > kLanes) {
        task.add_to_panel<WeightJob::kTileColumns, 2, true>(panel, rows);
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
  const Range outputs{planes.begin / job.group_inputs, index::ceil_div(planes.end, job.group_inputs)};
  const std::int64_t first_input = index::input_channel_of(job.group_inputs, job.group_outputs, planes.begin);
  const std::int64_t last_input = index::input_channel_of(job.group_inputs, job.group_outputs, planes.end - 1);
  const Range inputs{first_input, index::larger(first_input, last_input) + 1};
  Patches patches(job, 1, task.patches);
  do {
    task.lookaheads = look_ahead(job, task, inputs, outputs, 3);
    for (Lookahead& lookahead : task.lookaheads) lookahead.take_turn();
    patches.pack(task.chunk, input);
    for (Lookahead& lookahead : task.lookaheads) lookahead.take_turn();
    pack_dy(job, task.chunk, dy, task.dy, kLanes);
    task.add_to_panel<9, 1, false>(0, {0, planes.size()});
  } while (task.next_chunk());
}
