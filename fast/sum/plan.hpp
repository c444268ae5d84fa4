#pragma once

#include <cstdint>
#include <string>

#include "fast/blocks/pair_tree_order.hpp"
#include "fast/blocks/rows.hpp"
#include "fast/runtime/kernel.hpp"
#include "fast/runtime/loop_nest.hpp"
#include "fast/sum/segments.hpp"

namespace samebits::fast {

#define SAMEBITS_KERNEL SAMEBITS_DECLARE_KERNEL
#include "fast/sum/kernels.inc"
#undef SAMEBITS_KERNEL

// Every output adds `terms` elements in runs of `group`, and then the runs in pairs. The strict order is one run.
//
// A task takes some outputs and one part of their terms. A part is a power of two of runs, so its sum is a finished
// subtree of the pair tree; part `p` of output `o` goes to `output[p * outputs + o]`.
struct SumPlan {
  SumPlan() {}  // Not defaulted, so that the loop nests are never cleared.

  const float* input = nullptr;
  float* output = nullptr;

  std::int64_t outputs = 1;
  LoopNest kept;             // Leads to each output's first term; for sum_columns, to each row of outputs.
  std::int64_t columns = 1;  // For sum_columns: the outputs in a row, whose terms are neighbours.

  std::int64_t terms = 1;
  LoopNest pieces;   // Leads from an output's first term to each of its evenly strided pieces.
  Loop piece{1, 1};  // The terms of one piece.
  std::int64_t group = 1;
  float start = 0.0F;  // For sum_lanes: the sum of the terms before these.

  std::int64_t runs_per_block =
      1;  // Where lanes are runs, the pair tree of this many is taken at once: a power of two.

  std::int64_t part_terms = 1;
  std::int64_t parts = 1;
  // A slot is a vector of outputs for sum_columns and sum_rows, and one output for the other kernels.
  std::int64_t slots = 1;
  std::int64_t slots_per_task = 1;

  index::Interval<std::int64_t> task_slots(std::int64_t task) const {
    return index::tile_of(slots, slots_per_task, parts == 1 ? task : task / parts);
  }
  std::int64_t task_part(std::int64_t task) const { return parts == 1 ? 0 : task % parts; }
  index::Interval<std::int64_t> task_terms(std::int64_t task) const {
    return index::tile_of(terms, part_terms, task_part(task));
  }

  // The terms from `term` on that lie in one piece, up to `end`.
  struct Stretch {
    std::int64_t offset;
    std::int64_t count;
  };
  Stretch stretch_at(std::int64_t term, std::int64_t end) const {
    if (pieces.rank() == 0) return {term * piece.stride, end - term};
    const std::int64_t within = term % piece.extent;
    return {pieces.offset_at(term / piece.extent) + within * piece.stride,
            index::smaller(end - term, piece.extent - within)};
  }
};

// Task `t` tries the `t`th batch of segments from the middle of one binade.
struct SegmentPlan {
  const float* input;
  std::int64_t segment_floats;
  Grid grid;
  SegmentBatch* batches;
};

std::string describe(const SumPlan& plan);
std::string describe(const SegmentPlan& plan);

class Call;

// Adds `input`, which is not empty, over the axes whose bits are set in `added_axes`, in runs of `group`.
void run_sum(const Call& call, const ConstView& input, std::uint64_t added_axes, std::int64_t group, float* output);

// True only if each value is finite. It adds them up, so it is also false if that overflows.
bool are_surely_finite(const Call& call, const float* values, std::int64_t count);

// The strict sum of one very long row, on any number of workers.
float sum_long_row(const Call& call, const float* terms, std::int64_t count);

}  // namespace samebits::fast
