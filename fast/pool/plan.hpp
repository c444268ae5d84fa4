#pragma once

#include "fast/pool/job.hpp"
#include "fast/runtime/call.hpp"

// Each chooses a kernel, cuts the job into tasks and runs them. The arguments have been checked.
namespace samebits::fast::pool {

void run_pool(const Call& call, PoolJob job);

// Refuses an index outside the plane before it writes anything.
void run_max_grad(const Call& call, MaxPoolGradJob job, std::int64_t planes);

void run_avg_grad(const Call& call, AvgPoolGradJob job);

}  // namespace samebits::fast::pool
