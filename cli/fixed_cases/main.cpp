// Writes the result bytes of an operation's fixed cases, for sha256sum. It needs only the library and the reference,
// so that it can be built for a machine that lacks the command's dependencies.
#include <algorithm>
#include <iostream>

#include "cli/fixed_cases/cases.hpp"

namespace samebits::cli {
namespace {

constexpr std::string_view kUsage = R"(usage: samebits_fixed_cases                      list the operations
       samebits_fixed_cases OPERATION            write the fast engine's bytes; obeys SAMEBITS_ISA and SAMEBITS_THREADS
       samebits_fixed_cases OPERATION reference  write the reference's bytes
)";

void write_results(const Operation& operation, bool from_reference) {
  Cases cases(CaseSet::fixed);
  operation.add_cases(cases);
  for (const Computation& computation : cases.computations()) {
    Result result = from_reference ? computation.reference({}) : blank_result(computation);
    if (!from_reference) computation.fast(result, {});
    for (const std::string_view bytes : bytes_of(result)) std::cout << bytes;
  }
}

int run(const std::vector<std::string_view>& words) {
  if (words.empty()) {
    for (const Operation& operation : operations()) std::cout << operation.name << '\n';
  } else {
    const auto operation = std::find_if(operations().begin(), operations().end(),
                                        [&](const Operation& listed) { return listed.name == words[0]; });
    const bool from_reference = words.size() == 2 && words[1] == "reference";
    if (operation == operations().end() || (words.size() > 1 && !from_reference)) {
      std::cerr << kUsage;
      return 2;
    }
    write_results(*operation, from_reference);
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
