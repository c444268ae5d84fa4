#include "cli/files/process.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <iostream>

#include "cli/support/refusal.hpp"

namespace samebits::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kMostLinks = 40;  // As in Linux.

std::atomic<int> held_signal = 0;

// Several threads may touch the missing pages at once, and the message must appear only once.
void report_lost_input(int) {
  static std::atomic_flag reported;
  while (reported.test_and_set()) pause();
  constexpr std::string_view kMessage = "samebits: an input file shrank or became unreadable while it was in use\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(kRefused);
}

// The next file to be opened would take the number of a closed standard descriptor, and receive what was meant for it.
// The stand-in can be neither read nor written.
void fill_closed_descriptors() {
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(number, F_GETFD) == -1 && open("/", O_PATH | O_CLOEXEC) != number) {
      refuse_with_errno("reserve", "a closed standard descriptor");
    }
  }
}

// The command opens everything with O_CLOEXEC, which no descriptor that it inherited can have.
bool is_inherited(int number) { return fcntl(number, F_GETFD) == 0; }

bool leads_to_own_descriptor(fs::path path) {
  std::error_code error;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, error); ++links) {
    const fs::path directory = path.has_parent_path() ? path.parent_path() : ".";
    if (fs::equivalent(directory, "/proc/self/fd", error)) return !is_inherited(std::stoi(path.filename()));
    path = directory / fs::read_symlink(path, error);
  }
  return false;
}

int complain(std::string_view message, int status) {
  std::cerr << "samebits: " << message << '\n';
  return status;
}

}  // namespace

int run_process(const std::function<int()>& command) try {
  fill_closed_descriptors();
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error like a full disk.
  std::signal(SIGBUS, report_lost_input);
  refuse_closed_descriptor("write", "-");  // Every subcommand writes there.
  const int status = command();
  if (!std::cout.flush()) refuse_with_errno("write", "standard output");
  return status;
} catch (const std::bad_alloc&) {
  return complain("out of memory", kRefused);
} catch (const NotRestored& error) {
  return complain(printable(error.what()), kNotRestored);
} catch (const std::exception& error) {
  return complain(printable(error.what()), kRefused);
}

void refuse_closed_descriptor(std::string_view action, const std::string& path) {
  const bool reads = action == "read";
  if (path == "-" ? is_inherited(reads ? STDIN_FILENO : STDOUT_FILENO) : !leads_to_own_descriptor(path)) return;
  const std::string name = path != "-" ? "'" + path + "'" : reads ? "standard input" : "standard output";
  throw Refusal("cannot " + std::string(action) + " " + name + ": it is closed");
}

// A mask would hold signals back from one thread only, so a handler notes them.
HeldSignals::HeldSignals() {
  struct sigaction hold {};
  hold.sa_handler = [](int signal) { held_signal = signal; };
  hold.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  for (std::size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], nullptr, &before_[i]);
    if (before_[i].sa_handler != SIG_IGN) sigaction(kSignals[i], &hold, nullptr);
  }
}

HeldSignals::~HeldSignals() {
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &before_[i], nullptr);
  if (const int signal = held_signal.exchange(0)) raise(signal);
}

}  // namespace samebits::cli
