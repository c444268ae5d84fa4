#include "fast/conv/tiles.hpp"
#include "fast/runtime/lanes_avx512.hpp"

#define SAMEBITS_UNROLL_TERMS _Pragma("GCC unroll 1")

SAMEBITS_AVX512_BEGIN
namespace samebits::fast::avx512 {
#include "fast/conv/tiles.inc"
}  // namespace samebits::fast::avx512
SAMEBITS_AVX512_END

namespace samebits::fast::avx512 {

void conv_packed(const ConvJob& job, std::int64_t task, float* scratch) {
  avx2::run_packed(kTiles, job, task, scratch);
}

void conv_direct(const ConvJob& job, std::int64_t task, float* scratch) {
  avx2::run_direct(kTiles, job, task, scratch);
}

void conv_depthwise(const ConvJob& job, std::int64_t task, float* scratch) {
  avx2::run_depthwise(kTiles, job, task, scratch);
}

}  // namespace samebits::fast::avx512
