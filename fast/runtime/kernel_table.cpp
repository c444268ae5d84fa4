#include <algorithm>

#include "fast/runtime/kernel.hpp"

#if defined(__x86_64__)
#define SAMEBITS_ON_X86(...) __VA_ARGS__
#else
#define SAMEBITS_ON_X86(...)
#endif

namespace samebits::fast {

#define SAMEBITS_KERNEL(operation, name, Job, ...)                 \
  SAMEBITS_DECLARE_KERNEL(operation, name, Job, __VA_ARGS__)       \
  constinit const Kernel<Job> kernels::name{#name, portable::name, \
                                            SAMEBITS_ON_X86(avx2::name __VA_OPT__(, avx512::name))};
#include "fast/runtime/kernel_list.inc"
#undef SAMEBITS_KERNEL

namespace {

constexpr KernelVariant kTable[] = {
#define SAMEBITS_KERNEL(operation, name, Job, ...)                                                                   \
  SAMEBITS_ON_X86(__VA_OPT__({#operation, #name, Isa::avx512}, ){#operation, #name, Isa::avx2}, ){#operation, #name, \
                                                                                                  Isa::portable},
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
