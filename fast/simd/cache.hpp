#pragma once

// The sizes of the memory system, and prefetching. Nothing here changes a value.

#include <cstdint>

#include "fast/simd/inline.hpp"

namespace samebits::fast {

// A multiple of every target's lanes, so scratch memory that is padded to lines is padded to vectors.
inline constexpr std::int64_t kCacheLineFloats = 16;
inline constexpr std::int64_t kPageFloats = 1024;

// How near to the core a prefetch brings its line. The outer levels can wait for more lines at once.
enum class Cache { l3 = 1, l2 = 2, l1 = 3 };

// `source + floats` for an address that is only prefetched. It need not lie inside any buffer, hence the integers.
SAMEBITS_INLINE const float* address_past(const float* source, std::int64_t floats) {
  const std::uintptr_t bytes = static_cast<std::uintptr_t>(floats) * sizeof(float);
  return reinterpret_cast<const float*>(reinterpret_cast<std::uintptr_t>(source) + bytes);
}

// Asks for the cache line `floats_ahead` past `source`.
template <Cache kCache = Cache::l1>
SAMEBITS_INLINE void prefetch(const float* source, std::int64_t floats_ahead) {
  __builtin_prefetch(address_past(source, floats_ahead), 0, static_cast<int>(kCache));
}

}  // namespace samebits::fast
