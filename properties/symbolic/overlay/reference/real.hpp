// Takes the place of reference/real.hpp in the symbolic build.
#pragma once

#include <bit>
#include <cstdint>

#include "properties/symbolic/engine/steps.hpp"

namespace samebits::reference {

class Real {
 public:
  Real() = default;
  Real(float word) : word_(word) {}
  explicit operator float() const { return word_; }

  struct Condition : symbolic::Comparison {
    explicit operator bool() const { return symbolic::holds(*this); }
  };

  friend Real operator+(Real a, Real b) { return symbolic::step(symbolic::Op::add, a.word_, b.word_); }
  friend Real operator-(Real a, Real b) { return symbolic::step(symbolic::Op::sub, a.word_, b.word_); }
  friend Real operator*(Real a, Real b) { return symbolic::step(symbolic::Op::mul, a.word_, b.word_); }
  friend Real operator/(Real a, Real b) { return symbolic::step(symbolic::Op::div, a.word_, b.word_); }
  friend Condition operator<(Real a, Real b) { return {{symbolic::Predicate::less, a.word_, b.word_}}; }
  friend Condition is_nan(Real a) { return {{symbolic::Predicate::nan, a.word_}}; }
  friend Real select(const Condition& condition, Real if_true, Real if_false) {
    return symbolic::choose(condition, if_true.word_, if_false.word_);
  }
  friend Real fused_multiply_add(Real a, Real b, Real total) {
    return symbolic::fused_step(a.word_, b.word_, total.word_);
  }
  friend Real canonical(Real a) { return symbolic::step(symbolic::Op::canonical, a.word_); }
  friend Real square_root(Real a) { return symbolic::step(symbolic::Op::root, a.word_); }
  friend Real exponential(Real a) { return symbolic::step(symbolic::Op::exp, a.word_); }
  friend Real logarithm(Real a) { return symbolic::step(symbolic::Op::log, a.word_); }
  friend Real evaluate(float (*function)(float), Real a) {
    return symbolic::step(symbolic::Op::function, a.word_, symbolic::place_of(function));
  }
  friend Real power(Real a, Real b) { return symbolic::step(symbolic::Op::power, a.word_, b.word_); }
  friend bool same_bits(Real a, Real b) { return symbolic::same_steps(a.word_, b.word_); }

 private:
  float word_ = 0.0F;
};

inline float select(bool condition, float if_true, float if_false) { return condition ? if_true : if_false; }

}  // namespace samebits::reference
