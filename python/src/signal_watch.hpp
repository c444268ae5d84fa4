#pragma once

#include <chrono>

#include "samebits/options.hpp"

namespace samebits::python {

// Lets Python's signal handlers run during one long call. If a handler raises, as Ctrl-C's does, its exception ends the
// call.
class SignalWatch final : public Stopper {
 public:
  // Called once, with the GIL, when the module is imported.
  static void find_main_thread();

  // Called without the GIL. It stops a call only by throwing.
  bool should_stop() override;

 private:
  std::chrono::steady_clock::time_point next_look_{};
};

}  // namespace samebits::python
