#pragma once

#include <cstdint>

#include "fast/runtime/call.hpp"

namespace samebits::fast {

// Adds `input`, which is not empty, over the axes whose bits are set in `added_axes`, in runs of `group`.
void run_sum(const Call& call, const ConstView& input, std::uint64_t added_axes, std::int64_t group, float* output);

// The strict sum of one very long row, on any number of workers.
float sum_in_waves(const Call& call, const float* terms, std::int64_t count);

}  // namespace samebits::fast
