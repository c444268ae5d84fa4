#include "fast/runtime/executors.hpp"

#include "fast/runtime/thread_pool.hpp"

#if SAMEBITS_USE_TBB
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <atomic>
#include <exception>
#endif

namespace samebits::fast {

#if SAMEBITS_USE_TBB
namespace {

// A forked child has none of oneTBB's threads, and may have copied its locks while they were held.
std::atomic<bool> forked{false};
[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] { forked.store(true); });

// Whether this thread is in one of oneTBB's arenas, or the program has limited oneTBB. Neither question starts it.
bool caller_uses_tbb() {
  using Control = tbb::global_control;
  return tbb::this_task_arena::current_thread_index() != tbb::task_arena::not_initialized ||
         static_cast<int>(Control::active_value(Control::max_allowed_parallelism)) != tbb::info::default_concurrency();
}

void run_on_tbb(int count, const std::function<void(int)>& worker) noexcept {
  try {
    // Isolated, so that this thread takes up none of the caller's own tasks while it waits, and so that the
    // cancellation of a surrounding parallel region does not reach in.
    tbb::this_task_arena::isolate([&] {
      tbb::task_group_context context(tbb::task_group_context::isolated);
      tbb::parallel_for(0, count, worker, tbb::simple_partitioner(), context);
    });
  } catch (const std::exception&) {
    // No thread or no memory was to be had. Workers never throw, and the caller finishes the job alone.
  }
}

}  // namespace
#endif

// A program that uses oneTBB gets its threads, arenas and limits. Any other gets the library's pool, because oneTBB
// ends the process when one of its workers fails to start another.
void run_on_own_threads(int count, const std::function<void(int)>& worker) noexcept {
#if SAMEBITS_USE_TBB
  if (!forked.load() && caller_uses_tbb()) return run_on_tbb(count, worker);
#endif
  run_on_pool(count, worker);
}

}  // namespace samebits::fast
