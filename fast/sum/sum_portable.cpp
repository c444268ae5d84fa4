#include "fast/runtime/lanes_portable.hpp"
#include "fast/sum/job.hpp"

namespace samebits::fast::portable {
#include "fast/sum/lane_kernels.inc"
#include "fast/sum/sum_kernels.inc"
}  // namespace samebits::fast::portable
