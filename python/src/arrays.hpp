#pragma once

// NumPy arrays and PyTorch tensors as the library's views. All but `view`, `shape` and `plain` need the GIL.

#include <nanobind/nanobind.h>

#include <cstdint>
#include <optional>

#include "python/src/signal_watch.hpp"
#include "python/src/torch_threads.hpp"
#include "reference/ops/heartbeat.hpp"
#include "reference/ops/tensor.hpp"
#include "samebits/options.hpp"
#include "samebits/tensor.hpp"

namespace samebits::python {

namespace nb = nanobind;

// How one call runs, and what kind of array it returns.
class Run {
 public:
  // Results are of the kind of `first_array`. `threads` and `isa` are the caller's arguments, None included.
  Run(nb::handle first_array, nb::handle threads, nb::handle isa);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  Options options;
  bool returns_tensors;
  bool on_reference;  // `isa` was `reference_marker()`.

 private:
  TorchThreads torch_threads_;
  SignalWatch signals_;
  std::optional<reference::Heartbeat> heartbeat_;
};

// What `samebits.reference` passes as `isa`.
nb::handle reference_marker();

// The memory of an array, kept alive and in place for as long as this lives.
struct Memory {
  Memory() = default;
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory() {
    if (buffer.obj != nullptr) PyBuffer_Release(&buffer);
  }

  void* data = nullptr;
  Shape shape;
  Dims byte_strides;
  Py_buffer buffer{};  // NumPy's only.
};

// An argument that is read. It is copied only if it is not row-major and aligned.
template <class Element>
class BasicInput {
 public:
  BasicInput(const Run& run, const char* name, nb::handle array);

  const Shape& shape() const { return memory_.shape; }
  BasicView<const Element> view() const { return {data_, shape()}; }
  reference::TensorOf<Element> plain() const { return {shape().to_vector(), {data_, data_ + element_count(shape())}}; }

 private:
  Memory memory_;
  BasicTensor<Element> copy_;
  const Element* data_;
};

using Input = BasicInput<float>;
using IndexInput = BasicInput<std::int64_t>;

// An argument that may be None.
class OptionalInput {
 public:
  OptionalInput(const Run& run, const char* name, nb::handle array) {
    if (!array.is_none()) input_.emplace(run, name, array);
  }

  std::optional<ConstView> view() const { return input_ ? std::optional(input_->view()) : std::nullopt; }
  std::optional<reference::Tensor> plain() const { return input_ ? std::optional(input_->plain()) : std::nullopt; }

 private:
  std::optional<Input> input_;
};

// A result: the caller's `out`, which must be writable, row-major and of this shape, or else a new array.
template <class Element>
class BasicOutput {
 public:
  BasicOutput(const Run& run, const Shape& shape, nb::handle out = nb::none(), const char* name = "out");

  BasicView<Element> view() const { return {static_cast<Element*>(memory_.data), memory_.shape}; }
  // The array, once it is written. Tells autograd if a tensor of the caller's has changed.
  nb::object finish();

 private:
  nb::object array_;
  Memory memory_;
  bool is_callers_tensor_ = false;
};

using Output = BasicOutput<float>;
using IndexOutput = BasicOutput<std::int64_t>;

template <class Body>
decltype(auto) without_gil(const Body& body) {
  const nb::gil_scoped_release released;
  return body();
}

template <class Element>
nb::object to_array(const Run& run, const reference::TensorOf<Element>& result, nb::handle out = nb::none()) {
  BasicOutput<Element> output(run, result.shape, out);
  std::copy(result.values.begin(), result.values.end(), output.view().data());
  return output.finish();
}

// An operation with one float result: `fast(view)` into an array of `shape()`, or else what `plain()` returns.
template <class ShapeOf, class Fast, class Plain>
nb::object compute(const Run& run, nb::handle out, const ShapeOf& shape, const Fast& fast, const Plain& plain) {
  if (run.on_reference) return to_array(run, without_gil(plain), out);
  Output output(run, shape(), out);
  without_gil([&] { fast(output.view()); });
  return output.finish();
}

}  // namespace samebits::python
