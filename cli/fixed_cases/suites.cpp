#include "cli/fixed_cases/suites.hpp"

#include <algorithm>

#include "graph/arrays.hpp"
#include "graph/runner.hpp"

namespace samebits::cli {
namespace {

constexpr std::size_t kDigestLength = 64;
constexpr std::string_view kRecorded =
#include "recorded_digests.inc"
    ;

std::size_t place_of(const operations::Suite& suite) { return kRecorded.find("  " + std::string(suite.name) + '\n'); }

}  // namespace

std::vector<PinnedSuite> pinned_suites() {
  std::vector<PinnedSuite> suites;
  for (const operations::Operation& operation : operations::table()) {
    for (const operations::Suite& suite : operation.cases) suites.push_back({&operation, suite, ""});
  }
  for (const graph::Sample& model : graph::samples()) suites.push_back({nullptr, {nullptr, model.name}, "", &model});
  for (PinnedSuite& each : suites) {
    const std::size_t place = place_of(each.suite);
    if (place != std::string_view::npos) each.sha256 = kRecorded.substr(place - kDigestLength, kDigestLength);
  }
  std::stable_sort(suites.begin(), suites.end(),
                   [](const PinnedSuite& a, const PinnedSuite& b) { return place_of(a.suite) < place_of(b.suite); });
  return suites;
}

std::string model_bytes(const graph::Sketch& model, operations::Engine engine, const Options& options) {
  std::string bytes;
  for (const Fused fused : {Fused::no, Fused::yes}) {
    const graph::Runner runner(model.graph, {fused}, options);
    const std::vector<Array> outputs = engine == operations::Engine::fast
                                           ? runner.run(model.feeds(), options)
                                           : runner.run_plainly(model.feeds(), operations::Engine::reference, options);
    for (const Array& output : outputs) bytes += graph::bytes_of(output);
  }
  return bytes;
}

}  // namespace samebits::cli
