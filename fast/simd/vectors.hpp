#pragma once

// The vector types, and the ways in and out of them that read the same on every target.
//
// Integer vectors keep their operators. A comparison gives a mask: Ints whose lanes are 0 or -1. `v[i]` is a lane.

#include <cstdint>
#include <cstring>

#include "fast/simd/scalar.hpp"
#include "fast/simd/target.hpp"

SAMEBITS_TARGET_BEGIN

using Floats = float __attribute__((vector_size(kLanes * sizeof(float))));
using Ints = std::int32_t __attribute__((vector_size(sizeof(Floats))));
using Words = std::uint32_t __attribute__((vector_size(sizeof(Floats))));
using Longs = std::int64_t __attribute__((vector_size(sizeof(Floats))));  // Half as many lanes.
// 128 bits. Shuffles are cheapest when they stay inside each quad of a vector.
using Quad = float __attribute__((vector_size(4 * sizeof(float))));
inline constexpr int kQuads = kLanes / 4;

// Typed, since a memcpy may alias a kernel's own pointers; and typedefs, since Clang ignores `aligned` on an alias.
typedef float UnalignedFloats __attribute__((vector_size(sizeof(Floats)), aligned(alignof(float))));
typedef float UnalignedQuad __attribute__((vector_size(sizeof(Quad)), aligned(alignof(float))));

// No load or store needs more than its element's alignment.
SAMEBITS_INLINE Floats load(const float* source) { return *reinterpret_cast<const UnalignedFloats*>(source); }
SAMEBITS_INLINE void store(float* target, Floats value) { *reinterpret_cast<UnalignedFloats*>(target) = value; }
SAMEBITS_INLINE void store(std::int32_t* target, Ints value) { std::memcpy(target, &value, sizeof value); }
SAMEBITS_INLINE Ints load(const std::int32_t* source) {
  Ints value;
  std::memcpy(&value, source, sizeof value);
  return value;
}
SAMEBITS_INLINE Longs load(const std::int64_t* source) {
  Longs value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

// Stores the first kFloats lanes.
template <int kFloats = 4>
SAMEBITS_INLINE void store_quad(float* target, Quad value) {
  if constexpr (kFloats == 4) {
    *reinterpret_cast<UnalignedQuad*>(target) = value;
  } else {
    std::memcpy(target, &value, kFloats * sizeof(float));
  }
}

// Lane `j` is `rows[j][offset]`.
template <class Rows>
SAMEBITS_INLINE Floats load_column(const Rows& rows, std::int64_t offset) {
  Floats column{};
  SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) column[lane] = rows[lane][offset];
  return column;
}

// A mask of `count` truths, and back. The lanes after them are clear.
using Bytes = std::int8_t __attribute__((vector_size(kLanes)));
SAMEBITS_INLINE Ints load_truths(const bool* source, std::int64_t count) {
  Bytes bytes{};
  count == kLanes ? std::memcpy(&bytes, source, kLanes) : std::memcpy(&bytes, source, count);
  return __builtin_convertvector(bytes != 0, Ints);
}
SAMEBITS_INLINE void store_truths(bool* target, Ints mask, std::int64_t count) {
  const Bytes bytes = __builtin_convertvector(mask & 1, Bytes);
  count == kLanes ? std::memcpy(target, &bytes, kLanes) : std::memcpy(target, &bytes, count);
}

SAMEBITS_INLINE Ints broadcast_int(std::int64_t value) { return Ints{} + static_cast<std::int32_t>(value); }

// 0, 1, 2, ...
SAMEBITS_INLINE Ints lane_numbers() {
  Ints numbers{};
  SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) numbers[lane] = lane;
  return numbers;
}

using fast::from_bits;
using fast::to_float;
SAMEBITS_INLINE Floats from_bits(Ints bits) { return Floats(bits); }
SAMEBITS_INLINE Floats to_float(Ints numbers) { return __builtin_convertvector(numbers, Floats); }

SAMEBITS_TARGET_END
