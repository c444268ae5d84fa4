#pragma once

#include "fast/conv/geometry.hpp"
#include "fast/conv/job.hpp"
#include "fast/runtime/call.hpp"

namespace samebits::fast {

struct ConvBuffers {
  const float* source;
  const float* bias;  // May be null.
  float* target;
};

// Plans and runs a convolution, or with transposed filters its input gradient.
void run_conv(const Call& call, const ConvGeometry& geometry, const Filters& filters, const ConvBuffers& buffers);

}  // namespace samebits::fast
