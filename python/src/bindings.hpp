#pragma once

#include <nanobind/nanobind.h>

namespace samebits::python {

// Defines a function of Python objects, passed by position, any of which may be None.
template <class... Handles>
void define(nanobind::module_& module, const char* name, nanobind::object (*function)(Handles...)) {
  module.def(name, function, (static_cast<void>(sizeof(Handles)), nanobind::arg().none())...);
}

// Fills `samebits._native.training`.
void bind_training(nanobind::module_& module);

}  // namespace samebits::python
