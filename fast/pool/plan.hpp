#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "fast/pool/geometry.hpp"
#include "fast/pool/layout.hpp"
#include "fast/pool/tiling.hpp"
#include "fast/runtime/kernel.hpp"

// The plans of pooling and its gradients. docs/pooling.md defines the words that they use: tap, line, strip and band.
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

struct PoolPlan {
  const pool::Geometry& geometry;
  const pool::Layouts& layouts;
  const pool::Fold& fold;
  pool::Tiling tiling = {};

  // Indices come only with an output in one piece, and lie as its elements do.
  float* dense_output() const { return reinterpret_cast<float*>(layouts.output.data); }
};

struct PoolStripPlan : PoolPlan {
  std::int64_t block_rows = 0;  // The output rows that a strip runs down.
  bool band_by_band = false;    // Whether all channels of a band go before the next band.
};

struct PoolRingPlan : PoolPlan {
  bool shares_lines = false;    // Whether windows overlap down the plane.
  std::int64_t ring_lines = 0;  // Shared lines are kept by row number, in a power of two of slots; others by tap.
};

// The first sweep makes the lines of this many rows of this many planes, and then the second folds them.
struct PoolGlobalPlan : PoolPlan {
  std::int64_t batch_planes = 0;
  std::int64_t batch_rows = 0;
};

struct IndexCheckPlan {
  const std::int64_t* indices;
  std::int64_t count;
  std::int64_t task_size;
  std::int64_t plane_cells;
  std::atomic<bool>& stray;  // Set if an index is neither -1 nor within a plane.
};

// Its tiles have one row, whose columns are the cells of a plane of `dx`.
struct MaxPoolGradPlan {
  const float* dy;
  const std::int64_t* indices;
  float* dx;
  std::int64_t planes;
  std::int64_t plane_windows;
  std::int64_t plane_cells;
  pool::Tiling tiling = {};
};

// Its tiles cover `dx`.
struct AvgPoolGradPlan {
  const pool::Geometry& geometry;
  Divisor divisor;
  const float* dy;
  float* dx;
  pool::Tiling tiling = {};
};

std::string describe(const PoolPlan& plan);
std::string describe(const PoolStripPlan& plan);
std::string describe(const PoolRingPlan& plan);
std::string describe(const PoolGlobalPlan& plan);
std::string describe(const IndexCheckPlan& plan);
std::string describe(const MaxPoolGradPlan& plan);
std::string describe(const AvgPoolGradPlan& plan);

namespace pool {

// Each chooses a kernel, fills in the rest of the plan and runs it. The arguments have been checked. Copying a plan
// that has just been written would stall a tiny call for 7 ns (Zen 4), hence the references.
void run_pool(const Call& call, PoolPlan&& plan);
void run_avg_grad(const Call& call, AvgPoolGradPlan&& plan);
// Refuses an index outside the plane before it writes anything.
void run_max_grad(const Call& call, MaxPoolGradPlan&& plan);

}  // namespace pool

namespace portable {

// What `pool_scalar` does to a tile.
void pool_tile_in_scalars(const PoolPlan& plan, const pool::Tile& tile);

// Mends the maxima and indices that a vector kernel has left for windows with nothing above -inf.
void settle_empty_windows(const PoolPlan& plan, const pool::Tile& tile);

}  // namespace portable
}  // namespace samebits::fast
