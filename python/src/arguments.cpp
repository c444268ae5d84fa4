#include "python/src/arguments.hpp"

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <string>

#include "reference/ops/scalar.hpp"

namespace samebits::python {
namespace {

using operations::AttributeInfo;
using operations::AttributeType;

nb::str complaint(std::string_view name, nb::handle value, std::string_view rule) {
  return nb::str("{} is {!r}; it must be {}").format(name, value, rule);
}

[[noreturn]] void refuse_type(std::string_view name, nb::handle value, std::string_view rule) {
  throw nb::type_error(complaint(name, value, rule).c_str());
}

ScaleFactors to_factors(std::string_view name, nb::handle value) {
  constexpr std::string_view kRule = "a number, or a sequence of up to three";
  ScaleFactors factors;
  for (const nb::handle number : PySequence_Check(value.ptr()) != 0 ? nb::tuple(value) : nb::make_tuple(value)) {
    if (factors.count == factors.values.size()) refuse_value(name, value, kRule);
    if (!nb::try_cast(number, factors.values[factors.count++])) refuse_type(name, value, kRule);
  }
  return factors;
}

std::uint64_t to_seed(std::string_view name, nb::handle value) {
  const nb::object whole = nb::steal(PyBool_Check(value.ptr()) ? nullptr : PyNumber_Index(value.ptr()));
  PyErr_Clear();
  if (!whole.is_valid()) refuse_type(name, value, "an integer");
  std::uint64_t seed = 0;
  if (!nb::try_cast(whole, seed)) refuse_value(name, value, "from 0 to 2**64 - 1");
  return seed;
}

operations::Word to_word(const AttributeInfo& attribute, nb::handle value) {
  const auto found = std::ranges::find(attribute.words, to_text(attribute.name, value));
  if (found != attribute.words.end()) return {static_cast<std::size_t>(found - attribute.words.begin())};
  std::string rule;
  for (const std::string_view word : attribute.words) rule += (rule.empty() ? "'" : " or '") + std::string(word) + "'";
  refuse_value(attribute.name, value, attribute.type == AttributeType::choice ? rule : rule + " or integers");
}

// As in PyTorch, a size of no entries is left out too.
bool is_left_out(const AttributeInfo& attribute, nb::handle value) {
  if (attribute.if_absent.empty()) return false;
  return value.is_none() || (attribute.type == AttributeType::size && to_dims(attribute.name, value).empty());
}

}  // namespace

void refuse_value(std::string_view name, nb::handle value, std::string_view rule) {
  throw nb::value_error(complaint(name, value, rule).c_str());
}

std::string_view to_text(std::string_view name, nb::handle value) {
  if (!nb::isinstance<nb::str>(value)) refuse_type(name, value, "a string");
  Py_ssize_t length = 0;
  const char* text = PyUnicode_AsUTF8AndSize(value.ptr(), &length);
  if (text == nullptr) nb::raise_python_error();
  return {text, static_cast<std::size_t>(length)};
}

float to_float(std::string_view name, nb::handle value) {
  double wide = 0;
  if (!nb::try_cast(value, wide)) refuse_type(name, value, "a number");
  const reference::DefaultFloatMode mode;
  // Volatile, so that the conversion happens while the mode holds.
  const volatile double source = wide;
  const volatile auto narrow = static_cast<float>(source);
  return narrow;
}

bool to_flag(nb::handle value) {
  const int truth = PyObject_IsTrue(value.ptr());
  if (truth < 0) nb::raise_python_error();
  return truth != 0;
}

std::int64_t to_integer(std::string_view name, nb::handle value, std::string_view rule) {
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

Dims to_dims(std::string_view name, nb::handle value) {
  constexpr std::string_view kRule = "an integer or a sequence of integers";
  const bool is_tuple = PyTuple_Check(value.ptr());
  const Py_ssize_t length = is_tuple || PySequence_Check(value.ptr()) != 0 ? PySequence_Size(value.ptr()) : -1;
  if (length > static_cast<Py_ssize_t>(kMaxRank)) {
    throw nb::value_error(nb::str("{} has {} entries; it may have {}").format(name, length, kMaxRank).c_str());
  }
  if (nb::isinstance<nb::str>(value)) refuse_type(name, value, kRule);
  Dims dims;
  if (length < 0) {
    PyErr_Clear();
    dims.push_back(to_integer(name, value, kRule));
  }
  for (Py_ssize_t index = 0; index < length; ++index) {
    const nb::object entry = is_tuple ? nb::borrow(PyTuple_GET_ITEM(value.ptr(), index)) : nb::object(value[index]);
    dims.push_back(to_integer(name, entry, kRule));
  }
  return dims;
}

Size2 to_size2(std::string_view name, nb::handle value) {
  if (PyLong_CheckExact(value.ptr())) return to_integer(name, value);
  const Dims dims = to_dims(name, value);
  if (dims.size() != 1 && dims.size() != 2) refuse_value(name, value, "one integer or (height, width)");
  return {dims[0], dims[dims.size() - 1]};
}

Padding to_padding(std::string_view name, nb::handle value) {
  if (PyLong_CheckExact(value.ptr())) return to_integer(name, value);
  const Dims dims = to_dims(name, value);
  if (dims.size() == 4) return {dims[0], dims[1], dims[2], dims[3]};
  if (dims.size() != 1 && dims.size() != 2) {
    refuse_value(name, value, "one integer, (height, width) or (top, left, bottom, right)");
  }
  return {dims[0], dims[dims.size() - 1]};
}

void read_attribute(const AttributeInfo& attribute, nb::handle value, operations::Value& target) {
  if (is_left_out(attribute, value)) return;
  const std::string_view name = attribute.name;
  const bool is_word = !attribute.words.empty() && nb::isinstance<nb::str>(value);
  switch (is_word ? AttributeType::choice : attribute.type) {
    case AttributeType::flag:
      target = to_flag(value);
      break;
    case AttributeType::integer:
      target = to_integer(name, value);
      break;
    case AttributeType::seed:
      target = to_seed(name, value);
      break;
    case AttributeType::real:
      target = to_float(name, value);
      break;
    case AttributeType::list:
      target = to_dims(name, value);
      break;
    case AttributeType::size:
      target = to_size2(name, value);
      break;
    case AttributeType::padding:
      target = to_padding(name, value);
      break;
    case AttributeType::factors:
      target = to_factors(name, value);
      break;
    case AttributeType::choice:
      target = to_word(attribute, value);
      break;
  }
}

}  // namespace samebits::python
