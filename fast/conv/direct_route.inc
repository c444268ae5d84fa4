// The direct route: a lane is a cell. A sheet's rows are taken as one run, so a term is one weight times the vectors at
// its offset. The lanes that fall between rows are computed and dropped. Sums are kept as
// `[images, row phases, column phases, channels, run]`.

namespace {

class DirectRoute {
 public:
  DirectRoute(const Tiles& tiles, const ConvJob& job, const Task& task, float* scratch)
      : tiles_(tiles),
        job_(job),
        task_(task),
        sheets_(scratch),
        run_(index::round_up<std::int64_t>(
            (task.rows.cells.size() - 1) * job.columns.entries + task.columns.cells.size(), tiles.lanes)),
        phase_floats_(job.filters.panel_width() * run_) {}

  std::int64_t sums_floats() const { return sums_address(task_.images.size(), 0, 0); }

  // What the tiles report to the lookahead for one term.
  std::int64_t work(std::int64_t channels) const { return task_.images.size() * run_ * channels; }

  void add(const Terms& terms, std::int64_t row_phase, std::int64_t column_phase, float* sums) const {
    for (std::int64_t image = 0; image < task_.images.size(); ++image) {
      tiles_.add_to_run(terms, sheets_ + image * job_.image_floats, run_,
                        sums + sums_address(image, row_phase, column_phase));
    }
  }

  void write(const float* sums, std::int64_t first_channel, std::int64_t channels) const {
    const std::int64_t row_phases = task_.rows.phases.size();
    const std::int64_t width = job_.columns.target_extent;
    for (std::int64_t image = 0; image < task_.images.size(); ++image) {
      for (std::int64_t channel = 0; channel < channels; ++channel) {
        float* target = first_target(job_, task_, task_.images.begin + image, first_channel + channel);
        for (std::int64_t phase = 0; phase < std::min(row_phases, task_.rows.targets.size()); ++phase) {
          write_rows(sums + sums_address(image, phase, 0) + channel * run_, bias_of(job_, first_channel + channel),
                     target + phase * width, row_phases * width,
                     index::ceil_div(task_.rows.targets.size() - phase, row_phases));
        }
      }
    }
  }

 private:
  std::int64_t sums_address(std::int64_t image, std::int64_t row_phase, std::int64_t column_phase) const {
    return index::plane_address(image, row_phase, column_phase, task_.rows.phases.size(), task_.columns.phases.size()) *
           phase_floats_;
  }

  // Weaves the column phases of each row together.
  SAMEBITS_INLINE void write_rows(const float* sums, float bias, float* target, std::int64_t target_pitch,
                                  std::int64_t rows) const {
    const std::int64_t count = task_.columns.targets.size();
    const std::int64_t phases = task_.columns.phases.size();
    const std::int64_t pitch = job_.columns.entries;
    const std::int64_t phase_floats = phase_floats_;
    const Floats biases = broadcast(bias);
    for (std::int64_t row = 0; row < rows; ++row) {
      const float* from = sums + row * pitch;
      float* to = target + row * target_pitch;
      if (phases == 1 && count >= kLanes) {
        for (std::int64_t i = 0; i < count - kLanes; i += kLanes) store(to + i, canonical(load(from + i) + biases));
        store(to + count - kLanes, canonical(load(from + count - kLanes) + biases));
      } else if (phases == 1) {
        store_first(to, canonical(load(from) + biases), count);
      } else if (phases == 2) {
        for (std::int64_t i = 0; i < count; i += kLanes) {
          const Floats woven = interleave_low(load(from + i / 2), load(from + phase_floats + i / 2));
          store_first(to + i, canonical(woven + biases), std::min<std::int64_t>(count - i, kLanes));
        }
      } else {
        for (std::int64_t phase = 0; phase < phases; ++phase) {
          const float* next = from + phase * phase_floats;
          for (std::int64_t i = phase; i < count; i += phases) to[i] = canonical(*next++ + bias);
        }
      }
    }
  }

  const Tiles& tiles_;
  const ConvJob& job_;
  const Task& task_;
  const float* sheets_;
  std::int64_t run_;
  std::int64_t phase_floats_;
};

}  // namespace

void run_direct(const Tiles& tiles, const ConvJob& job, std::int64_t task, float* scratch) {
  run_task<DirectRoute>(tiles, job, task, scratch);
}

void conv_direct(const ConvJob& job, std::int64_t task, float* scratch) { run_direct(kTiles, job, task, scratch); }
