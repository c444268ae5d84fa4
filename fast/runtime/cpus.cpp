#include "fast/runtime/cpus.hpp"

#include <algorithm>
#include <numeric>

#include "fast/runtime/openmp.hpp"

#if defined(__linux__)
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#endif

namespace samebits::fast {
namespace {

std::vector<int> all_cpus() {
  std::vector<int> cpus(std::max(std::thread::hardware_concurrency(), 1U));
  std::iota(cpus.begin(), cpus.end(), 0);
  return cpus;
}

#if defined(__linux__)
constexpr int kMostCpus = 8192;  // Linux's own limit.
using Mask = std::array<cpu_set_t, kMostCpus / CPU_SETSIZE>;

void add_affinity(pid_t thread, Mask& mask) {
  Mask own{};
  if (sched_getaffinity(thread, sizeof own, own.data()) == 0)
    CPU_OR_S(sizeof mask, mask.data(), mask.data(), own.data());
}

// An OpenMP runtime makes its list of places from the process's affinity, before it binds any thread to one of them.
void add_openmp_places(void* library, Mask& mask) {
  const auto place_count = reinterpret_cast<int (*)()>(dlsym(library, "omp_get_num_places"));
  const auto cpu_count = reinterpret_cast<int (*)(int)>(dlsym(library, "omp_get_place_num_procs"));
  const auto list_cpus = reinterpret_cast<void (*)(int, int*)>(dlsym(library, "omp_get_place_proc_ids"));
  if (place_count == nullptr || cpu_count == nullptr || list_cpus == nullptr) return;
  for (int place = 0; place < place_count(); ++place) {
    std::vector<int> cpus(cpu_count(place));
    list_cpus(place, cpus.data());
    for (const int cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
  }
}

Mask mask_of(const std::vector<int>& cpus, int avoided = kNoCpu) {
  Mask mask{};
  for (const int cpu : cpus) {
    if (cpu != avoided || cpus.size() == 1) CPU_SET_S(cpu, sizeof mask, mask.data());
  }
  return mask;
}

// A refusal costs only speed.
void set_affinity(std::thread& thread, const Mask& mask) {
  pthread_setaffinity_np(thread.native_handle(), sizeof mask, mask.data());
}

bool openmp_may_bind() {
  return std::ranges::any_of(std::array{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"},
                             [](const char* name) { return std::getenv(name) != nullptr; });
}

#endif

}  // namespace

#if defined(__linux__)
std::vector<int> process_cpus() {
  Mask mask{};
  add_affinity(0, mask);
  add_affinity(getpid(), mask);
  if (openmp_may_bind()) {
    for (void* runtime : loaded_openmp_runtimes()) add_openmp_places(runtime, mask);
  }
  std::vector<int> cpus;
  for (int cpu = 0; std::ssize(cpus) < CPU_COUNT_S(sizeof mask, mask.data()); ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  }
  return cpus.empty() ? all_cpus() : cpus;
}

void allow_cpus(std::thread& thread, const std::vector<int>& cpus) noexcept { set_affinity(thread, mask_of(cpus)); }

int current_cpu() noexcept { return sched_getcpu(); }

bool avoid_cpu(std::thread& thread, const std::vector<int>& cpus, int before, int now) noexcept {
  Mask mask{};
  pthread_getaffinity_np(thread.native_handle(), sizeof mask, mask.data());
  if (!CPU_EQUAL_S(sizeof mask, mask.data(), mask_of(cpus, before).data())) return false;
  set_affinity(thread, mask_of(cpus, now));
  return true;
}
#else
std::vector<int> process_cpus() { return all_cpus(); }
void allow_cpus(std::thread&, const std::vector<int>&) noexcept {}
int current_cpu() noexcept { return kNoCpu; }
bool avoid_cpu(std::thread&, const std::vector<int>&, int, int) noexcept { return false; }
#endif

}  // namespace samebits::fast
