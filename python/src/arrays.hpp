#pragma once

// NumPy arrays and PyTorch tensors as the library's views. Everything here needs the GIL.

#include <nanobind/nanobind.h>

#include <cstdint>
#include <memory>
#include <string_view>

#include "operations/tensors.hpp"

namespace samebits::python {

namespace nb = nanobind;
using operations::ElementType;

bool is_tensor(nb::handle object);
inline bool is_number(nb::handle object) { return PyFloat_Check(object.ptr()) || PyLong_Check(object.ptr()); }

// The memory of an array, kept alive and in place for as long as this lives.
class Array {
 public:
  Array() noexcept { buffer_.obj = nullptr; }
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() {
    if (buffer_.obj != nullptr) PyBuffer_Release(&buffer_);
  }

  // An argument that is read. It is copied only if its elements are not aligned.
  void open_input(std::string_view name, nb::handle array, ElementType type, operations::AnyConstView& view);
  // A tensor of no axes that holds this value.
  void hold(float number, operations::AnyConstView& view);
  // The caller's array, which must be writable and row-major.
  void open_output(std::string_view name, nb::handle array, ElementType type, operations::AnyView& view);
  // A new tensor, or a new NumPy array.
  void create(bool as_tensor, ElementType type, const Shape& shape, operations::AnyView& view);

  // The library refuses an input that overlaps an output. Python allows a strided one, so that is read from a copy.
  void part_from(const Array& output, operations::AnyConstView& view);

  // The array, once it is written. Tells autograd if a tensor of the caller's has changed.
  nb::object finish();

 private:
  void open(std::string_view name, nb::handle array, bool for_writing);
  bool open_buffer(nb::handle array);
  bool open_plain_tensor(nb::handle tensor);
  bool is_aligned() const;
  bool is_row_major() const;
  // The offsets of its first byte, and past its last, from `data_`. It must have an element.
  std::pair<std::int64_t, std::int64_t> byte_range() const;
  void read_from_copy(operations::AnyConstView& view);

  ElementType type_ = ElementType::float32;
  float number_;
  char* data_ = nullptr;
  Shape shape_;
  Dims byte_strides_;
  Py_buffer buffer_;  // NumPy's only.
  nb::object result_;
  bool is_callers_tensor_ = false;
  std::unique_ptr<operations::AnyTensor> copy_;
};

}  // namespace samebits::python
