#pragma once

#include <atomic>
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
  std::int64_t block_rows = 0;  // The output rows that a strip runs down.
  bool band_by_band = false;    // Whether strips take all channels of a band before the next band.
  bool shares_lines = false;    // Whether windows overlap down the plane.

  // Indices come only with an output in one piece, and lie as its elements do.
  const float* dense_output() const { return reinterpret_cast<const float*>(layouts.output.data); }
  std::int64_t* index_of(const float* output) const { return fold.indices + (output - dense_output()); }
};

struct IndexCheckJob {
  const std::int64_t* indices;
  std::int64_t count;
  std::int64_t task_size;
  std::int64_t plane_cells;
  std::atomic<bool>& stray;  // Set if an index is neither -1 nor within a plane.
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
// padding, and for the indices of windows that hold a NaN or nothing above -inf.
void pool_one_by_one(const PoolJob& job, const Tile& tile);

// Likewise, but a column of windows shares its lines. `scratch` has `kFloatsPerKeptLine` for each row of a plane.
void pool_column_by_column(const PoolJob& job, const Tile& tile, float* scratch);
inline constexpr std::int64_t kFloatsPerKeptLine = 4;

// Likewise, for whole planes of `dx`.
void spread_one_by_one(const AvgPoolGradJob& job, const Range& planes);

}  // namespace pool
}  // namespace samebits::fast
