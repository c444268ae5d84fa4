// Each cell is (x - mean) * scale + shift, three roundings that involve no other cell. So neither lanes nor tasks can
// change a bit, and a cell that is computed twice comes out the same.

namespace {

SAMEBITS_INLINE Floats normalised(Floats x, Floats mean, Floats scale, Floats shift) {
  return canonical((x - mean) * scale + shift);
}

// Stores the `count` cells of a PlaneRun or a ChannelRun.
template <class Run>
SAMEBITS_INLINE void fill_run(float* output, std::int64_t count, const Run& run) {
  if (count < kLanes) return store_first(output, run.first(count), count);
  const std::int64_t last = index::stepped_back<std::int64_t>(count, kLanes, count);
  for (std::int64_t cell = 0; cell < last; cell += kLanes) store(output + cell, run.vector(cell));
  store(output + last, run.vector(last));
}

// Cells of one channel.
struct PlaneRun {
  const float* x;
  Floats mean, scale, shift;

  SAMEBITS_INLINE Floats vector(std::int64_t cell) const { return normalised(load(x + cell), mean, scale, shift); }
  SAMEBITS_INLINE Floats first(std::int64_t count) const {
    return normalised(load_first(x, count), mean, scale, shift);
  }
};

// One cell of each of some neighbouring channels.
struct ChannelRun {
  const float *x, *mean, *scale, *shift;

  SAMEBITS_INLINE Floats vector(std::int64_t cell) const {
    return normalised(load(x + cell), load(mean + cell), load(scale + cell), load(shift + cell));
  }
  SAMEBITS_INLINE Floats first(std::int64_t count) const {
    return normalised(load_first(x, count), load_first(mean, count), load_first(scale, count),
                      load_first(shift, count));
  }
};

}  // namespace

void batch_norm_planes(const NormJob& job, std::int64_t task, float* /*scratch*/) {
  const auto share = index::share_of(job.cells, job.tasks, task);
  std::int64_t channel = share.begin / job.plane_cells % job.channels;
  std::int64_t plane_end = index::round_up(share.begin + 1, job.plane_cells);
  for (std::int64_t cell = share.begin; cell < share.end; cell = plane_end, plane_end += job.plane_cells) {
    const PlaneRun run{job.input + cell, broadcast(job.mean[channel]), broadcast(job.scale[channel]),
                       broadcast(job.shift[channel])};
    fill_run(job.output + cell, index::smaller(plane_end, share.end) - cell, run);
    if (++channel == job.channels) channel = 0;
  }
}

// For planes of one cell.
void batch_norm_channels(const NormJob& job, std::int64_t task, float* /*scratch*/) {
  const auto share = index::share_of(job.cells, job.tasks, task);
  std::int64_t channel = share.begin % job.channels;
  for (std::int64_t cell = share.begin; cell < share.end; cell += job.channels - channel, channel = 0) {
    const ChannelRun run{job.input + cell, job.mean + channel, job.scale + channel, job.shift + channel};
    fill_run(job.output + cell, index::smaller(job.channels - channel, share.end - cell), run);
  }
}
