// The bias gradient. Each lane adds one run left to right from +0.0, fed by transposes. The lanes take runs in the
// order that they lie in memory, whatever their channel. The sums then go on the stack with a lane for each channel.

namespace {

// Two vectors of runs, because one would wait for its own additions.
constexpr int kRunVectors = 2;
constexpr int kRunsAtOnce = kRunVectors * kLanes;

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
      sum_in_lanes();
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

  // Adds the four positions from `at` of every run, less the first `skipped`.
  SAMEBITS_INLINE void add_four(std::int64_t at, std::int64_t skipped, Floats* sums) const {
    SAMEBITS_UNROLL for (int vector = 0; vector < kRunVectors; ++vector) {
      Floats terms[4];
      load_four_columns(runs_ + vector * kLanes, at, terms);
      SAMEBITS_UNROLL for (int term = 0; term < 4; ++term) {
        if (term >= skipped) sums[vector] += terms[term];
      }
    }
  }

  void sum_in_lanes() {
    for (int spare = count_; spare < kRunsAtOnce; ++spare) runs_[spare] = runs_[count_ - 1];
    // The hardware does not foresee so many short streams, but the next runs most often follow these in memory.
    const float* const following = runs_[kRunsAtOnce - 1] + length_;
    Floats sums[kRunVectors] = {};
    std::int64_t at = 0;
    for (; at + 4 <= length_; at += 4) {
      SAMEBITS_UNROLL for (int line = 0; line < 4 * kRunsAtOnce; line += kScratchLine) {
        prefetch(following, at * kRunsAtOnce + line);
      }
      add_four(at, 0, sums);
    }
    if (at < length_) add_four(length_ - 4, at + 4 - length_, sums);
    float results[kRunsAtOnce];
    SAMEBITS_UNROLL for (int vector = 0; vector < kRunVectors; ++vector) store(results + vector * kLanes, sums[vector]);
    for (int run = 0; run < count_; ++run) *sums_[run] = results[run];
  }

  std::int64_t length_;
  int count_ = 0;
  const float* runs_[kRunsAtOnce];
  float* sums_[kRunsAtOnce];
};

}  // namespace

// Stands for: kernel_parameter_gradient.bias_at
void bias_grad_runs(const BiasJob& job, std::int64_t task, float* scratch) {
  const Block block = job.tiling.block(task);
  const std::int64_t channels = block.columns.size();
  const RowStack stack{scratch, job.pitch};
  float* const sums = stack.level(job.levels);
  RunQueue full_runs(job.runs.length);
  RunQueue last_runs(job.runs.line_positions - (job.runs.per_line - 1) * job.runs.length);
  Range runs[BiasJob::kRunsPerBatch];
  Step steps[BiasJob::kRunsPerBatch];

  for (Traversal traversal(job.runs, block.images.size()); !traversal.finished();) {
    int count = 0;
    while (count < BiasJob::kRunsPerBatch && !traversal.finished()) {
      const std::int64_t image = traversal.image();
      const int first = count;
      for (; count < BiasJob::kRunsPerBatch && traversal.image() == image; ++count) {
        runs[count] = traversal.run();
        steps[count] = traversal.finish_run();
        store(sums + count * job.pitch + (channels - 1) / kLanes * kLanes, Floats{});  // For the spare lanes.
      }
      const float* plane =
          job.dy + index::batch_address<std::int64_t>(job.tiling.columns.count, job.positions,
                                                      block.images.begin + image, block.columns.begin, 0);
      for (std::int64_t channel = 0; channel < channels; ++channel, plane += job.positions) {
        for (int run = first; run < count; ++run) {
          RunQueue& queue = runs[run].size() == job.runs.length ? full_runs : last_runs;
          queue.add(plane + runs[run].begin, sums + run * job.pitch + channel);
        }
      }
    }
    full_runs.flush();
    last_runs.flush();
    for (int run = 0; run < count; ++run) {
      push_terms<1>(RowTerms{{sums + run * job.pitch, 0}}, stack, steps[run], channels);
    }
  }
  write_row(stack.level(0), block.output, channels);
}
