// A task's piece of the job, and the copy of its sources into sheets.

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
  bool has_bare_phases;  // No tap adds to their targets.

  Task(const ConvJob& job, std::int64_t task)
      : panels(job.panels.take(task)),
        columns(job.columns, task),
        rows(job.rows, task),
        groups(job.groups.take(task)),
        images(job.images.take(task)),
        has_bare_phases(std::ranges::count_if(job.phases, [&](const Phase& phase) { return has(phase); }) <
                        rows.phases.size() * columns.phases.size()) {}

  bool has(const Phase& phase) const { return rows.has_phase(phase.row) && columns.has_phase(phase.column); }
};

// The part of a task's sheet that lies inside the source, along one axis.
struct SheetPart {
  Range entries;
  std::int64_t first_source;
  bool whole;

  SheetPart(const AxisPlan& axis, Range cells, std::int64_t sheet_origin) {
    const std::int64_t origin = index::source_coordinate(cells.begin, axis.source_step, sheet_origin);
    const std::int64_t count = axis.entries_for(cells.size());
    // A step that is a constant spares the divisions.
    entries = axis.entry_step == 1 ? index::entries_inside<std::int64_t>(count, 1, origin, axis.source_extent)
                                   : index::entries_inside(count, axis.entry_step, origin, axis.source_extent);
    first_source = index::source_coordinate(entries.begin, axis.entry_step, origin);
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

// Innermost first.
using Repeats = std::array<Repeat, 3>;

template <class CopyRun>
SAMEBITS_INLINE void for_each_run(const float* source, float* sheet, const Repeats& repeats, const CopyRun& copy_run) {
  const auto [inner, middle, outer] = repeats;
  for (std::int64_t i = 0; i < outer.count; ++i) {
    for (std::int64_t j = 0; j < middle.count; ++j) {
      const float* from = source + i * outer.source_pitch + j * middle.source_pitch;
      float* to = sheet + i * outer.sheet_pitch + j * middle.sheet_pitch;
      for (std::int64_t k = 0; k < inner.count; ++k)
        copy_run(from + k * inner.source_pitch, to + k * inner.sheet_pitch);
    }
  }
}

// Copies runs of `count` floats that lie `step` apart. A short run is followed by up to a vector of +0.0: sheets are
// written in ascending order, so that falls on padding or on entries that are still to come.
void copy_runs(const float* source, float* sheet, Repeats repeats, std::int64_t count, std::int64_t step) {
  for (int joined = 0; joined < 2 && step == 1; ++joined) {
    const Repeat inner = repeats[0];
    if (inner.count > 1 && (inner.source_pitch != count || inner.sheet_pitch != count)) break;
    count *= inner.count;
    repeats = {repeats[1], repeats[2], Repeat{1, 0, 0}};
  }
  if (step == 1 && count >= kLanes) {
    for_each_run(source, sheet, repeats, [count](const float* from, float* to) {
      for (std::int64_t i = 0; i < count - kLanes; i += kLanes) store(to + i, load(from + i));
      store(to + count - kLanes, load(from + count - kLanes));
    });
  } else if (step == 1) {
    for_each_run(source, sheet, repeats, [count](const float* from, float* to) { store(to, load_first(from, count)); });
  } else if (step == 2 && count > kLanes) {
    for_each_run(source, sheet, repeats, [count](const float* from, float* to) {
      const std::int64_t last = count - kLanes;
      for (std::int64_t i = 0; i < last; i += kLanes)
        store(to + i, evens(load(from + 2 * i), load(from + 2 * i + kLanes)));
      store(to + last, odds(load(from + 2 * last - 1), load(from + 2 * last - 1 + kLanes)));
    });
  } else if (step == 2) {
    const std::int64_t low = std::min<std::int64_t>(2 * count - 1, kLanes);
    const std::int64_t high = 2 * count - 1 - low;
    for_each_run(source, sheet, repeats, [low, high](const float* from, float* to) {
      store(to, evens(load_first(from, low), load_first(from + low, high)));
    });
  } else {
    for_each_run(source, sheet, repeats, [count, step](const float* from, float* to) {
      for (std::int64_t i = 0; i < count; ++i) to[i] = from[i * step];
    });
  }
}

// Leaves the padding as it is: a task clears it once.
void fill_sheets(const ConvJob& job, const Task& task, std::int64_t group, Range sources, float* sheet) {
  const std::int64_t height = job.rows.source_extent;
  const std::int64_t width = job.columns.source_extent;
  const std::int64_t channels = job.filters.groups * job.filters.sources;
  for (const std::int64_t row_origin : job.rows.origins) {
    const SheetPart rows(job.rows, task.rows.cells, row_origin);
    for (const std::int64_t column_origin : job.columns.origins) {
      const SheetPart columns(job.columns, task.columns.cells, column_origin);
      float* const whole = std::exchange(sheet, sheet + job.sheet_floats);
      if (rows.entries.size() == 0 || columns.entries.size() == 0) continue;
      const std::int64_t plane = task.images.begin * channels + group * job.filters.sources + sources.begin;
      copy_runs(job.source + index::plane_address(plane, rows.first_source, columns.first_source, height, width),
                whole + rows.entries.begin * job.columns.entries + columns.entries.begin,
                {Repeat{rows.entries.size(), job.rows.source_step * width, job.columns.entries},
                 Repeat{sources.size(), height * width, job.channel_floats},
                 Repeat{task.images.size(), channels * height * width, job.image_floats}},
                columns.entries.size(), job.columns.source_step);
    }
  }
}

// What `fill_sheets` reads, and the gaps between.
Patch sources_patch(const ConvJob& job, const Task& task, std::int64_t group, std::int64_t first_channel) {
  const auto reach = [](const AxisPlan& axis, Range cells) {
    const std::int64_t first = index::source_coordinate(cells.begin, axis.source_step, axis.origins.front());
    const std::int64_t last =
        index::source_coordinate(cells.end - 1 + axis.halo, axis.source_step, axis.origins.back());
    return Range{std::clamp<std::int64_t>(first, 0, axis.source_extent - 1),
                 std::clamp<std::int64_t>(last + 1, 1, axis.source_extent)};
  };
  const Range rows = reach(job.rows, task.rows.cells);
  const Range columns = reach(job.columns, task.columns.cells);
  const std::int64_t height = job.rows.source_extent;
  const std::int64_t width = job.columns.source_extent;
  const std::int64_t row_step = job.rows.origins.size() == 1 ? job.rows.source_step : 1;
  const std::int64_t channels = job.filters.groups * job.filters.sources;
  const std::int64_t plane = task.images.begin * channels + group * job.filters.sources + first_channel;
  return {job.source + index::plane_address(plane, rows.begin, columns.begin, height, width),
          columns.size(),
          {index::ceil_div(rows.size(), row_step), row_step * width},
          {std::min(job.chunk_channels, job.filters.sources - first_channel), height * width},
          {task.images.size(), channels * height * width}};
}

}  // namespace
