#pragma once

#include <array>
#include <cstdint>

#include "fast/index/speculative_sum.hpp"
#include "fast/simd/scalar.hpp"

// The scalar half of the speculative sum: the walk over segments that vector lanes have tried in advance.
namespace samebits::fast {

inline constexpr int kSegmentsPerBatch = 16;

// `index::SegmentRuns` of consecutive segments.
struct alignas(64) SegmentBatch {
  std::array<std::int32_t, kSegmentsPerBatch> even_end;
  std::array<std::int32_t, kSegmentsPerBatch> odd_end;
  std::array<std::int32_t, kSegmentsPerBatch> lowest;
  std::array<std::int32_t, kSegmentsPerBatch> highest;
};

// The sign and binade of an accumulator.
class Grid {
 public:
  explicit Grid(float accumulator)
      : sign_(bits_of(accumulator) & INT32_MIN), first_(index::binade_of(kBinary32, pattern_of(accumulator)).first) {}

  bool operator==(const Grid&) const = default;
  bool is_normal() const { return index::is_normal(kBinary32, first_); }
  bool starts_at(float value) const { return pattern_of(value) == first_; }
  std::int64_t exponent() const { return first_ / kBinary32.binade_size; }
  std::int32_t sign() const { return sign_; }
  index::Binade<std::int64_t> binade() const { return {first_, kBinary32.binade_size}; }

  std::int64_t pattern_of(float value) const { return bits_of(value) ^ sign_; }
  float value_of(std::int64_t pattern) const { return from_bits(static_cast<std::int32_t>(pattern) ^ sign_); }

 private:
  static constexpr index::FloatFormat<std::int64_t> kBinary32{std::int64_t{1} << 23, 0x7f800000};

  std::int32_t sign_;
  std::int64_t first_;
};

// Stands for: reduction.sequential_sum, reduction.array_run
inline float add_serially(float sum, const float* terms, std::int64_t count) {
  for (std::int64_t term = 0; term < count; ++term) sum = add(sum, terms[term]);
  return sum;
}

struct Walk {
  float sum;
  int next_segment;  // Short of the batch's end if the sum left the grid for which it was tried.
  int skipped;       // Segments that took one integer step.
};

// Adds a batch's segments from `first_segment` on to `sum`, which lies on `grid`. `terms` is the batch's first.
SAMEBITS_INLINE Walk walk_batch(float sum, const Grid& grid, const SegmentBatch& batch, int first_segment,
                                const float* terms, std::int64_t segment_floats) {
  const auto binade = grid.binade();
  std::int64_t pattern = grid.pattern_of(sum);
  int unskipped = first_segment;
  for (int segment = first_segment; segment < kSegmentsPerBatch; ++segment) {
    if (pattern < 0) __builtin_unreachable();  // It is on the grid. Knowing so makes each `% 2` one instruction.
    const index::SegmentRuns<std::int64_t> runs{batch.even_end[segment], batch.odd_end[segment], batch.lowest[segment],
                                                batch.highest[segment]};
    if (index::can_skip_segment(binade, runs, pattern)) [[likely]] {
      pattern = index::after_segment(binade, runs, pattern);
      continue;
    }
    ++unskipped;
    sum = add_serially(grid.value_of(pattern), terms + segment * segment_floats, segment_floats);
    if (Grid(sum) != grid) return {sum, segment + 1, segment + 1 - unskipped};
    pattern = grid.pattern_of(sum);
  }
  return {grid.value_of(pattern), kSegmentsPerBatch, kSegmentsPerBatch - unskipped};
}

}  // namespace samebits::fast
