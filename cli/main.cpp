#include <iostream>
#include <sstream>

#include "cli/commands/commands.hpp"
#include "cli/files/process.hpp"
#include "cli/support/refusal.hpp"

namespace samebits::cli {
namespace {

int audit(const Arguments& arguments) {
  AuditRequest request = arguments.audit;
  request.json = arguments.json;
  std::stringstream report, complaint;
  const int status = run_audit(request, report, complaint);
  // Both quote the documents and the arguments.
  for (std::string line; std::getline(report, line);) std::cout << printable(line) << '\n';
  if (const std::string line = complaint.str(); !line.empty()) {
    std::cerr << printable(line.substr(0, line.size() - 1)) << '\n';
  }
  return status;
}

int run(const Arguments& arguments) {
  switch (arguments.command) {
    case Command::help:
      std::cout << arguments.help;
      break;
    case Command::operation:
      return run_operation(arguments, std::cout);
    case Command::run:
      return run_model(arguments, std::cout);
    case Command::operations:
      return run_operations(arguments, std::cout);
    case Command::digest:
      return run_digest(arguments, std::cout);
    case Command::diff:
      return run_diff(arguments, std::cout);
    case Command::shape:
      return run_shape(arguments, std::cout);
    case Command::verify:
      return run_verify(pinned_suites(), arguments, std::cout);
    case Command::vectors:
      return run_vectors(arguments, std::cout);
    case Command::audit:
      return audit(arguments);
    case Command::info:
      return run_info(arguments, std::cout);
    case Command::completion:
      std::cout << completion_script(arguments.shell);
      break;
    case Command::manual:
      std::cout << manual_page();
      break;
  }
  return kDone;
}

}  // namespace
}  // namespace samebits::cli

int main(int argc, char** argv) {
  using namespace samebits::cli;
  return run_process([&] { return run(parse_arguments({argv + 1, argv + argc})); });
}
