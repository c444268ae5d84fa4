#pragma once

// Takes the place of fast/simd/arithmetic.hpp in the symbolic build. The vectors are still the target's own.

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

template <class... Operands>
concept OnVectors = (std::same_as<Operands, Floats> || ...) &&
                    ((std::same_as<Operands, Floats> || std::same_as<Operands, float>)&&...);

inline Floats as_vector(Floats value) { return value; }
inline Floats as_vector(float value) { return broadcast(value); }

[[gnu::noinline]] inline Floats step(symbolic::Op op, Floats a, Floats b = Floats{}) {
  float operands[2][kLanes], results[kLanes];
  store(operands[0], a);
  store(operands[1], b);
  symbolic::step_lanes(op, operands[0], operands[1], results, kLanes);
  return load(results);
}

// A comparison of data is no mask here, so integer operators cannot get at it unseen.
struct Condition {
  Condition(symbolic::Predicate predicate, Floats a, Floats b = Floats{}) {
    for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = {predicate, a[lane], b[lane]};
  }

  operator Ints() const {
    Ints mask{};
    for (int lane = 0; lane < kLanes; ++lane) {
      symbolic::constant_for("uses a comparison of data as a number", lanes[lane].a);
      symbolic::constant_for("uses a comparison of data as a number", lanes[lane].b);
      mask[lane] = symbolic::holds(lanes[lane]) ? -1 : 0;
    }
    return mask;
  }

  symbolic::Comparison lanes[kLanes];
};

// clang-format off
template <class A, OnVectors<A> B> Floats add(A a, B b) { return step(symbolic::Op::add, as_vector(a), as_vector(b)); }
template <class A, OnVectors<A> B> Floats sub(A a, B b) { return step(symbolic::Op::sub, as_vector(a), as_vector(b)); }
template <class A, OnVectors<A> B> Floats mul(A a, B b) { return step(symbolic::Op::mul, as_vector(a), as_vector(b)); }
template <class A, OnVectors<A> B> Floats div(A a, B b) { return step(symbolic::Op::div, as_vector(a), as_vector(b)); }
// clang-format on

inline Floats square_root(Floats value) { return step(symbolic::Op::root, value); }

template <class A, OnVectors<A> B>
Condition is_less(A a, B b) {
  return {symbolic::Predicate::less, as_vector(a), as_vector(b)};
}
template <class A, OnVectors<A> B>
Condition is_greater(A a, B b) {
  return {symbolic::Predicate::greater, as_vector(a), as_vector(b)};
}
template <class A, OnVectors<A> B>
Condition is_equal(A a, B b) {
  return {symbolic::Predicate::equal, as_vector(a), as_vector(b)};
}
inline Condition is_nan(Floats value) { return {symbolic::Predicate::nan, value}; }
inline Condition is_finite(Floats value) { return {symbolic::Predicate::finite, value}; }

template <class A, class B, OnVectors<A, B> Total>
Floats mul_add(A a, B b, Total total) {
  return add(total, mul(a, b));
}
inline Floats mul_from_memory(Floats factors, const float& value) { return mul(factors, value); }
[[gnu::noinline]] inline Floats fused_mul_add(Floats a, Floats b, Floats total) {
  for (int lane = 0; lane < kLanes; ++lane) total[lane] = symbolic::fused_step(a[lane], b[lane], total[lane]);
  return total;
}
inline Floats add_in_place(Floats total, Floats term) { return add(total, term); }
inline Floats fused_mul_add_in_place(Floats a, Floats b, Floats total) { return fused_mul_add(a, b, total); }
inline Floats fused_mul_add_from_memory(Floats factors, const float& value, Floats total) {
  return fused_mul_add(factors, broadcast(value), total);
}

inline Ints bits_of(Floats value) {
  Ints bits{};
  for (int lane = 0; lane < kLanes; ++lane) bits[lane] = bits_of(value[lane]);
  return bits;
}

inline unsigned lane_bits(Ints mask) { return sign_bits(mask); }
inline bool any(Ints mask) { return lane_bits(mask) != 0; }
inline bool all(Ints mask) { return lane_bits(mask) == (1U << kLanes) - 1; }

inline unsigned lane_bits(const Condition& condition) {
  unsigned bits = 0;
  for (int lane = 0; lane < kLanes; ++lane) bits |= symbolic::holds(condition.lanes[lane]) ? 1U << lane : 0;
  return bits;
}
inline bool any(const Condition& condition) { return symbolic::any_is(true, condition.lanes, kLanes); }
inline bool all(const Condition& condition) { return !symbolic::any_is(false, condition.lanes, kLanes); }

inline Floats select(Ints mask, Floats if_set, Floats if_clear) { return mask ? if_set : if_clear; }
inline Ints select(Ints mask, Ints if_set, Ints if_clear) { return mask ? if_set : if_clear; }
inline Floats zero_where(Ints mask, Floats value) { return Floats(Ints(value) & ~mask); }
inline Floats nan_where(Ints mask, Floats value) { return Floats(Ints(value) | mask); }

inline Floats select(const Condition& condition, Floats if_set, Floats if_clear) {
  Floats chosen{};
  for (int lane = 0; lane < kLanes; ++lane) {
    chosen[lane] = symbolic::choose(condition.lanes[lane], if_set[lane], if_clear[lane]);
  }
  return chosen;
}

inline Floats greater_of(Floats a, Floats b) { return step(symbolic::Op::greater, a, b); }
inline Floats lesser_of(Floats a, Floats b) { return step(symbolic::Op::lesser, a, b); }
inline Floats greater_or_nan(Floats a, Floats b) { return step(symbolic::Op::nan_or, a, greater_of(a, b)); }
inline Floats lesser_or_nan(Floats a, Floats b) { return step(symbolic::Op::nan_or, a, lesser_of(a, b)); }

inline Floats canonical(Floats value) { return step(symbolic::Op::canonical, value); }

SAMEBITS_TARGET_END
