#pragma once

// What the extension knows of PyTorch. It is found at run time, so one build serves every version, or none.

#include <nanobind/nanobind.h>

#include "operations/tensors.hpp"
#include "python/src/dlpack.hpp"

namespace samebits::python::torch {

namespace nb = nanobind;

// Never imports PyTorch: whoever holds a tensor has done so. The other functions may be called once this was true.
bool is_tensor(nb::handle object);

int thread_count();
// False if SAMEBITS_THREADS is set.
bool sets_our_thread_count();

// Describes an ordinary CPU tensor of this type without running Python code. False for any other, or before 2.10.
bool describe(nb::handle tensor, operations::ElementType type, dlpack::Tensor& view);

// The bytes of its storage from its first element on. Only for a tensor that `describe` takes.
std::int64_t stored_bytes(nb::handle tensor, std::int64_t element_bytes);

// A row-major tensor of at least one element, and where it lies. Null before 2.10.
nb::object new_tensor(operations::ElementType type, const Shape& shape, void*& data);

// Whether autograd would record an operation on it now.
bool is_recorded(nb::handle tensor);

// Tells autograd.
void note_write(nb::handle tensor);

}  // namespace samebits::python::torch
