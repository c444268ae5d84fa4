#pragma once

#include "fast/index/partition.hpp"

// The rule that lets the strict sum add a whole segment in one integer step. docs/strict-sum.md gives the argument.
//
// A "pattern" here is a float's bits as a signed integer, after the accumulator's sign has been taken off: patterns
// of that sign count up from zero, and those of the other sign are negative. The rule holds for any binary format.
namespace samebits::fast::index {

template <class Number>
struct FloatFormat {
  Number binade_size;  // 2 to the number of fraction bits.
  Number infinity;     // Its pattern.
};

// The patterns from `first` up to `first + size` that share one exponent, and so lie on one evenly spaced grid.
template <class Number>
struct Binade {
  Number first;
  Number size;
};

// What came of adding a segment twice, from `even_start` and from the odd pattern after it. Rounding is monotonic,
// so the odd run never falls below the even one, and the two bounds enclose both runs, starts included.
template <class Number>
struct SegmentRuns {
  Number even_end;
  Number odd_end;
  Number lowest;   // That the even run reached.
  Number highest;  // That the odd run reached.
};

// Zero, subnormal, infinite and NaN accumulators have no binade to stay in.
template <class Number>
constexpr auto is_normal(const FloatFormat<Number>& format, const Number& accumulator) {
  return format.binade_size <= accumulator && accumulator < format.infinity;
}

template <class Number>
constexpr Binade<Number> binade_of(const FloatFormat<Number>& format, const Number& accumulator) {
  return {accumulator - accumulator % format.binade_size, format.binade_size};
}

template <class Number>
constexpr Number even_start(const Binade<Number>& binade) {
  return binade.first + binade.size / Number(2);
}

// The binade's first pattern is left out: a sum just below it would have been rounded on a finer grid.
template <class Number>
constexpr auto stays_inside(const Binade<Number>& binade, const Number& lowest, const Number& highest) {
  return binade.first < lowest && lowest <= highest && highest < binade.first + binade.size;
}

// How far the accumulator lies from the start that has its parity. Always even.
template <class Number>
constexpr Number shift_of(const Binade<Number>& binade, const Number& accumulator) {
  return accumulator - accumulator % Number(2) - even_start(binade);
}

// Whether `after_segment` is what adding the segment one float at a time would give, for any `accumulator >= 0`.
template <class Number>
constexpr auto can_skip_segment(const Binade<Number>& binade, const SegmentRuns<Number>& runs,
                                const Number& accumulator) {
  const Number shift = shift_of(binade, accumulator);
  return stays_inside(binade, runs.lowest, runs.highest) &&
         stays_inside(binade, runs.lowest + shift, runs.highest + shift);
}

template <class Number>
constexpr Number after_segment(const Binade<Number>& binade, const SegmentRuns<Number>& runs,
                               const Number& accumulator) {
  // A product, because compilers make a branch of a choice here, and parity cannot be predicted.
  const Number end = runs.even_end + accumulator % Number(2) * (runs.odd_end - runs.even_end);
  return end + shift_of(binade, accumulator);
}

}  // namespace samebits::fast::index
