#pragma once

#include "fast/index/partition.hpp"

// The addresses of a convolution and of its input gradient, on signed 64-bit numbers.
//
// The input gradient is a convolution too, whose input is `dy` and whose output is `dx`. Along an axis, output
// `cell * output_step + phase` adds one product for each tap of that phase, and the tap reads input
// `cell * input_step + offset`. Forward, the input step is the stride and there is one phase. For the input gradient,
// the output step is the stride.
//
// A task packs the input that it needs into subplanes. Entry `i` of a subplane is input `i * input_step + origin`, so
// neighbouring cells read neighbouring entries, and a tap is a subplane and a shift.
namespace samebits::fast::index {

// Rounds toward plus infinity, for a `value` of either sign and `step >= 1`.
template <class Number>
constexpr Number signed_ceil_div(const Number& value, const Number& step) {
  const Number zero(0);
  return ceil_div(larger(value, zero), step) - larger(zero - value, zero) / step;
}

// The input coordinate under a tap of window 0.
template <class Number>
constexpr Number forward_offset(const Number& tap, const Number& dilation, const Number& pad_before) {
  return tap * dilation - pad_before;
}

// A tap of window `cell + gradient_offset` lies on input `cell * stride + gradient_phase`, and the phase is below the
// stride. `reach` is the tap's `forward_offset`.
template <class Number>
constexpr Number gradient_offset(const Number& reach, const Number& stride) {
  return signed_ceil_div(Number(0) - reach, stride);
}

template <class Number>
constexpr Number gradient_phase(const Number& reach, const Number& stride) {
  return gradient_offset(reach, stride) * stride + reach;
}

template <class Number>
constexpr Number input_coordinate(const Number& entry, const Number& input_step, const Number& origin) {
  return entry * input_step + origin;
}

// For a tap whose offset lies a whole number of steps past the subplane's origin.
template <class Number>
constexpr Number subplane_shift(const Number& offset, const Number& origin, const Number& input_step) {
  return (offset - origin) / input_step;
}

// Those of a subplane's `entries` whose input coordinate lies in `[0, extent)`. The others are +0.0.
template <class Number>
constexpr Interval<Number> entries_inside(const Number& entries, const Number& input_step, const Number& origin,
                                          const Number& extent) {
  const Number zero(0);
  return {smaller(entries, ceil_div(larger(zero - origin, zero), input_step)),
          smaller(entries, ceil_div(larger(extent - origin, zero), input_step))};
}

// The outputs of some cells and some phases, none of them empty: all phases, or else one cell.
template <class Number>
constexpr Interval<Number> outputs_of(const Interval<Number>& cells, const Interval<Number>& phases,
                                      const Number& output_step, const Number& extent) {
  return {smaller(extent, cells.begin * output_step + phases.begin),
          smaller(extent, (cells.end - Number(1)) * output_step + phases.end)};
}

// A cell of `[planes, height, width]`: of a tensor, of the packed input or of a task's sums.
template <class Number>
constexpr Number plane_address(const Number& plane, const Number& row, const Number& column, const Number& height,
                               const Number& width) {
  return (plane * height + row) * width + column;
}

// Packed weights are `[groups, panels, depth, panel_width]`. This is where a panel's weights for one k begin.
template <class Number>
constexpr Number panel_address(const Number& group, const Number& panel, const Number& k, const Number& panels,
                               const Number& depth, const Number& panel_width) {
  return plane_address(group * panels + panel, k, Number(0), depth, panel_width);
}

// In a K block of `channels` input channels, k goes by phase, then channel, then tap. The phase has `phase_taps` taps,
// and `earlier_taps` belong to the phases before it.
template <class Number>
constexpr Number k_of(const Number& channel, const Number& tap, const Number& channels, const Number& phase_taps,
                      const Number& earlier_taps) {
  return earlier_taps * channels + channel * phase_taps + tap;
}

}  // namespace samebits::fast::index
