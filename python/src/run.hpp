#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "operations/call.hpp"
#include "python/src/arrays.hpp"
#include "python/src/signal_watch.hpp"
#include "python/src/torch_threads.hpp"
#include "reference/ops/heartbeat.hpp"

namespace samebits::python {

// How one call runs, and what kind of array it returns.
class Run {
 public:
  // Results are of the kind of `first_array`. `threads` and `isa` are the caller's arguments, None included.
  Run(nb::handle first_array, nb::handle threads, nb::handle isa);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  Options options;
  bool returns_tensors;
  operations::Engine engine;

 private:
  TorchThreads torch_threads_;
  SignalWatch signals_;
  std::optional<reference::Heartbeat> heartbeat_;
};

// What `samebits.reference` passes as `isa`.
nb::handle reference_marker();

// A call whose inputs and attributes are the first of some Python arguments, in the order of the operation's row.
struct BoundCall {
  // Throws TypeError unless exactly `others` arguments follow those.
  BoundCall(const operations::Operation& operation, const nb::args& arguments, std::size_t others);

  operations::Call call;
  // An input that is updated in place is opened as its output.
  Array inputs[operations::kMaxInputs];
  Array outputs[operations::kMaxOutputs];
  PyObject* const* rest;  // The other arguments.
};

template <class Body>
decltype(auto) without_gil(const Body& body) {
  const nb::gil_scoped_release released;
  return body();
}

}  // namespace samebits::python
