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

// Asks for the cache line `floats_ahead` past `source`. It need not lie inside any buffer, hence the integers.
template <Cache kCache = Cache::l1>
SAMEBITS_INLINE void prefetch(const float* source, std::int64_t floats_ahead) {
  const std::uintptr_t bytes_ahead = static_cast<std::uintptr_t>(floats_ahead) * sizeof(float);
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(source) + bytes_ahead), 0,
                     static_cast<int>(kCache));
}

}  // namespace samebits::fast
