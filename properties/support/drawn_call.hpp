#pragma once

#include <string>

#include "properties/support/equivalence.hpp"

namespace samebits::properties {

// Inside a PROPERTY. `require_equivalent` for a row of the table, given as a line of the benchmark's form. Its float
// inputs get drawn values and layouts, its masks drawn truths, and its indices drawn numbers below `index_end`.
Outcome require_equivalent(const std::string& line, std::int64_t index_end = 1);

}  // namespace samebits::properties
