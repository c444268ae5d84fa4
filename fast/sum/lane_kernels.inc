// The strict sum of a long row, compiled once for each instruction set.
//
// Order: from `start`, left to right. Lanes try the next segments from the middle of the accumulator's binade, and
// the walk replaces a segment's additions by one integer step only where fast/index/lane_sum.hpp shows them equal.

namespace {

constexpr int kSegmentVectors = kSegmentsPerBatch / kLanes;

// Longer segments make the walk cheaper, and a crossing of a binade's edge dearer.
const std::int64_t kSegmentFloats = getenv("SEG") ? atoi(getenv("SEG")) : 64;
const std::int64_t kAhead = getenv("AHEAD") ? atoi(getenv("AHEAD")) : 1024;
// A batch costs as much as adding two segments serially, so one that skips fewer than this was not worth trying.
constexpr int kSkipsThatPay = 3;
// After a wasted batch the sum goes serially for a stretch that doubles up to this, which caps the waste at 1%.
constexpr std::int64_t kLongestPauseFloats = 16384;

SAMEBITS_INLINE void store_patterns(std::int32_t* target, Floats values, const Grid& grid) {
  const Ints patterns = Ints(values) ^ grid.sign();
  std::memcpy(target, &patterns, sizeof patterns);
}

// `segment_floats` is a multiple of four.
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
      SAMEBITS_UNROLL for (int line = 0; line < kLanes / 2; ++line)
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

// Stands for: reduction.array_sum, reduction.natural_sum_loop, reduction.sum_loop
float add_in_order(float sum, const float* terms, std::int64_t count, std::int64_t& pause_floats) {
  const std::int64_t kBatchFloats = kSegmentsPerBatch * kSegmentFloats;
  const float* const end = terms + count;
  while (end - terms >= kBatchFloats) {
    if (__builtin_isnan(sum)) return sum;
    const Grid grid(sum);
    Walk walk{sum, 0, 0};
    // The grid is not recomputed while whole batches are skipped, so the next batch need not wait for this walk.
    while (grid.is_normal() && end - terms >= kBatchFloats) {
      SegmentBatch batch;
      try_segments(terms, kSegmentFloats, kAhead, grid, batch);
      walk = walk_batch(walk.sum, grid, batch, terms, kSegmentFloats);
      terms += walk.segments * kSegmentFloats;
      if (walk.skipped < kSegmentsPerBatch) break;
      pause_floats /= 2;
    }
    sum = walk.sum;
    if (walk.skipped >= kSkipsThatPay) {
      pause_floats -= pause_floats / 4;
      continue;
    }
    pause_floats = std::min(2 * pause_floats + kSegmentFloats, kLongestPauseFloats);
    const std::int64_t serial = std::min(pause_floats, end - terms);
    sum = add_serially(sum, terms, serial);
    terms += serial;
  }
  return add_serially(sum, terms, end - terms);
}

}  // namespace

void sum_lanes(const SumJob& job, std::int64_t task, float* /*scratch*/) {
  const float* first = job.input + job.kept.offset_at(task);
  float sum = job.start;
  std::int64_t pause_floats = 0;
  for (std::int64_t term = 0; term < job.terms; term += job.piece.extent) {
    sum = add_in_order(sum, first + job.stretch_at(term, job.terms).offset, job.piece.extent, pause_floats);
  }
  job.output[task] = canonical(sum);
}

void sum_segments(const SegmentJob& job, std::int64_t task, float* /*scratch*/) {
  const std::int64_t batch_floats = kSegmentsPerBatch * job.segment_floats;
  try_segments(job.input + task * batch_floats, job.segment_floats, batch_floats, job.grid, job.batches[task]);
}
