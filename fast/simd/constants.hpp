#pragma once

#include <cstdint>
#include <limits>

namespace samebits::fast {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kMinusInfinity = -kInfinity;
inline constexpr std::int32_t kCanonicalNanBits = 0x7fc00000;

}  // namespace samebits::fast
