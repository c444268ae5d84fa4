#pragma once

#include "bench/harness/contender.hpp"

namespace bench {

// One prepared and checked contender, at one thread count.
struct Runner {
  const Candidate* candidate;
  int threads;
  Contender contender;
  double estimate;                   // Seconds for one call, roughly. At first, those of the checked call.
  std::vector<double> seconds = {};  // For one call, in each repetition.
};

// Times the runners in random order with Google Benchmark. Those that are far slower than the first, and so decide no
// ratio that is in doubt, get fewer than `repetitions`.
void race(std::vector<Runner>& runners, int repetitions);

}  // namespace bench
