#pragma once

// The GEMM micro-kernel: an MR x NR block of C = A * B, whose sums stay in registers while K is walked.
//
// Each lane of each register is one element of C. It takes one multiply-add for each k, in the order of the steps, and
// no lane reads another. So an element has the bits of the scalar loop over k, whatever MR, NR and the number of lanes
// are, and a sum may be stored and loaded again between two K blocks.
//
// The caller says where the operands of one k lie, with a type that has these members:
//   a(row, vector)  a `const float&` that the lanes share, or Floats if each lane has its own
//   b(vector)       Floats
// For `run`, the type is also a cursor over K, with a `position` and an `advance()` that moves to the next k.

#include <cstdint>

#include "fast/blocks/rows.hpp"
#include "fast/simd/simd.hpp"

SAMEBITS_TARGET_BEGIN

// The multiply-add that rounds the product, and then the sum.
struct Unfused {
  static SAMEBITS_INLINE Floats apply(Floats a, Floats b, Floats sum) { return mul_add(a, b, sum); }
  static SAMEBITS_INLINE Floats apply(const float& a, Floats b, Floats sum) { return add(sum, mul_from_memory(b, a)); }
};

// Operands that are in registers already: a vector of A for each row, and the vectors of B.
struct RegisterOperands {
  const Floats* a_rows;
  const Floats* b_vectors;

  SAMEBITS_INLINE Floats a(int row, int /*vector*/) const { return a_rows[row]; }
  SAMEBITS_INLINE Floats b(int vector) const { return b_vectors[vector]; }
};

// NR is kVectors * kLanes. Arguments named `c` say where the block's rows lie in memory, as in rows.hpp.
template <int kMr, int kVectors, class MultiplyAdd = Unfused>
struct MicroKernel {
  static constexpr int kNr = kVectors * kLanes;

  Floats sums[kMr][kVectors];

  // Every sum starts from +0.0.
  SAMEBITS_INLINE void clear() {
    for_each([&](int row, int vector) SAMEBITS_INLINED { sums[row][vector] = Floats{}; });
  }

  template <class Operands>
  SAMEBITS_INLINE void step(const Operands& k) {
    Floats b[kVectors];
    SAMEBITS_UNROLL for (int vector = 0; vector < kVectors; ++vector) b[vector] = k.b(vector);
    for_each([&](int row, int vector) SAMEBITS_INLINED {
      sums[row][vector] = MultiplyAdd::apply(k.a(row, vector), b[vector], sums[row][vector]);
    });
  }

  // `clear` and one `step`, without the addition to +0.0. Only the sign of a zero can differ.
  template <class Operands>
  SAMEBITS_INLINE void start(const Operands& k) {
    for_each([&](int row, int vector) SAMEBITS_INLINED { sums[row][vector] = mul(k.a(row, vector), k.b(vector)); });
  }

  // A K block of `depth` steps. The loop tests the cursor's own position, since a counter would take a register.
  template <class Cursor>
  SAMEBITS_INLINE void run(std::int64_t depth, Cursor k) {
    const auto end = k.position + depth;
    // Only AVX2 gains from unrolling. It is left to the pragma, because the same loop written out spills the sums.
    if constexpr (kLanes == 8) {
      _Pragma("GCC unroll 4") for (; k.position != end; k.advance()) step(k);
    } else {
      _Pragma("GCC unroll 1") for (; k.position != end; k.advance()) step(k);
    }
  }

  template <class Rows>
  SAMEBITS_INLINE void load_from(const Rows& c) {
    for_each_in(c, [&](int row, int vector, const float* at) SAMEBITS_INLINED { sums[row][vector] = load(at); });
  }

  // Each sum becomes `c + sum`.
  template <class Rows>
  SAMEBITS_INLINE void add_from(const Rows& c) {
    for_each_in(c, [&](int row, int vector, const float* at)
                       SAMEBITS_INLINED { sums[row][vector] = add(load(at), sums[row][vector]); });
  }

  template <class Rows>
  SAMEBITS_INLINE void store_to(const Rows& c) const {
    for_each_in(c, [&](int row, int vector, float* at) SAMEBITS_INLINED { store(at, sums[row][vector]); });
  }

  // Calls `body(row, vector)` for each register.
  template <class Body>
  static SAMEBITS_INLINE void for_each(const Body& body) {
    SAMEBITS_UNROLL for (int row = 0; row < kMr; ++row) {
      SAMEBITS_UNROLL for (int vector = 0; vector < kVectors; ++vector) body(row, vector);
    }
  }

 private:
  template <class Rows, class Body>
  static SAMEBITS_INLINE void for_each_in(const Rows& c, const Body& body) {
    SAMEBITS_UNROLL for (int row = 0; row < kMr; ++row) {
      auto* const first = c[row];
      SAMEBITS_UNROLL for (int vector = 0; vector < kVectors; ++vector) body(row, vector, first + vector * kLanes);
    }
  }
};

SAMEBITS_TARGET_END
