// Callers with threads, processes and executors of their own.

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <thread>

#if SAMEBITS_USE_TBB
#include <oneapi/tbb/parallel_for.h>
#endif

#include "properties/callers/samples.hpp"
#include "samebits/permute.hpp"
#include "samebits/sum.hpp"

namespace samebits::properties {
namespace {

class FunctionExecutor : public Executor {
 public:
  using Run = std::function<void(int, const std::function<void(int)>&)>;
  explicit FunctionExecutor(Run function) : function_(std::move(function)) {}
  void run(int count, const std::function<void(int)>& task) override {
    ++calls;
    function_(count, task);
  }
  std::atomic<int> calls = 0;

 private:
  Run function_;
};

void run_backwards(int count, const std::function<void(int)>& task) {
  while (count > 0) task(--count);
}

TEST(Callers, ManyThreadsAtOnce) {
  samples();
  std::vector<std::future<void>> callers;
  for (int caller = 0; caller < 8; ++caller) {
    callers.push_back(
        std::async(std::launch::async, require_usual_bits_everywhere, Options{.threads = 1 + caller % 3}));
  }
  for (auto& caller : callers) caller.get();
}

TEST(Callers, AnExecutorThatRunsTasksBackwards) {
  FunctionExecutor executor(run_backwards);
  for (const Sample& sample : samples()) {
    executor.calls = 0;
    for (const int threads : {2, 7}) sample.require_usual_bits({.threads = threads, .executor = &executor});
    EXPECT_TRUE(executor.calls > 0 || !sample.spreads_out) << sample.name;
  }
  EXPECT_GT(std::ranges::count_if(samples(), &Sample::spreads_out), std::ssize(samples()) * 2 / 3);
}

TEST(Callers, FromInsideATaskOfAnotherCall) {
  FunctionExecutor executor([](int count, const std::function<void(int)>& task) {
    require_usual_bits_everywhere({.threads = 2});
    run_backwards(count, task);
  });
  spread_out_sample().require_usual_bits({.threads = 2, .executor = &executor});
  EXPECT_GT(executor.calls, 0);
}

#if SAMEBITS_USE_TBB
TEST(Callers, FromInsideAParallelRegion) {
  const std::vector<Sample>& all = samples();
  tbb::parallel_for(std::size_t{0}, 3 * all.size(),
                    [&](std::size_t call) { all[call % all.size()].require_usual_bits({.threads = 3}); });
}

TEST(Callers, FromInsideACancelledParallelRegion) {
  bool called = false;
  tbb::task_group_context context;
  const auto cancel_and_call = [&](int) {
    context.cancel_group_execution();
    require_usual_bits_everywhere({.threads = 3});
    called = true;
  };
  tbb::parallel_for(0, 1, cancel_and_call, context);
  EXPECT_TRUE(called);
}
#endif

// The exit status of a child that makes every call.
int status_after_fork() {
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);  // A hang becomes a failure.
    try {
      require_usual_bits_everywhere({.threads = 3});
    } catch (const std::exception&) {
      _exit(1);
    }
    _exit(0);
  }
  int status = -1;
  if (child > 0) waitpid(child, &status, 0);
  return status;
}

TEST(Callers, AfterForkInTheChildAndTheParent) {
  require_usual_bits_everywhere({.threads = 2});
  EXPECT_EQ(status_after_fork(), 0);
  require_usual_bits_everywhere({.threads = 2});
}

// Without oneTBB this is a sanitizer's build, whose allocator may be locked at the moment of the fork.
#if SAMEBITS_USE_TBB
TEST(Callers, AfterForkInTheMiddleOfAnotherThreadsCall) {
  const Sample& sample = spread_out_sample();
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) sample.require_usual_bits({.threads = 2});
  });
  for (int round = 0; round < 3; ++round) EXPECT_EQ(status_after_fork(), 0);
}
#endif

TEST(Callers, ATinyCallStartsNoThread) {
  FunctionExecutor executor(run_backwards);
  const Options options{.threads = 64, .executor = &executor};
  const Tensor input({4, 4}, 1.0F);
  require_same_bits(permute(input, {1, 0}, options).values(), input.values());
  require_same_bits(sum(input, {}, options).values()[0], 16.0F);
  EXPECT_EQ(executor.calls, 0);
}

}  // namespace
}  // namespace samebits::properties
