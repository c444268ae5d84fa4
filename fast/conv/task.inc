// What the routes do with a task: walk its groups, chunks, panels and phases.
//
// A target's terms come in the reference's order: chunks and their channels ascend, and a phase lists its taps in the
// order of addition. Between chunks a sum is stored and loaded, never begun again. Padding is +0.0 in the sheets, so
// its products are formed like any other.

namespace {

// The first target that a task has in a channel.
SAMEBITS_INLINE float* first_target(const ConvJob& job, const Task& task, std::int64_t image, std::int64_t channel) {
  return job.target + index::plane_address(image * job.filters.groups * job.filters.targets + channel,
                                           task.rows.targets.begin, task.columns.targets.begin, job.rows.target_extent,
                                           job.columns.target_extent);
}

// A sum that began at +0.0 is never -0.0, so adding +0.0 for an absent bias changes no bit.
SAMEBITS_INLINE float bias_of(const ConvJob& job, std::int64_t channel) {
  return job.bias != nullptr ? job.bias[channel] : 0.0F;
}

Patch targets_patch(const ConvJob& job, const Task& task, std::int64_t group, Range channels) {
  const std::int64_t plane = job.rows.target_extent * job.columns.target_extent;
  return {first_target(job, task, task.images.begin, group * job.filters.targets + channels.begin),
          task.columns.targets.size(),
          {task.rows.targets.size(), job.columns.target_extent},
          {channels.size(), plane},
          {task.images.size(), job.filters.groups * job.filters.targets * plane}};
}

// A worker's next task is most often the one with the next number.
void aim_at_tensors(const ConvJob& job, const Task& task, std::int64_t number, const Chunk& chunk, Lookahead& ahead) {
  const bool last_chunk = chunk.sources.end == job.filters.sources;
  if (last_chunk) ahead.targets = targets_patch(job, task, chunk.group, job.filters.panel_channels(chunk.panel));
  if (chunk.panel != task.panels.begin) return;
  if (!last_chunk) {
    ahead.sources = sources_patch(job, task, chunk.group, chunk.sources.end);
  } else if (chunk.group + 1 < task.groups.end) {
    ahead.sources = sources_patch(job, task, chunk.group + 1, 0);
  } else {
    const Task next(job, number + 1);
    ahead.sources = sources_patch(job, next, next.groups.begin, 0);
  }
}

Patch next_weights(const ConvJob& job, const Task& task, const Chunk& chunk) {
  if (chunk.panel + 1 < task.panels.end)
    return weights_patch(job.filters, {chunk.group, chunk.panel + 1, chunk.sources});
  const Range sources{chunk.sources.end, std::min(job.filters.sources, chunk.sources.end + job.chunk_channels)};
  return sources.size() > 0 ? weights_patch(job.filters, {chunk.group, task.panels.begin, sources}) : Patch();
}

// Clears the padding. False if the task has no targets: its phases lie past the end of the last cell.
bool begin_task(const ConvJob& job, const Task& task, float* scratch) {
  if (task.rows.targets.size() == 0 || task.columns.targets.size() == 0) return false;
  if (reads_padding(job.rows, task.rows.cells) || reads_padding(job.columns, task.columns.cells)) {
    std::fill_n(scratch, job.panel_at, 0.0F);
  }
  return true;
}

// A Route lays out a panel's sums, adds terms to them, and writes them to the target.
template <class Route>
SAMEBITS_INLINE void add_chunk(const ConvJob& job, const Task& task, const Route& route, const Chunk& chunk,
                               Lookahead& ahead, float* scratch) {
  const Filters& filters = job.filters;
  const float* weights = chunk_weights(job, chunk, scratch + job.panel_at);
  const std::int64_t width = filters.panel_width();
  const Range channels = filters.panel_channels(chunk.panel);
  float* sums = scratch + job.sums_at + (chunk.panel - task.panels.begin) * job.panel_sums_floats;
  const bool resumed = chunk.sources.begin > 0;
  if (task.has_bare_phases && !resumed) std::fill_n(sums, route.sums_floats(), 0.0F);
  for (const Phase& phase : job.phases) {
    if (!task.has(phase)) continue;
    const auto slot = index::term_slot<std::int64_t>(0, 0, job.chunk_channels, phase.taps, phase.earlier_taps);
    const Terms terms{.offset_bytes = job.term_offset_bytes.data() + slot,
                      .weights = weights + slot * width,
                      .count = chunk.sources.size() * phase.taps,
                      .width = width,
                      .channels = channels.size(),
                      .ahead = &ahead,
                      .resumed = resumed};
    route.add(terms, phase.row - task.rows.phases.begin, phase.column - task.columns.phases.begin, sums);
  }
  if (chunk.sources.end == filters.sources) {
    route.write(sums, chunk.group * filters.targets + channels.begin, channels.size());
  }
}

template <class Route>
SAMEBITS_INLINE void run_task(const Tiles& tiles, const ConvJob& job, std::int64_t number, float* scratch) {
  const Task task(job, number);
  if (!begin_task(job, task, scratch)) return;
  const Filters& filters = job.filters;
  const Route route(tiles, job, task, scratch);
  Lookahead ahead;
  for (std::int64_t group = task.groups.begin; group < task.groups.end; ++group) {
    for (std::int64_t turn = 0; turn * job.chunk_channels < filters.sources; ++turn) {
      const Range sources = index::tile_of(filters.sources, job.chunk_channels, turn);
      fill_sheets(job, task, group, sources, scratch);
      for (std::int64_t panel = task.panels.begin; panel < task.panels.end; ++panel) {
        const Chunk chunk{group, panel, sources};
        if (job.fetches_tensors) aim_at_tensors(job, task, number, chunk, ahead);
        if (job.fetches_weights) ahead.weights = next_weights(job, task, chunk);
        if (job.fetches_tensors || job.fetches_weights) {
          const std::int64_t work = route.work(filters.panel_channels(panel).size()) * sources.size() * filters.taps;
          ahead.pace(work, task.panels.end - panel);
        }
        add_chunk(job, task, route, chunk, ahead, scratch);
      }
    }
  }
}

}  // namespace
