#include "fast/runtime/executors.hpp"

#include <pthread.h>

#include <atomic>
#include <exception>
#include <thread>
#include <vector>

#if SAMEBITS_USE_TBB
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#endif

namespace samebits::fast {
namespace {

void run_on_new_threads(int count, const std::function<void(int)>& worker) {
  std::vector<std::jthread> threads;
  threads.reserve(static_cast<std::size_t>(count));
  for (int index = 1; index < count; ++index) threads.emplace_back(std::cref(worker), index);
  worker(0);
}

#if SAMEBITS_USE_TBB
// A forked child has none of oneTBB's threads, and may have copied its locks while they were held.
std::atomic<bool> forked{false};
[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] { forked.store(true); });

void run_on_tbb(int count, const std::function<void(int)>& worker) {
  // Isolated, so that this thread takes up none of the caller's own tasks while it waits, and so that the
  // cancellation of a surrounding parallel region does not reach in.
  tbb::this_task_arena::isolate([&] {
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::parallel_for(0, count, worker, tbb::simple_partitioner(), context);
  });
}
#endif

}  // namespace

void run_on_own_threads(int count, const std::function<void(int)>& worker) noexcept {
  try {
#if SAMEBITS_USE_TBB
    if (!forked.load()) return run_on_tbb(count, worker);
#endif
    run_on_new_threads(count, worker);
  } catch (const std::exception&) {
    // No thread or no memory was to be had. Workers never throw, and the caller finishes the job alone.
  }
}

}  // namespace samebits::fast
