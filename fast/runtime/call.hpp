#pragma once

#include <cstdint>
#include <new>

#include "fast/runtime/float_mode.hpp"
#include "fast/runtime/kernel.hpp"
#include "fast/runtime/scratch.hpp"
#include "fast/runtime/validate.hpp"
#include "samebits/options.hpp"

namespace samebits::fast {

// A job, as the threads see it. Tasks must be independent: they run in any order, and at the same time.
struct Work {
  std::int64_t tasks = 1;
  int workers = 1;
  std::int64_t scratch_floats = 0;  // For each worker.
};

// One public call: its resolved options, and the floating-point mode for as long as it lasts.
class Call {
 public:
  explicit Call(const Options& options);

  Isa isa() const noexcept { return isa_; }
  // Floats in a vector of the chosen build of a kernel that has no AVX-512 one, and of any kernel.
  std::int64_t lanes() const noexcept { return isa_ == Isa::portable ? 4 : 8; }
  template <class Job>
  std::int64_t lanes(const Kernel<Job>& kernel) const noexcept {
    return build_of(kernel) == Isa::avx512 ? 16 : lanes();
  }

  // How many workers repay their start on a job that would take one thread about this long.
  int workers_for(std::int64_t nanoseconds) const noexcept {
    return static_cast<int>(std::clamp<std::int64_t>(nanoseconds / kNanosecondsPerWorker, 1, threads_));
  }

  // Runs every task of `job` on the chosen build of `kernel`.
  template <class Job>
  void run(const Kernel<Job>& kernel, const Job& job, const Work& work) const {
    const Isa build = build_of(kernel);
    if (trace_ != nullptr) record(kernel.name, build);
    const KernelFunction<Job> function = build == Isa::avx512 ? kernel.avx512
                                         : build == Isa::avx2 ? kernel.avx2
                                                              : kernel.portable;
    parallel_for(work, [&](std::int64_t task, float* scratch) { function(job, task, scratch); });
  }

  // Calls `body(task, scratch)` for every task. All memory is allocated before the first task starts. If a task
  // throws, tasks that have not started are dropped and the first exception is thrown here.
  template <class Body>
  void parallel_for(const Work& work, const Body& body) const {
    if (work.workers > 1 && work.tasks > 1) {
      spread(work, &body, [](const void* closure, std::int64_t task, float* scratch) {
        (*static_cast<const Body*>(closure))(task, scratch);
      });
      return;
    }
    const Scratch scratch(work.scratch_floats);
    for (std::int64_t task = 0; task < work.tasks; ++task) body(task, scratch.data());
  }

 private:
  // A sleeping oneTBB thread takes 20 to 40 us to join in, and waking it costs the caller 5 us (Zen 3, virtual).
  static constexpr std::int64_t kNanosecondsPerWorker = 20'000;

  using TaskFunction = void (*)(const void* closure, std::int64_t task, float* scratch);
  void spread(const Work& work, const void* closure, TaskFunction function) const;
  void record(const char* kernel_name, Isa build) const;

  template <class Job>
  Isa build_of(const Kernel<Job>& kernel) const noexcept {
    return isa_ == Isa::avx512 && kernel.avx512 == nullptr ? Isa::avx2 : isa_;
  }

  FloatMode mode_;
  Isa isa_;
  int threads_;
  Executor* executor_;
  Trace* trace_;
};

// The frame of every operation that computes: `body(call)`, with a failed allocation reported as an Error.
template <class Body>
decltype(auto) with_call(const Options& options, const Body& body) {
  try {
    const Call call(options);
    return body(call);
  } catch (const std::bad_alloc&) {
    refuse(ErrorCode::out_of_memory, "out of memory: the call's working memory could not be allocated");
  }
}

}  // namespace samebits::fast
