#pragma once

// Ways to say where the rows of a matrix lie. The blocks take any type whose `[row]` is a pointer, an array included.

#include <cstdint>

#include "fast/simd/inline.hpp"

namespace samebits::fast {

// Rows that are added side by side: enough independent chains to hide an addition's latency.
inline constexpr std::int64_t kRowsAtOnce = 16;

// Rows that lie a fixed number of floats apart.
template <class Float>
struct BasicStridedRows {
  Float* first;
  std::int64_t stride;

  SAMEBITS_INLINE Float* operator[](std::int64_t row) const { return first + row * stride; }
};
using StridedRows = BasicStridedRows<const float>;
using StridedOutputRows = BasicStridedRows<float>;

// Rows at listed offsets from one base.
template <class Float>
struct BasicListedRows {
  Float* base;
  const std::int64_t* offsets;

  SAMEBITS_INLINE Float* operator[](std::int64_t row) const { return base + offsets[row]; }
};
using ListedRows = BasicListedRows<const float>;
using ListedOutputRows = BasicListedRows<float>;

}  // namespace samebits::fast
