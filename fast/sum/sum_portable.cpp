#include "fast/runtime/lanes_portable.hpp"
#include "fast/sum/job.hpp"

namespace samebits::fast::portable {
#include "fast/sum/chains.inc"
#include "fast/sum/lane_kernels.inc"
#include "fast/sum/output_kernels.inc"
#include "fast/sum/run_kernels.inc"
}  // namespace samebits::fast::portable
