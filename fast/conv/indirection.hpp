#pragma once

#include "fast/conv/geometry.hpp"
#include "fast/conv/plan.hpp"

// Which subplane of the packed input each tap reads, and the indirection buffer that follows from that.
namespace samebits::fast::conv {

// One axis of a convolution, forward or transposed.
class AxisTaps {
 public:
  // If `gapless`, all taps read one subplane that skips no input.
  AxisTaps(const ConvAxis& axis, bool transposed, bool gapless);

  std::int64_t kernel() const { return axis_.kernel; }
  // With whole cuts and no subplanes.
  AxisPlan uncut() const;
  // The subplanes of a task that has this many cells, and the entries of them all.
  std::int64_t subplanes_for(std::int64_t cells) const;
  std::int64_t entries_for(std::int64_t cells) const;

  struct Tap {
    std::int64_t index;  // In the weights.
    std::int64_t turn;   // In the order of addition.
    std::int64_t phase;
    std::int64_t subplane;
    std::int64_t shift;
  };
  // Gives `plan` the subplanes for its cut. Returns the taps by phase, and within a phase in the order of addition.
  std::vector<Tap> lay_out(AxisPlan& plan) const;

  // One segment of kind 0 if there would be more than kMostSegments.
  std::vector<Segment> segments(const AxisPlan& plan) const;

 private:
  std::int64_t tap_in_turn(std::int64_t turn) const { return transposed_ ? axis_.kernel - 1 - turn : turn; }
  std::int64_t shared_entries(std::int64_t cells) const;
  bool shares_subplanes(std::int64_t cells) const;
  std::int64_t reach(std::int64_t tap) const;
  std::int64_t offset(std::int64_t tap) const;
  std::int64_t input_step() const { return transposed_ ? 1 : axis_.stride; }

  ConvAxis axis_;
  bool transposed_;
  bool gapless_;
  std::int64_t entry_step_;
  // When taps share subplanes: every `period_`-th tap reads the same one, at shifts of up to `halo_`.
  std::int64_t period_;
  std::int64_t halo_;
};

// The share of an axis's products that do not meet padding.
double share_inside(const std::vector<Segment>& segments, std::int64_t kernel);

// Fills in the subplanes, phases, indirection buffer and tap orders of a plan whose cuts and K block are chosen.
void lay_out_indirection(const AxisTaps& rows, const AxisTaps& columns, ConvPlan& plan);

// Then its segments and border regions, if they save enough.
void lay_out_border_regions(const AxisTaps& rows, const AxisTaps& columns, ConvPlan& plan);

}  // namespace samebits::fast::conv
