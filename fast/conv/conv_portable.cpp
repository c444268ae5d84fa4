#include "fast/conv/tiles.hpp"
#include "fast/runtime/lanes_portable.hpp"

#define SAMEBITS_UNROLL_TERMS _Pragma("GCC unroll 1")

namespace samebits::fast::portable {
#include "fast/conv/conv_kernels.inc"
}  // namespace samebits::fast::portable
