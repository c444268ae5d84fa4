// The weight gradient for groups with few outputs, which would leave most of the widest vectors empty.

void weight_grad_few_outputs(const WeightJob& job, std::int64_t task, float* scratch) {
  weight_grad_outputs(job, task, scratch);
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
    task.add_to_panel<1, false>(0, {0, planes.size()});
  } while (task.next_chunk());
}
