// exp_log_sweep [STEP]: takes every STEP-th float32 through exp and log. Fails unless every kernel gives the
// reference's bits and the error stays below one unit in the last place. The C library's double precision, whose own
// error is 2^29 times smaller, stands in for the true value.

#include <bit>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>

#include "reference/ops/elementwise.hpp"
#include "samebits/elementwise.hpp"

namespace {

using namespace samebits;

constexpr std::uint64_t kPatterns = std::uint64_t{1} << 32;
constexpr std::size_t kBlockValues = 1 << 13;

struct Function {
  const char* name;
  reference::Tensor (*plain)(const reference::Tensor&);
  Tensor (*fast)(const ConstView&, const Options&);
  double (*precise)(double);
};

struct Findings {
  std::uint64_t inputs = 0;
  std::uint64_t not_nearest = 0;
  std::uint64_t differing_blocks = 0;
  double worst_ulps = 0;
  float worst_input = 0;

  void measure(float input, float result, double truth) {
    ++inputs;
    const auto nearest = static_cast<float>(truth);
    not_nearest += result != nearest && !std::isnan(nearest) ? 1 : 0;
    double ulps = 0;
    if (std::isfinite(nearest) && std::isfinite(result)) {
      const auto binade = std::bit_cast<double>(std::bit_cast<std::uint64_t>(truth) & 0x7ff0000000000000U);
      ulps = std::abs(result - truth) / (std::max(binade, 0x1p-126) * 0x1p-23);
    } else if (std::isnan(nearest) ? !std::isnan(result) : result != nearest) {
      ulps = std::numeric_limits<double>::infinity();
    }
    if (ulps > worst_ulps) {
      worst_ulps = ulps;
      worst_input = input;
    }
  }
};

Findings sweep(const Function& function, std::uint64_t step) {
  Findings findings;
  for (std::uint64_t pattern = 0; pattern < kPatterns;) {
    std::vector<float> inputs;
    inputs.reserve(kBlockValues);
    for (; pattern < kPatterns && inputs.size() < kBlockValues; pattern += step) {
      inputs.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(pattern)));
    }
    const std::vector<float> results = function.plain({{std::ssize(inputs)}, inputs}).values;
    for (const Isa isa : {Isa::portable, Isa::avx2, Isa::avx512}) {
      if (!is_supported(isa)) continue;
      const Tensor fast = function.fast(ConstView(inputs, {std::ssize(inputs)}), {.threads = 1, .isa = isa});
      findings.differing_blocks += std::memcmp(fast.data(), results.data(), fast.values().size_bytes()) != 0 ? 1 : 0;
    }
    for (std::size_t i = 0; i < inputs.size(); ++i)
      findings.measure(inputs[i], results[i], function.precise(inputs[i]));
  }
  return findings;
}

}  // namespace

int main(int argc, char** argv) {
  const long long step = argc > 1 ? std::atoll(argv[1]) : 1;
  if (step < 1) {
    std::fprintf(stderr, "STEP is %s; it must be a whole number of at least 1\n", argv[1]);
    return 2;
  }
  bool passed = true;
  for (const Function& function :
       {Function{"exp", reference::exp, samebits::exp, [](double x) { return std::exp(x); }},
        Function{"log", reference::log, samebits::log, [](double x) { return std::log(x); }}}) {
    const Findings found = sweep(function, step);
    std::printf("%s: %.0f inputs, largest error %.4f ulp at %a, %.0f results not the nearest float, kernels %s\n",
                function.name, static_cast<double>(found.inputs), found.worst_ulps, found.worst_input,
                static_cast<double>(found.not_nearest), found.differing_blocks == 0 ? "agree" : "DIFFER");
    passed = passed && found.worst_ulps < 1 && found.differing_blocks == 0;
  }
  return passed ? 0 : 1;
}
