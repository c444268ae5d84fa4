#pragma once

#include <nanobind/nanobind.h>

namespace samebits::python {

// For objects that are needed until the process ends, and so must not be released after the interpreter has gone.
inline nanobind::handle keep(nanobind::object object) { return object.release(); }

// A function of samebits/_arrays.py.
inline nanobind::object helper(const char* name) { return nanobind::module_::import_("samebits._arrays").attr(name); }

}  // namespace samebits::python
