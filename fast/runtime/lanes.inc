// The part of the lane type that reads the same on every instruction set. Included inside each one's namespace.
//
// Vectors have the operators of their element, lane by lane, each rounded as the scalar one is. A comparison gives
// Ints of 0 or -1, `mask ? a : b` selects, `v[i]` is a lane, and `Ints(floats)` or `Floats(ints)` keeps the bits.

// The sanitizer presets define these two away, because instrumenting unrolled kernels takes minutes.
#ifndef SAMEBITS_INLINE
#define SAMEBITS_INLINE inline __attribute__((always_inline))
// Before a loop of a fixed, small length whose vectors must stay in registers.
#define SAMEBITS_UNROLL _Pragma("GCC unroll 32")
#endif

using Floats = float __attribute__((vector_size(kLanes * sizeof(float))));
using Ints = std::int32_t __attribute__((vector_size(kLanes * sizeof(float))));

inline constexpr std::int32_t kCanonicalNanBits = 0x7fc00000;

// Neither needs any alignment.
SAMEBITS_INLINE Floats load(const float* source) {
  Floats value;
  std::memcpy(&value, source, sizeof value);
  return value;
}
SAMEBITS_INLINE void store(float* target, Floats value) {
  // Not memcpy, which may alias the kernel's own pointers; and a typedef, since Clang ignores `aligned` on an alias.
  typedef float Unaligned __attribute__((vector_size(kLanes * sizeof(float)), aligned(alignof(float))));
  *reinterpret_cast<Unaligned*>(target) = value;
}

// 0, 1, 2, ...
SAMEBITS_INLINE Ints lane_numbers() {
  Ints numbers{};
  SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) numbers[lane] = lane;
  return numbers;
}

// CPUs disagree on a NaN's sign and payload, so every computed result passes through one of these.
SAMEBITS_INLINE Floats canonical(Floats value) {
  return value != value ? Floats(Ints{} + kCanonicalNanBits) : value;  // NOLINT(misc-redundant-expression)
}
SAMEBITS_INLINE float canonical(float value) {
  return __builtin_isnan(value) ? __builtin_bit_cast(float, kCanonicalNanBits) : value;
}

// Asks for the cache line `floats_ahead` past `source`, which need not lie inside any buffer. kFar stops it at the
// second-level cache, which can wait for more lines at once.
template <bool kFar = false>
SAMEBITS_INLINE void prefetch(const float* source, std::int64_t floats_ahead) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(source) +
                                                   static_cast<std::uintptr_t>(floats_ahead) * sizeof(float)),
                     0, kFar ? 1 : 3);
}

// Rows that lie a fixed number of floats apart.
struct StridedRows {
  const float* first;
  std::int64_t stride;

  SAMEBITS_INLINE const float* operator[](std::int64_t row) const { return first + row * stride; }
};
