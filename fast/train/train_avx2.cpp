#include "fast/runtime/lanes_avx2.hpp"
#include "fast/train/job.hpp"

SAMEBITS_AVX2_BEGIN
namespace samebits::fast::avx2 {
#include "fast/train/train_kernels.inc"
}  // namespace samebits::fast::avx2
SAMEBITS_AVX2_END
