#pragma once

#include <nanobind/nanobind.h>

namespace samebits::python {

// Fills `samebits._native.operations` with a function for each row of the table of operations.
void bind_operations(nanobind::module_ module);

// Fills `samebits._native.models` with the model runner.
void bind_models(nanobind::module_ module);

// Gives `samebits._native` the chains of elementwise steps.
void bind_chains(nanobind::module_& module);

void bind_packed_weights(nanobind::module_& module);

// Fills `samebits._native.partials` with the gradients in parts, and their merging.
void bind_partials(nanobind::module_ module);

}  // namespace samebits::python
