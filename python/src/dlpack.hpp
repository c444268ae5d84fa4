#pragma once

// The parts of DLPack 1's C interface that nanobind does not declare. Through them a tensor is read or made in a tenth
// of the time that `__dlpack__` takes.

#include <nanobind/ndarray.h>

#include <cstdint>

namespace samebits::python::dlpack {

using Tensor = nanobind::dlpack::dltensor;

inline constexpr std::uint32_t kMajorVersion = 1;

struct Version {
  std::uint32_t major = kMajorVersion;
  std::uint32_t minor = 0;
};

// DLManagedTensorVersioned.
struct ManagedTensor {
  Version version;
  void* context = nullptr;
  void (*deleter)(ManagedTensor*) = nullptr;
  std::uint64_t flags = 0;
  Tensor tensor;
};

// DLPackExchangeAPI. Each function returns 0, or else sets a Python error.
struct Exchange {
  Version version;
  const void* previous_version;
  const void* allocate;
  const void* managed_from_object;
  int (*object_from_managed)(ManagedTensor* managed, void** object);
  int (*view_of_object)(void* object, Tensor* view);
};

}  // namespace samebits::python::dlpack
