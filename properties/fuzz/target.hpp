#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>

// libFuzzer's entry point. A broken claim or an exception other than a refusal ends the process.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace samebits::properties {

inline void claim(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "It is not true that %s\n", what);
  std::abort();
}

}  // namespace samebits::properties
