#include "fast/conv/tiles.hpp"
#include "fast/runtime/lanes_avx2.hpp"

#define SAMEBITS_UNROLL_TERMS _Pragma("GCC unroll 4")

SAMEBITS_AVX2_BEGIN
namespace samebits::fast::avx2 {
#include "fast/conv/conv_kernels.inc"
}  // namespace samebits::fast::avx2
SAMEBITS_AVX2_END
