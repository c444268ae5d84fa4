#pragma once

#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace samebits::fast {

// The numbers of the CPUs that this process may use, ascending and never empty. One thread's affinity does not tell
// them: a caller may have bound its own thread to one core, and OpenMP binds even the main thread.
std::vector<int> process_cpus();

// Lets `thread` run on all of `cpus`, whatever the thread that started it is bound to.
void allow_cpus(std::thread& thread, const std::vector<int>& cpus) noexcept;

inline constexpr int kNoCpu = -1;

// The CPU that this thread is running on, or kNoCpu.
int current_cpu() noexcept;

// For a thread that was allowed all of `cpus` but `before`: allows it all but `now` instead, or all if there is just
// one. False, with nothing done, if someone else has bound the thread since then.
bool avoid_cpu(std::thread& thread, const std::vector<int>& cpus, int before, int now) noexcept;

// How many CPUs' worth of time the process's control groups allow, rounded up; nothing if they set no limit.
// `root` goes before every path that is read.
std::optional<int> cpu_quota(const std::string& root = "");

}  // namespace samebits::fast
