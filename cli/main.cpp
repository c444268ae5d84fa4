#include <unistd.h>

#include <csignal>
#include <iostream>
#include <sstream>

#include "cli/commands/commands.hpp"
#include "cli/support/refusal.hpp"

namespace samebits::cli {
namespace {

constexpr std::string_view kRecordedDigests =
#include "recorded_digests.inc"
    ;

void report_lost_input(int) {
  constexpr std::string_view kMessage = "samebits: an input file shrank or became unreadable while it was in use\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(kRefused);
}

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
      return kDone;
    case Command::shape:
      return run_shape(arguments, std::cout);
    case Command::diff:
      return run_diff(arguments, std::cout);
    case Command::verify:
      return run_verify(operations(), kRecordedDigests, arguments, std::cout);
    case Command::audit:
      return audit(arguments);
    case Command::info:
      return run_info(arguments, std::cout);
    default:
      return run_operation(arguments, std::cout);
  }
}

}  // namespace
}  // namespace samebits::cli

int main(int argc, char** argv) {
  using namespace samebits::cli;
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error like a full disk.
  std::signal(SIGBUS, report_lost_input);
  try {
    const int status = run(parse_arguments({argv + 1, argv + argc}));
    if (!std::cout.flush()) refuse_with_errno("write", "standard output");
    return status;
  } catch (const std::bad_alloc&) {
    std::cerr << "samebits: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "samebits: " << printable(error.what()) << '\n';
  }
  return kRefused;
}
