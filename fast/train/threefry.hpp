#pragma once

// Threefry-2x32 with 20 rounds (Salmon, Moraes, Dror and Shaw, 2011), on one counter or on a vector of them.

#include <cstdint>

#include "fast/simd/inline.hpp"

namespace samebits::fast {

struct RandomKey {
  std::uint32_t low;
  std::uint32_t high;
};

template <int kBits, class Word>
SAMEBITS_INLINE void mix(Word& low, Word& high) {
  low += high;
  high = ((high << kBits) | (high >> (32 - kBits))) ^ low;
}

template <int... kRotations, class Word>
SAMEBITS_INLINE void mix_then_add(Word& low, Word& high, std::uint32_t to_low, std::uint32_t to_high) {
  (mix<kRotations>(low, high), ...);
  low += to_low;
  high += to_high;
}

// Replaces the counter in `low` and `high` by its block.
template <class Word>
SAMEBITS_INLINE void threefry(const RandomKey& key, Word& low, Word& high) {
  const std::uint32_t parity = key.low ^ key.high ^ 0x1bd11bdaU;
  mix_then_add<>(low, high, key.low, key.high);
  mix_then_add<13, 15, 26, 6>(low, high, key.high, parity + 1);
  mix_then_add<17, 29, 16, 24>(low, high, parity, key.low + 2);
  mix_then_add<13, 15, 26, 6>(low, high, key.low, key.high + 3);
  mix_then_add<17, 29, 16, 24>(low, high, key.high, parity + 4);
  mix_then_add<13, 15, 26, 6>(low, high, parity, key.low + 5);
}

}  // namespace samebits::fast
