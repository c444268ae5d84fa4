// The state that the command's files share with the whole process: descriptors, signals and the exit status.
#pragma once

#include <array>
#include <csignal>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace samebits::cli {

// A run failed, and an output that it had replaced could not be put back. The exit status is kNotRestored.
class NotRestored : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The body of `main`. It returns the status of `command`, or prints its exception as one line and returns kRefused.
int run_process(const std::function<int()>& command);

// Refuses a path such as /dev/fd/3 unless the command was started with that descriptor open. It could otherwise name
// one of the command's own files. `action` is "read" or "write", which also tells what "-" means.
void refuse_closed_descriptor(std::string_view action, const std::string& path);

// While this lasts, a request to end the process waits. A second one of the same kind does not.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

 private:
  static constexpr std::array kSignals{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

  std::array<struct sigaction, kSignals.size()> before_{};
};

}  // namespace samebits::cli
