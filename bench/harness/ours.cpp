// The library as a contender, called through the table of operations.

#include "bench/harness/ours.hpp"

#include <future>
#include <set>

#include "bench/harness/heap_meter.hpp"
#include "bench/harness/table_call.hpp"
#include "samebits/samebits.hpp"

namespace bench {
namespace {

using namespace samebits;

Entry in_form(const Problem& problem, std::string_view name, std::int64_t piece, const Options& options) {
  const operations::Call& call = problem.table->call;
  const operations::Form* form = call.operation().form(name);
  if (form == nullptr) return std::nullopt;
  const operations::Prepared prepared = form->prepare(call, piece, {});
  return Contender{timer([run = prepared.run, options] { run(options); }), Agreement::same_bits, prepared.finish};
}

// A layer's weights are packed beforehand, as the peers' are. No side packs an operand of matmul.
Entry solve(const Problem& problem, const Options& options) {
  if (problem.operation != Operation::matmul) {
    if (Entry packed = in_form(problem, "packed", 0, options)) return packed;
  }
  const operations::Call& call = problem.table->call;
  return Contender{timer([&call, fast = call.operation().fast, options] { fast(call, options); })};
}

Entry in_bands(const Problem& problem, int threads) {
  constexpr std::int64_t kBandsPerImage = 4;
  return in_form(problem, "banded", (problem.layer.height + kBandsPerImage - 1) / kBandsPerImage, {threads});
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
  std::vector<Candidate> candidates{{"auto", "", true, ours}, {"banded", "", true, in_bands}};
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
