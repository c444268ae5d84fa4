#pragma once

#include <vector>

#include "fast/gradient/plan.hpp"
#include "fast/runtime/cut.hpp"

namespace samebits::fast::gradient {

// A plane's runs are rectangles, and form a grid. This is one axis of it.
struct RunAxis {
  std::int64_t extent;  // In outputs.
  std::int64_t size;    // Of each run but the last.

  std::int64_t runs() const { return index::ceil_div(extent, size); }
  Range outputs_of(std::int64_t run) const { return index::tile_of(extent, size, run); }
};

// A rectangle of the grid whose runs have one shape, and their padding in the same places.
struct RunKind {
  Range rows, columns;
  Range vectors;  // Which hold these runs of all images.
};

}  // namespace samebits::fast::gradient

namespace samebits::fast {

// The sums of all runs of a weight gradient, with a lane for each run. A K block lies within one. A task is a piece of
// each cut.
struct RunSumsPlan : WeightGradPlan {
  gradient::RunAxis down = {}, across = {};
  std::vector<gradient::RunKind> kinds = {};
  Cut vectors = {}, some_groups = {}, inputs = {}, outputs = {};
  std::int64_t block_channels = 1;  // The input channels that are packed together.
  // Scratch holds the packed input, `dy`, the task's sums, and a row for the results of lanes that have no run.
  std::int64_t spare_row_at = 0;
  float* run_sums = nullptr;  // `[runs, images, elements]`.

  std::int64_t tasks() const { return vectors.pieces * some_groups.pieces * inputs.pieces * outputs.pieces; }
  std::int64_t elements() const { return groups * group_outputs * group_inputs * taps(); }
  std::int64_t block_positions() const { return height.positions * width.positions; }
};

std::string describe(const RunSumsPlan& plan);

}  // namespace samebits::fast

namespace samebits::fast::gradient {

// False, with nothing written, unless that takes less time than this. `layer` has the windows and the runs.
bool try_by_runs(const Call& call, const WeightGradPlan& layer, double nanoseconds, float* output);

}  // namespace samebits::fast::gradient
