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
// A macro, since the instruction set of a function cannot depend on a template's argument.
#define BENCH_MULTIPLY_AND_ADD(name, isa, Vector, fused_multiply_add)                    \
  template <bool kFused>                                                                 \
  [[gnu::target(isa)]] void name(std::int64_t, std::int64_t products) {                  \
    constexpr int kSums = 12, kLanes = sizeof(Vector) / sizeof(float);                   \
    Vector sums[kSums] = {}, left = Vector{} + 0.37F;                                    \
    const Vector right = Vector{} + 1.3F;                                                \
    for (; products > 0; products -= kSums * kLanes) {                                   \
      _Pragma("GCC unroll 12") for (Vector & sum : sums) {                               \
        asm volatile("" : "+x"(left));                                                   \
        sum = kFused ? fused_multiply_add(left, right, sum) : sum + left * right;        \
      }                                                                                  \
    }                                                                                    \
    _Pragma("GCC unroll 12") for (const Vector& sum : sums) asm volatile("" ::"x"(sum)); \
  }

BENCH_MULTIPLY_AND_ADD(multiply_and_add_256, "avx2,fma", __m256, _mm256_fmadd_ps)
BENCH_MULTIPLY_AND_ADD(multiply_and_add_512, "avx512f", __m512, _mm512_fmadd_ps)

Candidate peak(const char* name, const char* width, void (*loop)(std::int64_t, std::int64_t)) {
  return {name, width, true,
          [=](const Problem& problem, int threads) { return split(problem.steps(), threads, loop); }};
}

}  // namespace

Entry memory_limit(const Problem& problem, int threads) {
  if (problem.is_convolution() || problem.is_pooling_gradient() || problem.operation == Operation::peak)
    return std::nullopt;
  const Array& input = problem.weight.size() > problem.x.size() ? problem.weight : problem.x;
  return split(input.size(), threads, [&problem, &input](std::int64_t first, std::int64_t count) {
    if (problem.operation != Operation::permute) return read(input.data() + first, count);
    std::memcpy(problem.output.data() + first, problem.x.data() + first, count * sizeof(float));
  });
}

std::vector<Candidate> peak_candidates() {
  std::vector<Candidate> peaks{peak("fused", "256", multiply_and_add_256<true>),
                               peak("unfused", "256", multiply_and_add_256<false>)};
  if (__builtin_cpu_supports("avx512f")) {
    peaks.push_back(peak("fused", "512", multiply_and_add_512<true>));
    peaks.push_back(peak("unfused", "512", multiply_and_add_512<false>));
  }
  return peaks;
}

}  // namespace bench
