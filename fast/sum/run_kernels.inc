// Sums in which each lane is a run.

namespace {

// In place. `values` has room for two more vectors.
SAMEBITS_INLINE float pair_tree(float* values, std::int64_t count) {
  for (; count > 1; count = (count + 1) / 2) {
    const float last = values[count - 1];
    for (std::int64_t at = 0; at + 1 < count; at += 2 * kLanes) {
      const Floats left = load(values + at);
      const Floats right = load(values + at + kLanes);
      store(values + at / 2, evens(left, right) + odds(left, right));
    }
    if (count % 2 != 0) values[count / 2] = last;
  }
  return values[0];
}

// The sums of up to kRowsAtOnce consecutive runs of one output. Terms that lie in several pieces are first packed.
SAMEBITS_INLINE void add_runs(const SumJob& job, const float* first, Interval terms, float* packed, float* sums) {
  const SumJob::Stretch whole = job.stretch_at(terms.begin, terms.end);
  const float* source = whole.count == terms.size() ? first + whole.offset : packed;
  for (std::int64_t term = terms.begin; source == packed && term < terms.end;) {
    const SumJob::Stretch stretch = job.stretch_at(term, terms.end);
    std::memcpy(packed + (term - terms.begin), first + stretch.offset, stretch.count * sizeof(float));
    term += stretch.count;
  }
  const std::int64_t full_runs = terms.size() == kRowsAtOnce * job.group ? kRowsAtOnce : terms.size() / job.group;
  std::int64_t offsets[kRowsAtOnce];
  for (int run = 0; run < kRowsAtOnce; ++run) offsets[run] = std::min<std::int64_t>(run, full_runs - 1) * job.group;
  std::fill_n(sums, kRowsAtOnce, 0.0F);
  add_rows(source, offsets, index::ceil_div<std::int64_t>(full_runs, kLanes), job.group,
           prefetch_floats(job.group, job.group), sums);
  const std::int64_t done = full_runs * job.group;
  if (done < terms.size()) sums[full_runs] = add_serially(0.0F, source + done, terms.size() - done);
}

// The sums of as many of the runs in `terms` as can be dealt out in equal, odd shares, one to each lane; returns
// their number. Each lane then reads one long stream, and an odd share keeps the streams in different cache sets.
SAMEBITS_INLINE std::int64_t add_runs_in_streams(const SumJob& job, const float* first, Interval terms, float* sums) {
  const SumJob::Stretch stretch = job.stretch_at(terms.begin, terms.end);
  const std::int64_t share = (stretch.count / (kRowsAtOnce * job.group) - 1) | 1;
  if (share < 3) return 0;
  std::int64_t offsets[kRowsAtOnce];
  for (int lane = 0; lane < kRowsAtOnce; ++lane) offsets[lane] = lane * share * job.group;
  for (std::int64_t run = 0; run < share; ++run) {
    float lane_sums[kRowsAtOnce] = {};
    add_rows(first + stretch.offset + run * job.group, offsets, kRowVectors, job.group, 0, lane_sums);
    for (int lane = 0; lane < kRowsAtOnce; ++lane) sums[lane * share + run] = lane_sums[lane];
  }
  return kRowsAtOnce * share;
}

// The sums of the runs in `terms`, which are at most kRunsPerBlock; returns their number.
std::int64_t add_block_of_runs(const SumJob& job, const float* first, Interval terms, float* packed, float* sums) {
  std::int64_t runs = add_runs_in_streams(job, first, terms, sums);
  for (std::int64_t term = terms.begin + runs * job.group; term < terms.end;) {
    const Interval some{term, std::min(terms.end, term + kRowsAtOnce * job.group)};
    add_runs(job, first, some, packed, sums + runs);
    runs += some.end < terms.end ? kRowsAtOnce : index::ceil_div(some.size(), job.group);
    term = some.end;
  }
  return runs;
}

}  // namespace

// The lanes are runs of the same output. Scratch holds the packed terms, if any.
void sum_runs(const SumJob& job, std::int64_t task, float* scratch) {
  const Interval outputs = job.task_slots(task);
  const Interval terms = job.task_terms(task);
  float run_sums[kRunsPerBlock + 2 * kLanes] = {};
  float stack[64 * kLanes];
  for (std::int64_t output = outputs.begin; output < outputs.end; ++output) {
    const float* first = job.input + job.kept.offset_at(output);
    StripTree tree(stack, kLanes);
    for (std::int64_t term = terms.begin; term < terms.end; term += kRunsPerBlock * job.group) {
      const Interval block{term, std::min(terms.end, term + kRunsPerBlock * job.group)};
      store(tree.next(), broadcast(pair_tree(run_sums, add_block_of_runs(job, first, block, scratch, run_sums))));
      tree.push();
    }
    job.output[job.task_part(task) * job.outputs + output] = canonical(*tree.finish());
  }
}

// The outputs are rows of whole runs, one after another, so a task's runs are one block whatever rows they belong to.
void sum_streams(const SumJob& job, std::int64_t task, float* scratch) {
  const Interval outputs = job.task_slots(task);
  const std::int64_t runs = job.terms / job.group;
  float run_sums[kRunsPerBlock];
  add_block_of_runs(job, job.input + outputs.begin * job.terms, {0, outputs.size() * job.terms}, scratch, run_sums);
  float row[kMostStreamedRuns + 2 * kLanes] = {};
  for (std::int64_t output = 0; output < outputs.size(); ++output) {
    std::copy_n(run_sums + output * runs, runs, row);
    job.output[outputs.begin + output] = canonical(pair_tree(row, runs));
  }
}
