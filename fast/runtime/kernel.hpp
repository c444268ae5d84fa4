#pragma once

#include <cstdint>

#include "samebits/options.hpp"

namespace samebits::fast {

// A kernel computes one task of a planned job. It does not allocate, throw or start threads.
// `scratch` is aligned to 64 bytes and belongs to the worker: it holds what that worker's last task of the job left.
template <class Job>
using KernelFunction = void (*)(const Job& job, std::int64_t task, float* scratch);

// A kernel's builds. Only the kernel table defines these, so a kernel that is not listed there cannot be run.
template <class Job>
struct Kernel {
  const char* name;
  KernelFunction<Job> portable;
  KernelFunction<Job> avx2 = nullptr;
  KernelFunction<Job> avx512 = nullptr;  // Only for a kernel that it makes faster.
};

// The row of the kernel table for this build of a kernel.
const KernelVariant& kernel_variant(std::string_view name, Isa isa);

}  // namespace samebits::fast

// Declares one entry of a directory's `kernels.inc`, inside namespace samebits::fast. An entry whose fourth
// argument is `avx512` has that build too.
#define SAMEBITS_DECLARE_KERNEL(operation, name, Job, ...)                                       \
  struct Job;                                                                                    \
  namespace portable {                                                                           \
  void name(const Job& job, std::int64_t task, float* scratch);                                  \
  }                                                                                              \
  namespace avx2 {                                                                               \
  void name(const Job& job, std::int64_t task, float* scratch);                                  \
  }                                                                                              \
  __VA_OPT__(namespace avx512 { void name(const Job& job, std::int64_t task, float* scratch); }) \
  namespace kernels {                                                                            \
  extern const Kernel<Job> name;                                                                 \
  }
