#include "fast/pool/job.hpp"
#include "fast/pool/workspace.hpp"
#include "fast/runtime/lanes_avx2.hpp"

SAMEBITS_AVX2_BEGIN
namespace samebits::fast::avx2 {
#include "fast/pool/pool_kernels.inc"
}  // namespace samebits::fast::avx2
SAMEBITS_AVX2_END
