// Hints to the compiler and to the caches. None of them changes a value.

namespace {

// AVX-512 has 32 registers, and a multiplication there can broadcast its own operand.
constexpr bool kIsWide = kLanes == 16;

// `factors * broadcast(value)`. The compiler would share one broadcast among several products, but with 16 lanes that
// takes a multiplier's turn: a tile then reaches 80 GFLOP/s instead of 118 (Zen 4).
SAMEBITS_INLINE Floats times_float(Floats factors, const float& value) {
#if defined(__x86_64__)
  if constexpr (kIsWide) {
    Floats products;
    asm("vmulps %2%{1to16%}, %1, %0" : "=v"(products) : "v"(factors), "m"(value));
    return products;
  }
#endif
  return factors * broadcast(value);
}

// Hides how a pointer was computed, so that what is read near it is addressed by a register and a constant. The
// compiler would share an index among several pointers, which slows a tile from 71 to 67 GFLOP/s (Zen 4, shared core).
template <class Element>
SAMEBITS_INLINE Element* in_register(Element* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

// Has `value` computed here. GCC would put off a chain of additions until after the shuffles that could hide it,
// and would load a value again for each use.
SAMEBITS_INLINE void settle([[maybe_unused]] Floats& value) {
#if defined(__x86_64__)
  asm volatile("" : "+v"(value));
#endif
}

// As `prefetch`, for a line that is not needed soon, so that the second-level cache will do.
SAMEBITS_INLINE void prefetch_far(const float* source, std::int64_t floats_ahead) {
  const std::uintptr_t bytes_ahead = static_cast<std::uintptr_t>(floats_ahead) * sizeof(float);
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(source) + bytes_ahead), 0, 2);
}

// The same floats of some neighbouring planes, in some images.
struct Stripes {
  StridedRows planes = {};
  std::int64_t plane_count = 0;
  std::int64_t floats = 0;
  std::int64_t images = 1;
  std::int64_t image_pitch = 0;
};

// Fetches what will be packed next a little at a time, while the arithmetic goes on. The hardware does not foresee so
// many short streams: without this, 128 x 16 x 32 x 32 takes 16% longer (Zen 4).
class Lookahead {
 public:
  Lookahead() = default;
  Lookahead(const Stripes& stripes, std::int64_t turns)
      : stripes_(stripes), planes_per_turn_(index::ceil_div(stripes.plane_count, turns)) {}

  SAMEBITS_INLINE void take_turn() {
    for (const std::int64_t end = index::smaller(stripes_.plane_count, plane_ + planes_per_turn_); plane_ < end;
         ++plane_) {
      for (std::int64_t image = 0; image < stripes_.images; ++image) {
        const float* const first = stripes_.planes[plane_] + image * stripes_.image_pitch;
        for (std::int64_t at = 0; at < stripes_.floats; at += kScratchLine) prefetch_far(first, at);
      }
    }
  }

 private:
  Stripes stripes_;
  std::int64_t planes_per_turn_ = 0;
  std::int64_t plane_ = 0;
};

}  // namespace
