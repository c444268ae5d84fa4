// What both routes do with a task: copy sources into sheets, and walk groups, chunks, panels and phases.
//
// A target's terms come in the reference's order: chunks and their channels ascend, and a phase lists its taps in the
// order of addition. Between chunks a sum is stored and loaded, never begun again. Padding is +0.0 in the sheets, so
// its products are formed like any other.

namespace {

struct AxisPiece {
  Range cells;
  Range phases;
  Range targets;

  AxisPiece(const AxisPlan& axis, std::int64_t& task)
      : cells(axis.cells.take(task)),
        phases(axis.phases.take(task)),
        targets(index::targets_of(cells, phases, axis.target_step, axis.target_extent)) {}

  bool has_phase(std::int64_t phase) const { return phases.begin <= phase && phase < phases.end; }
};

struct Task {
  Range panels;
  AxisPiece columns;
  AxisPiece rows;
  Range groups;
  Range images;

  Task(const ConvJob& job, std::int64_t task)
      : panels(job.panels.take(task)),
        columns(job.columns, task),
        rows(job.rows, task),
        groups(job.groups.take(task)),
        images(job.images.take(task)) {}
};

// The part of a task's sheet that lies inside the source, along one axis.
struct SheetPart {
  Range entries;
  std::int64_t first_source;
  bool whole;

  SheetPart(const AxisPlan& axis, Range cells, std::int64_t sheet_origin) {
    const std::int64_t origin = index::source_coordinate(cells.begin, axis.source_step, sheet_origin);
    const std::int64_t count = cells.size() + axis.halo;
    entries = axis.source_step == 1 ? index::entries_inside<std::int64_t>(count, 1, origin, axis.source_extent)
                                    : index::entries_inside(count, axis.source_step, origin, axis.source_extent);
    first_source = index::source_coordinate(entries.begin, axis.source_step, origin);
    whole = entries.size() == count;
  }
};

bool reads_padding(const AxisPlan& axis, Range cells) {
  for (const std::int64_t origin : axis.origins) {
    if (!SheetPart(axis, cells, origin).whole) return true;
  }
  return false;
}

// One level of a copy's loops.
struct Repeat {
  std::int64_t count;
  std::int64_t source_pitch;
  std::int64_t sheet_pitch;
};

template <class CopyRun>
SAMEBITS_INLINE void for_each_run(const float* source, float* sheet, Repeat channels, Repeat rows,
                                  const CopyRun& copy_run) {
  for (std::int64_t channel = 0; channel < channels.count; ++channel) {
    const float* from = source + channel * channels.source_pitch;
    float* to = sheet + channel * channels.sheet_pitch;
    for (std::int64_t row = 0; row < rows.count; ++row)
      copy_run(from + row * rows.source_pitch, to + row * rows.sheet_pitch);
  }
}

// Copies runs of `count` floats that lie `step` apart. A short run is followed by up to a vector of +0.0: sheets are
// written in ascending order, so that falls on padding or on entries that are still to come.
void copy_runs(const float* source, float* sheet, Repeat channels, Repeat rows, std::int64_t count, std::int64_t step) {
  for (Repeat* level : {&rows, &channels}) {
    if (step != 1) break;
    if (level->count > 1 && (level->source_pitch != count || level->sheet_pitch != count)) break;
    count *= std::exchange(level->count, 1);
  }
  if (step == 1 && count >= kLanes) {
    for_each_run(source, sheet, channels, rows, [count](const float* from, float* to) {
      for (std::int64_t i = 0; i < count - kLanes; i += kLanes) store(to + i, load(from + i));
      store(to + count - kLanes, load(from + count - kLanes));
    });
  } else if (step == 1) {
    for_each_run(source, sheet, channels, rows,
                 [count](const float* from, float* to) { store(to, load_first(from, count)); });
  } else if (step == 2 && count > kLanes) {
    for_each_run(source, sheet, channels, rows, [count](const float* from, float* to) {
      const std::int64_t last = count - kLanes;
      for (std::int64_t i = 0; i < last; i += kLanes)
        store(to + i, evens(load(from + 2 * i), load(from + 2 * i + kLanes)));
      store(to + last, odds(load(from + 2 * last - 1), load(from + 2 * last - 1 + kLanes)));
    });
  } else if (step == 2) {
    const std::int64_t low = std::min<std::int64_t>(2 * count - 1, kLanes);
    const std::int64_t high = 2 * count - 1 - low;
    for_each_run(source, sheet, channels, rows, [low, high](const float* from, float* to) {
      store(to, evens(load_first(from, low), load_first(from + low, high)));
    });
  } else {
    for_each_run(source, sheet, channels, rows, [count, step](const float* from, float* to) {
      for (std::int64_t i = 0; i < count; ++i) to[i] = from[i * step];
    });
  }
}

// Leaves the padding as it is: a task clears it once.
void fill_sheets(const ConvJob& job, const Task& task, std::int64_t group, Range sources, float* sheet) {
  const std::int64_t height = job.rows.source_extent;
  const std::int64_t width = job.columns.source_extent;
  for (const std::int64_t row_origin : job.rows.origins) {
    const SheetPart rows(job.rows, task.rows.cells, row_origin);
    for (const std::int64_t column_origin : job.columns.origins) {
      const SheetPart columns(job.columns, task.columns.cells, column_origin);
      float* const whole = std::exchange(sheet, sheet + job.sheet_floats);
      if (rows.entries.size() == 0 || columns.entries.size() == 0) continue;
      float* to = whole + rows.entries.begin * job.columns.entries + columns.entries.begin;
      for (std::int64_t image = task.images.begin; image < task.images.end; ++image, to += job.image_floats) {
        const std::int64_t plane = (image * job.filters.groups + group) * job.filters.sources + sources.begin;
        copy_runs(job.source + index::plane_address(plane, rows.first_source, columns.first_source, height, width), to,
                  {sources.size(), height * width, job.channel_floats},
                  {rows.entries.size(), job.rows.source_step * width, job.columns.entries}, columns.entries.size(),
                  job.columns.source_step);
      }
    }
  }
}

// The terms that one chunk adds to the sums of one phase and one panel.
struct Terms {
  const std::int64_t* offset_bytes;
  const float* weights;
  std::int64_t count;
  std::int64_t width;  // Floats from a term's weights to the next's.
  bool resumed;        // Earlier chunks have left sums.
};

SAMEBITS_INLINE const float* past(const float* source, std::int64_t bytes) {
  return reinterpret_cast<const float*>(reinterpret_cast<const char*>(source) + bytes);
}

// Keeps the compiler from deriving one pointer from another inside a loop, where every instruction counts.
SAMEBITS_INLINE const float* opaque(const float* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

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

// A Route lays out a panel's sums, adds terms to them, and writes them to the target.
template <class Route>
SAMEBITS_INLINE void run_task(const ConvJob& job, std::int64_t number, float* scratch) {
  const Task task(job, number);
  if (task.rows.targets.size() == 0 || task.columns.targets.size() == 0) return;
  const Filters& filters = job.filters;
  const Route route(job, task, scratch);
  const std::int64_t width = filters.panel_width();
  const auto is_ours = [&](const Phase& phase) {
    return task.rows.has_phase(phase.row) && task.columns.has_phase(phase.column);
  };
  const bool phases_without_taps = std::count_if(job.phases.begin(), job.phases.end(), is_ours) <
                                   task.rows.phases.size() * task.columns.phases.size();
  if (reads_padding(job.rows, task.rows.cells) || reads_padding(job.columns, task.columns.cells)) {
    std::fill_n(scratch, job.panel_at, 0.0F);
  }
  for (std::int64_t group = task.groups.begin; group < task.groups.end; ++group) {
    for (std::int64_t chunk = 0; chunk * job.chunk_channels < filters.sources; ++chunk) {
      const Range sources = index::tile_of(filters.sources, job.chunk_channels, chunk);
      fill_sheets(job, task, group, sources, scratch);
      for (std::int64_t panel = task.panels.begin; panel < task.panels.end; ++panel) {
        const float* weights = panel_weights(job, group, panel, sources, scratch + job.panel_at);
        const Range channels = filters.panel_channels(panel);
        float* sums = scratch + job.sums_at + (panel - task.panels.begin) * job.panel_sums_floats;
        if (phases_without_taps && chunk == 0) std::fill_n(sums, route.sums_floats(), 0.0F);
        for (const Phase& phase : job.phases) {
          if (!is_ours(phase)) continue;
          const auto slot = index::term_slot<std::int64_t>(0, 0, job.chunk_channels, phase.taps, phase.earlier_taps);
          const Terms terms{job.term_offset_bytes.data() + slot, weights + slot * width, sources.size() * phase.taps,
                            width, chunk > 0};
          route.add(terms, phase.row - task.rows.phases.begin, phase.column - task.columns.phases.begin,
                    channels.size(), sums);
        }
        if (sources.end == filters.sources)
          route.write(sums, group * filters.targets + channels.begin, channels.size());
      }
    }
  }
}

}  // namespace
