// Bend's machine types. Each is its own C++ type, so every conversion is written out.
#pragma once

#include <bit>
#include <compare>
#include <cstdint>

#include "reference/model/base/nat.hpp"
#include "reference/real.hpp"

namespace samebits::reference::model {

// Wraps modulo 2^32. a / 0 is 0, and a % 0 is a.
struct U32 {
  std::uint32_t bits = 0;

  U32() = default;
  explicit U32(std::uint32_t value) : bits(value) {}

  static U32 from_nat(const Nat& n) { return U32(static_cast<std::uint32_t>(n.low_64_bits())); }
  static Nat to_nat(U32 word) { return Nat(word.bits); }
  static U32 max(U32 a, U32 b) { return a < b ? b : a; }
  static bool is_eq(U32 a, U32 b) { return a == b; }
  static bool is_lt(U32 a, U32 b) { return a < b; }

  friend U32 operator+(U32 a, U32 b) { return U32(a.bits + b.bits); }
  friend U32 operator-(U32 a, U32 b) { return U32(a.bits - b.bits); }
  friend U32 operator*(U32 a, U32 b) { return U32(a.bits * b.bits); }
  friend U32 operator/(U32 a, U32 b) { return U32(b.bits == 0 ? 0 : a.bits / b.bits); }
  friend U32 operator%(U32 a, U32 b) { return U32(b.bits == 0 ? a.bits : a.bits % b.bits); }
  std::strong_ordering operator<=>(const U32& other) const { return bits <=> other.bits; }
  bool operator==(const U32&) const = default;
};

// IEEE binary32. Two values are equal when their bits are.
struct F32 {
  Real value = 0.0F;

  F32() = default;
  explicit F32(Real number) : value(number) {}

  static F32 add(F32 a, F32 b) { return F32(a.value + b.value); }
  static F32 max(F32 a, F32 b) { return F32(select(a.value < b.value, b.value, a.value)); }
  static F32 min(F32 a, F32 b) { return F32(select(a.value < b.value, a.value, b.value)); }

  std::uint32_t bits() const { return std::bit_cast<std::uint32_t>(value); }
  bool operator==(const F32& other) const { return same_bits(value, other.value); }
};

struct Bool {
  static bool not_(bool truth) { return !truth; }
};

}  // namespace samebits::reference::model
