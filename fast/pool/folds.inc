// What the kernels fold with. Every lane is a window of its own, and meets its cells in the stated order.
//
// A fold has a `State`, makes one of a `cell`, begins a line with `start`, and takes the next cell or line with `next`.
// `hide` turns the lanes of a mask into padding. Padding may also be left out, as one_by_one.cpp explains.
namespace {

constexpr float kMinusInfinity = -std::numeric_limits<float>::infinity();

SAMEBITS_INLINE Ints broadcast_int(std::int64_t value) { return Ints{} + static_cast<std::int32_t>(value); }

// `Ints` that are all ones where either vector has a NaN.
template <class Vector>
SAMEBITS_INLINE Ints either_is_nan(Vector a, Vector b) {
#ifdef SAMEBITS_AVX2_BEGIN
  return Ints(_mm256_cmp_ps(a, b, _CMP_UNORD_Q));
#else
  return (a != a) | (b != b);  // NOLINT(misc-redundant-expression)
#endif
}

struct OfValues {
  using State = Floats;
  static constexpr bool kAverages = false;
  static constexpr bool kLocates = false;
  static constexpr bool kMissesNan = false;  // Whether a kernel must look out for NaN on its behalf.

  static SAMEBITS_INLINE State cell(Floats value, Ints) { return value; }
  static SAMEBITS_INLINE State start(State first) { return first; }
};

// The +0.0 that each sweep starts from can change only the sign of a zero, so it is added once, at the end.
struct Sum : OfValues {
  static constexpr bool kAverages = true;
  static constexpr float kPad = 0.0F;

  static SAMEBITS_INLINE Floats hide(Floats value, Ints mask) { return Floats(Ints(value) & ~mask); }
  static SAMEBITS_INLINE State padding() { return Floats{}; }
  static SAMEBITS_INLINE State next(State sum, State value) { return sum + value; }
  static SAMEBITS_INLINE Floats result(State sum, Floats count) { return canonical((sum + Floats{}) / count); }
};

// Passes over NaN, and so can hide a lane by making it one.
struct Maximum : OfValues {
  static constexpr bool kMissesNan = true;
  static constexpr float kPad = kMinusInfinity;

  static SAMEBITS_INLINE Floats hide(Floats value, Ints mask) { return Floats(Ints(value) | mask); }
  static SAMEBITS_INLINE State padding() { return broadcast(kPad); }
  static SAMEBITS_INLINE State start(State first) { return next(padding(), first); }
  static SAMEBITS_INLINE State next(State best, State value) { return greater_of(value, best); }
  static SAMEBITS_INLINE Floats result(State best, Floats) { return best; }
};

// Three times the work of `Maximum`, so it runs only where that has met a NaN which should have spread.
struct NanMaximum : OfValues {
  static constexpr float kPad = kMinusInfinity;

  static SAMEBITS_INLINE Floats hide(Floats value, Ints mask) { return mask ? padding() : value; }
  static SAMEBITS_INLINE State padding() { return broadcast(kPad); }
  static SAMEBITS_INLINE State next(State best, State value) {
    return Floats(Ints(greater_of(value, best)) | either_is_nan(value, value));
  }
  static SAMEBITS_INLINE Floats result(State best, Floats) { return canonical(best); }
};

// `Maximum` and its position. That stays -1 if no cell is above -inf, and the window must then be looked at again.
struct Locate {
  struct State {
    Floats value;
    Ints position;
  };
  static constexpr bool kAverages = false;
  static constexpr bool kLocates = true;
  static constexpr bool kMissesNan = true;
  static constexpr float kPad = kMinusInfinity;

  static SAMEBITS_INLINE Floats hide(Floats value, Ints mask) { return Maximum::hide(value, mask); }
  static SAMEBITS_INLINE State cell(Floats value, Ints position) { return {value, position}; }
  static SAMEBITS_INLINE State padding() { return {Maximum::padding(), broadcast_int(-1)}; }
  static SAMEBITS_INLINE State start(State first) { return next(padding(), first); }
  static SAMEBITS_INLINE State next(State best, State other) {
    return {Maximum::next(best.value, other.value), other.value > best.value ? other.position : best.position};
  }
  static SAMEBITS_INLINE Floats result(State best, Floats) { return best.value; }
};

// What a fold saw that makes its results unsafe.
struct Doubts {
  Ints nan{};
  Ints unplaced{};  // Negative where `Locate` found no position.

  SAMEBITS_INLINE bool matter(const Fold& fold) const {
    return (fold.nan == NanPolicy::propagate && lane_bits(nan) != 0) || lane_bits(unplaced < 0) != 0;
  }
};

// Runs `part.fold<F>()` with the job's fold, and again more carefully if that leaves doubts.
template <class Part>
SAMEBITS_INLINE void fold_part(const PoolJob& job, Part& part) {
  if (job.fold.average) {
    part.template fold<Sum>();
  } else if (job.fold.indices != nullptr) {
    if (part.template fold<Locate>().matter(job.fold)) pool_one_by_one(job, part.tile());
  } else if (part.template fold<Maximum>().matter(job.fold)) {
    part.template fold<NanMaximum>();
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
using FourFloats = float __attribute__((vector_size(4 * sizeof(float))));

// Stores positions that are not negative as 64-bit numbers.
SAMEBITS_INLINE void store_positions(std::int64_t* target, Ints positions) {
  static_assert(std::endian::native == std::endian::little);
  const Floats low = interleave_low(Floats(positions), Floats{});
  const Floats high = interleave_high(Floats(positions), Floats{});
  std::memcpy(target, &low, sizeof low);
  std::memcpy(target + kLanes / 2, &high, sizeof high);
}

// Lane `j` is `rows[j][offset]`.
template <class Rows>
SAMEBITS_INLINE Floats load_column(const Rows& rows, std::int64_t offset) {
  Floats column{};
  SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) column[lane] = rows[lane][offset];
  return column;
}

}  // namespace
