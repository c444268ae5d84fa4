#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <optional>
#include <span>

#include "operations/call.hpp"
#include "python/src/arrays.hpp"
#include "python/src/signal_watch.hpp"
#include "python/src/torch_threads.hpp"
#include "reference/ops/heartbeat.hpp"
#include "samebits/error.hpp"

namespace samebits::python {

// How one call runs, and what kind of array it returns.
class Run {
 public:
  // Results are of the kind of `first_array`. `threads` and `isa` are the caller's arguments, None included.
  Run(nb::handle first_array, nb::handle threads, nb::handle isa);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  // If the results are tensors, takes PyTorch's thread count and its threads.
  void share_torch_threads();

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
// What `samebits.torch` passes as `out`, to have an elementwise operation write over its first input.
nb::handle in_place_marker();

using Arguments = std::span<PyObject* const>;

// `count` arrays on the stack. Making all kMost of them would add 50 ns to a call.
template <std::size_t kMost>
class Arrays {
 public:
  explicit Arrays(std::size_t count) noexcept : count_(count) {
    std::uninitialized_default_construct_n(arrays_, count);
  }
  Arrays(const Arrays&) = delete;
  Arrays& operator=(const Arrays&) = delete;
  ~Arrays() { std::destroy_n(arrays_, count_); }

  Array& operator[](std::size_t index) { return arrays_[index]; }

 private:
  std::size_t count_;
  union {
    Array arrays_[kMost];
  };
};

// A call whose inputs and attributes are the first of some Python arguments, in the order of the operation's row.
struct BoundCall {
  // Throws TypeError unless exactly `others` arguments follow those.
  BoundCall(const operations::Operation& operation, Arguments arguments, std::size_t others);

  operations::Call call;
  // An input that is updated in place is opened as its output.
  Arrays<operations::kMaxInputs> inputs;
  Arrays<operations::kMaxOutputs> outputs;
  PyObject* const* rest;  // The other arguments.
};

// Defines `name` as `function(row, arguments)`. It takes Python's own array of arguments, which nanobind would copy.
using RowFunction = nb::object (*)(const operations::Operation& row, Arguments arguments);
void define_for_row(nb::module_& module, const operations::Operation& row, RowFunction function);

// Sets Python's error to stand for one of the library's.
void set_error(const Error& error);

template <class Body>
decltype(auto) without_gil(const Body& body) {
  const nb::gil_scoped_release released;
  return body();
}

}  // namespace samebits::python
