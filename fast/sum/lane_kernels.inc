// The strict sum of a long row, compiled once for each instruction set.
//
// Order: from `start`, left to right. Lanes try the next segments from the middle of the accumulator's binade, and
// the walk replaces a segment's additions by one integer step only where fast/index/lane_sum.hpp shows them equal.

namespace {

constexpr int kSegmentVectors = kSegmentsPerBatch / kLanes;

// Longer segments make the walk cheaper, and a crossing of a binade's edge dearer: 48 to 80 are within 10% (Zen 3).
constexpr std::int64_t kSegmentFloats = 64;
constexpr std::int64_t kBatchFloats = kSegmentsPerBatch * kSegmentFloats;

// Keeps the lane method from losing to the plain loop. Trying a batch costs about as much as adding three segments
// serially (Zen 3); when skips have not repaid that, the sum goes serially for a stretch that doubles each time.
class Budget {
 public:
  void tried_batch() { credit_ -= kBatchCost; }
  void skipped(int segments) {
    credit_ = std::min(credit_ + segments, kMostCredit);
    if (credit_ == kMostCredit) pause_ = 0;
  }

  // The segments to add serially before the next try.
  std::int64_t take_pause() {
    if (credit_ >= 0) return 0;
    credit_ = 0;
    pause_ = std::min(2 * pause_ + 2, kLongestPause);
    return pause_;
  }

 private:
  static constexpr int kBatchCost = 3;
  static constexpr int kMostCredit = 24;
  static constexpr std::int64_t kLongestPause = 256;  // Caps the waste near 1%.
  int credit_ = kMostCredit / 2;
  std::int64_t pause_ = 0;
};

SAMEBITS_INLINE void store_patterns(std::int32_t* target, Floats values, const Grid& grid) {
  const Ints patterns = Ints(values) ^ grid.sign();
  std::memcpy(target, &patterns, sizeof patterns);
}

// `segment_floats` is a multiple of four. Unless `ahead` is 0, the memory that far on is fetched meanwhile.
SAMEBITS_INLINE void try_segments(const float* terms, std::int64_t segment_floats, std::int64_t ahead, const Grid& grid,
                                  SegmentBatch& batch) {
  // The run that starts lower as a number stays lower, so it alone can set the minimum, and the other the maximum.
  const bool negative = grid.sign() != 0;
  const std::int64_t even = index::even_start(grid.binade());
  const Floats lower_start = broadcast(grid.value_of(negative ? even + 1 : even));
  const Floats upper_start = broadcast(grid.value_of(negative ? even : even + 1));
  SAMEBITS_UNROLL for (int first = 0; first < kSegmentVectors; first += 2) {
    Floats lower[2] = {lower_start, lower_start};
    Floats upper[2] = {upper_start, upper_start};
    Floats minimum[2] = {lower_start, lower_start};
    Floats maximum[2] = {upper_start, upper_start};
    const float* segments = terms + first * kLanes * segment_floats;
    for (std::int64_t at = 0; at < segment_floats; at += 4) {
      SAMEBITS_UNROLL for (int line = 0; ahead != 0 && line < kLanes / 2; ++line)
          prefetch(segments + at * 2 * kLanes + line * 16, ahead);
      SAMEBITS_UNROLL for (int half = 0; half < 2; ++half) {
        Floats columns[4];
        load_four_columns(StridedRows{segments + half * kLanes * segment_floats, segment_floats}, at, columns);
        SAMEBITS_UNROLL for (const Floats& column : columns) {
          lower[half] += column;
          upper[half] += column;
          minimum[half] = lesser_of(minimum[half], lower[half]);
          maximum[half] = greater_of(maximum[half], upper[half]);
        }
      }
    }
    SAMEBITS_UNROLL for (int half = 0; half < 2; ++half) {
      const int segment = (first + half) * kLanes;
      store_patterns(&(negative ? batch.odd_end : batch.even_end)[segment], lower[half], grid);
      store_patterns(&(negative ? batch.even_end : batch.odd_end)[segment], upper[half], grid);
      store_patterns(&(negative ? batch.highest : batch.lowest)[segment], minimum[half], grid);
      store_patterns(&(negative ? batch.lowest : batch.highest)[segment], maximum[half], grid);
    }
  }
}

// How many of these segments, from the first on, hold no term that changes `sum`. A sum of small terms comes to rest
// on a power of two, and neither there nor at zero or infinity can a segment be skipped by its runs.
SAMEBITS_INLINE std::int64_t count_idle_segments(float sum, const float* terms, std::int64_t segments) {
  const Floats sums = broadcast(sum);
  for (std::int64_t segment = 0; segment < segments; ++segment, terms += kSegmentFloats) {
    Ints changed{};
    SAMEBITS_UNROLL for (int at = 0; at < kSegmentFloats; at += kLanes) changed |=
        Ints(sums + load(terms + at)) ^ Ints(sums);
    if (lane_bits(changed != 0) != 0) return segment;
  }
  return segments;
}

struct TriedBatch {
  Grid grid{0.0F};
  std::int64_t first_segment = 0;
  SegmentBatch runs;
};

// Stands for: reduction.array_sum, reduction.natural_sum_loop, reduction.sum_loop
float add_in_order(float sum, const float* terms, std::int64_t count, Budget& budget) {
  // A sum that hovers at a binade's edge keeps coming back, so the batches of both sides are kept.
  TriedBatch kept[2];
  const std::int64_t last_start = count / kSegmentFloats - kSegmentsPerBatch;
  std::int64_t segment = 0;
  while (segment <= last_start) {
    if (__builtin_isnan(sum)) return sum;
    const Grid grid(sum);
    if (grid.starts_at(sum)) {
      segment += count_idle_segments(sum, terms + segment * kSegmentFloats, last_start + 1 - segment);
    }
    TriedBatch& tried = kept[grid.exponent() % 2];
    std::int64_t serial = grid.is_normal() ? 0 : kSegmentsPerBatch / 2;  // Fewer cost `x, -x, ...` 3% (Zen 4).
    // The grid is not recomputed while it holds, so the next batch need not wait for this walk.
    while (serial == 0 && segment <= last_start && Grid(sum) == grid) {
      if (tried.grid != grid || segment >= tried.first_segment + kSegmentsPerBatch) {
        serial = std::min(budget.take_pause(), last_start + kSegmentsPerBatch - segment);
        if (serial > 0) break;
        try_segments(terms + segment * kSegmentFloats, kSegmentFloats, kBatchFloats, grid, tried.runs);
        tried.grid = grid;
        tried.first_segment = segment;
        budget.tried_batch();
      }
      const Walk walk = walk_batch(sum, grid, tried.runs, static_cast<int>(segment - tried.first_segment),
                                   terms + tried.first_segment * kSegmentFloats, kSegmentFloats);
      sum = walk.sum;
      segment = tried.first_segment + walk.next_segment;
      budget.skipped(walk.skipped);
    }
    sum = add_serially(sum, terms + segment * kSegmentFloats, serial * kSegmentFloats);
    segment += serial;
  }
  return add_serially(sum, terms + segment * kSegmentFloats, count - segment * kSegmentFloats);
}

}  // namespace

void sum_lanes(const SumJob& job, std::int64_t task, float* /*scratch*/) {
  const float* first = job.input + job.kept.offset_at(task);
  float sum = job.start;
  Budget budget;
  for (std::int64_t term = 0; term < job.terms; term += job.piece.extent) {
    sum = add_in_order(sum, first + job.stretch_at(term, job.terms).offset, job.piece.extent, budget);
  }
  job.output[task] = canonical(sum);
}

void sum_segments(const SegmentJob& job, std::int64_t task, float* /*scratch*/) {
  const std::int64_t batch_floats = kSegmentsPerBatch * job.segment_floats;
  try_segments(job.input + task * batch_floats, job.segment_floats, 0, job.grid, job.batches[task]);
}
