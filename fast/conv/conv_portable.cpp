#include "fast/conv/job.hpp"
#include "fast/runtime/lanes_portable.hpp"

namespace samebits::fast::portable {
#include "fast/conv/conv_kernels.inc"
}  // namespace samebits::fast::portable
