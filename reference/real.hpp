// The number that the reference and the mirror compute with. The symbolic runs replace this file alone, and so get
// from the same sources each output's expression instead of its value.
#pragma once

#include <bit>
#include <cstdint>

namespace samebits::reference {

using Real = float;

inline float select(bool condition, float if_true, float if_false) { return condition ? if_true : if_false; }

inline bool same_bits(float a, float b) { return std::bit_cast<std::uint32_t>(a) == std::bit_cast<std::uint32_t>(b); }

}  // namespace samebits::reference
