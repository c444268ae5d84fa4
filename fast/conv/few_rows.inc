// A linear layer of so few rows that packing its weights would take longer than using them. A lane is a target, the
// weights are read once where they lie, and each sum adds its sources in ascending order.

namespace {

// To one vector of targets, whose weights for `source` begin at `weights`.
template <int kRows>
SAMEBITS_INLINE void add_four_sources(const FewRowsJob& job, const float* weights, std::int64_t source,
                                      std::int64_t skipped, Floats* totals) {
  Floats columns[4];
  load_four_columns(StridedRows{weights, job.sources}, 0, columns);
  SAMEBITS_UNROLL for (int i = 0; i < 4; ++i) {
    if (i < skipped) continue;
    SAMEBITS_UNROLL for (int row = 0; row < kRows; ++row) totals[row] +=
        broadcast(job.source[row * job.sources + source + i]) * columns[i];
  }
}

// A target's weights are a row, so they are transposed in registers.
template <int kRows>
void multiply_rows(const FewRowsJob job, Range targets, float* /*scratch*/) {
  for (std::int64_t next = targets.begin; next < targets.end; next += 2 * kLanes) {
    const std::int64_t target = index::stepped_back<std::int64_t>(targets.end, 2 * kLanes, next);
    const float* weights = job.weights + target * job.sources;
    Floats totals[2][kRows] = {};
    std::int64_t source = 0;
    // A line at a time: rows that are a power of two apart share a cache set, which holds only eight.
    for (; source + kLineFloats <= job.sources; source += kLineFloats) {
      SAMEBITS_UNROLL for (int v = 0; v < 2; ++v) {
        const float* lines = opaque(weights + v * kLanes * job.sources + source);
        SAMEBITS_UNROLL for (int i = 0; i < kLineFloats; i += 4) {
          // The next targets' weights follow these, and are asked for in order at the same pace.
          SAMEBITS_UNROLL for (int line = 0; line < kLanes / 4; ++line) {
            prefetch(weights,
                     2 * kLanes * (job.sources + source) + (v * kLineFloats + i) * kLanes + line * kLineFloats);
          }
          add_four_sources<kRows>(job, lines + i, source + i, 0, totals[v]);
        }
      }
    }
    for (; source < job.sources; source += 4) {
      const std::int64_t first = index::stepped_back<std::int64_t>(job.sources, 4, source);
      SAMEBITS_UNROLL for (int v = 0; v < 2; ++v) {
        add_four_sources<kRows>(job, weights + v * kLanes * job.sources + first, first, source - first, totals[v]);
      }
    }
    SAMEBITS_UNROLL for (int v = 0; v < 2; ++v) {
      const Floats bias = job.bias != nullptr ? load(job.bias + target + v * kLanes) : Floats{};
      SAMEBITS_UNROLL for (int row = 0; row < kRows; ++row) {
        store(job.target + row * job.targets + target + v * kLanes, canonical(totals[v][row] + bias));
      }
    }
  }
}

template <int kRows, int kSources>
SAMEBITS_INLINE void add_weight_rows(const FewRowsJob& job, std::int64_t source, Range targets, float* sums) {
  Floats factors[kRows][kSources];
  SAMEBITS_UNROLL for (int row = 0; row < kRows; ++row) {
    SAMEBITS_UNROLL for (int i = 0; i < kSources; ++i) factors[row][i] =
        broadcast(job.source[row * job.sources + source + i]);
  }
  for (std::int64_t next = targets.begin; next < targets.end; next += kLanes, sums += kRows * kLanes) {
    const float* weights =
        job.weights + source * job.targets + index::stepped_back<std::int64_t>(targets.end, kLanes, next);
    SAMEBITS_UNROLL for (int i = 0; i < kSources; i += 2)
        prefetch(weights, (kSources + i + next / kLanes % 2) * job.targets);
    SAMEBITS_UNROLL for (int row = 0; row < kRows; ++row) {
      Floats total = load(sums + row * kLanes);
      SAMEBITS_UNROLL for (int i = 0; i < kSources; ++i) total += factors[row][i] * load(weights + i * job.targets);
      store(sums + row * kLanes, total);
    }
  }
}

// A source's weights are a row, so all of a task's sums move along together.
template <int kRows>
void multiply_columns(const FewRowsJob job, Range targets, float* sums) {
  std::fill_n(sums, kRows * index::round_up<std::int64_t>(targets.size(), kLanes), 0.0F);
  std::int64_t source = 0;
  for (; source + 4 <= job.sources; source += 4) add_weight_rows<kRows, 4>(job, source, targets, sums);
  for (; source < job.sources; ++source) add_weight_rows<kRows, 1>(job, source, targets, sums);
  for (std::int64_t next = targets.begin; next < targets.end; next += kLanes) {
    float* const to = job.target + index::stepped_back<std::int64_t>(targets.end, kLanes, next);
    for (int row = 0; row < kRows; ++row, sums += kLanes) store(to + row * job.targets, canonical(load(sums)));
  }
}

}  // namespace

void conv_few_rows(const FewRowsJob& job, std::int64_t task, float* scratch) {
  static constexpr decltype(&multiply_rows<1>) kMultiply[2][FewRowsJob::kMostRows] = {
      {multiply_rows<1>, multiply_rows<2>, multiply_rows<3>, multiply_rows<4>},
      {multiply_columns<1>, multiply_columns<2>, multiply_columns<3>, multiply_columns<4>}};
  const Range panels = job.panels.take(task);
  const std::int64_t end = panels.end == job.panels.count ? job.targets : panels.end * kPanelChannels;
  kMultiply[job.transposed ? 1 : 0][job.rows - 1](job, {panels.begin * kPanelChannels, end}, scratch);
}
