#include "fast/permute/plan.hpp"
#include "fast/runtime/lanes_avx2.hpp"

SAMEBITS_AVX2_BEGIN
namespace samebits::fast::avx2 {
#include "fast/permute/channels.inc"
#include "fast/permute/conveyor.inc"
#include "fast/permute/permute_kernels.inc"
}  // namespace samebits::fast::avx2
SAMEBITS_AVX2_END
