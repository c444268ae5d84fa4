#pragma once

#include "fast/conv/geometry.hpp"
#include "fast/conv/job.hpp"

// Which sheet each tap reads, and the tables that the kernels walk.
namespace samebits::fast {

// One axis of a convolution, forward or transposed.
class AxisTaps {
 public:
  // If `gapless`, all taps read one sheet that skips no source.
  AxisTaps(const ConvAxis& axis, bool transposed, bool gapless);

  std::int64_t kernel() const { return axis_.kernel; }
  // With whole cuts and no sheets.
  AxisPlan uncut() const;
  // The sheets of a task that has this many cells, and the entries of them all.
  std::int64_t sheets_for(std::int64_t cells) const;
  std::int64_t entries_for(std::int64_t cells) const;

  struct Tap {
    std::int64_t index;  // In the weights.
    std::int64_t phase;
    std::int64_t sheet;
    std::int64_t shift;
  };
  // Gives `plan` the sheets for its cut. Returns the taps by phase, and within a phase in the order of addition.
  std::vector<Tap> lay_out(AxisPlan& plan) const;

  // For a plan with one phase. One band of kind 0 if there would be more than kMostBands.
  std::vector<Band> bands(const AxisPlan& plan) const;

 private:
  std::int64_t tap_in_turn(std::int64_t turn) const { return transposed_ ? axis_.kernel - 1 - turn : turn; }
  std::int64_t shared_entries(std::int64_t cells) const;
  bool shares_sheets(std::int64_t cells) const;
  std::int64_t reach(std::int64_t tap) const;
  std::int64_t offset(std::int64_t tap) const;
  std::int64_t source_step() const { return transposed_ ? 1 : axis_.stride; }

  ConvAxis axis_;
  bool transposed_;
  bool gapless_;
  std::int64_t entry_step_;
  // When taps share sheets: every `period_`-th tap reads the same one, at shifts of up to `halo_`.
  std::int64_t period_;
  std::int64_t halo_;
};

// Fills in the sheets, phases, term offsets and tap slots of a job whose cuts and chunk are chosen.
void lay_out_terms(const AxisTaps& rows, const AxisTaps& columns, ConvJob& job);

// Then its bands and zones, if they save enough.
void lay_out_zones(const AxisTaps& rows, const AxisTaps& columns, ConvJob& job);

}  // namespace samebits::fast
