// The packed route for a depthwise convolution: a lane is a group. The job has one group, whose targets each read the
// source channel of their own number, and an entry of its one sheet holds a panel's channels side by side.

namespace {

class DepthwiseRoute : public CellSums {
 public:
  DepthwiseRoute(const Tiles& tiles, const ConvJob& job, const Task& task, float* scratch)
      : CellSums(job, task),
        tiles_(tiles),
        rows_(job.rows, task.rows.cells, job.rows.origins[0]),
        columns_(job.columns, task.columns.cells, job.columns.origins[0]),
        sheet_(scratch),
        places_(reinterpret_cast<Place*>(scratch + job.places_at)),
        cells_(list_places(task.rows.cells, task.columns.cells, places_) - places_) {}

  std::int64_t work() const { return cells_ * kPanelChannels; }

  void fill_sheet(Range channels) const {
    if (rows_.entries.size() == 0 || columns_.entries.size() == 0) return;
    const std::int64_t width = job_.columns.source_extent;
    const std::int64_t plane = job_.rows.source_extent * width;
    const std::int64_t pitch = job_.columns.entries * kPanelChannels;
    for (std::int64_t image = 0; image < task_.images.size(); ++image) {
      const float* from = job_.source + first_source(task_.images.begin + image, channels.begin);
      float* to =
          sheet_ + image * job_.image_floats + rows_.entries.begin * pitch + columns_.entries.begin * kPanelChannels;
      transpose_blocks({from, plane, channels.size(), columns_.entries.size()}, {rows_.entries.size(), width},
                       kPanelChannels, [&](std::int64_t column) {
                         return Destination{to + column * kPanelChannels, pitch};
                       });
    }
  }

  Patch sources_patch(Range channels) const {
    if (rows_.entries.size() == 0 || columns_.entries.size() == 0) return {};
    const std::int64_t plane = job_.rows.source_extent * job_.columns.source_extent;
    return {job_.source + first_source(task_.images.begin, channels.begin),
            columns_.entries.size(),
            {rows_.entries.size(), job_.columns.source_extent},
            {channels.size(), plane},
            {task_.images.size(), job_.filters.targets * plane}};
  }

  void add(const Terms& terms, std::int64_t row_phase, std::int64_t column_phase, float* sums) const {
    tiles_.add_depthwise(terms, sheet_, places_, cells_, sums + sums_address(0, row_phase, column_phase));
  }

 private:
  std::int64_t first_source(std::int64_t image, std::int64_t channel) const {
    return index::plane_address(image * job_.filters.targets + channel, rows_.first_source, columns_.first_source,
                                job_.rows.source_extent, job_.columns.source_extent);
  }

  const Tiles& tiles_;
  SheetPart rows_;
  SheetPart columns_;
  float* sheet_;
  Place* places_;
  std::int64_t cells_;
};

}  // namespace

void run_depthwise(const Tiles& tiles, const ConvJob& job, std::int64_t number, float* scratch) {
  const Task task(job, number);
  if (!begin_task(job, task, scratch)) return;
  const DepthwiseRoute route(tiles, job, task, scratch);
  Lookahead ahead;
  for (std::int64_t panel = task.panels.begin; panel < task.panels.end; ++panel) {
    const Range channels = job.filters.panel_channels(panel);
    route.fill_sheet(channels);
    if (job.fetches_tensors) {
      if (panel + 1 < task.panels.end) ahead.sources = route.sources_patch(job.filters.panel_channels(panel + 1));
      ahead.targets = targets_patch(job, task, 0, channels);
      ahead.pace(route.work() * job.filters.taps, 1);
    }
    add_chunk(job, task, route, {0, panel, {0, 1}}, ahead, scratch);
  }
}

void conv_depthwise(const ConvJob& job, std::int64_t task, float* scratch) {
  run_depthwise(kTiles, job, task, scratch);
}
