#include "fast/runtime/call.hpp"

#include <atomic>
#include <exception>
#include <thread>
#include <vector>

#include "fast/index/partition.hpp"
#include "fast/runtime/executors.hpp"
#include "fast/simd/cache.hpp"

namespace samebits::fast {
namespace {

// Each worker starts on its own share of the tasks, which keeps neighbouring tasks in one cache from call to call,
// and then helps with the others'. So one worker alone finishes the job, and a late one delays nobody.
class TaskQueue {
 public:
  TaskQueue(std::int64_t tasks, int workers) : shares_(static_cast<std::size_t>(workers)) {
    for (int worker = 0; worker < workers; ++worker) {
      const auto share = index::share_of<std::int64_t>(tasks, workers, worker);
      shares_[worker].next = share.begin;
      shares_[worker].end = share.end;
    }
  }

  // Relaxed order is enough: a counter only hands out numbers, and the executor's join publishes the results.
  template <class Body>
  void drain(int worker, const Body& body) noexcept {
    try {
      for (std::size_t offset = 0; offset < shares_.size(); ++offset) {
        Share& share = shares_[(worker + offset) % shares_.size()];
        while (!failed_.load(std::memory_order_relaxed)) {
          const std::int64_t task = share.next.fetch_add(1, std::memory_order_relaxed);
          if (task >= share.end) break;
          body(task);
        }
      }
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  struct alignas(64) Share {
    std::atomic<std::int64_t> next;
    std::int64_t end;
  };
  std::vector<Share> shares_;
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
};

}  // namespace

Call::Call(const Options& options, Fused fused)
    : target_(target_index(options.isa == Isa::automatic ? default_isa() : options.isa)),
      threads_(options.threads == 0 ? default_threads() : options.threads),
      executor_(options.executor),
      trace_(options.trace),
      tuning_(options.tuning),
      stopper_(options.stopper),
      fused_(fused) {
  require_range("threads", options.threads, 0, kMaxThreads);
  if (options.isa != Isa::automatic) require_supported("isa", options.isa);
#if defined(__x86_64__)
  if (fused == Fused::yes && !__builtin_cpu_supports("fma")) target_ = target_index(Isa::portable);
#endif
}

bool Call::tunes_for_intel() const {
#if defined(__x86_64__)
  const bool is_intel = __builtin_cpu_is("intel");
#else
  const bool is_intel = false;
#endif
  return tuning_ != nullptr ? tuning_->is_intel.value_or(is_intel) : is_intel;
}

bool Call::shares_broadcasts() const {
#if defined(__x86_64__)
  const bool is_zen4 = __builtin_cpu_is("amdfam19h");
#else
  const bool is_zen4 = false;
#endif
  const bool shares = tuning_ != nullptr ? tuning_->is_intel.value_or(!is_zen4) : !is_zen4;
  return kTargets[target_].lanes >= 16 && shares;
}

void Call::record(const char* kernel_name, Isa build, const Work& work, const std::string& plan) const {
  const KernelVariant* variant = &kernel_variant(kernel_name, build);
  std::vector<const KernelVariant*>& seen = trace_->kernels;
  if (std::find(seen.begin(), seen.end(), variant) == seen.end()) seen.push_back(variant);
  trace_->threads = std::max(trace_->threads, 1);
  if (!trace_->record_plans) return;
  trace_->plans.push_back(std::string(kernel_name) + ": " +
                          fields("isa", to_string(build), "tasks", work.tasks, "workers",
                                 std::min<std::int64_t>(work.workers, work.tasks), "scratch_floats",
                                 work.scratch_floats) +
                          " " + plan);
}

void Call::stop_if_asked() const {
  const bool stops = stopper_->should_stop();
  FloatMode::reset();  // The caller's code has run, and may have changed the mode.
  if (stops) refuse(ErrorCode::stopped, "the call was stopped by its stopper; its outputs hold unspecified values");
}

void Call::spread(const Work& work, const void* closure, TaskFunction function) const {
  const int workers = static_cast<int>(std::min<std::int64_t>(work.workers, work.tasks));
  if (trace_ != nullptr) trace_->threads = std::max(trace_->threads, workers);
  const std::int64_t scratch_floats = index::round_up(work.scratch_floats, kCacheLineFloats);
  const Scratch scratch(scratch_floats * workers);
  TaskQueue queue(work.tasks, workers);
  const std::thread::id caller = std::this_thread::get_id();
  const std::function<void(int)> run_worker = [&](int worker) {
    const FloatMode mode;
    const bool is_caller = std::this_thread::get_id() == caller;
    queue.drain(worker, [&](std::int64_t task) {
      if (is_caller) poll();
      function(closure, task, scratch.data() + worker * scratch_floats);
    });
  };
  if (executor_ != nullptr) {
    executor_->run(workers, run_worker);
  } else {
    run_on_own_threads(workers, run_worker);
  }
  run_worker(0);  // Finds nothing, unless no worker could be started.
  queue.rethrow_failure();
}

}  // namespace samebits::fast
