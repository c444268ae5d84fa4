#pragma once

#include <cstdint>
#include <string>

#include "fast/index/partition.hpp"
#include "fast/runtime/call.hpp"
#include "fast/runtime/cut.hpp"
#include "samebits/group.hpp"

namespace samebits::fast {

// Contiguous rows of one length. A task is a block of them, which stays in the cache for all of a kernel's passes.
struct RowBlocks {
  const float* input;
  std::int64_t rows;
  std::int64_t length;
  std::int64_t block_rows = 1;

  // Chooses `block_rows`. A block's scratch is a float for each run.
  Work share_out(const Call& call, double nanoseconds_per_element);

  index::Interval<std::int64_t> block(std::int64_t task) const { return index::tile_of(rows, block_rows, task); }
};

// The most rows in a block.
inline constexpr std::int64_t kMostBlockRows = 64;

// The sum of a ReducePlan is of squared differences.
enum class Reduction { sum, product, maximum, minimum };

// A long row is cut into parts, which are finished subtrees of its pair tree. A task is then one part of one row.
struct ReducePlan : RowBlocks {
  Reduction reduction;
  const float* centers;  // What each row's differences are from, or null for zero.
  float* output;         // `[rows, parts]`.
  std::int64_t parts = 1;
  std::int64_t part_length = 0;
};

// Finds each row's target in it.
struct LocatePlan : RowBlocks {
  const float* targets;
  std::int64_t* output;
};

struct SoftmaxPlan : RowBlocks {
  bool is_log;
  float* output;
};

// A row is stretches of `plane` cells that share a weight. The weights start again after `channels` of those.
struct NormalizePlan : RowBlocks {
  bool subtracts_mean;
  float epsilon;
  const float* weight;  // Each of these may be null.
  const float* bias;
  float* means;
  float* scales;
  std::int64_t channels;
  std::int64_t plane;
  float* output;
};

// Along the middle axis of `[outer, length, inner]`. A task is a piece of each cut.
struct RunningPlan {
  const float* input;
  float* output;
  bool multiplies;
  Cut outer;
  std::int64_t length;
  Cut inner;
};

std::string describe(const RowBlocks& plan);
std::string describe(const ReducePlan& plan);
std::string describe(const RunningPlan& plan);

// A view with these distinct axes moved to the end, in ascending order. So its row-major copy has a row for each
// output.
ConstView with_axes_last(const ConstView& view, const Axes& axes);

#define SAMEBITS_KERNEL SAMEBITS_DECLARE_KERNEL
#include "fast/reduce/kernels.inc"
#undef SAMEBITS_KERNEL

}  // namespace samebits::fast
