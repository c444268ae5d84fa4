// Writes the result bytes of a suite's fixed cases, for sha256sum. It needs no library from outside the project, so
// that it can be built for a machine that lacks the command's dependencies.
#include <algorithm>
#include <iostream>

#include "cli/fixed_cases/suites.hpp"

namespace samebits::cli {
namespace {

using namespace operations;

constexpr std::string_view kUsage = R"(usage: samebits_fixed_cases                  list the suites
       samebits_fixed_cases SUITE            write the fast engine's bytes; obeys SAMEBITS_ISA and SAMEBITS_THREADS
       samebits_fixed_cases SUITE reference  write the plain loops' bytes
       samebits_fixed_cases SUITE spec       the same, but through the mirror wherever it applies
)";

void write_results(const PinnedSuite& pinned, Engine engine) {
  if (pinned.model != nullptr) return void(std::cout << model_bytes(pinned.model->make(), engine));
  Cases cases(*pinned.operation, pinned.suite, CaseSet::fixed);
  for (const Case& each : cases.all()) {
    for (const AnyTensor& result : each.run(engine == Engine::spec ? authority_for(each.call) : engine)) {
      std::cout << result.view().bytes();
    }
  }
}

int run(const std::vector<std::string_view>& words) {
  const std::vector<PinnedSuite> suites = pinned_suites();
  if (words.empty()) {
    for (const PinnedSuite& pinned : suites) std::cout << pinned.suite.name << '\n';
  } else {
    const auto named = std::find_if(suites.begin(), suites.end(),
                                    [&](const PinnedSuite& pinned) { return pinned.suite.name == words[0]; });
    const auto* engine = std::ranges::find(kEngineNames, words.size() > 1 ? words[1] : "fast");
    if (named == suites.end() || engine == std::end(kEngineNames) || words.size() > 2) {
      std::cerr << kUsage;
      return 2;
    }
    write_results(*named, static_cast<Engine>(engine - kEngineNames));
  }
  return std::cout.flush() ? 0 : 2;
}

}  // namespace
}  // namespace samebits::cli

int main(int argc, char** argv) try {
  return samebits::cli::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << "samebits_fixed_cases: " << error.what() << '\n';
  return 2;
}
