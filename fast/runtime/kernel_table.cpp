#include <algorithm>

#include "fast/runtime/kernel.hpp"

#if defined(__x86_64__)
#define SAMEBITS_AVX2_FUNCTION(name) avx2::name
#define SAMEBITS_AVX2_ROW(operation, name) KernelVariant{#operation, #name, Isa::avx2},
#else
#define SAMEBITS_AVX2_FUNCTION(name) nullptr
#define SAMEBITS_AVX2_ROW(operation, name)
#endif

namespace samebits::fast {

#define SAMEBITS_KERNEL(operation, name, Job)   \
  SAMEBITS_DECLARE_KERNEL(operation, name, Job) \
  constinit const Kernel<Job> kernels::name{#name, portable::name, SAMEBITS_AVX2_FUNCTION(name)};
#include "fast/runtime/kernel_list.inc"
#undef SAMEBITS_KERNEL

namespace {

constexpr KernelVariant kTable[] = {
#define SAMEBITS_KERNEL(operation, name, Job) \
  SAMEBITS_AVX2_ROW(operation, name) KernelVariant{#operation, #name, Isa::portable},
#include "fast/runtime/kernel_list.inc"
#undef SAMEBITS_KERNEL
};

}  // namespace

const KernelVariant& kernel_variant(std::string_view name, Isa isa) {
  return *std::find_if(std::begin(kTable), std::end(kTable),
                       [&](const KernelVariant& row) { return row.name == name && row.isa == isa; });
}

}  // namespace samebits::fast

std::span<const samebits::KernelVariant> samebits::kernel_table() noexcept { return fast::kTable; }
