#pragma once

// Python's numbers and sequences as the library's arguments. Each error names the argument.

#include <nanobind/nanobind.h>

#include <string_view>

#include "operations/parameters.hpp"

namespace samebits::python {

namespace nb = nanobind;

[[noreturn]] void refuse_value(std::string_view name, nb::handle value, std::string_view rule);

std::string_view to_text(std::string_view name, nb::handle value);
// Rounds to nearest, whatever mode the caller has set.
float to_float(std::string_view name, nb::handle value);
bool to_flag(nb::handle value);
std::int64_t to_integer(std::string_view name, nb::handle value, std::string_view rule = "an integer");
// An integer, or a sequence of them.
Dims to_dims(std::string_view name, nb::handle value);
Size2 to_size2(std::string_view name, nb::handle value);
Padding to_padding(std::string_view name, nb::handle value);

// Sets `target` to a value of the attribute's type. It is left absent for None, if the attribute may be left out.
void read_attribute(const operations::AttributeInfo& attribute, nb::handle value, operations::Value& target);

}  // namespace samebits::python
