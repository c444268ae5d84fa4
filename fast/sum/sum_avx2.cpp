#include "fast/runtime/lanes_avx2.hpp"
#include "fast/sum/job.hpp"

SAMEBITS_AVX2_BEGIN
namespace samebits::fast::avx2 {
#include "fast/sum/chains.inc"
#include "fast/sum/lane_kernels.inc"
#include "fast/sum/output_kernels.inc"
#include "fast/sum/run_kernels.inc"
}  // namespace samebits::fast::avx2
SAMEBITS_AVX2_END
