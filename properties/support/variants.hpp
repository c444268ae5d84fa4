#pragma once

#include <functional>
#include <string_view>

#include "samebits/options.hpp"

namespace samebits::properties {

// Calls `body` four times for each instruction set: with plans for exactly 1 and 2 workers and the usual tile sizes,
// for 3 workers and the least sizes, and for 7 workers and drawn sizes. Checks that the kernels which ran were of that
// instruction set, and returns what ran over all the calls. This is how a suite reaches the kernel table's rows.
Trace for_every_variant(const std::function<void(const Options&)>& body);

bool ran(const Trace& trace, std::string_view kernel_name);

}  // namespace samebits::properties
