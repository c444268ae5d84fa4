#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/support/memory.hpp"
#include "graph/support/text.hpp"
#include "samebits/options.hpp"

namespace samebits::cli {

using graph::bytes_text;
using graph::memory_bytes;

// Refuses `what` if it needs more than the machine's memory.
void require_memory(const std::string& what, std::int64_t bytes);

std::string cpu_name();

// The instruction sets that this CPU runs, fastest first.
std::vector<Isa> supported_isas();

// For each kernel, the row of the kernel table that runs under `isa`.
std::vector<const KernelVariant*> kernels_under(Isa isa);

}  // namespace samebits::cli
