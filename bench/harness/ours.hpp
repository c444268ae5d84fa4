#pragma once

#include "bench/harness/contender.hpp"

namespace bench {

// The library as `auto`, its banded route, and each instruction set of the kernel table that would run other kernels.
std::vector<Candidate> our_candidates();

// The library on the kernels that it picks itself, which the targets are about.
Contender ours(const Problem& problem, int threads);

// With the instruction set that it picks.
std::string our_version();

// What one call of the library takes besides time.
struct Footprint {
  int threads = 0;                        // The most workers that it was split over.
  std::int64_t scratch_bytes = 0;         // The most memory that it held at once, for all workers.
  std::vector<std::string> kernels = {};  // Each as `name/isa`.
};

// Solves the problem once, from a new thread, which has kept no scratch memory yet.
Footprint measure_footprint(const Problem& problem, int threads);

}  // namespace bench
