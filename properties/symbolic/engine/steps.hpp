// What a symbolic build calls in place of float arithmetic.
//
// While a tape records, a float that is a signalling NaN is a symbol: its payload is the number of an input or of a
// recorded step. Every other float is a constant. Without a tape all floats are constants, so the code simply runs.
#pragma once

#include <cstdint>
#include <stdexcept>

namespace samebits::symbolic {

enum class Op : std::uint8_t {
  add,
  sub,
  mul,
  div,
  exact_product,  // Not rounded, so it is no float. Only `fused_sum` reads it.
  fused_sum,      // An exact product plus `b`, rounded once.
  greater,        // a > b ? a : b
  lesser,         // a < b ? a : b
  nan_or,         // NaN if `a` is, and otherwise `b`
  fold,           // Any function of two bit patterns, for the generic pooling.
  power,
  function,  // Of `a` alone. `b` is a constant: the function's place in reference::kFunctions.
  below,     // 1 if a < b, and otherwise 0. With the next three it makes any select.
  keep,      // `b` if `a` is 1, and otherwise +0.0
  drop,      // +0.0 if `a` is 1, and otherwise `b`
  either,    // The one of `a` and `b` that is not +0.0, if any
  root,      // From here on, `b` is +0.0 and is not read.
  exp,
  log,
  canonical,
  input,
  constant,
};

enum class Predicate : std::uint8_t { nan, finite, less, greater, equal };

// The code did something with a symbol that no expression can follow. That says nothing about its result.
class Unprovable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A symbol for memory that nobody wrote, and for inputs that this run leaves out. A result that depends on it is not
// settled.
float unknown();
bool is_symbol(float value);

float step(Op op, float a, float b = 0.0F);
void step_lanes(Op op, const float* a, const float* b, float* results, int lanes);
float fused_step(float a, float b, float total);

// One lane of a comparison. `b` is not read by `nan` or `finite`.
struct Comparison {
  Predicate predicate;
  float a;
  float b = 0.0F;
};

// The `b` of Op::function.
float place_of(float (*function)(float));

// A select. On symbols it must ask whether one is less or greater, or spread a NaN.
float choose(const Comparison& condition, float if_true, float if_false);

// A branch: whether any of these lanes has this truth. On symbols the tape answers, and keeps the answer as a premise.
bool any_is(bool truth, const Comparison* lanes, int count);
inline bool holds(const Comparison& condition) { return any_is(true, &condition, 1); }

// Throws Unprovable for a symbol. `use` completes "the code ...".
float constant_for(const char* use, float value);

// Whether the two are the same constant, or were made by the same steps.
bool same_steps(float a, float b);

}  // namespace samebits::symbolic
