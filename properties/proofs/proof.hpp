#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>

#include "properties/proofs/symbols.hpp"

namespace samebits::proofs {

constexpr std::int64_t two_to(int exponent) { return std::int64_t{1} << exponent; }

class Prover;

// One theorem: inputs, premises, and claims that Z3 shows for all inputs that meet the premises.
//
// Each call below first shows the obligations that have arisen since the last one, so no operation is excused by a
// premise that comes after it. What cannot be shown, for whatever reason, throws and so fails the test.
class Proof {
 public:
  Proof();
  Proof(const Proof&) = delete;
  Proof& operator=(const Proof&) = delete;
  // Fails the test unless it ended with `show`.
  ~Proof();

  // Any value from `lowest` to `highest`.
  template <class Number = Int64>
  Number any(const char* name, Integer lowest, Integer highest, int line = __builtin_LINE()) {
    return Number(input(name, lowest, highest, line));
  }
  // Any value from 0 up to, and not including, `end`.
  template <class Number = Int64>
  Number any_below(const char* name, Integer end, int line = __builtin_LINE()) {
    return Number(input(name, 0, end - 1, line));
  }

  void assume(Truth premise, int line = __builtin_LINE());

  // Proves a step on the way, which later steps may use.
  void step(Truth claim, int line = __builtin_LINE());

  // Proves `claim`, and finds inputs that meet every premise and refute `wrong`, a faulty version of it. So the
  // premises can hold, and the claim is not empty. `near` may narrow the search for those inputs.
  void show(Truth claim, Truth wrong, int line = __builtin_LINE());
  void show(Truth claim, Truth wrong, Truth near, int line = __builtin_LINE());

  // Runs `part`, then forgets its inputs, premises and claims.
  void within(const std::function<void()>& part);

 private:
  Term input(const char* name, Integer lowest, Integer highest, int line);

  std::unique_ptr<Prover> prover_;
  bool concluded_ = false;
};

}  // namespace samebits::proofs
