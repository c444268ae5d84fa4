#pragma once

#include "fast/conv/geometry.hpp"
#include "fast/conv/job.hpp"
#include "fast/runtime/call.hpp"

namespace samebits::fast {

struct ConvPlan {
  const Kernel<ConvJob>* kernel = nullptr;
  ConvJob job;  // Without its source, bias and target.
  Work work;
};

// For at least one image. Transposed filters make it the input gradient.
ConvPlan plan_conv(const Call& call, const ConvGeometry& geometry, const Filters& filters);

}  // namespace samebits::fast
