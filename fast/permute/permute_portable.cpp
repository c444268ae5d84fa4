#include "fast/permute/plan.hpp"
#include "fast/runtime/lanes_portable.hpp"

namespace samebits::fast::portable {
#include "fast/permute/channels.inc"
#include "fast/permute/conveyor.inc"
#include "fast/permute/permute_kernels.inc"
}  // namespace samebits::fast::portable
