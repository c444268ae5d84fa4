#include "fast/norm/job.hpp"
#include "fast/runtime/lanes_portable.hpp"

namespace samebits::fast::portable {
#include "fast/norm/norm_kernels.inc"
}  // namespace samebits::fast::portable
