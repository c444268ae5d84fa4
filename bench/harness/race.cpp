#include "bench/harness/race.hpp"

#include <benchmark/benchmark.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>

namespace bench {
namespace {

constexpr double kShortestSampleSeconds = 3e-3;
constexpr double kWarmUpSeconds = 1e-3;
// A call this long is not changed by cold caches or sleeping threads.
constexpr double kLongCallSeconds = 50e-3;
constexpr double kVeryLongCallSeconds = 200e-3;

bool another_thread_runs() {
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string status;
    std::getline(std::ifstream(task.path() / "stat"), status);
    if (task.path().filename() != std::to_string(gettid()) && status.find(") R ") != std::string::npos) return true;
  }
  return false;
}

// The workers of OpenMP, oneTBB and Eigen spin for some milliseconds after their last task.
void wait_for_idle_threads() {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  while (another_thread_runs()) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error("idle threads keep spinning; unset OMP_WAIT_POLICY and GOMP_SPINCOUNT");
    }
  }
}

std::int64_t calls_in(double seconds, const Runner& runner) { return std::ceil(seconds / runner.estimate); }

// A first call pays for page faults and generated code, so quick ones are timed again until the figure means something.
void refine_estimate(Runner& runner) {
  for (std::int64_t calls = 1; runner.estimate < kLongCallSeconds; calls *= 8) {
    const double seconds = runner.contender.time(0, calls);
    runner.estimate = seconds / static_cast<double>(calls);
    if (seconds > kShortestSampleSeconds / 10) return;
  }
}

int repetitions_for(const Runner& runner, const Runner& first, int most) {
  const double lag = runner.estimate / std::max(2 * first.estimate, kShortestSampleSeconds);
  const int fewest = runner.estimate > kVeryLongCallSeconds ? 1 : 3;
  return std::min(most, std::max(fewest, static_cast<int>(most / std::max(lag, 1.0))));
}

class Collector : public benchmark::BenchmarkReporter {
 public:
  explicit Collector(const std::vector<Runner*>& runners) : runners_(runners) {}
  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      runners_[run.family_index]->seconds.push_back(run.real_accumulated_time / static_cast<double>(run.iterations));
    }
  }

 private:
  const std::vector<Runner*>& runners_;
};

void initialize_google_benchmark() {
  static char program[] = "samebits_bench", interleave[] = "--benchmark_enable_random_interleaving=true";
  static char* arguments[] = {program, interleave};
  int count = 2;
  benchmark::Initialize(&count, arguments);
}

}  // namespace

void race(std::vector<Runner>& runners, int repetitions) {
  if (runners.empty()) return;
  initialize_google_benchmark();
  std::vector<Runner*> registered;
  for (Runner& runner : runners) {
    // With no threads to start and no code to generate, a second call would only say the same.
    if (!runner.candidate->threaded && runner.estimate > kVeryLongCallSeconds) {
      runner.seconds = {runner.estimate};
      continue;
    }
    registered.push_back(&runner);
    refine_estimate(runner);
    const auto sample = [&runner](benchmark::State& state) {
      const std::int64_t warm_ups = runner.estimate < kLongCallSeconds ? calls_in(kWarmUpSeconds, runner) : 0;
      while (state.KeepRunningBatch(state.max_iterations)) {
        wait_for_idle_threads();
        state.SetIterationTime(runner.contender.time(warm_ups, state.max_iterations));
      }
    };
    benchmark::RegisterBenchmark(runner.candidate->name.c_str(), sample)
        ->UseManualTime()
        ->Iterations(calls_in(kShortestSampleSeconds, runner))
        ->Repetitions(repetitions_for(runner, runners.front(), repetitions));
  }
  Collector collector(registered);
  benchmark::RunSpecifiedBenchmarks(&collector, "all");
  benchmark::ClearRegisteredBenchmarks();
}

}  // namespace bench
