// The speculative sum, which is the strict sum of a long row.
//
// Order: from `start`, left to right. Lanes try the next segments from the middle of the accumulator's binade, and
// the walk replaces a segment's additions by one integer step only where fast/index/speculative_sum.hpp shows them
// equal.

#include <algorithm>
#include <cstdint>

#include "fast/blocks/row_reduction.hpp"
#include "fast/sum/plan.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

constexpr int kSegmentVectors = kSegmentsPerBatch / kLanes;
constexpr int kVectorsAtOnce = std::min(kSegmentVectors, 2);

// Longer segments make the walk cheaper, and a crossing of a binade's edge dearer: 48 to 80 are within 10% (Zen 3).
constexpr std::int64_t kSegmentFloats = 64;
constexpr std::int64_t kBatchFloats = kSegmentsPerBatch * kSegmentFloats;

// Keeps the speculative sum from losing to the plain loop. Trying a batch costs about as much as adding three segments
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
  store(target, bits_of(values) ^ grid.sign());
}

// A segment is added twice, from neighbouring starts. The run that starts lower as a number stays lower, so it alone
// can set the minimum, and the other the maximum.
struct TwoRuns {
  Floats lower;
  Floats upper;
  Floats minimum;
  Floats maximum;
};

struct AddToBoth {
  SAMEBITS_INLINE TwoRuns operator()(const TwoRuns& runs, Floats term) const {
    const Floats lower = add(runs.lower, term);
    const Floats upper = add(runs.upper, term);
    return {lower, upper, lesser_of(runs.minimum, lower), greater_of(runs.maximum, upper)};
  }
};

// `segment_floats` is a multiple of four. Unless `ahead` is 0, the memory that far on is fetched meanwhile.
SAMEBITS_INLINE void try_segments(const float* terms, std::int64_t segment_floats, std::int64_t ahead, const Grid& grid,
                                  SegmentBatch& batch) {
  const bool negative = grid.sign() != 0;
  const std::int64_t even = index::even_start(grid.binade());
  const Floats lower_start = broadcast(grid.value_of(negative ? even + 1 : even));
  const Floats upper_start = broadcast(grid.value_of(negative ? even : even + 1));
  if (segment_floats % 4 != 0 || segment_floats < 4) __builtin_unreachable();
  SAMEBITS_UNROLL for (int first = 0; first < kSegmentVectors; first += kVectorsAtOnce) {
    TwoRuns runs[kVectorsAtOnce];
    SAMEBITS_UNROLL for (TwoRuns& run : runs) run = {lower_start, upper_start, lower_start, upper_start};
    const float* segments = terms + first * kLanes * segment_floats;
    fold_rows<kVectorsAtOnce>(StridedRows{segments, segment_floats}, 0, segment_floats, runs, AddToBoth{},
                              ReadAhead<Cache::l1>{segments, ahead});
    SAMEBITS_UNROLL for (int vector = 0; vector < kVectorsAtOnce; ++vector) {
      const int segment = (first + vector) * kLanes;
      store_patterns(&(negative ? batch.odd_end : batch.even_end)[segment], runs[vector].lower, grid);
      store_patterns(&(negative ? batch.even_end : batch.odd_end)[segment], runs[vector].upper, grid);
      store_patterns(&(negative ? batch.highest : batch.lowest)[segment], runs[vector].minimum, grid);
      store_patterns(&(negative ? batch.lowest : batch.highest)[segment], runs[vector].maximum, grid);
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
        bits_of(add(sums, load(terms + at))) ^ bits_of(sums);
    if (any(changed != 0)) return segment;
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
    if (is_nan(sum)) return sum;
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

void sum_lanes(const SumPlan& plan, std::int64_t task, float* /*scratch*/) {
  const float* first = plan.input + plan.kept.offset_at(task);
  float sum = plan.start;
  Budget budget;
  for (std::int64_t term = 0; term < plan.terms; term += plan.piece.extent) {
    sum = add_in_order(sum, first + plan.stretch_at(term, plan.terms).offset, plan.piece.extent, budget);
  }
  plan.output[task] = canonical(sum);
}

void sum_segments(const SegmentPlan& plan, std::int64_t task, float* /*scratch*/) {
  const std::int64_t batch_floats = kSegmentsPerBatch * plan.segment_floats;
  try_segments(plan.input + task * batch_floats, plan.segment_floats, 0, plan.grid, plan.batches[task]);
}

SAMEBITS_TARGET_END
