#pragma once

#include "bench/harness/contender.hpp"

namespace bench {

// The library on each instruction set of the kernel table, named after it, and its banded route.
std::vector<Candidate> our_candidates();

// The library on its AVX2 kernels, which the targets are about.
Contender ours(const Problem& problem, int threads);

// What one call of the library takes besides time.
struct Footprint {
  int threads = 0;                 // The most workers that it was split over.
  std::int64_t scratch_bytes = 0;  // The most memory that it held at once, for all workers.
};

// Solves the problem once on the AVX2 kernels, from a new thread, which has kept no scratch memory yet.
Footprint measure_footprint(const Problem& problem, int threads);

}  // namespace bench
