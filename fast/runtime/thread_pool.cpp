// The library's own threads, called helpers. A caller reserves idle helpers, and never waits for one that has not
// begun its work. So calls may nest or overlap, and a helper that is busy, slow to wake or cannot start holds up
// nobody.

#include "fast/runtime/thread_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "fast/runtime/cpus.hpp"
#include "samebits/options.hpp"

namespace samebits::fast {
namespace {

// A waiting thread stays awake this long, which spans the gaps between the layers of a network, and then sleeps.
constexpr std::chrono::microseconds kStayAwake{1000};
// Looks between two offers of its core to other threads: about a microsecond.
constexpr int kLooksPerYield = 2048;

class Helper;

struct Job {
  explicit Job(const std::function<void(int)>& function) : worker(function) {}

  // Waking a thread costs the waker some microseconds, so each worker wakes only two more.
  void run(int index) const;

  const std::function<void(int)>& worker;
  int count = 1;
  std::array<Helper*, kMaxThreads> helpers;  // From 1 to `count - 1`.
};

// Its state passes a job back and forth: the change to `offered` publishes the job, and the change to `finished`
// publishes the results. Every access is sequentially consistent.
class alignas(64) Helper {
 public:
  // False if another caller has it.
  bool reserve() { return change(State::idle, State::reserved); }

  // Starts the thread of a reserved helper, unless it has one. If the system refuses, the helper is idle again.
  bool start(const std::vector<int>& cpus) noexcept {
    try {
      if (thread_.joinable()) return true;
      thread_ = std::thread(&Helper::serve, this);
      allow_cpus(thread_, cpus);
      return true;
    } catch (const std::exception&) {
      state_ = State::idle;
      return false;
    }
  }

  // Linux often wakes a thread on its waker's CPU though another is idle, above all in a virtual machine, and can leave
  // it there for many milliseconds. So a reserved helper is kept off its caller's CPU.
  void avoid(int cpu, const std::vector<int>& cpus) noexcept {
    if (cpu == avoided_ || is_bound_by_another_) return;
    is_bound_by_another_ = !avoid_cpu(thread_, cpus, std::exchange(avoided_, cpu), cpu);
  }

  void offer(const Job& job, int index) {
    job_ = &job;
    index_ = index;
    state_ = State::offered;
  }

  // Taking the lock keeps the notice from falling between a waiter's last look and its sleep.
  void wake() {
    { const std::lock_guard lock(mutex_); }
    changed_.notify_all();
  }

  void withdraw_or_wait() {
    if (change(State::offered, State::idle)) return;
    while (state_ != State::finished) wait_for([](State state) { return state == State::finished; });
    state_ = State::idle;
  }

  void close_if_idle() {
    if (!change(State::idle, State::closed) || !thread_.joinable()) return;
    wake();
    thread_.join();
  }

 private:
  enum class State { idle, reserved, offered, running, finished, closed };

  bool change(State from, State to) { return state_.compare_exchange_strong(from, to); }

  // Returns in a wanted state, or after any notice. So a helper that wakes too late for one offer is awake for the
  // next.
  template <class Wanted>
  void wait_for(Wanted wanted) {
    const auto sleep_at = std::chrono::steady_clock::now() + kStayAwake;
    do {
      for (int look = 0; look < kLooksPerYield; ++look) {
        if (wanted(state_)) return;
      }
      std::this_thread::yield();
    } while (std::chrono::steady_clock::now() < sleep_at);
    std::unique_lock lock(mutex_);
    if (!wanted(state_)) changed_.wait(lock);
  }

  void serve() {
    while (state_ != State::closed) {
      wait_for([](State state) { return state == State::offered || state == State::closed; });
      if (!change(State::offered, State::running)) continue;
      job_->run(index_);
      state_ = State::finished;
      wake();
    }
  }

  std::atomic<State> state_{State::idle};
  const Job* job_ = nullptr;
  int index_ = 0;
  int avoided_ = kNoCpu;
  bool is_bound_by_another_ = false;
  std::thread thread_;
  std::mutex mutex_;
  std::condition_variable changed_;
};

void Job::run(int index) const {
  for (int next = 2 * index + 1; next < std::min(2 * index + 3, count); ++next) helpers[next]->wake();
  worker(index);
}

// With the caller, one thread for each CPU.
struct Pool {
  std::vector<int> cpus = process_cpus();
  std::vector<Helper> helpers = std::vector<Helper>(std::max<std::size_t>(cpus.size(), 2) - 1);
};

// Never freed, since another thread may be calling while the process ends.
std::atomic<Pool*> current_pool{nullptr};

Pool* pool() noexcept {
  Pool* existing = current_pool;
  if (existing != nullptr) return existing;
  try {
    auto made = std::make_unique<Pool>();
    return current_pool.compare_exchange_strong(existing, made.get()) ? made.release() : existing;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

const struct Lifetime {
  // A forked child has none of the threads, and may have copied their locks while they were held.
  Lifetime() noexcept {
    pthread_atfork(nullptr, nullptr, [] { current_pool = nullptr; });
  }
  // The helpers' code is about to go, if the library is being unloaded.
  ~Lifetime() {
    if (Pool* ending = current_pool) std::ranges::for_each(ending->helpers, &Helper::close_if_idle);
  }
} kLifetime;

}  // namespace

void run_on_pool(int count, const std::function<void(int)>& worker) noexcept {
  Job job(worker);
  if (Pool* threads = pool()) {
    const int cpu = current_cpu();
    // Always in the same order, so that each share of a repeated job stays in one core's cache.
    for (Helper& helper : threads->helpers) {
      if (job.count >= std::min(count, kMaxThreads)) break;
      if (!helper.reserve()) continue;
      if (!helper.start(threads->cpus)) break;
      helper.avoid(cpu, threads->cpus);
      job.helpers[job.count++] = &helper;
    }
  }
  // From the last, so that a helper that is already awake finds an offer waiting for those that it wakes.
  for (int index = job.count - 1; index > 0; --index) job.helpers[index]->offer(job, index);
  job.run(0);
  for (int index = 1; index < job.count; ++index) job.helpers[index]->withdraw_or_wait();
}

}  // namespace samebits::fast
