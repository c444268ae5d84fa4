#pragma once

// Python's numbers and sequences as the library's arguments. Each error names the argument.

#include <nanobind/nanobind.h>

#include <string_view>

#include "reference/ops/scalar.hpp"
#include "reference/ops/window.hpp"
#include "samebits/shape.hpp"
#include "samebits/window.hpp"

namespace samebits::python {

namespace nb = nanobind;

[[noreturn]] inline void refuse_type(const char* name, nb::handle value, const char* rule) {
  throw nb::type_error(nb::str("{} is {!r}; it must be {}").format(name, value, rule).c_str());
}

[[noreturn]] inline void refuse_value(const char* name, nb::handle value, const char* rule) {
  throw nb::value_error(nb::str("{} is {!r}; it must be {}").format(name, value, rule).c_str());
}

inline std::string_view to_text(const char* name, nb::handle value) {
  if (!nb::isinstance<nb::str>(value)) refuse_type(name, value, "a string");
  Py_ssize_t length = 0;
  const char* text = PyUnicode_AsUTF8AndSize(value.ptr(), &length);
  if (text == nullptr) nb::raise_python_error();
  return {text, static_cast<std::size_t>(length)};
}

inline bool to_flag(nb::handle value) {
  const int truth = PyObject_IsTrue(value.ptr());
  if (truth < 0) nb::raise_python_error();
  return truth != 0;
}

inline std::int64_t to_integer(const char* name, nb::handle value, const char* rule = "an integer") {
  if (PyBool_Check(value.ptr())) refuse_type(name, value, rule);
  int overflow = 0;
  const std::int64_t number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow != 0) refuse_value(name, value, "small enough for 64 bits");
  if (number == -1 && PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    refuse_type(name, value, rule);
  }
  return number;
}

// Rounds to nearest, whatever mode the caller has set.
inline float to_float(const char* name, nb::handle value) {
  double wide = 0;
  if (!nb::try_cast(value, wide)) refuse_type(name, value, "a number");
  const reference::DefaultFloatMode mode;
  // Volatile, so that the conversion happens while the mode holds.
  const volatile double source = wide;
  const volatile auto narrow = static_cast<float>(source);
  return narrow;
}

// An integer, or a sequence of them.
inline Dims to_dims(const char* name, nb::handle value) {
  constexpr const char* kRule = "an integer or a sequence of integers";
  const Py_ssize_t length = PySequence_Check(value.ptr()) != 0 ? PySequence_Size(value.ptr()) : -1;
  if (length < 0) {
    PyErr_Clear();
    return {to_integer(name, value, kRule)};
  }
  if (length > static_cast<Py_ssize_t>(kMaxRank)) {
    throw nb::value_error(nb::str("{} has {} entries; it may have {}").format(name, length, kMaxRank).c_str());
  }
  if (nb::isinstance<nb::str>(value)) refuse_type(name, value, kRule);
  Dims dims;
  for (Py_ssize_t index = 0; index < length; ++index) dims.push_back(to_integer(name, nb::object(value[index]), kRule));
  return dims;
}

inline Size2 to_size2(const char* name, nb::handle value) {
  const Dims dims = to_dims(name, value);
  if (dims.size() != 1 && dims.size() != 2) refuse_value(name, value, "one integer or (height, width)");
  return {dims[0], dims[dims.size() - 1]};
}

inline Padding to_padding(nb::handle value) {
  const Dims dims = to_dims("padding", value);
  if (dims.size() == 4) return {dims[0], dims[1], dims[2], dims[3]};
  if (dims.size() != 1 && dims.size() != 2) {
    refuse_value("padding", value, "one integer, (height, width) or (top, left, bottom, right)");
  }
  return {dims[0], dims[dims.size() - 1]};
}

inline ConvWindow to_conv_window(nb::handle stride, nb::handle padding, nb::handle dilation, nb::handle groups) {
  return {to_size2("stride", stride), to_padding(padding), to_size2("dilation", dilation),
          to_integer("groups", groups)};
}

// As in PyTorch, a stride of None or of no entries is the kernel.
inline PoolWindow to_pool_window(nb::handle kernel, nb::handle stride, nb::handle padding, Size2 dilation,
                                 nb::handle ceil_mode) {
  PoolWindow window{to_size2("kernel_size", kernel), std::nullopt, to_padding(padding), dilation, to_flag(ceil_mode)};
  if (!stride.is_none() && !to_dims("stride", stride).empty()) window.stride = to_size2("stride", stride);
  return window;
}

inline reference::Window plain_window(const PoolWindow& window) {
  const Size2 stride = window.stride.value_or(window.kernel);
  return {{window.kernel.height, stride.height, window.dilation.height, window.padding.top, window.padding.bottom},
          {window.kernel.width, stride.width, window.dilation.width, window.padding.left, window.padding.right},
          window.ceil_mode};
}

inline reference::Window plain_window(const ConvWindow& window, Size2 kernel = 1) {
  return plain_window(PoolWindow{kernel, window.stride, window.padding, window.dilation});
}

}  // namespace samebits::python
