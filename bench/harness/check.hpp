#pragma once

#include "bench/harness/contender.hpp"

namespace bench {

// Holds the right answer to a problem, so that no wrong result is ever timed.
class Checker {
 public:
  // Takes the answer from the library, and throws unless an independent computation agrees with it: the plain loop
  // or the reference in every bit or, where that would take a minute, a peer closely.
  explicit Checker(const Problem& problem);

  // Calls the contender once and returns the seconds that it took. Throws if its result is not the answer.
  double run_and_check(const std::string& name, const Contender& contender) const;

 private:
  double run(const Contender& contender) const;

  const Problem& problem_;
  std::vector<Array> answers_;
  std::vector<double> exact_sums_;  // A long strict sum drifts, so sums in another order are held to these.
  double tolerance_ = 0;            // For contenders in another order.
};

}  // namespace bench
