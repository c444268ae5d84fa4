#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace samebits::reference::model {

struct U32;

// Bend's natural number, unbounded as in its checker and interpreter; a compiled Bend program stops at 2^48.
// Subtraction stops at 0, a / 0 is 0, and a mod 0 is a.
//
// The mirror's templates run on any type that offers what this one does: a constructor from an integer literal, the
// eight static functions below, `&&` on Truth, and `from_nat` and `to_nat` on Word.
class Nat {
 public:
  using Truth = bool;
  using Word = U32;

  Nat() = default;
  explicit Nat(std::uint64_t value) : low_(value) {}

  static Nat add(const Nat& a, const Nat& b) {
    std::uint64_t sum = 0;
    return both_small(a, b) && !__builtin_add_overflow(a.low_, b.low_, &sum) ? Nat(sum) : long_add(a, b);
  }
  static Nat sub(const Nat& a, const Nat& b) {
    if (a <= b) return {};
    return both_small(a, b) ? Nat(a.low_ - b.low_) : long_sub(a, b);
  }
  static Nat mul(const Nat& a, const Nat& b) {
    std::uint64_t product = 0;
    return both_small(a, b) && !__builtin_mul_overflow(a.low_, b.low_, &product) ? Nat(product) : long_mul(a, b);
  }
  static Nat div(const Nat& a, const Nat& b) {
    if (b.is_zero()) return {};
    return both_small(a, b) ? Nat(a.low_ / b.low_) : long_div(a, b);
  }
  static Nat mod(const Nat& a, const Nat& b) { return sub(a, mul(div(a, b), b)); }
  static bool is_lt(const Nat& a, const Nat& b) { return a < b; }
  static bool is_le(const Nat& a, const Nat& b) { return a <= b; }
  static bool is_eq(const Nat& a, const Nat& b) { return a == b; }

  bool is_zero() const { return low_ == 0 && !limbs_; }
  std::uint64_t low_64_bits() const { return low_; }
  std::uint64_t to_uint64() const;  // throws std::overflow_error from 2^64 up
  std::string to_string() const;

  std::strong_ordering operator<=>(const Nat& other) const {
    return both_small(*this, other) ? low_ <=> other.low_ : long_compare(*this, other);
  }
  bool operator==(const Nat& other) const { return std::is_eq(*this <=> other); }

 private:
  using Limbs = std::vector<std::uint32_t>;  // least significant first

  static bool both_small(const Nat& a, const Nat& b) { return !a.limbs_ && !b.limbs_; }
  static Nat from_limbs(Limbs limbs);
  std::size_t limb_count() const;
  std::uint64_t limb(std::size_t place) const;

  static std::strong_ordering long_compare(const Nat& a, const Nat& b);
  static Nat long_add(const Nat& a, const Nat& b);
  static Nat long_sub(const Nat& a, const Nat& b);
  static Nat long_mul(const Nat& a, const Nat& b);
  static Nat long_div(const Nat& a, const Nat& b);

  std::uint64_t low_ = 0;
  std::shared_ptr<const Limbs> limbs_;  // the whole number, present from 2^64 up
};

// Bend's `1n+x`, as an expression and as a pattern.
inline Nat successor(const Nat& n) { return Nat::add(Nat(1), n); }
inline Nat predecessor(const Nat& n) { return Nat::sub(n, Nat(1)); }

Nat power_of_two(const Nat& exponent);

}  // namespace samebits::reference::model
