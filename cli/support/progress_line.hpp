#pragma once

#include <unistd.h>

#include <cstdio>

#include "cli/support/stopwatch.hpp"

namespace samebits::cli {

// Shows how far a long reference run is, if standard error is a terminal, and wipes the line when it ends.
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
    width_ = std::fprintf(stderr, "\rreference: %3.0f%% after %.0f s", 100 * fraction, seconds);
  }

 private:
  static constexpr double kSecondsBetweenUpdates = 0.25;

  bool on_terminal_ = isatty(STDERR_FILENO) == 1;
  Stopwatch clock_;
  double next_seconds_ = kSecondsBetweenUpdates;
  int width_ = 0;
};

}  // namespace samebits::cli
