// samebits_prove CASE...: proves each case, on the plan that it gets on this machine.
// The status is 0 if all are proved, 1 if one is refuted, 2 for a bad case, and 3 if one is beyond the method.

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <iostream>

#include "properties/symbolic/prove/excuses.hpp"
#include "properties/symbolic/prove/line.hpp"
#include "properties/symbolic/prove/slices.hpp"

namespace samebits::symbolic {
namespace {

// The work grows with the square of the steps, and this many take about an hour.
constexpr std::int64_t kMostSteps = std::int64_t{1} << 29;
constexpr std::int64_t kMostBytes = std::int64_t{1} << 28;

enum Status { proved = 0, refuted = 1, bad_case = 2, beyond = 3 };

void print_premises(std::string_view on_inputs, const SlicedFindings& findings) {
  constexpr const char* kAsked[] = {"NaN", "finite", "less", "greater", "equal"};
  if (findings.questions == 0 || !on_inputs.empty())
    std::cout << "  premises: " << (on_inputs.empty() ? "none" : on_inputs) << "\n";
  if (findings.questions == 0) return;
  std::string asked;
  for (std::size_t predicate = 0; predicate < std::size(kAsked); ++predicate) {
    if ((findings.predicates >> predicate & 1) != 0)
      asked += (asked.empty() ? "" : " or ") + std::string(kAsked[predicate]);
  }
  const std::string questions =
      "the kernels ask " + std::to_string(findings.questions) + " times whether values are " + asked;
  if (findings.every_path) {
    std::cout << "  premises: none; " << questions << ", and every list of answers was followed\n";
    return;
  }
  std::cout << "  premises: " << questions << ", and either\n"
            << "    - each answer is the usual one: finite, not NaN, and not equal to a zero or an infinity; or\n"
            << "    - each answer is the other one.\n"
            << (findings.slices == 1 ? "    Inputs that mix the two are checked on drawn lists of answers.\n"
                                     : "    Inputs that mix the two are not covered.\n");
}

void print_proof(const std::string& line, const operations::Call& call, const SlicedFindings& findings, Trace& trace) {
  const bool has_integers = std::ranges::any_of(
      call.inputs, [](const auto& input) { return input && input.type() != operations::ElementType::float32; });
  std::cout << "proved: " << line << "\n  Each of " << findings.cells
            << " output cells is the reference's expression, for all "
            << (has_integers ? "float inputs; the integer inputs are zeros.\n" : "input values.\n");
  for (auto plan = trace.plans.begin(); plan != trace.plans.end(); ++plan) {
    if (std::find(trace.plans.begin(), plan, *plan) == plan) std::cout << "  plan: " << *plan << "\n";
  }
  print_premises(premise_for(call).text, findings);
  for (std::size_t rule = 0; rule < findings.rules.size(); ++rule) {
    if (findings.rules[rule]) std::cout << "  rule: " << kRuleTexts[rule] << "\n";
  }
}

void show_progress(std::int64_t done, std::int64_t all) {
  if (isatty(STDERR_FILENO) != 0 && all > 1) std::cerr << "slice " << done + 1 << " of " << all << "\r";
}

Status prove(const std::string& line) {
  const NamedCase named(line);
  const operations::Call& call = named.subject.call;
  const operations::Cost cost = call.cost();
  if (cost.steps > kMostSteps || cost.bytes > kMostBytes) {
    throw std::invalid_argument("it takes " + std::to_string(cost.steps) + " steps on " + std::to_string(cost.bytes) +
                                " bytes; the limits are 2^29 steps and 2^28 bytes");
  }
  Trace trace{.kernels = {}, .record_plans = true};
  try {
    if (const std::string_view excuse = excuse_for(call); !excuse.empty()) throw Unprovable(std::string(excuse));
    const auto start = std::chrono::steady_clock::now();
    const SlicedFindings findings = prove_in_slices(named.subject, {.trace = &trace}, show_progress);
    print_proof(line, call, findings, trace);
    const auto seconds = std::chrono::ceil<std::chrono::seconds>(std::chrono::steady_clock::now() - start);
    std::cout << "  work: " << findings.steps << " steps in " << findings.slices << " slices, " << seconds.count()
              << " s\n";
    return proved;
  } catch (const Refuted& difference) {
    std::cout << "REFUTED: " << line << "\n" << difference.what() << "\n";
    return refuted;
  } catch (const Unprovable& obstacle) {
    const std::string_view excuse = excuse_for(call, trace);
    std::cout << "not proved: " << line << "\n  " << (excuse.empty() ? obstacle.what() : excuse) << "\n";
    return beyond;
  }
}

}  // namespace
}  // namespace samebits::symbolic

int main(int count, char** arguments) {
  using namespace samebits::symbolic;
  if (count < 2) {
    std::cerr << "usage: samebits_prove 'conv 1,64,56,56 outputs=64 kernel=3 padding=1'...\n";
    return bad_case;
  }
  int status = proved;
  for (const std::string line : std::span(arguments + 1, count - 1)) {
    try {
      const Status verdict = prove(line);
      std::cout.flush();
      if (status == proved || verdict == refuted) status = verdict;
    } catch (const std::exception& error) {
      std::cerr << "samebits_prove: the case is '" << line << "'; " << error.what() << "\n";
      return bad_case;
    }
  }
  return status;
}
