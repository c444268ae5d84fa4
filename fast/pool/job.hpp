#pragma once

#include <cstdint>

#include "fast/pool/geometry.hpp"
#include "fast/pool/layout.hpp"
#include "fast/runtime/kernel.hpp"

namespace samebits::fast {

#define SAMEBITS_KERNEL SAMEBITS_DECLARE_KERNEL
#include "fast/pool/kernels.inc"
#undef SAMEBITS_KERNEL

namespace pool {

// What is computed of each window.
struct Fold {
  bool average = false;
  NanPolicy nan = NanPolicy::propagate;
  Divisor divisor = Divisor::include_padding;
  std::int64_t* indices = nullptr;  // Where a maximum's positions go, if they are wanted.
};

}  // namespace pool

struct PoolJob {
  const pool::Geometry& geometry;
  const pool::Layouts& layouts;
  pool::Fold fold;
  pool::Tiling tiling = {};
};

struct MaxPoolGradJob {
  const float* dy;
  const std::int64_t* indices;
  float* dx;
  std::int64_t plane_windows;
  std::int64_t plane_cells;
  pool::Tiling tiling = {};
};

struct AvgPoolGradJob {
  const pool::Geometry& geometry;
  Divisor divisor;
  const float* dy;
  float* dx;
  pool::Tiling tiling = {};
};

namespace pool {

// One window at a time, over its cells inside the input alone: for a handful of outputs, for windows that are mostly
// padding, and for the indices of windows that hold no finite order.
void pool_one_by_one(const PoolJob& job, const Tile& tile);

// Likewise, for whole planes of `dx`.
void spread_one_by_one(const AvgPoolGradJob& job, const Range& planes);

}  // namespace pool
}  // namespace samebits::fast
