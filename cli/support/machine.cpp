#include "cli/support/machine.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>

#include "cli/support/refusal.hpp"

namespace samebits::cli {

std::int64_t memory_bytes() {
  static const std::int64_t bytes = [] {
    std::int64_t least = std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
    for (const char* path : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
      if (std::int64_t limit = 0; std::ifstream(path) >> limit) least = std::min(least, limit);
    }
    return least;
  }();
  return bytes;
}

void require_memory(const std::string& what, std::int64_t bytes) {
  if (bytes <= memory_bytes()) return;
  throw Refusal(what + " needs " + bytes_text(bytes) + "; the limit is this machine's memory, " +
                bytes_text(memory_bytes()));
}

std::string bytes_text(std::int64_t bytes) {
  if (bytes < 1024) return std::to_string(bytes) + (bytes == 1 ? " byte" : " bytes");
  double amount = static_cast<double>(bytes) / 1024;
  const char* prefix = "KMGTPE";
  for (; amount >= 1024; amount /= 1024) ++prefix;
  char text[16];
  std::snprintf(text, sizeof text, "%.1f %ciB", amount, *prefix);
  return text;
}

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
