#pragma once

// Float arithmetic on vectors. Every lane is rounded as the function of the same name in scalar.hpp rounds one float.
// A float that is given in place of a vector stands in every lane.

#include <concepts>

#include "fast/simd/native.hpp"

SAMEBITS_TARGET_BEGIN

using fast::add;
using fast::bits_of;
using fast::canonical;
using fast::div;
using fast::greater_of;
using fast::greater_or_nan;
using fast::is_equal;
using fast::is_finite;
using fast::is_greater;
using fast::is_less;
using fast::is_nan;
using fast::lesser_of;
using fast::lesser_or_nan;
using fast::mul;
using fast::mul_add;
using fast::square_root;
using fast::sub;

// At least one is a vector, and the rest are floats.
template <class... Operands>
concept OnVectors = (std::same_as<Operands, Floats> || ...) &&
                    ((std::same_as<Operands, Floats> || std::same_as<Operands, float>)&&...);

// clang-format off
template <class A, OnVectors<A> B> SAMEBITS_INLINE Floats add(A a, B b) { return a + b; }
template <class A, OnVectors<A> B> SAMEBITS_INLINE Floats sub(A a, B b) { return a - b; }
template <class A, OnVectors<A> B> SAMEBITS_INLINE Floats mul(A a, B b) { return a * b; }
template <class A, OnVectors<A> B> SAMEBITS_INLINE Floats div(A a, B b) { return a / b; }

template <class A, OnVectors<A> B> SAMEBITS_INLINE Ints is_less(A a, B b) { return a < b; }
template <class A, OnVectors<A> B> SAMEBITS_INLINE Ints is_greater(A a, B b) { return a > b; }
template <class A, OnVectors<A> B> SAMEBITS_INLINE Ints is_equal(A a, B b) { return a == b; }
// clang-format on

SAMEBITS_INLINE Floats square_root(Floats value) { return native_square_root(value); }

// Two roundings: the product's, and then the sum's.
template <class A, class B, OnVectors<A, B> Total>
SAMEBITS_INLINE Floats mul_add(A a, B b, Total total) {
  return add(total, mul(a, b));
}

// `mul(factors, value)` for a value in memory. The compiler would share one broadcast among several products, but with
// 16 lanes that takes a multiplier's turn: a micro-kernel then reaches 80 GFLOP/s instead of 118 (Zen 4). So does
// NEON's broadcast, which a multiplication by one lane does without.
SAMEBITS_INLINE Floats mul_from_memory(Floats factors, const float& value) {
#if defined(__x86_64__) && !defined(SAMEBITS_SIMULATE_AVX512)
  if constexpr (kLanes == 16) {
    Floats products;
    asm("vmulps %2%{1to16%}, %1, %0" : "=v"(products) : "v"(factors), "m"(value));
    return products;
  }
#endif
#if defined(__aarch64__)
  Floats products;
  asm("fmul %0.4s, %1.4s, %2.s[0]" : "=w"(products) : "w"(factors), "w"(value));
  return products;
#else
  return factors * broadcast(value);
#endif
}

// One rounding. A product that underflows can leave -0.0 here, even when `total` is +0.0.
SAMEBITS_INLINE Floats fused_mul_add(Floats a, Floats b, Floats total) { return native_fused_mul_add(a, b, total); }

// `add` and `fused_mul_add` with the result in the register of `total`. Left to itself GCC moves a micro-kernel's sums
// from register to register, and spills some.
SAMEBITS_INLINE Floats add_in_place(Floats total, Floats term) {
#if defined(__x86_64__) && !defined(SAMEBITS_SIMULATE_AVX512)
  if constexpr (kLanes >= 8) {
    asm("vaddps %1, %0, %0" : "+v"(total) : "v"(term));
    return total;
  }
#endif
  return add(total, term);
}
SAMEBITS_INLINE Floats fused_mul_add_in_place(Floats a, Floats b, Floats total) {
#if defined(__x86_64__) && !defined(SAMEBITS_SIMULATE_AVX512)
  if constexpr (kLanes >= 8) {
    asm("vfmadd231ps %2, %1, %0" : "+v"(total) : "v"(a), "v"(b));
    return total;
  }
#endif
  return fused_mul_add(a, b, total);
}

SAMEBITS_INLINE Floats fused_mul_add_from_memory(Floats factors, const float& value, Floats total) {
#if defined(__x86_64__) && !defined(SAMEBITS_SIMULATE_AVX512)
  if constexpr (kLanes == 16) {
    asm("vfmadd231ps %2%{1to16%}, %1, %0" : "+v"(total) : "v"(factors), "m"(value));
    return total;
  }
#endif
#if defined(__aarch64__)
  asm("fmla %0.4s, %1.4s, %2.s[0]" : "+w"(total) : "w"(factors), "w"(value));
  return total;
#else
  return fused_mul_add_in_place(factors, broadcast(value), total);
#endif
}

SAMEBITS_INLINE Ints bits_of(Floats value) { return Ints(value); }

// Adding this to a float of at most 2^22 rounds it to a whole number, which then stands in the lowest bits.
inline constexpr float kRounder = 0x1.8p23F;

// For a whole `n` from -126 to 127.
SAMEBITS_INLINE Floats power_of_two(Floats n) { return Floats(Words(n + (kRounder + 127)) << 23); }

// One rounding, for a whole `n`, if `value` times 2^(n / 2) is normal.
SAMEBITS_INLINE Floats times_power_of_two(Floats value, Floats n) {
#if defined(__x86_64__) && !defined(SAMEBITS_SIMULATE_AVX512)
  if constexpr (kLanes == 16) {
    asm("vscalefps %2, %1, %0" : "=v"(value) : "v"(value), "v"(n));
    return value;
  }
#endif
  const Floats half = (n * 0.5F + kRounder) - kRounder;
  return (value * power_of_two(half)) * power_of_two(n - half);
}

SAMEBITS_INLINE Ints is_nan(Floats value) { return value != value; }  // NOLINT(misc-redundant-expression)
SAMEBITS_INLINE Ints is_finite(Floats value) { return (Ints(value) & 0x7fffffff) < bits_of(kInfinity); }

// A branch on a mask goes through one of these. Bit `i` of `lane_bits` is lane `i`.
SAMEBITS_INLINE unsigned lane_bits(Ints mask) { return sign_bits(mask); }
SAMEBITS_INLINE bool any(Ints mask) { return lane_bits(mask) != 0; }
SAMEBITS_INLINE bool all(Ints mask) { return lane_bits(mask) == (1U << kLanes) - 1; }

// `if_set` in the lanes of `mask`, and `if_clear` in the others.
SAMEBITS_INLINE Floats select(Ints mask, Floats if_set, Floats if_clear) { return mask ? if_set : if_clear; }
SAMEBITS_INLINE Ints select(Ints mask, Ints if_set, Ints if_clear) { return mask ? if_set : if_clear; }
// Selects of a constant that take one cheap instruction: +0.0, or some NaN, in the lanes of `mask`.
SAMEBITS_INLINE Floats zero_where(Ints mask, Floats value) { return Floats(Ints(value) & ~mask); }
SAMEBITS_INLINE Floats nan_where(Ints mask, Floats value) { return Floats(Ints(value) | mask); }

SAMEBITS_INLINE Floats greater_of(Floats a, Floats b) { return native_max(a, b); }
SAMEBITS_INLINE Floats lesser_of(Floats a, Floats b) { return native_min(a, b); }
SAMEBITS_INLINE Floats greater_or_nan(Floats a, Floats b) { return nan_where(is_nan(a), greater_of(a, b)); }
SAMEBITS_INLINE Floats lesser_or_nan(Floats a, Floats b) { return nan_where(is_nan(a), lesser_of(a, b)); }

SAMEBITS_INLINE Floats canonical(Floats value) {
  return value != value ? Floats(Ints{} + kCanonicalNanBits) : value;  // NOLINT(misc-redundant-expression)
}

SAMEBITS_TARGET_END
