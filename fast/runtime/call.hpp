#pragma once

#include <algorithm>
#include <cstdint>
#include <new>
#include <string>
#include <utility>

#include "fast/runtime/kernel.hpp"
#include "fast/runtime/scratch.hpp"
#include "fast/runtime/tuning.hpp"
#include "fast/runtime/validate.hpp"
#include "fast/simd/float_mode.hpp"
#include "samebits/fused.hpp"
#include "samebits/options.hpp"

namespace samebits::fast {

// A plan, as the threads see it. Tasks must be independent: they run in any order, and at the same time.
struct Work {
  std::int64_t tasks = 1;
  int workers = 1;
  std::int64_t scratch_floats = 0;  // For each worker.
};

// One public call: its resolved options, and the floating-point mode for as long as it lasts.
class Call {
 public:
  explicit Call(const Options& options, Fused fused = Fused::no);

  // The order in which the call adds products.
  Fused fused() const noexcept { return fused_; }

  // Whether planners should make the choices that suit Intel's cores. Only speed depends on it.
  bool tunes_for_intel() const;

  // Whether kernels of 16 lanes should load a factor once for all its products. Otherwise each product reads it
  // from memory, which is the quicker way on Zen 4, but holds an Ice Lake core to half its fused peak, and a Zen 5 to
  // three quarters.
  bool shares_broadcasts() const;

  // The target whose build of `kernel` this call runs.
  template <class Plan>
  const Target& target(const Kernel<Plan>& kernel) const noexcept {
    return kTargets[std::min(target_, kernel.widest)];
  }
  template <class Plan>
  KernelFunction<Plan> build(const Kernel<Plan>& kernel) const noexcept {
    return kernel.builds[std::min(target_, kernel.widest)];
  }
  // Floats in a vector of that build.
  template <class Plan>
  std::int64_t lanes(const Kernel<Plan>& kernel) const noexcept {
    return target(kernel).lanes;
  }

  std::int64_t size(const Tunable& tunable) const {
    return tuning_ != nullptr && tuning_->size ? tuning_->size(tunable) : tunable.usual;
  }

  // How many workers repay their start on a job that would take one thread about this long.
  int workers_for(std::int64_t nanoseconds) const noexcept {
    if (tuning_ != nullptr && tuning_->workers != 0) return tuning_->workers;
    return static_cast<int>(std::clamp<std::int64_t>(nanoseconds / kNanosecondsPerWorker, 1, threads_));
  }

  // Runs every task of `plan` on the chosen build of `kernel`. Every kind of plan has a `describe`, which prints it.
  template <class Plan>
  void run(const Kernel<Plan>& kernel, const Plan& plan, const Work& work) const {
    if (trace_ != nullptr) [[unlikely]] {
      record(kernel.name, target(kernel).isa, work, trace_->record_plans ? describe(plan) : "");
    }
    const KernelFunction<Plan> function = build(kernel);
    parallel_for(work, [&](std::int64_t task, float* scratch) { function(plan, task, scratch); });
  }

  // Calls `body(task, scratch)` for every task. All memory is allocated before the first task starts. If a task
  // throws or the stopper says so, tasks that have not started are dropped and the first exception is thrown here.
  template <class Body>
  void parallel_for(const Work& work, const Body& body) const {
    if (work.workers > 1 && work.tasks > 1) {
      spread(work, &body, [](const void* closure, std::int64_t task, float* scratch) {
        (*static_cast<const Body*>(closure))(task, scratch);
      });
      return;
    }
    const Scratch scratch(work.scratch_floats);
    for (std::int64_t task = 0; task < work.tasks; ++task) {
      poll();
      body(task, scratch.data());
    }
  }

  // Throws if the stopper says so. It precedes each task of the calling thread, and a long loop outside any task calls
  // it itself. The first time it asks nothing, so that a tiny call pays nothing.
  void poll() const {
    if (stopper_ != nullptr && std::exchange(has_begun_, true)) stop_if_asked();
  }

 private:
  // A sleeping thread takes 20 to 40 us to join in, and waking it costs the caller 5 us (Zen 3, virtual).
  static constexpr std::int64_t kNanosecondsPerWorker = 20'000;

  using TaskFunction = void (*)(const void* closure, std::int64_t task, float* scratch);
  void spread(const Work& work, const void* closure, TaskFunction function) const;
  void stop_if_asked() const;
  void record(const char* kernel_name, Isa build, const Work& work, const std::string& plan) const;

  FloatMode mode_;
  std::size_t target_;  // In kTargets.
  int threads_;
  Executor* executor_;
  Trace* trace_;
  const detail::Tuning* tuning_;
  Stopper* stopper_;
  Fused fused_;
  mutable bool has_begun_ = false;
};

// The frame of every operation that computes: `body(call)`, with a failed allocation reported as an Error.
template <class Body>
decltype(auto) with_call(const Options& options, Fused fused, const Body& body) {
  try {
    const Call call(options, fused);
    return body(call);
  } catch (const std::bad_alloc&) {
    refuse(ErrorCode::out_of_memory, "out of memory: the call's working memory could not be allocated");
  }
}

template <class Body>
decltype(auto) with_call(const Options& options, const Body& body) {
  return with_call(options, Fused::no, body);
}

}  // namespace samebits::fast
