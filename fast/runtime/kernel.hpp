#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "fast/runtime/targets.hpp"

namespace samebits::fast {

// A kernel computes one task of a plan. It does not allocate, throw or start threads.
// `scratch` is aligned to 64 bytes and belongs to the worker: it holds what that worker's last task of the plan left.
template <class Plan>
using KernelFunction = void (*)(const Plan& plan, std::int64_t task, float* scratch);

// Only the kernel table defines these, so a kernel that is not listed there cannot be run.
template <class Plan>
struct Kernel {
  const char* name;
  std::size_t widest;  // The last of kTargets that it is built for. A wider CPU runs that build.
  std::array<KernelFunction<Plan>, kTargets.size()> builds;
};

// The row of the kernel table for this build of a kernel.
const KernelVariant& kernel_variant(std::string_view name, Isa isa);

}  // namespace samebits::fast

#define SAMEBITS_DECLARE_BUILD(target, lanes, registers, name, Plan) \
  namespace target {                                                 \
  void name(const Plan& plan, std::int64_t task, float* scratch);    \
  }

// A family lists its kernels in its `kernels.inc`, as `SAMEBITS_KERNEL(operation, name, Plan, widest target)`. Its plan
// header includes that file inside namespace samebits::fast, with SAMEBITS_KERNEL defined as this.
#define SAMEBITS_DECLARE_KERNEL(operation, name, Plan, widest) \
  struct Plan;                                                 \
  SAMEBITS_FOR_EACH_TARGET(SAMEBITS_DECLARE_BUILD, name, Plan) \
  namespace kernels {                                          \
  extern const Kernel<Plan> name;                              \
  }
