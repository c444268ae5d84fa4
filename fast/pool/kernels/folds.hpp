#pragma once

// What the vector kernels fold with. Every lane is a window of its own, and meets its cells in the reference's order.
//
// A fold has a `State`, makes one of a `cell`, begins a line with `start`, and takes the next cell or line with `next`.
// `hide` turns the lanes of a `mask` into padding. Padding may also be left out, as scalar.cpp explains.

#include <algorithm>
#include <cstdint>

#include "fast/pool/plan.hpp"
#include "fast/simd/simd.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

using namespace pool;

struct OfValues {
  using State = Floats;
  using Mask = Ints;
  static constexpr bool kAverages = false;
  static constexpr bool kLocates = false;
  static constexpr bool kMissesNan = false;    // Whether a kernel must keep NaN flags on its behalf.
  static constexpr bool kTrustsNoNan = false;  // Whether it is `QuickMaximum`.

  static SAMEBITS_INLINE Mask mask(Ints hidden) { return hidden; }
  static SAMEBITS_INLINE State cell(Floats value, Ints /*position*/) { return value; }
  static SAMEBITS_INLINE State start(State first) { return first; }
};

// The +0.0 that each sweep starts from can change only the sign of a zero, so it is added once, at the end.
struct Sum : OfValues {
  static constexpr bool kAverages = true;

  static SAMEBITS_INLINE Floats hide(Floats value, Mask mask) { return zero_where(mask, value); }
  static SAMEBITS_INLINE State padding() { return Floats{}; }
  static SAMEBITS_INLINE State next(State sum, State value) { return add(sum, value); }
  static SAMEBITS_INLINE Floats result(State sum, Floats count) { return canonical(div(add(sum, 0.0F), count)); }
};

// Passes over NaN, and so can hide a lane by making it one.
struct Maximum : OfValues {
  static SAMEBITS_INLINE Floats hide(Floats value, Mask mask) { return nan_where(mask, value); }
  static SAMEBITS_INLINE State padding() { return broadcast(kMinusInfinity); }
  static SAMEBITS_INLINE State start(State first) { return next(padding(), first); }
  static SAMEBITS_INLINE State next(State best, State value) { return greater_of(value, best); }
  static SAMEBITS_INLINE Floats result(State best, Floats /*count*/) { return best; }
};

// Right if there is no NaN. It is then associative, zeros included, so taps may join from the right: that lets each
// be an instruction's memory operand. The line is then NaN if its first tap is.
struct QuickMaximum : Maximum {
  using Mask = Floats;
  static constexpr bool kMissesNan = true;
  static constexpr bool kTrustsNoNan = true;

  static SAMEBITS_INLINE Mask mask(Ints hidden) { return select(hidden, padding(), broadcast(kInfinity)); }
  static SAMEBITS_INLINE Floats hide(Floats value, Mask mask) { return lesser_of(mask, value); }
  static SAMEBITS_INLINE State start(State first) { return first; }
};

// Spreads NaN, at three times the work.
struct NanMaximum : OfValues {
  static SAMEBITS_INLINE Floats hide(Floats value, Mask mask) { return select(mask, padding(), value); }
  static SAMEBITS_INLINE State padding() { return Maximum::padding(); }
  static SAMEBITS_INLINE State next(State best, State value) { return greater_or_nan(value, best); }
  static SAMEBITS_INLINE Floats result(State best, Floats /*count*/) { return canonical(best); }
};

// `Maximum` and its position. That may be wrong if no cell is above -inf, and the window must then be looked at again.
struct Locate : Maximum {
  struct State {
    Floats value;
    Ints position;
  };
  static constexpr bool kLocates = true;
  static constexpr bool kMissesNan = true;

  static SAMEBITS_INLINE State cell(Floats value, Ints position) { return {value, position}; }
  static SAMEBITS_INLINE State start(State first) { return {Maximum::start(first.value), first.position}; }
  static SAMEBITS_INLINE State next(State best, State other) {
    return {Maximum::next(best.value, other.value),
            select(is_greater(other.value, best.value), other.position, best.position)};
  }
  static SAMEBITS_INLINE Floats result(State best, Floats /*count*/) { return best.value; }
};

// `NanMaximum` and its position, which is that of the last NaN if there is one. It too may be wrong for -inf.
struct LocateNan : Locate {
  static constexpr bool kMissesNan = false;

  static SAMEBITS_INLINE Floats hide(Floats value, Mask mask) { return NanMaximum::hide(value, mask); }
  static SAMEBITS_INLINE State start(State first) { return first; }
  static SAMEBITS_INLINE State next(State best, State other) {
    return {NanMaximum::next(best.value, other.value),
            select(is_nan(other.value), other.position, Locate::next(best, other).position)};
  }
  static SAMEBITS_INLINE Floats result(State best, Floats /*count*/) { return canonical(best.value); }
};

// `Locate` that is right for -inf too, where the padding is NaN. A window that holds no number gives NaN.
struct LocateNumber : Locate {
  static constexpr bool kMissesNan = false;

  static SAMEBITS_INLINE State start(State first) { return first; }
  static SAMEBITS_INLINE State next(State best, State other) {
    const State greater = Locate::next(best, other);
    const Ints is_first = is_nan(best.value);
    return {select(is_first, other.value, greater.value), select(is_first, other.position, greater.position)};
  }
};

// What a cell of padding holds.
inline float pad_of(const Fold& fold) {
  if (fold.indices != nullptr && fold.nan == NanPolicy::ignore) return from_bits(kCanonicalNanBits);
  return fold.average ? 0.0F : kMinusInfinity;
}

// What a fold that misses NaN records on its way, so that the kernel knows whether its results stand.
struct NanFlags {
  // Of all cells: NaN if one is, and rarely otherwise. Adding takes other ports than a maximum or a comparison does.
  Floats sum{};
  Floats least{};  // Of the maxima that `Locate` found, and of zero.

  SAMEBITS_INLINE bool may_have_met_nan() const { return any(is_nan(sum)); }
  // Whether some window held nothing but NaN, padding and -inf.
  SAMEBITS_INLINE bool met_empty_window() const { return any(is_equal(least, kMinusInfinity)); }
};

// Runs `part.fold<F>()` with the plan's fold, and again more carefully if the NaN flags ask for it. Where there is one
// NaN there are often more, so `met_nan` keeps the rest of a task from the quick fold.
template <class Part>
SAMEBITS_INLINE void fold_part(const PoolPlan& plan, Part& part, bool& met_nan) {
  const bool spreads = plan.fold.nan == NanPolicy::propagate;
  if (plan.fold.average) {
    part.template fold<Sum>();
  } else if (plan.fold.indices != nullptr) {
    if (!met_nan) {
      const NanFlags flags = part.template fold<Locate>();
      met_nan = spreads ? flags.may_have_met_nan() : flags.met_empty_window();
      if (!met_nan && !flags.met_empty_window()) return;
    }
    if (met_nan) spreads ? part.template fold<LocateNan>() : part.template fold<LocateNumber>();
    portable::settle_empty_windows(plan, part.tile());
  } else {
    met_nan = met_nan || part.template fold<QuickMaximum>().may_have_met_nan();
    if (met_nan) spreads ? part.template fold<NanMaximum>() : part.template fold<Maximum>();
  }
}

// How far past the work in hand a kernel prefetches.
inline constexpr std::int64_t kAheadFloats = 512;

template <int kFloats, Cache kCache = Cache::l1>
SAMEBITS_INLINE void prefetch_floats(const float* source, std::int64_t ahead) {
  SAMEBITS_UNROLL for (int line = 0; line < kFloats; line += kCacheLineFloats) prefetch<kCache>(source, ahead + line);
}

// An axis's factor of the count. It is below 2^24, so the product of two is rounded once, as the whole count is.
// A window of no cells has the sum +0.0, which a count of 1 leaves as it is.
SAMEBITS_INLINE float count_factor(const Axis& axis, std::int64_t window, Divisor divisor) {
  return to_float(std::max<std::int64_t>(axis.counted_taps(window, divisor), 1));
}

inline void list_count_factors(const Axis& axis, const Range& windows, Divisor divisor, float* factors) {
  for (std::int64_t at = 0; at < windows.size(); ++at) factors[at] = count_factor(axis, windows.begin + at, divisor);
}

}  // namespace
SAMEBITS_TARGET_END
