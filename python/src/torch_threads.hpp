#pragma once

#include <string>

#include "samebits/options.hpp"

namespace samebits::python {

// Runs our tasks on PyTorch's OpenMP threads. Those spin for a while after each of PyTorch's operations, so threads of
// our own would have to take the cores from them.
class TorchThreads final : public Executor {
 public:
  // Looks for the OpenMP runtime that this loaded library calls.
  static void find_runtime(const std::string& library);
  // False without a runtime; in a forked child, where GNU OpenMP would wait for its parent's threads for ever; and once
  // the system has had no room for this thread's team.
  static bool usable() noexcept;

  // `team` is PyTorch's thread count. A team of another size would make the runtime end or start threads.
  explicit TorchThreads(int team = 1) noexcept : team_(team) {}

  void run(int count, const std::function<void(int)>& task) override;

 private:
  int team_;
};

}  // namespace samebits::python
