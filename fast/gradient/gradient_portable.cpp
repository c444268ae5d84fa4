#include "fast/gradient/jobs.hpp"
#include "fast/runtime/lanes_portable.hpp"

namespace samebits::fast::portable {
#include "fast/gradient/gradient_kernels.inc"
}  // namespace samebits::fast::portable
