#include "python/src/torch_threads.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>
#include <vector>

#include "fast/runtime/openmp.hpp"

namespace samebits::python {
namespace {

// What GCC compiles `#pragma omp parallel` to. LLVM's and Intel's runtimes offer it too.
using Parallel = void (*)(void (*body)(void*), void* data, unsigned threads, unsigned flags);
using Query = int (*)();

Parallel parallel = nullptr;
Query thread_number = nullptr;
Query team_size = nullptr;

std::atomic<bool> forked{false};
[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] { forked.store(true); });

#if defined(__linux__)
long kernel_id() { return syscall(SYS_gettid); }

// Linux counts a thread against the limits for a moment after it has been joined. A debugger can make that much longer.
void wait_until_gone(long id) {
  for (int look = 0; look < 1000 && syscall(SYS_tgkill, getpid(), id, 0) == 0; ++look) {
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
}
#else
long kernel_id() { return 0; }
void wait_until_gone(long) {}
#endif

// OpenMP keeps a team for each calling thread.
thread_local int started_team = 1;
thread_local bool was_refused = false;

// OpenMP ends the process if it cannot start a thread, so plain threads try first whether there is room for this many.
bool can_start(int count) noexcept {
  std::mutex gate;
  std::vector<std::thread> threads;
  std::vector<long> ids;
  try {
    const std::lock_guard closed(gate);
    ids.resize(count);
    for (long& id : ids) {
      threads.emplace_back([&gate, &id] {
        id = kernel_id();
        const std::lock_guard opened(gate);
      });
    }
  } catch (const std::exception&) {
    // The count of threads tells.
  }
  for (std::size_t at = 0; at < threads.size(); ++at) {
    threads[at].join();
    wait_until_gone(ids[at]);
  }
  return std::ssize(threads) == count;
}

template <class Function>
Function find(void* library, const char* name) {
  return reinterpret_cast<Function>(dlsym(library, name));
}

// PyTorch calls the runtime whose thread count it reports. Looking starts no thread, and leaves the count as it was.
bool is_called_by(void* torch, void* runtime) {
  const auto torch_count = find<Query>(torch, "_ZN2at15get_num_threadsEv");  // at::get_num_threads()
  const auto get_count = find<Query>(runtime, "omp_get_max_threads");
  const auto set_count = find<void (*)(int)>(runtime, "omp_set_num_threads");
  if (torch_count == nullptr || get_count == nullptr || set_count == nullptr) return false;
  const int other_count = torch_count() + 1;
  const int own_count = get_count();
  set_count(other_count);
  const bool follows = torch_count() == other_count;
  set_count(own_count);
  return follows;
}

struct Job {
  int count;
  const std::function<void(int)>& task;
};

void run_share(void* data) {
  const Job& job = *static_cast<const Job*>(data);
  for (int index = thread_number(); index < job.count; index += team_size()) job.task(index);
}

}  // namespace

void TorchThreads::find_runtime(const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return;
  // A preloaded runtime stands in for the linked one only if the versions of its symbols fit, so each is tried.
  std::vector<void*> runtimes = fast::loaded_openmp_runtimes();
  runtimes.insert(runtimes.begin(), {RTLD_DEFAULT, handle});
  for (void* runtime : runtimes) {
    if (!is_called_by(handle, runtime)) continue;
    thread_number = find<Query>(runtime, "omp_get_thread_num");
    team_size = find<Query>(runtime, "omp_get_num_threads");
    if (thread_number != nullptr && team_size != nullptr) parallel = find<Parallel>(runtime, "GOMP_parallel");
    return;
  }
}

bool TorchThreads::usable() noexcept { return parallel != nullptr && !forked.load() && !was_refused; }

void TorchThreads::run(int count, const std::function<void(int)>& task) {
  if (team_ > started_team && !was_refused) was_refused = !can_start(team_ - started_team);
  if (was_refused) {
    for (int index = 0; index < count; ++index) task(index);
    return;
  }
  started_team = team_;
  Job job{count, task};
  parallel(run_share, &job, static_cast<unsigned>(team_), 0);
}

}  // namespace samebits::python
