#pragma once

// Number types that stand for every value at once. The shipped templates run on them unchanged.
// They live only as long as the Proof, or the `within` block, that they were made in.

#include <concepts>
#include <cstdint>
#include <limits>

namespace samebits::proofs {

// A place in the current proof's table of Z3 expressions. Z3's own type converts to bool silently, so that a template
// which branched on a value would compile and be proved for one side only. These types do not.
enum class Term : int {};

struct Truth {
  Term term;
};

Truth operator!(Truth a);
Truth operator&&(Truth a, Truth b);
Truth operator||(Truth a, Truth b);
Truth operator==(Truth a, Truth b);
inline Truth implies(Truth premise, Truth conclusion) { return !premise || conclusion; }

// An unbounded integer, in which claims are stated.
class Integer {
 public:
  template <std::integral Literal>
  Integer(Literal value) : term_(literal(value < 0, value < 0 ? 0 - std::uint64_t(value) : std::uint64_t(value))) {}
  explicit Integer(Term term) : term_(term) {}

  Term term() const { return term_; }

 private:
  static Term literal(bool negative, std::uint64_t magnitude);

  Term term_;
};

Integer operator+(Integer a, Integer b);
Integer operator-(Integer a, Integer b);
Integer operator*(Integer a, Integer b);
// These two round toward zero, as C++ does, and oblige the proof to show that the divisor is positive.
Integer operator/(Integer a, Integer b);
Integer operator%(Integer a, Integer b);
Truth operator==(Integer a, Integer b);
Truth operator<=(Integer a, Integer b);
inline Truth operator!=(Integer a, Integer b) { return !(a == b); }
inline Truth operator<(Integer a, Integer b) { return !(b <= a); }
inline Truth operator>(Integer a, Integer b) { return b < a; }
inline Truth operator>=(Integer a, Integer b) { return b <= a; }

// `begin <= value < end`
inline Truth in_range(Integer begin, Integer value, Integer end) { return begin <= value && value < end; }

Term chosen(Truth condition, Integer if_true, Integer if_false);
// Obliges the proof to show that `value` lies in `[lowest, highest]`.
Term fitted(Integer value, std::int64_t lowest, std::uint64_t highest, const char* operation);

template <std::derived_from<Integer> Number>
Number select(Truth condition, const Number& if_true, const Number& if_false) {
  return Number(chosen(condition, if_true, if_false));
}

// A machine integer. Each operation on two of them obliges the proof to show that it does not overflow or wrap.
template <std::integral Machine>
class Checked : public Integer {
 public:
  Checked() : Checked(0) {}
  explicit Checked(Term term) : Integer(term) {}
  explicit Checked(Integer value) : Checked(value, "a conversion") {}

  friend Checked operator+(Checked a, Checked b) { return {Integer(a) + b, "an addition"}; }
  friend Checked operator-(Checked a, Checked b) { return {Integer(a) - b, "a subtraction"}; }
  friend Checked operator*(Checked a, Checked b) { return {Integer(a) * b, "a multiplication"}; }
  friend Checked operator/(Checked a, Checked b) { return Checked((Integer(a) / b).term()); }
  friend Checked operator%(Checked a, Checked b) { return Checked((Integer(a) % b).term()); }

 private:
  Checked(Integer value, const char* operation)
      : Integer(fitted(value, std::numeric_limits<Machine>::min(), std::numeric_limits<Machine>::max(), operation)) {}
};

using Int64 = Checked<std::int64_t>;
using Uint64 = Checked<std::uint64_t>;

}  // namespace samebits::proofs
