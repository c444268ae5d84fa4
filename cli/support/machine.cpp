#include "cli/support/machine.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <fstream>

#include "cli/support/refusal.hpp"

namespace samebits::cli {

void require_memory(const std::string& what, std::int64_t bytes) { graph::Budget(memory_bytes()).require(what, bytes); }

std::string cpu_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return printable(line.substr(colon + 2));
  }
  utsname system{};
  uname(&system);
  return system.machine;
}

std::vector<Isa> supported_isas() {
  std::vector<Isa> isas{Isa::avx512, Isa::avx2, Isa::portable};
  std::erase_if(isas, [](Isa isa) { return !is_supported(isa); });
  return isas;
}

std::vector<const KernelVariant*> kernels_under(Isa isa) {
  const auto table = kernel_table();
  std::vector<const KernelVariant*> rows;
  for (const KernelVariant& row : table) {
    const auto is_its_build = [&](const KernelVariant& other) { return other.name == row.name && other.isa == isa; };
    const bool stands_in =
        isa == Isa::avx512 && row.isa == Isa::avx2 && std::none_of(table.begin(), table.end(), is_its_build);
    if (row.isa == isa || stands_in) rows.push_back(&row);
  }
  return rows;
}

}  // namespace samebits::cli
