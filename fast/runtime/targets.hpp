#pragma once

#include <array>
#include <cstddef>

#include "samebits/options.hpp"

// The instruction sets that kernels are compiled for, from narrowest to widest, as `X(name, lanes, vector registers)`.
// A new one needs a row here and in fast/CMakeLists.txt, a header in fast/simd, and a test in `is_supported`.
#if defined(__x86_64__)
#define SAMEBITS_FOR_EACH_TARGET(X, ...) \
  X(portable, 4, 16, __VA_ARGS__) X(avx2, 8, 16, __VA_ARGS__) X(avx512, 16, 32, __VA_ARGS__)
#else
#define SAMEBITS_FOR_EACH_TARGET(X, ...) X(portable, 4, 32, __VA_ARGS__)
#endif

namespace samebits::fast {

struct Target {
  Isa isa;
  int lanes;
  int registers;
};

#define SAMEBITS_TARGET_ROW(name, lanes, registers, ...) Target{Isa::name, lanes, registers},
inline constexpr std::array kTargets{SAMEBITS_FOR_EACH_TARGET(SAMEBITS_TARGET_ROW, )};
#undef SAMEBITS_TARGET_ROW

// The place of `isa` in kTargets, or the last place if this architecture does not have it.
constexpr std::size_t target_index(Isa isa) {
  std::size_t index = 0;
  while (index + 1 < kTargets.size() && kTargets[index].isa != isa) ++index;
  return index;
}

constexpr const Target& target_of(Isa isa) { return kTargets[target_index(isa)]; }

}  // namespace samebits::fast
