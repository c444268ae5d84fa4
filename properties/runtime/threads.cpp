// The library's own threads: which run a job, where they may run, and what happens when none can start.

#include <gtest/gtest.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <future>
#include <thread>

#if SAMEBITS_USE_TBB
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#endif

#include "fast/runtime/call.hpp"
#include "fast/runtime/cpus.hpp"
#include "properties/support/property.hpp"

namespace samebits::properties {
namespace {

using namespace std::chrono_literals;

// Runs `test` in a process that has not used the library yet.
template <class Test>
void in_a_new_process(const Test& test) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT((alarm(120), unsetenv("SAMEBITS_THREADS"), test(), std::exit(0)), testing::ExitedWithCode(0), "");
}

template <class Task>
void run_tasks(std::int64_t tasks, int workers, const Task& task) {
  fast::Call({}).parallel_for({tasks, workers}, [&](std::int64_t number, float*) { task(number); });
}

void require_each_task_once(int workers) {
  std::vector<int> runs(100);
  run_tasks(std::ssize(runs), workers, [&](std::int64_t task) { ++runs[task]; });
  REQUIRE(std::ranges::count(runs, 1) == std::ssize(runs));
}

// Whether a second thread joins a job within `patience`. If so, it calls `there`.
bool is_helped(
    std::chrono::milliseconds patience = 60s, const std::function<void()>& there = [] {}) {
  const std::thread::id caller = std::this_thread::get_id();
  const auto deadline = std::chrono::steady_clock::now() + patience;
  std::atomic<bool> helped = false;
  run_tasks(2, 2, [&](std::int64_t) {
    if (std::this_thread::get_id() != caller && !helped.exchange(true)) there();
    while (!helped && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(100us);
  });
  return helped;
}

cpu_set_t own_cpus() {
  cpu_set_t mask;
  REQUIRE(sched_getaffinity(0, sizeof mask, &mask) == 0);
  return mask;
}

int own_cpu_count() {
  const cpu_set_t mask = own_cpus();
  return CPU_COUNT(&mask);
}

void bind_this_thread(int cpu = sched_getcpu()) {
  cpu_set_t mask{};
  CPU_SET(cpu, &mask);
  REQUIRE(sched_setaffinity(0, sizeof mask, &mask) == 0);
}

TEST(Pool, RunsEachTaskOnceForCallersThatOverlapAndNest) {
  const auto call_often = [] {
    for (int round = 0; round < 300; ++round) {
      require_each_task_once(2 + round % 7);
      run_tasks(3, kMaxThreads, [](std::int64_t) { require_each_task_once(3); });
    }
  };
  std::vector<std::future<void>> callers(4);
  for (auto& caller : callers) caller = std::async(std::launch::async, call_often);
  for (auto& caller : callers) caller.get();
}

TEST(Pool, KeepsItsThreadsAndWakesThemAfterAnyPause) {
  in_a_new_process([] {
    pid_t first = 0;
    REQUIRE(is_helped(60s, [&] { first = gettid(); }));
    for (auto pause = 0us; pause < 1000us; pause += 10us) {
      std::this_thread::sleep_for(pause);
      REQUIRE(is_helped(60s, [&] { REQUIRE(gettid() == first); }));
    }
  });
}

TEST(Pool, SleepsWhenIdle) {
  in_a_new_process([] {
    REQUIRE(is_helped());
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(300ms);
    REQUIRE(std::clock() - before < CLOCKS_PER_SEC / 20);
  });
}

TEST(Pool, LeavesTheJobToTheCallerWhileNoThreadCanStart) {
  in_a_new_process([] {
    constexpr uid_t kNobody = 65534;
    REQUIRE(geteuid() != 0 || setuid(kNobody) == 0);  // No limit holds for root.
    rlimit usual{};
    getrlimit(RLIMIT_NPROC, &usual);
    const rlimit none{0, usual.rlim_max};
    REQUIRE(setrlimit(RLIMIT_NPROC, &none) == 0);
    require_each_task_once(7);
    REQUIRE(!is_helped(20ms));
    REQUIRE(setrlimit(RLIMIT_NPROC, &usual) == 0);
    REQUIRE(is_helped());
  });
}

// Binds the calling thread to each CPU in turn, and has a helper call `there` with that CPU.
void from_each_cpu(const std::function<void(int)>& there) {
  for (const int cpu : fast::process_cpus()) {
    bind_this_thread(cpu);
    REQUIRE(is_helped(60s, [&] { there(cpu); }));
  }
}

TEST(Pool, KeepsItsThreadsOffTheCallersCpu) {
  if (own_cpu_count() < 2) GTEST_SKIP() << "one core, so there is no other";
  in_a_new_process([] {
    REQUIRE(is_helped());
    from_each_cpu([](int caller) {
      const cpu_set_t mask = own_cpus();
      REQUIRE(!CPU_ISSET(caller, &mask));
    });
  });
}

TEST(Pool, LeavesAThreadWhereSomeoneElseHasBoundIt) {
  in_a_new_process([] {
    REQUIRE(is_helped());
    const int chosen = fast::process_cpus().back();
    std::async(std::launch::async, [chosen] {
      bind_this_thread(chosen);
      REQUIRE(is_helped(60s, [chosen] { bind_this_thread(chosen); }));
    }).get();
    from_each_cpu([chosen](int /*caller*/) { REQUIRE(own_cpu_count() == 1 && sched_getcpu() == chosen); });
  });
}

TEST(DefaultThreads, AreTheProcesssCpusThoughTheFirstCallerIsBoundToOne) {
  in_a_new_process([] {
    const int cpus = own_cpu_count();
    std::async(std::launch::async, [cpus] {
      bind_this_thread();
      REQUIRE(default_threads() == std::min(cpus, fast::cpu_quota().value_or(kMaxThreads)));
      REQUIRE(is_helped(60s, [cpus] { REQUIRE(own_cpu_count() == std::max(cpus - 1, 1)); }));
    }).get();
  });
}

TEST(DefaultThreads, StayOnTheCpuThatTheProcessIsBoundTo) {
  in_a_new_process([] {
    bind_this_thread();
    REQUIRE(default_threads() == 1);
    REQUIRE(is_helped(60s, [] { REQUIRE(own_cpu_count() == 1); }));
  });
}

#if SAMEBITS_USE_TBB
bool is_in_an_arena() { return tbb::this_task_arena::current_thread_index() != tbb::task_arena::not_initialized; }

TEST(OneTbb, IsNotStartedForAProgramThatDoesNotUseIt) {
  in_a_new_process([] { REQUIRE(is_helped(60s, [] { REQUIRE(!is_in_an_arena()); }) && !is_in_an_arena()); });
}

TEST(OneTbb, RunsACallFromInsideAnArenaOnThatArenasThreads) {
  if (own_cpu_count() < 2) GTEST_SKIP() << "one core, so oneTBB has no workers";
  in_a_new_process([] {
    tbb::task_arena(2).execute([] { REQUIRE(is_helped(60s, [] { REQUIRE(is_in_an_arena()); })); });
    tbb::task_arena(1).execute([] { REQUIRE(!is_helped(50ms)); });
  });
}

TEST(OneTbb, HasAGlobalLimitThatHolds) {
  if (own_cpu_count() < 2) GTEST_SKIP() << "one core, so a limit of one is no limit";
  in_a_new_process([] {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 1);
    REQUIRE(!is_helped(50ms));
  });
}
#endif

}  // namespace
}  // namespace samebits::properties
