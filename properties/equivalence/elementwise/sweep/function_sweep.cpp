// function_sweep [STEP [NAME...]]: takes every STEP-th float32 through each function of one float, or the named ones.
// Fails unless every kernel gives the reference's bits and the error stays within the function's bound. The C library's
// double precision, whose own error is 2^29 times smaller, stands in for the true value.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <numbers>
#include <string_view>

#include "reference/ops/functions.hpp"
#include "samebits/activation.hpp"

namespace {

using namespace samebits;

constexpr std::uint64_t kPatterns = std::uint64_t{1} << 32;
constexpr std::int64_t kBlockValues = 1 << 11;

struct Function {
  std::string_view name;
  double most_ulps;
  void (*fast)(const ConstView&, const View&, const Options&);
  double (*precise)(double);
};

double logistic(double x) { return 1 / (1 + std::exp(-x)); }
// Each is -0.0 at minus infinity, where its formula would give NaN.
double times_gate(double x, double gate) { return gate == 0 ? -0.0 : x * gate; }

// Newton's method from the reference's result, on whichever of erf and erfc does not cancel.
double inverse_erf(double x) {
  const double y = std::abs(x);
  if (!(y < 1)) return y == 1 ? x * HUGE_VAL : NAN;
  double a = reference::erfinv_of(static_cast<float>(y));
  for (int round = 0; round < 2; ++round) {
    a -= (y < 0.5 ? std::erf(a) - y : (1 - y) - std::erfc(a)) * std::exp(a * a) / (2 * std::numbers::inv_sqrtpi);
  }
  return std::copysign(a, x);
}

template <GeluForm kForm>
void gelu_in(const ConstView& x, const View& y, const Options& options) {
  gelu(x, kForm, y, options);
}
void plain_softplus(const ConstView& x, const View& y, const Options& options) {
  softplus(x, 1, HUGE_VALF, y, options);
}

constexpr Function kFunctions[] = {
    {"exp", 1, samebits::exp, [](double x) { return std::exp(x); }},
    {"log", 1, samebits::log, [](double x) { return std::log(x); }},
    {"abs", 0, samebits::abs, [](double x) { return std::abs(x); }},
    {"neg", 0, samebits::neg, [](double x) { return -x; }},
    {"sign", 0, samebits::sign, [](double x) { return x > 0   ? 1.0
                                                      : x < 0 ? -1.0
                                                              : 0.0; }},
    {"floor", 0, samebits::floor, [](double x) { return std::floor(x); }},
    {"ceil", 0, samebits::ceil, [](double x) { return std::ceil(x); }},
    {"round", 0, samebits::round, [](double x) { return std::nearbyint(x); }},
    {"trunc", 0, samebits::trunc, [](double x) { return std::trunc(x); }},
    {"exp2", 1, samebits::exp2, [](double x) { return std::exp2(x); }},
    {"expm1", 1, samebits::expm1, [](double x) { return std::expm1(x); }},
    {"log2", 1, samebits::log2, [](double x) { return std::log2(x); }},
    {"log10", 1, samebits::log10, [](double x) { return std::log10(x); }},
    {"log1p", 1, samebits::log1p, [](double x) { return std::log1p(x); }},
    {"sin", 1, samebits::sin, [](double x) { return std::sin(x); }},
    {"cos", 1, samebits::cos, [](double x) { return std::cos(x); }},
    {"tan", 1, samebits::tan, [](double x) { return std::tan(x); }},
    {"erf", 1, samebits::erf, [](double x) { return std::erf(x); }},
    {"erfc", 1, samebits::erfc, [](double x) { return std::erfc(x); }},
    {"erfinv", 1, samebits::erfinv, [](double x) { return inverse_erf(x); }},
    {"tanh", 2, samebits::tanh, [](double x) { return std::tanh(x); }},
    {"sigmoid", 2, samebits::sigmoid, [](double x) { return logistic(x); }},
    {"silu", 2, samebits::silu, [](double x) { return times_gate(x, logistic(x)); }},
    {"gelu", 2, gelu_in<GeluForm::erf>,
     [](double x) { return times_gate(x, std::erfc(-x / std::numbers::sqrt2) / 2); }},
    {"tanh_gelu", 1, gelu_in<GeluForm::tanh>,
     [](double x) { return times_gate(x, logistic(std::sqrt(8 / std::numbers::pi) * x * (1 + 0.044715 * x * x))); }},
    {"softplus", 1, plain_softplus, [](double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }},
};
static_assert(std::size(kFunctions) == std::size(reference::kFunctions));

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
  const auto plain = std::ranges::find(reference::kFunctions, function.name, &reference::NamedFunction::name)->function;
  Findings findings;
  std::vector<float> inputs(kBlockValues), results(kBlockValues), fast(kBlockValues);
  for (std::uint64_t pattern = 0; pattern < kPatterns;) {
    std::int64_t count = 0;
    for (; pattern < kPatterns && count < kBlockValues; pattern += step, ++count) {
      const float input = inputs[count] = std::bit_cast<float>(static_cast<std::uint32_t>(pattern));
      const float result = plain(input);
      results[count] = std::isnan(result) ? std::bit_cast<float>(0x7fc00000) : result;
      findings.measure(input, result, function.precise(input));
    }
    for (const Isa isa : {Isa::portable, Isa::avx2, Isa::avx512}) {
      if (!is_supported(isa)) continue;
      function.fast({inputs.data(), {count}}, {fast.data(), {count}}, {.threads = 1, .isa = isa});
      findings.differing_blocks += std::memcmp(fast.data(), results.data(), count * sizeof(float)) != 0 ? 1 : 0;
    }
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
  const std::vector<std::string_view> names(argv + std::min(argc, 2), argv + argc);
  for (const std::string_view name : names) {
    if (std::ranges::count(kFunctions, name, &Function::name) != 0) continue;
    std::fprintf(stderr, "NAME is %s; it must be a function of docs/functions.md\n", name.data());
    return 2;
  }
  bool passed = true;
  for (const Function& function : kFunctions) {
    if (!names.empty() && std::ranges::count(names, function.name) == 0) continue;
    const Findings found = sweep(function, step);
    std::printf("%s: %.0f inputs, largest error %.4f ulp at %a, %.0f results not the nearest float, kernels %s\n",
                function.name.data(), static_cast<double>(found.inputs), found.worst_ulps, found.worst_input,
                static_cast<double>(found.not_nearest), found.differing_blocks == 0 ? "agree" : "DIFFER");
    std::fflush(stdout);
    passed = passed && found.worst_ulps <= function.most_ulps && found.differing_blocks == 0;
  }
  return passed ? 0 : 1;
}
