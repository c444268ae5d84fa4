#pragma once

#include <unistd.h>

#include <cstdio>
#include <functional>

#include "cli/support/stopwatch.hpp"
#include "reference/mirrored/progress.hpp"

namespace samebits::cli {

// While it lives, shows how far a long run of the mirror is, if standard error is a terminal.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (width_ > 0) std::fprintf(stderr, "\r%*s\r", width_, "");
  }

  void operator()(double fraction) {
    if (!on_terminal_) return;
    const double seconds = clock_.seconds();
    if (seconds < next_seconds_) return;
    next_seconds_ = seconds + kSecondsBetweenUpdates;
    width_ = std::fprintf(stderr, "\rspec: %3.0f%% after %.0f s", 100 * fraction, seconds);
  }

 private:
  static constexpr double kSecondsBetweenUpdates = 0.25;

  bool on_terminal_ = isatty(STDERR_FILENO) == 1;
  Stopwatch clock_;
  double next_seconds_ = kSecondsBetweenUpdates;
  int width_ = 0;
  reference::mirrored::ProgressScope scope_{std::ref(*this)};
};

}  // namespace samebits::cli
