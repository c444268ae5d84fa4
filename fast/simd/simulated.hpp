#pragma once

// Stands in for avx512.hpp under SAMEBITS_SIMULATE_AVX512, so that a CPU without AVX-512 can test the kernels at 16
// lanes. It is slow, and never shipped. Each function does what its namesake in portable.hpp does, lane by lane.

#include "fast/simd/vectors.hpp"

SAMEBITS_TARGET_BEGIN

inline Floats broadcast(float value) {
  Floats result{};
  for (int lane = 0; lane < kLanes; ++lane) result[lane] = value;
  return result;
}

inline Floats load_first(const float* source, std::int64_t count) {
  Floats result{};
  for (int lane = 0; lane < count; ++lane) result[lane] = source[lane];
  return result;
}

inline void store_first(float* target, Floats value, std::int64_t count) {
  for (int lane = 0; lane < count; ++lane) target[lane] = value[lane];
}

template <class Rows>
inline Floats load_quads(const Rows& rows, int row, std::int64_t offset) {
  Floats result{};
  for (int lane = 0; lane < kLanes; ++lane) result[lane] = rows[row + lane - lane % 4][offset + lane % 4];
  return result;
}

// The real instruction faults on an address that is not aligned to a vector.
inline void stream(float* target, Floats value) {
  if (reinterpret_cast<std::uintptr_t>(target) % sizeof(Floats) != 0) __builtin_trap();
  store(target, value);
}
inline void finish_streams() {}

inline unsigned sign_bits(Ints mask) {
  unsigned bits = 0;
  for (int lane = 0; lane < kLanes; ++lane) bits |= mask[lane] < 0 ? 1U << lane : 0U;
  return bits;
}

inline Floats native_fused_mul_add(Floats a, Floats b, Floats total) {
  for (int lane = 0; lane < kLanes; ++lane) total[lane] = __builtin_fmaf(a[lane], b[lane], total[lane]);
  return total;
}

inline Floats native_square_root(Floats value) {
  for (int lane = 0; lane < kLanes; ++lane) value[lane] = __builtin_sqrtf(value[lane]);
  return value;
}

inline Floats look_up(const float* table, Ints entries) {
  Floats result{};
  for (int lane = 0; lane < kLanes; ++lane) result[lane] = table[entries[lane]];
  return result;
}
inline Floats pick(const float* window, Ints entries) { return look_up(window, entries); }

inline Floats native_max(Floats a, Floats b) { return a > b ? a : b; }
inline Floats native_min(Floats a, Floats b) { return a < b ? a : b; }

// Lanes `first`, `first + 2`, ... of `a` followed by `b`.
inline Floats every_other(Floats a, Floats b, int first) {
  Floats result{};
  for (int lane = 0; lane < kLanes / 2; ++lane) {
    result[lane] = a[first + 2 * lane];
    result[kLanes / 2 + lane] = b[first + 2 * lane];
  }
  return result;
}
inline Floats evens(Floats a, Floats b) { return every_other(a, b, 0); }
inline Floats odds(Floats a, Floats b) { return every_other(a, b, 1); }

inline Floats interleave(Floats a, Floats b, int first) {
  Floats result{};
  for (int lane = 0; lane < kLanes / 2; ++lane) {
    result[2 * lane] = a[first + lane];
    result[2 * lane + 1] = b[first + lane];
  }
  return result;
}
inline Floats interleave_low(Floats a, Floats b) { return interleave(a, b, 0); }
inline Floats interleave_high(Floats a, Floats b) { return interleave(a, b, kLanes / 2); }

// Transposes the block of `side` vectors and `side` lanes that starts at `first_lane`.
inline void transpose_block(Floats* v, int side, int first_lane) {
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < row; ++column) {
      const float below = v[row][first_lane + column];
      v[row][first_lane + column] = v[column][first_lane + row];
      v[column][first_lane + row] = below;
    }
  }
}
inline void transpose_quads(Floats* v) {
  for (int lane = 0; lane < kLanes; lane += 4) transpose_block(v, 4, lane);
}
inline void transpose(Floats* v) { transpose_block(v, kLanes, 0); }

SAMEBITS_TARGET_END
