#include "fast/gradient/jobs.hpp"
#include "fast/runtime/lanes_avx512.hpp"

SAMEBITS_AVX512_BEGIN
namespace samebits::fast::avx512 {
#include "fast/gradient/wide_kernels.inc"
}  // namespace samebits::fast::avx512
SAMEBITS_AVX512_END
