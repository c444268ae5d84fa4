#pragma once

#include "operations/cases.hpp"
#include "samebits/window.hpp"

namespace samebits::symbolic {

// The generic pooling, with a function of which nothing is known. So what holds for it holds for every function.
operations::Case generic_pooling(const ConstView& input, const PoolWindow& window);

}  // namespace samebits::symbolic
