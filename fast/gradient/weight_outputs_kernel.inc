// The weight gradient with a lane for each output channel of one group. The lanes share each `x`.

namespace {

constexpr int kPanelVectors = WeightJob::kPanelVectors;

// The planes of `dy` for a vector of output channels. Lanes past `end` repeat the last one, and are never written out.
LanePlanes output_planes(const WeightJob& job, std::int64_t first, std::int64_t end) {
  LanePlanes source;
  for (int lane = 0; lane < kLanes; ++lane) {
    source.planes[lane] = job.dy + index::smaller(first + lane, end - 1) * job.positions();
  }
  return source;
}

}  // namespace

void weight_grad_outputs(const WeightJob& job, std::int64_t task_number, float* scratch) {
  WeightTask task(job, task_number, scratch);
  const Block& block = task.block;
  const Range channels{block.columns.begin / job.taps(), index::ceil_div(block.columns.end, job.taps())};
  const std::int64_t first_input = block.matrix * job.group_inputs + channels.begin;
  const float* const input = job.input + first_input * job.input_plane();
  const std::int64_t tiles = index::ceil_div(block.rows.size(), job.panel_rows) *
                             index::larger<std::int64_t>(block.columns.size() / tile_columns(kPanelVectors, true), 1);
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
      if (pitch == kLanes) {
        task.add_to_panel<1, true>(panel, rows);
      } else {
        task.add_to_panel<kPanelVectors, true>(panel, rows);
      }
    }
  } while (task.next_chunk());
}
