#pragma once

#include "fast/conv/geometry.hpp"
#include "fast/conv/job.hpp"

// Which sheet each tap reads, and the tables that the kernels walk.
namespace samebits::fast {

// One axis of a convolution, forward or transposed.
class AxisTaps {
 public:
  AxisTaps(const ConvAxis& axis, bool transposed);

  // With whole cuts and no sheets.
  AxisPlan uncut() const;
  // The entries of all sheets of a task that has this many cells.
  std::int64_t entries_for(std::int64_t cells) const;

  struct Tap {
    std::int64_t index;  // In the weights.
    std::int64_t phase;
    std::int64_t sheet;
    std::int64_t shift;
  };
  // Gives `plan` the sheets for its cut. Returns the taps by phase, and within a phase in the order of addition.
  std::vector<Tap> lay_out(AxisPlan& plan) const;

 private:
  std::int64_t reach(std::int64_t tap) const;
  std::int64_t offset(std::int64_t tap) const;
  std::int64_t source_step() const { return transposed_ ? 1 : axis_.stride; }

  ConvAxis axis_;
  bool transposed_;
  // When taps share sheets: every `period_`-th tap reads the same one, at shifts of up to `halo_`.
  std::int64_t period_;
  std::int64_t halo_;
};

// Fills in the sheets, phases, term offsets and tap slots of a job whose cuts and chunk are chosen.
void lay_out_terms(const AxisTaps& rows, const AxisTaps& columns, ConvJob& job);

}  // namespace samebits::fast
