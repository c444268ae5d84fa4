#include "python/src/torch_threads.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>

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
  thread_number = reinterpret_cast<Query>(dlsym(handle, "omp_get_thread_num"));
  team_size = reinterpret_cast<Query>(dlsym(handle, "omp_get_num_threads"));
  if (thread_number != nullptr && team_size != nullptr) {
    parallel = reinterpret_cast<Parallel>(dlsym(handle, "GOMP_parallel"));
  }
}

bool TorchThreads::usable() noexcept { return parallel != nullptr && !forked.load(); }

void TorchThreads::run(int count, const std::function<void(int)>& task) {
  Job job{count, task};
  parallel(run_share, &job, static_cast<unsigned>(team_), 0);
}

}  // namespace samebits::python
