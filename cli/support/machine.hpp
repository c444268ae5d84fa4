#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "samebits/options.hpp"

namespace samebits::cli {

// The machine's memory, or its container's limit if that is lower.
std::int64_t memory_bytes();

// Refuses `what` if it needs more than that. Allocation may well succeed, and the process be killed later.
void require_memory(const std::string& what, std::int64_t bytes);

// Such as "1.5 GiB".
std::string bytes_text(std::int64_t bytes);

std::string cpu_name();

// The instruction sets that this CPU runs, fastest first.
std::vector<Isa> supported_isas();

// For each kernel, the row of the kernel table that runs under `isa`.
std::vector<const KernelVariant*> kernels_under(Isa isa);

}  // namespace samebits::cli
