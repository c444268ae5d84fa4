// The integer half of the speculative sum, for binary32. rounding.cpp has the half about floats.
#include "fast/index/speculative_sum.hpp"

#include "properties/proofs/proof.hpp"

namespace samebits::proofs {
namespace {

using namespace fast::index;

TEST(SpeculativeSumProofs, ASkippedSegmentMeetsThePremisesOfTheOneStepLemmaAtEveryStep) {
  Proof proof;
  const FloatFormat<Int64> binary32{Int64(two_to(23)), Int64(0x7f800000)};
  const Int64 accumulator = proof.any_below("accumulator", two_to(31));
  const Binade<Int64> binade = binade_of(binary32, accumulator);
  proof.show(is_normal(binary32, binade.first) == is_normal(binary32, accumulator), is_normal(binary32, accumulator));

  const auto any_pattern = [&](const char* name) { return proof.any(name, INT32_MIN, INT32_MAX); };
  const SegmentRuns<Int64> runs{any_pattern("even_end"), any_pattern("odd_end"), any_pattern("lowest"),
                                any_pattern("highest")};
  const Truth is_skipped = can_skip_segment(binade, runs, accumulator);
  const Integer after = after_segment(binade, runs, accumulator);

  // The run of the accumulator's parity, and how far the accumulator is from its start.
  const Truth is_even = accumulator % 2 == 0;
  const Integer start = even_start(binade) + select<Integer>(is_even, 0, 1);
  const Integer distance = accumulator - start;
  const auto is_inside = [&](Integer pattern) {
    return in_range(binade.first + 1, pattern, binade.first + two_to(23));
  };
  proof.show(is_inside(start) && distance % 2 == 0, is_inside(accumulator));
  proof.show(after == select(is_even, runs.even_end, runs.odd_end) + distance, after == runs.even_end + distance);

  const Int64 reached = proof.any("reached", runs.lowest, runs.highest);
  proof.show(implies(is_skipped, is_inside(reached) && is_inside(reached + distance)),
             implies(is_skipped, is_inside(reached + distance + 1)));
}

}  // namespace
}  // namespace samebits::proofs
