// Turns the rows of every family's `kernels.inc` into the kernels that a Call runs, and into `kernel_table()`.
// CMake writes kernel_rows.inc, which includes them all.

#include <algorithm>

#include "fast/runtime/kernel.hpp"

namespace samebits::fast {

#define SAMEBITS_BUILD(target, lanes, registers, name, widest) \
  target_index(Isa::target) <= target_index(Isa::widest) ? &target::name : nullptr,
#define SAMEBITS_KERNEL(operation, name, Plan, widest)   \
  SAMEBITS_DECLARE_KERNEL(operation, name, Plan, widest) \
  constinit const Kernel<Plan> kernels::name{            \
      #name, target_index(Isa::widest), {SAMEBITS_FOR_EACH_TARGET(SAMEBITS_BUILD, name, widest)}};
#include "kernel_rows.inc"
#undef SAMEBITS_KERNEL

namespace {

constexpr KernelVariant kWidestBuilds[] = {
#define SAMEBITS_KERNEL(operation, name, Plan, widest) {#operation, #name, Isa::widest},
#include "kernel_rows.inc"
#undef SAMEBITS_KERNEL
};

struct Table {
  std::array<KernelVariant, std::size(kWidestBuilds) * kTargets.size()> rows{};
  std::size_t count = 0;
};

constexpr Table kTable = [] {
  Table table;
  for (const KernelVariant& kernel : kWidestBuilds) {
    for (std::size_t target = target_index(kernel.isa) + 1; target-- > 0;) {
      table.rows[table.count++] = {kernel.operation, kernel.name, kTargets[target].isa};
    }
  }
  return table;
}();

}  // namespace

const KernelVariant& kernel_variant(std::string_view name, Isa isa) {
  return *std::find_if(kTable.rows.begin(), kTable.rows.end(),
                       [&](const KernelVariant& row) { return row.name == name && row.isa == isa; });
}

}  // namespace samebits::fast

std::span<const samebits::KernelVariant> samebits::kernel_table() noexcept {
  return {fast::kTable.rows.data(), fast::kTable.count};
}
