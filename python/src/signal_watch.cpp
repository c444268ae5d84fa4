#include "python/src/signal_watch.hpp"

#include <nanobind/nanobind.h>
#include <pthread.h>

#include "reference/ops/scalar.hpp"

namespace samebits::python {
namespace {

namespace nb = nanobind;

// Getting the GIL from a busy thread takes 5 ms, during which this thread computes nothing.
constexpr std::chrono::milliseconds kBetweenLooks{100};

// Python runs handlers on no other. Nor may another ask for the GIL here: at exit that ends a daemon thread on the
// spot, while its workers still read from its stack.
unsigned long main_thread = 0;

}  // namespace

void SignalWatch::find_main_thread() {
  main_thread = nb::cast<unsigned long>(nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  pthread_atfork(nullptr, nullptr, [] { main_thread = PyThread_get_thread_ident(); });
}

bool SignalWatch::should_stop() {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_look_) return false;
  const bool is_first = next_look_ == std::chrono::steady_clock::time_point{};
  next_look_ = now + kBetweenLooks;
  if (is_first || PyThread_get_thread_ident() != main_thread) return false;
  const nb::gil_scoped_acquire held;
  const reference::DefaultFloatMode restored;  // A handler may change the mode.
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  return false;
}

}  // namespace samebits::python
