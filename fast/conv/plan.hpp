#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "fast/blocks/shuffle_table.hpp"
#include "fast/conv/geometry.hpp"
#include "fast/index/conv_shape.hpp"
#include "fast/matmul/weights.hpp"
#include "fast/runtime/cut.hpp"
#include "fast/runtime/kernel.hpp"

namespace samebits::fast {
class Call;
class LaidChain;
}  // namespace samebits::fast

// A convolution as a GEMM: a row for each output cell, a column for each output channel, and a k for each input channel
// and tap. The input gradient is such a convolution too, whose input is `dy` and whose output is `dx`. The words cell,
// phase, subplane and entry are those of fast/index/conv_address.hpp.
namespace samebits::fast::conv {

using Range = index::Interval<std::int64_t>;

struct Buffers {
  const float* input = nullptr;
  const float* bias = nullptr;  // May be null.
  float* output = nullptr;
  bool has_channels_last_input = false;
  // If not null, the output is `[N, H, W, O]`, and each result passes through this on its way there.
  const LaidChain* chain = nullptr;
};

// Neighbouring cells of an axis that have the same taps inside the input. Segments of kind 0 have all.
struct Segment {
  Range cells;
  Range taps;  // In the order of addition.
  std::int64_t kind;
};
inline constexpr std::int64_t kMostSegments = 15;
// With fewer cells a region's micro-kernel would wait longer for its additions than the padding takes.
inline constexpr std::int64_t kFewestRegionCells = 4;

struct AxisPlan {
  std::int64_t input_extent = 1;
  std::int64_t output_extent = 1;
  std::int64_t input_step = 1;
  std::int64_t output_step = 1;
  Cut cells;
  Cut phases;                         // In more than one piece only if each piece of `cells` is one cell.
  std::vector<std::int64_t> origins;  // Of each subplane.
  std::int64_t cell_entries = 1;      // From a cell's entry to the next's: 1, unless the subplane skips no input.
  std::int64_t entry_step = 1;        // Likewise from an entry's input to the next's.
  std::int64_t halo = 0;              // The largest shift.
  std::int64_t entries = 1;           // The room in a subplane.
  std::vector<Segment> segments;      // All cells in order, if the plan has border regions.

  std::int64_t entries_for(std::int64_t count) const { return (count - 1) * cell_entries + 1 + halo; }
};

// The taps that add to the outputs of one row phase and one column phase. Only phases that have taps are listed.
struct Phase {
  std::int64_t row;
  std::int64_t column;
  std::int64_t earlier_taps;
  std::int64_t taps;
};

// The k that a tap has in a K block: for the block's first input channel, and how much more for each next one.
struct TapOrder {
  std::int64_t first = 0;
  std::int64_t per_channel = 1;
};

// The cells of one kind of row segment and one kind of column segment. They need only the k that lie inside the input.
struct BorderRegion {
  std::int64_t first_step = 0;  // In `border_steps`.
  std::int64_t taps = 0;
};

inline bool can_have_regions(const WeightMatrix& weights) {
  return weights.taps > 1 && weights.taps <= 256 && weights.panel_width() == kPanelChannels;
}

// For so many channels of a panel, where this share of the products is left. Regions always take a whole panel.
inline bool regions_pay(double share_formed, std::int64_t channels) {
  return share_formed <= (channels > kPanelChannels / 2 ? 0.98 : 0.5);
}

// One k of a border region: what it reads in the packed input, and in the panel.
struct BorderStep {
  std::uint32_t input_bytes;
  std::uint32_t weight_bytes;
};

// Plans and runs a convolution, or with transposed weights its input gradient. There is at least one image.
void run(const Call& call, const ConvGeometry& geometry, const WeightMatrix& weights, const Buffers& buffers);

// A convolution that has a chain, and passes `supports_packed`.
void run_channels_last(const Call& call, const ConvGeometry& geometry, const WeightMatrix& weights,
                       const Buffers& buffers);

// `run` as a GEMM over every tap, whatever else might be quicker.
void run_as_gemm(const Call& call, const ConvGeometry& geometry, const WeightMatrix& weights, const Buffers& buffers);

}  // namespace samebits::fast::conv

namespace samebits::fast {

// A task is a piece of each cut. It walks the input channels a K block at a time, and keeps its sums in between.
struct ConvPlan : conv::Buffers {
  WeightMatrix weights;
  conv::AxisPlan rows;
  conv::AxisPlan columns;
  Cut images;
  Cut groups;
  Cut panels;
  std::int64_t k_block_channels = 1;
  Fused fused = Fused::no;
  bool shares_broadcasts = false;
  std::int64_t bundle = 1;  // The most panels that one micro-kernel takes, to share its broadcasts: 1, 2 or 4.
  // Whether they are so large that the prefetcher pays.
  bool prefetches_tensors = false;
  bool prefetches_weights = false;

  std::vector<conv::Phase> phases;
  // The indirection buffer: for each k of a K block, the bytes from a cell's entry in the packed input to its operand.
  std::vector<std::int64_t> indirection;
  std::vector<conv::TapOrder> tap_orders;  // By a tap's place in the weights. For transposed weights only.

  // For each phase. Empty if the products with the padding are not worth leaving out.
  std::vector<conv::BorderRegion> regions;
  double share_formed = 1;  // Of the products, with those left out.
  std::vector<conv::BorderStep> border_steps;

  std::int64_t region_of(std::int64_t row_kind, std::int64_t column_kind) const {
    return row_kind * (std::ssize(columns.segments) + 1) + column_kind;
  }
  std::int64_t regions_per_phase() const { return region_of(std::ssize(rows.segments) + 1, 0); }

  // The packed input is `[row subplanes, column subplanes, images, K block's channels, row entries, column entries]`.
  // If the direct route joins small images into one sequence of entries, the channels come before them instead.
  bool joins_images = false;
  bool shuffles_input = false;  // Whether its rows are short, and a task has enough planes to repay planning shuffles.
  std::int64_t entry_floats = 1;
  std::int64_t channel_floats = 0;
  std::int64_t image_floats = 0;
  std::int64_t subplane_floats = 0;

  // A worker's scratch: the packed input, then these. A cache line follows each, so its last vector can be whole.
  std::int64_t panel_at = 0;
  std::int64_t panel_floats = 0;  // From one panel of a bundle to the next, there or in packed weights.
  std::int64_t cell_offsets_at = 0;
  std::int64_t sums_at = 0;
  std::int64_t panel_sums_floats = 0;  // From one panel's sums to the next's. With one K block, only a bundle has any.
};

// Copies the planes of `[first, groups, second]` to `[second, groups, first]`, for a convolution whose input and
// weights trade places. A task takes some planes of the copy.
struct ExchangePlan {
  // Where the planes lie in the source. Packed weights have their second index in panels.
  struct Pitches {
    std::int64_t first, group, second, second_panel, cell;
  };

  const float* source = nullptr;
  Pitches pitches = {};
  std::int64_t firsts = 1, groups = 1, seconds = 1;
  Size2 plane = 1;
  Size2 dilation = 1;     // The copy has +0.0 between the cells.
  bool reverses = false;  // Along both axes of a plane.
  float* target = nullptr;
  // For operands: set if a value may not be finite. If null, the planes are results, and take `bias[group, first]`.
  std::atomic<bool>* doubts = nullptr;
  const float* bias = nullptr;
  Cut planes = {};

  Size2 spread() const {
    return {index::window_span(plane.height, dilation.height), index::window_span(plane.width, dilation.width)};
  }
};

// Moves the cells of each plane to a plane of another size, as cells.hpp says. A task takes some lines of the planes.
struct CellsPlan : conv::Buffers {
  struct Floats {
    std::int64_t source, target;
  };

  const float* input_end = nullptr;
  const float* weights = nullptr;  // If not null, one for each channel.
  std::int64_t channels = 1;
  // Of a plane, of one of its lines, and of a piece of that. The last of each may be short.
  Floats plane = {}, line = {}, piece = {};
  Shuffles shuffles;             // Of a piece. What they leave out of it is +0.0,
  std::int64_t moved_cells = 0;  // and so is what follows this much of a line.
  std::int64_t plane_lines = 1;
  Cut lines;
};

// A task packs one panel. Transposed weights have one tap.
struct PackWeightsPlan {
  WeightMatrix weights;
  float* packed = nullptr;
};

std::string describe(const ConvPlan& plan);
std::string describe(const ExchangePlan& plan);
std::string describe(const CellsPlan& plan);
std::string describe(const PackWeightsPlan& plan);

#define SAMEBITS_KERNEL SAMEBITS_DECLARE_KERNEL
#include "fast/conv/kernels.inc"
#undef SAMEBITS_KERNEL

}  // namespace samebits::fast
