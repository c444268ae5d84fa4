// The library as a contender, called through its public interface.

#include "bench/harness/ours.hpp"

#include <future>
#include <set>

#include "bench/harness/heap_meter.hpp"
#include "samebits/samebits.hpp"

namespace bench {
namespace {

using namespace samebits;

View view(const Array& array) { return {array.data(), array.shape()}; }

PoolWindow pool_window(const Layer& layer) { return {layer.kernel, layer.stride, layer.padding}; }

template <class Call>
Entry timed(Call call) {
  return Contender{timer(call)};
}

Entry solve(const Problem& problem, const Options& options) {
  const ConstView x = view(problem.x), weight = view(problem.weight), dy = view(problem.dy);
  const View output = view(problem.output);
  const Layer& layer = problem.layer;
  const ConvWindow window{layer.stride, layer.padding, 1, layer.groups};
  switch (problem.operation) {
    case Operation::permute:
      return timed([=, axes = Axes(problem.axes)] { permute(x, axes, output, options); });
    case Operation::sum: {
      const SumSpec spec{Axes(problem.axes), false, problem.grouped ? SumOrder::grouped : SumOrder::strict};
      return timed([=] { sum(x, spec, output, options); });
    }
    case Operation::max_pool:
      return timed([=, spec = MaxPoolSpec{pool_window(layer)}] { max_pool2d(x, spec, output, options); });
    case Operation::avg_pool:
      return timed([=, spec = AvgPoolSpec{pool_window(layer)}] { avg_pool2d(x, spec, output, options); });
    case Operation::bias_grad:
      return timed([=] { conv2d_bias_grad(x, kDefaultGroup, output, options); });
    case Operation::conv: {
      const PackedWeights packed(weight, layer.groups);
      if (problem.is_linear()) return timed([=] { linear(x, packed, std::nullopt, output, options); });
      return timed([=] { conv2d(x, packed, std::nullopt, window, output, options); });
    }
    case Operation::weight_grad:
      if (problem.is_linear()) return timed([=] { linear_weight_grad(x, dy, output, options); });
      return timed(
          [=, spec = WeightGradSpec{layer.kernel, window}] { conv2d_weight_grad(x, dy, spec, output, options); });
    case Operation::input_grad:
      if (problem.is_linear()) return timed([=] { linear_input_grad(dy, weight, output, options); });
      return timed([=] { conv2d_input_grad(dy, weight, window, output, options); });
    case Operation::peak:
      break;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Candidate> our_candidates() {
  std::set<Isa> sets;
  for (const KernelVariant& kernel : kernel_table()) sets.insert(kernel.isa);
  std::vector<Candidate> candidates;
  for (const Isa isa : sets) {
    candidates.push_back({std::string(to_string(isa)), "", true, [isa](const Problem& problem, int threads) {
                            return solve(problem, {threads, isa});
                          }});
  }
  return candidates;
}

Contender ours(const Problem& problem, int threads) { return solve(problem, {threads, Isa::avx2}).value(); }

Footprint measure_footprint(const Problem& problem, int threads) {
  Trace trace;
  const Entry traced = solve(problem, {threads, Isa::avx2, nullptr, &trace});
  trace.kernels.reserve(kernel_table().size());
  const auto measure = [&] { return most_heap_bytes([&] { traced->time(0, 1); }); };
  const std::int64_t scratch_bytes = std::async(std::launch::async, measure).get();
  return {trace.threads, scratch_bytes};
}

}  // namespace bench
