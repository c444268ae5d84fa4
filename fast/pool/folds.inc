// What the kernels fold with. Every lane is a window of its own, and meets its cells in the stated order.
//
// A fold has a `State`, makes one of a `cell`, begins a line with `start`, and takes the next cell or line with `next`.
// `hide` turns the lanes of a `mask` into padding. Padding may also be left out, as one_by_one.cpp explains.

// After the parameters of a lambda whose vectors must stay in registers.
#define SAMEBITS_INLINED __attribute__((always_inline))

namespace {

constexpr int kLineFloats = 16;
constexpr std::int64_t kAheadFloats = 512;  // How far past the work in hand to prefetch.
constexpr float kMinusInfinity = -std::numeric_limits<float>::infinity();

// `load`, as floats rather than as bytes, which GCC then keeps out of integer registers and off the stack.
SAMEBITS_INLINE Floats read(const float* source) {
  typedef float Unaligned __attribute__((vector_size(sizeof(Floats)), aligned(alignof(float))));
  return *reinterpret_cast<const Unaligned*>(source);
}

SAMEBITS_INLINE Ints broadcast_int(std::int64_t value) { return Ints{} + static_cast<std::int32_t>(value); }

SAMEBITS_INLINE Ints is_nan(Floats value) { return value != value; }  // NOLINT(misc-redundant-expression)
SAMEBITS_INLINE bool has_nan(Floats value) { return lane_bits(is_nan(value)) != 0; }

// The even, or odd, lanes of each 128 bits of `a`, followed there by those of `b`.
template <int kOdd, class Vector>
SAMEBITS_INLINE Vector alternate_lanes(Vector a, Vector b) {
  if constexpr (kLanes == 8) {
    return __builtin_shufflevector(a, b, kOdd, 2 + kOdd, 8 + kOdd, 10 + kOdd, 4 + kOdd, 6 + kOdd, 12 + kOdd, 14 + kOdd);
  } else {
    return __builtin_shufflevector(a, b, kOdd, 2 + kOdd, 4 + kOdd, 6 + kOdd);
  }
}

struct OfValues {
  using State = Floats;
  static constexpr bool kAverages = false;
  static constexpr bool kLocates = false;
  static constexpr bool kMissesNan = false;    // Whether a kernel must look out for NaN on its behalf.
  static constexpr bool kTrustsNoNan = false;  // Whether it is `QuickMaximum`.

  static SAMEBITS_INLINE Floats mask(Ints hidden) { return Floats(hidden); }
  static SAMEBITS_INLINE State cell(Floats value, Ints) { return value; }
  static SAMEBITS_INLINE State start(State first) { return first; }
};

// The +0.0 that each sweep starts from can change only the sign of a zero, so it is added once, at the end.
struct Sum : OfValues {
  static constexpr bool kAverages = true;
  static constexpr float kPad = 0.0F;

  static SAMEBITS_INLINE Floats hide(Floats value, Floats mask) { return Floats(Ints(value) & ~Ints(mask)); }
  static SAMEBITS_INLINE State padding() { return Floats{}; }
  static SAMEBITS_INLINE State next(State sum, State value) { return sum + value; }
  static SAMEBITS_INLINE Floats result(State sum, Floats count) { return canonical((sum + Floats{}) / count); }
};

// Passes over NaN, and so can hide a lane by making it one.
struct Maximum : OfValues {
  static constexpr float kPad = kMinusInfinity;

  static SAMEBITS_INLINE Floats hide(Floats value, Floats mask) { return Floats(Ints(value) | Ints(mask)); }
  static SAMEBITS_INLINE State padding() { return broadcast(kPad); }
  static SAMEBITS_INLINE State start(State first) { return next(padding(), first); }
  static SAMEBITS_INLINE State next(State best, State value) { return greater_of(value, best); }
  static SAMEBITS_INLINE Floats result(State best, Floats) { return best; }
};

// Right if there is no NaN. It is then associative, zeros included, so taps may join from the right: that lets each
// be an instruction's memory operand. The line is then NaN if its first tap is.
struct QuickMaximum : Maximum {
  static constexpr bool kMissesNan = true;
  static constexpr bool kTrustsNoNan = true;

  static SAMEBITS_INLINE Floats mask(Ints hidden) { return hidden ? padding() : -padding(); }
  static SAMEBITS_INLINE Floats hide(Floats value, Floats mask) { return lesser_of(mask, value); }
  static SAMEBITS_INLINE State start(State first) { return first; }
};

// Spreads NaN, at three times the work.
struct NanMaximum : OfValues {
  static SAMEBITS_INLINE Floats hide(Floats value, Floats mask) { return Ints(mask) ? padding() : value; }
  static SAMEBITS_INLINE State padding() { return Maximum::padding(); }
  static SAMEBITS_INLINE State next(State best, State value) {
    return Floats(Ints(greater_of(value, best)) | is_nan(value));
  }
  static SAMEBITS_INLINE Floats result(State best, Floats) { return canonical(best); }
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
    return {Maximum::next(best.value, other.value), other.value > best.value ? other.position : best.position};
  }
  static SAMEBITS_INLINE Floats result(State best, Floats) { return best.value; }
};

// The line of neighbouring taps, the first of which is at `position`.
template <class F, int kTaps>
SAMEBITS_INLINE typename F::State fold_taps(const Floats* taps, Ints position) {
  typename F::State line = F::start(F::cell(taps[F::kTrustsNoNan ? kTaps - 1 : 0], Ints{}));
  SAMEBITS_UNROLL for (int tap = 1; tap < kTaps; ++tap) {
    if constexpr (F::kTrustsNoNan) {
      line = F::next(taps[kTaps - 1 - tap], line);
    } else {
      line = F::next(line, F::cell(taps[tap], Ints{} + tap));
    }
  }
  if constexpr (F::kLocates) line.position += position;
  return line;
}

// What a fold saw that makes its results unsafe.
struct Doubts {
  // Of all cells: NaN if one is, and rarely otherwise. Adding takes other ports than a maximum or a comparison does.
  Floats total{};
  Floats least{};  // Of the maxima that `Locate` found, and of zero.
};

// Runs `part.fold<F>()` with the job's fold, and again more carefully if that leaves doubts. Where there is one NaN
// there are often more, so `met_nan` keeps the rest of a task from the quick fold.
template <class Part>
SAMEBITS_INLINE void fold_part(const PoolJob& job, Part& part, bool& met_nan) {
  const bool spreads = job.fold.nan == NanPolicy::propagate;
  if (job.fold.average) {
    part.template fold<Sum>();
  } else if (job.fold.indices != nullptr) {
    const Doubts doubts = part.template fold<Locate>();
    if ((spreads && has_nan(doubts.total)) || lane_bits(doubts.least == kMinusInfinity) != 0)
      pool_one_by_one(job, part.tile());
  } else {
    met_nan = met_nan || has_nan(part.template fold<QuickMaximum>().total);
    if (met_nan) spreads ? part.template fold<NanMaximum>() : part.template fold<Maximum>();
  }
}

// An axis's factor of the count. It is below 2^24, so the product of two is rounded once, as the whole count is.
// A window of no cells has the sum +0.0, which a count of 1 leaves as it is.
SAMEBITS_INLINE float count_factor(const Axis& axis, std::int64_t window, Divisor divisor) {
  return static_cast<float>(std::max<std::int64_t>(axis.counted_taps(window, divisor), 1));
}

void list_count_factors(const Axis& axis, const Range& windows, Divisor divisor, float* factors) {
  for (std::int64_t at = 0; at < windows.size(); ++at) factors[at] = count_factor(axis, windows.begin + at, divisor);
}

using Longs = std::int64_t __attribute__((vector_size(sizeof(Floats))));

}  // namespace
