// What the plain loops ask of a scalar, and the answers for float. Another scalar type supplies:
// - a constructor from a float constant, and copying;
// - the operators +, -, * and /, each of which is one rounded step;
// - the operator <, whose result may be of any type, since only `select` reads it;
// - in its own namespace, those of the float functions below that the operations at hand call.
// The loops never branch on a scalar and never turn one into a float.
#pragma once

#include <bit>
#include <cfenv>
#include <cmath>

#include "reference/ops/functions.hpp"
#include "reference/ops/heartbeat.hpp"
#include "reference/real.hpp"

// Follows each operation. The float version is then compiled once, in ops.cpp, so its callers need no optimisation.
// A file that defines this macro first can compile every operation for a scalar of its own.
#ifndef SAMEBITS_PLAIN_OPERATION
#define SAMEBITS_PLAIN_OPERATION(operation) extern template decltype(operation<Real>) operation<Real>
#endif

namespace samebits::reference {

inline bool is_nan(float value) { return std::isnan(value); }

// Processors disagree about which NaN an addition returns, so results hold only this one.
inline float canonical(float value) {
  Heartbeat::beat();
  return select(is_nan(value), std::bit_cast<float>(0x7fc00000U), value);
}

inline float square_root(float value) { return std::sqrt(value); }

inline float fused_multiply_add(float a, float b, float total) { return std::fma(a, b, total); }

// `function` is one of kFunctions.
inline float evaluate(float (*function)(float), float value) { return function(value); }

// `kept` stays unless `value` is greater, so a NaN never replaces it and the first of two zeros wins.
template <class Scalar>
Scalar larger(const Scalar& kept, const Scalar& value) {
  return select(kept < value, value, kept);
}

template <class Scalar>
Scalar larger_or_nan(const Scalar& kept, const Scalar& value) {
  return select(is_nan(value), value, larger(kept, value));
}

template <class Scalar>
Scalar smaller(const Scalar& kept, const Scalar& value) {
  return select(value < kept, value, kept);
}

template <class Scalar>
Scalar smaller_or_nan(const Scalar& kept, const Scalar& value) {
  return select(is_nan(value), value, smaller(kept, value));
}

// Round to nearest with subnormals kept, while it lives. The caller's mode and exception flags come back afterwards.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_;
};

}  // namespace samebits::reference
