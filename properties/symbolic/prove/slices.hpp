#pragma once

#include "properties/symbolic/prove/claim.hpp"

namespace samebits::symbolic {

struct SlicedFindings : Findings {
  std::int64_t slices = 1;
  std::int64_t cells = 0;  // Of the outputs.
};

// Proves a case of any size on the fast engine. One that is too large for a tape is run many times, each time on the
// same plan but following only a slice of the inputs, until every output cell has been settled by one of them.
// `on_slice(done, all)` reports progress. `first_steps` is for tests: a case of more steps than that starts in slices.
SlicedFindings prove_in_slices(const operations::Case& subject, const Options& options,
                               const std::function<void(std::int64_t, std::int64_t)>& on_slice = {},
                               std::int64_t first_steps = kMostIds * 15 / 32);

}  // namespace samebits::symbolic
