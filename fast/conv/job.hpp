#pragma once

#include <cstdint>
#include <vector>

#include "fast/index/conv_address.hpp"
#include "fast/runtime/kernel.hpp"

// What the kernels are told. The words source, target, cell, phase and sheet are those of fast/index/conv_address.hpp.
// A term is one product of a sum: a source channel and a tap.
namespace samebits::fast {

#define SAMEBITS_KERNEL SAMEBITS_DECLARE_KERNEL
#include "fast/conv/kernels.inc"
#undef SAMEBITS_KERNEL

using Range = index::Interval<std::int64_t>;

// Target channels whose weights lie side by side. The same on every instruction set, so packed weights serve all.
inline constexpr std::int64_t kPanelChannels = 16;
// Floats after each buffer of the kernels' own, so that the last vector of a row can be a whole one.
inline constexpr std::int64_t kSlackFloats = 16;

// The weights, seen from the targets.
struct Filters {
  const float* data = nullptr;
  bool packed = false;      // `data` holds panels already.
  bool transposed = false;  // Target channels are the second axis of `data`: the input gradient.
  std::int64_t groups = 1;
  std::int64_t targets = 1;  // Channels in a group.
  std::int64_t sources = 1;
  std::int64_t taps = 1;

  std::int64_t panels() const { return index::ceil_div(targets, kPanelChannels); }
  std::int64_t panel_width() const { return targets <= 4 ? targets : kPanelChannels; }
  std::int64_t floats() const { return packed_address(groups, 0, 0); }  // When packed.
  Range panel_channels(std::int64_t panel) const { return index::tile_of(targets, kPanelChannels, panel); }
  std::int64_t packed_address(std::int64_t group, std::int64_t panel, std::int64_t source) const {
    return index::panel_address(group, panel, source * taps, panels(), sources * taps, panel_width());
  }
};

// `count` things in `pieces` of nearly equal size.
struct Cut {
  std::int64_t count = 1;
  std::int64_t pieces = 1;

  std::int64_t largest() const { return index::ceil_div(count, pieces); }
  // Takes this cut's digit off a task number.
  Range take(std::int64_t& task) const {
    if (pieces == 1) return {0, count};
    const std::int64_t piece = task % pieces;
    task /= pieces;
    return index::share_of(count, pieces, piece);
  }
};

// Neighbouring cells that have the same taps inside the source. Bands of kind 0 have all.
struct Band {
  Range cells;
  Range taps;  // In the order of addition.
  std::int64_t kind;
};
inline constexpr std::int64_t kMostBands = 5;

struct AxisPlan {
  std::int64_t source_extent = 1;
  std::int64_t target_extent = 1;
  std::int64_t source_step = 1;
  std::int64_t target_step = 1;
  Cut cells;
  Cut phases;                         // In more than one piece only if each piece of `cells` is one cell.
  std::vector<std::int64_t> origins;  // Of each sheet.
  std::int64_t cell_entries = 1;      // From a cell's entry to the next's: 1, unless the sheet skips no source.
  std::int64_t entry_step = 1;        // Likewise from an entry's source to the next's.
  std::int64_t halo = 0;              // The largest shift.
  std::int64_t entries = 1;           // The room in a sheet.
  std::vector<Band> bands;            // All cells in order, if the job has zones.

  std::int64_t entries_for(std::int64_t count) const { return (count - 1) * cell_entries + 1 + halo; }
};

// The taps that add to the targets of one row phase and one column phase. Only phases that have taps are listed.
struct Phase {
  std::int64_t row;
  std::int64_t column;
  std::int64_t earlier_taps;
  std::int64_t taps;
};

// Where a tap's weights go among a chunk's terms.
struct TapSlot {
  std::int64_t first;
  std::int64_t per_channel;
};

// A term of a zone: what it reads in the sheets, and in a chunk's weights.
struct ListedTerm {
  std::uint32_t offset_bytes;
  std::uint32_t weight_bytes;
};

// The terms inside the source for the cells of one kind of row band and one kind of column band.
struct Zone {
  std::int64_t first_term = 0;
  std::int64_t taps = 0;
};

// A task is a piece of each cut. It walks the source channels a chunk at a time, and keeps its sums in between.
struct ConvJob {
  const float* source = nullptr;
  const float* bias = nullptr;
  float* target = nullptr;
  Filters filters;
  AxisPlan rows;
  AxisPlan columns;
  Cut images;
  Cut groups;
  Cut panels;
  std::int64_t chunk_channels = 1;
  // Whether they are so large that the lookahead pays.
  bool fetches_tensors = false;
  bool fetches_weights = false;

  std::vector<Phase> phases;
  std::vector<std::int64_t> term_offset_bytes;  // From a cell's place in the sheets to what each term of a chunk reads.
  std::vector<TapSlot> tap_slots;               // By a tap's place in the weights. For transposed filters only.

  std::vector<Zone> zones;  // Empty if the terms in the padding are not worth leaving out.
  std::vector<ListedTerm> listed_terms;

  std::int64_t zone_of(std::int64_t row_kind, std::int64_t column_kind) const {
    return row_kind * (std::ssize(columns.bands) + 1) + column_kind;
  }

  // Sheets are `[row sheets, column sheets, images, chunk channels, row entries, column entries]`.
  std::int64_t entry_floats = 1;
  std::int64_t channel_floats = 0;
  std::int64_t image_floats = 0;
  std::int64_t sheet_floats = 0;

  // A worker's scratch: the sheets, then these.
  std::int64_t panel_at = 0;
  std::int64_t places_at = 0;
  std::int64_t sums_at = 0;
  std::int64_t panel_sums_floats = 0;  // From one panel's sums to the next's; 0 if there is one chunk.
};

// `[rows, sources]` times plain weights gives `[rows, targets]`. There are at least 4 sources and a whole panel.
struct FewRowsJob {
  static constexpr std::int64_t kMostRows = 4;

  const float* source;
  const float* weights;
  const float* bias;
  float* target;
  std::int64_t rows;
  std::int64_t sources;
  std::int64_t targets;
  bool transposed;
  Cut panels;  // The whole ones. The last task also takes the targets after them.
};

// A task packs one panel.
struct PackJob {
  Filters filters;
  float* packed = nullptr;
};

}  // namespace samebits::fast
