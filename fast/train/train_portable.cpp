#include "fast/runtime/lanes_portable.hpp"
#include "fast/train/job.hpp"

namespace samebits::fast::portable {
#include "fast/train/train_kernels.inc"
}  // namespace samebits::fast::portable
