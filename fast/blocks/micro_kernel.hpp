#pragma once

// The GEMM micro-kernel: an MR x NR block of C = A * B, whose sums stay in registers while K is walked.
//
// Each lane of each register is one element of C. It takes one multiply-add for each k, in the order of the steps, and
// no lane reads another. So an element has the bits of the scalar loop over k, whatever MR, NR and the number of lanes
// are, and a sum may be stored and loaded again between two K blocks.
//
// The caller says where the operands of one k lie, with a type that has these members:
//   a(row, vector)  a `const float&` or a SharedFactor that the lanes share, or Floats if each lane has its own
//   b(vector)       Floats
// For `run`, the type is also a cursor over K, with a `position` and an `advance()` that moves to the next k.

#include <cstdint>

#include "fast/blocks/rows.hpp"
#include "fast/simd/simd.hpp"
#include "samebits/fused.hpp"

SAMEBITS_TARGET_BEGIN

// The multiply-adds. tools/check-instructions allows a fused instruction only in a function whose name holds the
// second's, so a function that takes it as a parameter must not be inlined into one that does not.
struct RoundedMultiplyAdd {
  static SAMEBITS_INLINE Floats apply(Floats a, Floats b, Floats sum) { return add_in_place(sum, mul(a, b)); }
  static SAMEBITS_INLINE Floats apply(const float& a, Floats b, Floats sum) {
    return add_in_place(sum, mul_from_memory(b, a));
  }
};

// Its sums can be -0.0 where the reference has +0.0. That changes no later result but a zero's sign, so a kernel adds
// +0.0 once, when it writes its results.
struct FusedMultiplyAdd {
  static SAMEBITS_INLINE Floats apply(Floats a, Floats b, Floats sum) { return fused_mul_add_in_place(a, b, sum); }
  static SAMEBITS_INLINE Floats apply(const float& a, Floats b, Floats sum) {
    return fused_mul_add_from_memory(b, a, sum);
  }
};

// The same two, where the products of a row share one broadcast. See Call::shares_broadcasts.
struct SharingFusedMultiplyAdd {
  static SAMEBITS_INLINE Floats apply(Floats a, Floats b, Floats sum) { return fused_mul_add_in_place(a, b, sum); }
  static SAMEBITS_INLINE Floats apply(const float& a, Floats b, Floats sum) { return apply(broadcast(a), b, sum); }
};

struct SharingRoundedMultiplyAdd {
  static SAMEBITS_INLINE Floats apply(Floats a, Floats b, Floats sum) { return add_in_place(sum, mul(a, b)); }
  static SAMEBITS_INLINE Floats apply(const float& a, Floats b, Floats sum) {
    sum = apply(broadcast(a), b, sum);
    value_barrier(sum);  // Or GCC forms all the products first, and spills them.
    return sum;
  }
};

// A float of A that the lanes share, and whether it is broadcast once for its row, or read again for each product.
struct SharedFactor {
  const float* at;
  bool in_register;
};

// Calls `body` with the multiply-add of an order.
template <class Body>
SAMEBITS_INLINE void with_multiply_add(Fused fused, const Body& body) {
  fused == Fused::yes ? body(FusedMultiplyAdd{}) : body(RoundedMultiplyAdd{});
}

template <class Body>
SAMEBITS_INLINE void with_sharing_multiply_add(Fused fused, const Body& body) {
  fused == Fused::yes ? body(SharingFusedMultiplyAdd{}) : body(SharingRoundedMultiplyAdd{});
}

// Either, for a kernel whose rows are several vectors wide.
template <class Body>
SAMEBITS_INLINE void with_multiply_add(Fused fused, bool shares_broadcasts, const Body& body) {
  if constexpr (kLanes == 16) {
    if (shares_broadcasts) return with_sharing_multiply_add(fused, body);
  }
  with_multiply_add(fused, body);
}

// Operands that are in registers already: a vector of A for each row, and the vectors of B.
struct RegisterOperands {
  const Floats* a_rows;
  const Floats* b_vectors;

  SAMEBITS_INLINE Floats a(int row, int /*vector*/) const { return a_rows[row]; }
  SAMEBITS_INLINE Floats b(int vector) const { return b_vectors[vector]; }
};

// NR is kVectors * kLanes. Arguments named `c` say where the block's rows lie in memory, as in rows.hpp.
template <int kMr, int kVectors, class MultiplyAdd>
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
      sums[row][vector] = multiply_add(k.a(row, vector), b[vector], sums[row][vector]);
    });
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
  static SAMEBITS_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) { return MultiplyAdd::apply(a, b, sum); }
  static SAMEBITS_INLINE Floats multiply_add(const float& a, Floats b, Floats sum) {
    return MultiplyAdd::apply(a, b, sum);
  }
  static SAMEBITS_INLINE Floats multiply_add(SharedFactor a, Floats b, Floats sum) {
    sum = a.in_register ? MultiplyAdd::apply(broadcast(*a.at), b, sum) : MultiplyAdd::apply(*a.at, b, sum);
    value_barrier(sum);  // Or GCC forms the products of several k first, and spills them.
    return sum;
  }

  template <class Rows, class Body>
  static SAMEBITS_INLINE void for_each_in(const Rows& c, const Body& body) {
    SAMEBITS_UNROLL for (int row = 0; row < kMr; ++row) {
      auto* const first = c[row];
      SAMEBITS_UNROLL for (int vector = 0; vector < kVectors; ++vector) body(row, vector, first + vector * kLanes);
    }
  }
};

SAMEBITS_TARGET_END
