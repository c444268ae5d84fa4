// The bias gradient. Lanes sum some runs of a block of channels. Those sums then go on the stack, in the traversal's
// order, with a lane for each channel.

namespace {

// Runs of one length that wait until there is one for every lane.
class RunQueue {
 public:
  explicit RunQueue(std::int64_t length) : length_(length) {}

  SAMEBITS_INLINE void add(const float* run, float* sum) {
    runs_[count_] = run;
    sums_[count_] = sum;
    if (++count_ == kRunsAtOnce) flush();
  }

  void flush() {
    if (count_ == 0) return;
    if (length_ < 4) {
      sum_short_runs();
    } else {
      for (int spare = count_; spare < kRunsAtOnce; ++spare) runs_[spare] = runs_[count_ - 1];
      float results[kRunsAtOnce];
      sum_whole_rows(ListedRows(runs_), runs_[0], length_, results);
      for (int run = 0; run < count_; ++run) *sums_[run] = results[run];
    }
    count_ = 0;
  }

 private:
  void sum_short_runs() const {
    for (int run = 0; run < count_; ++run) {
      float sum = 0.0F;
      for (std::int64_t at = 0; at < length_; ++at) sum += runs_[run][at];
      *sums_[run] = sum;
    }
  }

  std::int64_t length_;
  int count_ = 0;
  const float* runs_[kRunsAtOnce];
  float* sums_[kRunsAtOnce];
};

// Some consecutive runs of one image, for a block of channels.
struct ImageRuns {
  const float* first_plane;
  std::int64_t channels;
  std::span<const Range> runs;
  float* sums;  // A row for each run.
};

// The lanes take runs in the order that they lie in memory, whatever their channel.
class LanesOfRuns {
 public:
  explicit LanesOfRuns(const BiasJob& job)
      : job_(job), full_(job.runs.length), last_(job.runs.line_positions - (job.runs.per_line - 1) * job.runs.length) {}

  void add(const ImageRuns image) {
    const std::int64_t runs = std::ssize(image.runs);
    if (job_.runs.length >= 4 && job_.runs.line_positions % job_.runs.length == 0) {
      const std::int64_t adjoining = runs == job_.runs.count() ? image.channels : 1;
      for (std::int64_t channel = 0; channel < image.channels; channel += adjoining) {
        add_adjoining(image.first_plane + channel * job_.positions + image.runs.front().begin, adjoining, runs,
                      image.sums + channel);
      }
      return;
    }
    const float* plane = image.first_plane;
    for (std::int64_t channel = 0; channel < image.channels; ++channel, plane += job_.positions) {
      float* sum = image.sums + channel;
      for (const Range run : image.runs) {
        (run.size() == job_.runs.length ? full_ : last_).add(plane + run.begin, sum);
        sum += job_.pitch;
      }
    }
  }

  void flush() {
    full_.flush();
    last_.flush();
  }

 private:
  // For `runs` full runs of each of `channels` channels, with no gap between one and the next.
  void add_adjoining(const float* first, std::int64_t channels, std::int64_t runs, float* sums) {
    const std::int64_t length = job_.runs.length;
    auto next_sum = [sums, runs, pitch = job_.pitch, run = std::int64_t{0}]() mutable {
      float* const sum = sums + run * pitch;
      if (++run == runs) {
        run = 0;
        ++sums;
      }
      return sum;
    };
    std::int64_t left = channels * runs;
    for (; left >= kRunsAtOnce; left -= kRunsAtOnce, first += kRunsAtOnce * length) {
      float results[kRunsAtOnce];
      sum_whole_rows(EvenRows({first, length}, kLanes * length), first, length, results);
      for (const float result : results) *next_sum() = result;
    }
    for (; left > 0; --left, first += length) full_.add(first, next_sum());
  }

  const BiasJob& job_;
  RunQueue full_;
  RunQueue last_;
};

// The lanes take the same run of neighbouring channels, so a run costs no bookkeeping of its own.
class LanesOfChannels {
 public:
  explicit LanesOfChannels(const BiasJob& job)
      : job_(job), ahead_(index::larger(kFloatsAhead, kRunsAtOnce * job.positions)) {
    const Blocks& channels = job.tiling.columns;
    const std::int64_t block_floats = channels.size * job.positions;
    if (channels.size < channels.count && ahead_ * 4 > block_floats) {
      ahead_ = index::ceil_div(ahead_, block_floats) * channels.count * job.positions;  // In a later image.
    }
  }

  // The last vector steps back. If that is into the block before, the sums that it repeats fall in the padding of the
  // row before.
  void add(const ImageRuns image) const {
    for (std::int64_t channel = 0; channel < image.channels; channel += kRunsAtOnce) {
      const std::int64_t first = index::stepped_back<std::int64_t>(image.channels, kLanes, channel);
      const std::int64_t second = index::stepped_back<std::int64_t>(image.channels, kLanes, channel + kLanes);
      const float* const plane = image.first_plane + first * job_.positions;
      EvenRows rows({plane, job_.positions}, (second - first) * job_.positions);
      float* row = image.sums;
      for (const Range run : image.runs) {
        Floats sums[kRunVectors] = {};
        sum_in_lanes(rows, run, plane, ahead_, sums);
        store(row + first, sums[0]);
        store(row + second, sums[1]);
        row += job_.pitch;
      }
    }
  }

  void flush() const {}

 private:
  const BiasJob& job_;
  std::int64_t ahead_;
};

// Stands for: kernel_parameter_gradient.bias_at
template <class Lanes>
void sum_planes(const BiasJob& job, std::int64_t task, float* scratch) {
  const Block block = job.tiling.block(task);
  const std::int64_t channels = block.columns.size();
  const RowStack stack{scratch, job.pitch};
  float* const sums = stack.level(job.levels);
  for (std::int64_t run = 0; run < BiasJob::kRunsPerBatch && channels % kLanes != 0; ++run) {
    store(sums + run * job.pitch + channels / kLanes * kLanes, Floats{});  // For the spare lanes.
  }
  Lanes lanes(job);
  Range runs[BiasJob::kRunsPerBatch];
  Step steps[BiasJob::kRunsPerBatch];

  for (Traversal traversal(job.runs, block.images.size()); !traversal.finished();) {
    int count = 0;
    // A batch cuts no image that it could hold whole, so that memory is read in the order that it is fetched ahead.
    while (!traversal.finished() && (count == 0 || count + job.runs.count() <= BiasJob::kRunsPerBatch)) {
      const std::int64_t image = traversal.image();
      const int first = count;
      for (; count < BiasJob::kRunsPerBatch && traversal.image() == image; ++count) {
        runs[count] = traversal.run();
        steps[count] = traversal.finish_run();
      }
      const std::int64_t plane = index::batch_address<std::int64_t>(job.tiling.columns.count, job.positions,
                                                                    block.images.begin + image, block.columns.begin, 0);
      lanes.add({job.dy + plane, channels, {runs + first, runs + count}, sums + first * job.pitch});
    }
    lanes.flush();
    for (int run = 0; run < count; ++run) {
      push_terms<1>(RowTerms{{sums + run * job.pitch, 0}}, stack, steps[run], channels);
    }
  }
  write_row(stack.level(0), block.output, channels);
}

}  // namespace

void bias_grad_runs(const BiasJob& job, std::int64_t task, float* scratch) {
  sum_planes<LanesOfRuns>(job, task, scratch);
}

void bias_grad_channels(const BiasJob& job, std::int64_t task, float* scratch) {
  sum_planes<LanesOfChannels>(job, task, scratch);
}
