#include "cli/fixed_cases/suites.hpp"

#include <algorithm>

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
    for (const operations::Suite& suite : operation.cases) {
      const std::size_t place = place_of(suite);
      const bool pinned = place != std::string_view::npos;
      suites.push_back({&operation, suite, pinned ? kRecorded.substr(place - kDigestLength, kDigestLength) : ""});
    }
  }
  std::stable_sort(suites.begin(), suites.end(),
                   [](const PinnedSuite& a, const PinnedSuite& b) { return place_of(a.suite) < place_of(b.suite); });
  return suites;
}

}  // namespace samebits::cli
