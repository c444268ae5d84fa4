// What is known of a value without knowing the value: which of six kinds it can be. Z3 proves both functions of single
// kinds here for binary32, in properties/proofs/rewrite_rules.cpp.
#pragma once

#include <cstdint>

#include "properties/symbolic/engine/steps.hpp"

namespace samebits::symbolic {

// A set of kinds. Those that are numbers ascend. Both zeros are one kind, and so are all NaNs.
using Kinds = std::uint8_t;
inline constexpr Kinds kMinusInfinite = 1, kNegative = 2, kZero = 4, kPositive = 8, kPlusInfinite = 16, kNan = 32;
inline constexpr Kinds kFinite = kNegative | kZero | kPositive;
inline constexpr Kinds kInfinite = kMinusInfinite | kPlusInfinite;
inline constexpr Kinds kNumber = kFinite | kInfinite;
inline constexpr Kinds kAny = kNumber | kNan;
inline constexpr Kinds kEachKind[] = {kMinusInfinite, kNegative, kZero, kPositive, kPlusInfinite, kNan};

constexpr bool within(Kinds kinds, Kinds allowed) { return (kinds & ~allowed) == 0; }

constexpr Kinds kind_of(std::uint32_t bits) {
  const std::uint32_t magnitude = bits & 0x7fffffff;
  if (magnitude == 0) return kZero;
  if (magnitude > 0x7f800000) return kNan;
  if (magnitude == 0x7f800000) return bits == magnitude ? kPlusInfinite : kMinusInfinite;
  return bits == magnitude ? kPositive : kNegative;
}

// The kinds that `op` can give for operands of one kind each.
constexpr Kinds result_of_kinds(Op op, Kinds a, Kinds b) {
  const Kinds both = a | b;
  switch (op) {
    case Op::add:
    case Op::fused_sum:
      if ((both & kNan) != 0 || both == kInfinite) return kNan;
      return within(both, kFinite) ? kNumber : both & kInfinite;
    case Op::mul:
      if ((both & kNan) != 0) return kNan;
      if ((both & kZero) != 0) return within(both, kFinite) ? kZero : kNan;
      return within(both, kFinite) ? kNumber : kInfinite;
    case Op::exact_product: {
      if ((both & (kNan | kZero)) != 0) return within(both, kFinite) ? kZero : kNan;
      const bool is_negative = (a < kZero) != (b < kZero);
      if (within(both, kFinite)) return is_negative ? kNegative : kPositive;
      return is_negative ? kMinusInfinite : kPlusInfinite;
    }
    case Op::greater:
      return a != kNan && a > b ? a : b;
    case Op::lesser:
      return b != kNan && a < b ? a : b;
    case Op::nan_or:
      return a == kNan ? a : b;
    case Op::canonical:
      return a;
    default:
      return kAny;
  }
}

enum class Truth { never, sometimes, always };

// Whether a > b, for operands of one kind each.
constexpr Truth exceeds_of_kinds(Kinds a, Kinds b) {
  if (a == kNan || b == kNan || a < b) return Truth::never;
  if (a > b) return Truth::always;
  return a == kNegative || a == kPositive ? Truth::sometimes : Truth::never;
}

// The same two for any sets of kinds.
Kinds result_of(Op op, Kinds a, Kinds b);
Truth exceeds(Kinds a, Kinds b);

// Takes from `a` and `b` the kinds with which `op` cannot give one of `result`.
void narrow_operands(Op op, Kinds result, Kinds& a, Kinds& b);

}  // namespace samebits::symbolic
