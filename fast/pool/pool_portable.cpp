#include "fast/pool/job.hpp"
#include "fast/pool/workspace.hpp"
#include "fast/runtime/lanes_portable.hpp"

namespace samebits::fast::portable {
#include "fast/pool/pool_kernels.inc"
}  // namespace samebits::fast::portable
