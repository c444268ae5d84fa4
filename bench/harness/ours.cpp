// The library as a contender, called through its public interface.

#include "bench/harness/ours.hpp"

#include <algorithm>
#include <future>
#include <set>

#include "bench/harness/heap_meter.hpp"
#include "samebits/bands.hpp"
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

constexpr std::int64_t kBandsPerImage = 4;

// Images cut into bands of these rows, which lie one after another in memory of the same kind as a dense tensor's.
template <class Element>
class Bands {
 public:
  Bands(const Extents& shape, const Extents& rows) : storage_(shape) {
    float* next = storage_.data();
    for (const std::int64_t count : rows) {
      list_.push_back({next, count});
      next += shape[1] * count * shape[3];
    }
  }
  BasicBandedView<Element> view() const { return {list_, storage_.shape()}; }
  void read(const Array& dense) const {
    for_each_piece(dense, [](float* cut, float* whole, std::int64_t count) { std::copy_n(whole, count, cut); });
  }
  void write(const Array& dense) const {
    for_each_piece(dense, [](float* cut, float* whole, std::int64_t count) { std::copy_n(cut, count, whole); });
  }

 private:
  void for_each_piece(const Array& dense, auto visit) const {
    const std::int64_t channels = dense.shape()[1], height = dense.shape()[2], width = dense.shape()[3];
    float* cut = storage_.data();
    std::int64_t row = 0;  // Counted through all images.
    for (const BasicBand<Element>& band : list_) {
      for (std::int64_t channel = 0; channel < channels && band.rows > 0; ++channel, cut += band.rows * width) {
        const std::int64_t plane = row / height * channels + channel;
        visit(cut, dense.data() + (plane * height + row % height) * width, band.rows * width);
      }
      row += band.rows;
    }
  }

  Array storage_;
  std::vector<BasicBand<Element>> list_;
};

Entry pool_in_bands(const Problem& problem, int threads) {
  if (!problem.is_pooling()) return std::nullopt;
  const Layer& layer = problem.layer;
  const PoolWindow window = pool_window(layer);
  const Options options{threads};
  Extents rows;
  for (std::int64_t band = 0; band < layer.images * kBandsPerImage; ++band) {
    rows.push_back(layer.height * (band + 1) / kBandsPerImage - layer.height * band / kBandsPerImage);
  }
  const Bands<const float> x(problem.x.shape(), rows);
  const Bands<float> y(problem.output.shape(), pool2d_band_rows(problem.x.shape(), rows, window));
  x.read(problem.x);
  const auto call = [=, is_max = problem.operation == Operation::max_pool] {
    is_max ? max_pool2d(x.view(), {window}, y.view(), options) : avg_pool2d(x.view(), {window}, y.view(), options);
  };
  return Contender{timer(call), Agreement::same_bits, [y, &problem] { y.write(problem.output); }};
}

std::vector<const KernelVariant*> kernels_run(const Problem& problem, int threads, Isa isa) {
  Trace trace;
  solve(problem, {threads, isa, nullptr, &trace})->time(0, 1);
  return trace.kernels;
}

Entry unless_automatic(const Problem& problem, int threads, Isa isa) {
  if (!is_supported(isa) || isa == default_isa()) return std::nullopt;
  if (kernels_run(problem, threads, isa) == kernels_run(problem, threads, Isa::automatic)) return std::nullopt;
  return solve(problem, {threads, isa});
}

}  // namespace

std::vector<Candidate> our_candidates() {
  std::set<Isa> sets;
  for (const KernelVariant& kernel : kernel_table()) sets.insert(kernel.isa);
  std::vector<Candidate> candidates{{"auto", "", true, ours}, {"banded", "", true, pool_in_bands}};
  for (const Isa isa : sets) {
    const auto prepare = [isa](const Problem& problem, int threads) { return unless_automatic(problem, threads, isa); };
    candidates.push_back({std::string(to_string(isa)), "", true, prepare});
  }
  return candidates;
}

Contender ours(const Problem& problem, int threads) { return solve(problem, {threads}).value(); }

std::string our_version() { return std::string(version()) + ", " + std::string(to_string(default_isa())); }

Footprint measure_footprint(const Problem& problem, int threads) {
  Trace trace;
  const Entry traced = solve(problem, {threads, Isa::automatic, nullptr, &trace});
  trace.kernels.reserve(kernel_table().size());
  const auto measure = [&] { return most_heap_bytes([&] { traced->time(0, 1); }); };
  const std::int64_t scratch_bytes = std::async(std::launch::async, measure).get();
  Footprint footprint{trace.threads, scratch_bytes};
  for (const KernelVariant* kernel : trace.kernels) {
    footprint.kernels.push_back(std::string(kernel->name) + "/" + std::string(to_string(kernel->isa)));
  }
  return footprint;
}

}  // namespace bench
