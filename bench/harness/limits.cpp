// What the machine can do at best: copy or read a problem's input, and multiply and add in registers.

#include <immintrin.h>

#include <cstring>

#include "bench/harness/contender.hpp"

namespace bench {
namespace {

// Gives each thread a range of whole cache lines.
template <class Body>
Contender split(std::int64_t count, int threads, Body body) {
  const auto edge = [=](int part) { return part == threads ? count : count * part / threads / 16 * 16; };
  const auto call = [=] {
    if (threads == 1) return body(0, count);
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int part = 0; part < threads; ++part) body(edge(part), edge(part + 1) - edge(part));
  };
  return {timer(call), Agreement::none};
}

// Four streams at once keep more cache misses in flight than one.
void read(const float* values, std::int64_t count) {
  const std::int64_t quarter = count / 64 * 16;
  for (const float* line = values; line < values + quarter; line += 16) {
    for (int stream = 0; stream < 4; ++stream) {
      asm volatile("" ::"x"(_mm256_loadu_ps(line + stream * quarter)),
                   "x"(_mm256_loadu_ps(line + stream * quarter + 8)));
    }
  }
}

// Twelve sums are enough to hide the latency of either form. The barriers keep each product in the loop.
template <bool kFused>
void multiply_and_add(std::int64_t, std::int64_t products) {
  constexpr int kSums = 12;
  __m256 sums[kSums] = {}, left = _mm256_set1_ps(0.37F);
  const __m256 right = _mm256_set1_ps(1.3F);
  for (; products > 0; products -= kSums * 8) {
#pragma GCC unroll 12
    for (__m256& sum : sums) {
      asm volatile("" : "+x"(left));
      sum = kFused ? _mm256_fmadd_ps(left, right, sum) : _mm256_add_ps(sum, _mm256_mul_ps(left, right));
    }
  }
#pragma GCC unroll 12
  for (const __m256& sum : sums) asm volatile("" ::"x"(sum));
}

}  // namespace

Entry memory_limit(const Problem& problem, int threads) {
  if (problem.is_convolution() || problem.operation == Operation::peak) return std::nullopt;
  return split(problem.x.size(), threads, [&problem](std::int64_t first, std::int64_t count) {
    if (problem.operation != Operation::permute) return read(problem.x.data() + first, count);
    std::memcpy(problem.output.data() + first, problem.x.data() + first, count * sizeof(float));
  });
}

Entry fused_peak(const Problem& problem, int threads) {
  return split(problem.steps(), threads, multiply_and_add<true>);
}

Entry unfused_peak(const Problem& problem, int threads) {
  return split(problem.steps(), threads, multiply_and_add<false>);
}

}  // namespace bench
