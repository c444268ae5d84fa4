#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

namespace samebits::cli {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// Of `runs` calls of `run`. `prepare` comes before each, and is not timed.
inline double median_seconds(
    std::int64_t runs, const std::function<void()>& run, const std::function<void()>& prepare = [] {}) {
  std::vector<double> taken(runs);
  for (double& each : taken) {
    prepare();
    const Stopwatch clock;
    run();
    each = clock.seconds();
  }
  std::sort(taken.begin(), taken.end());
  return (taken[(taken.size() - 1) / 2] + taken[taken.size() / 2]) / 2;
}

}  // namespace samebits::cli
