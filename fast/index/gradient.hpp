#pragma once

#include "fast/index/partition.hpp"

// The arithmetic of the parameter gradients: where runs lie, where terms are read, and which images form subtrees.
namespace samebits::fast::index {

// A plane's runs. The plane is a sequence of lines, each cut into runs of `length` positions and a shorter last one.
// A line is one row if the group is narrower than a row, and otherwise the whole plane.
template <class Number>
struct Runs {
  Number lines;
  Number line_positions;
  Number length;
  Number per_line;

  constexpr Number count() const { return lines * per_line; }
};

// `Grouped.ranges(rows, columns, group)` in closed form, for arguments of at least 1.
template <class Number>
constexpr Runs<Number> runs_of(const Number& rows, const Number& columns, const Number& group) {
  const auto cuts_rows = group < columns;
  const Number line_positions = select(cuts_rows, columns, rows * columns);
  const Number length = select(cuts_rows, group, smaller(group / columns, rows) * columns);
  return {select(cuts_rows, rows, Number(1)), line_positions, length, ceil_div(line_positions, length)};
}

// The positions of run `run` of line `line`.
template <class Number>
constexpr Interval<Number> run_in_line(const Runs<Number>& runs, const Number& line, const Number& run) {
  const Interval<Number> within = tile_of(runs.line_positions, runs.length, run);
  return {line * runs.line_positions + within.begin, line * runs.line_positions + within.end};
}

// Where a position of one plane lies in `[images, channels, positions]`. The document's address, but never wrapped.
// Stands for: kernel_parameter_gradient.bias_address
template <class Number>
constexpr Number batch_address(const Number& channels, const Number& positions, const Number& image,
                               const Number& channel, const Number& position) {
  return (image * channels + channel) * positions + position;
}

// The input channel that kernel plane `plane` of the weights `[outputs, group_inputs]` lies over.
template <class Number>
constexpr Number input_channel_of(const Number& group_inputs, const Number& group_outputs, const Number& plane) {
  return plane / group_inputs / group_outputs * group_inputs + plane % group_inputs;
}

// One axis of the packed input: a copy, padding included, of what `positions` neighbouring windows cover.
// It has `segments` segments of `cells` cells. A dense axis is one segment, which overlapping windows share. Where
// that would hold mostly unread cells, each tap has a segment of its own with one cell for each window.
template <class Number>
struct PackedAxis {
  Number segments;
  Number cells;
  Number segment_source_step;  // In cells of the input.
  Number cell_source_step;
  Number position_step;  // In cells of the packed input.
  Number tap_step;

  constexpr Number extent() const { return segments * cells; }
};

template <class Number>
constexpr PackedAxis<Number> dense_packed_axis(const Number& positions, const Number& kernel, const Number& stride,
                                               const Number& dilation) {
  const Number cells = (positions - Number(1)) * stride + (kernel - Number(1)) * dilation + Number(1);
  return {Number(1), cells, Number(0), Number(1), stride, dilation};
}

template <class Number>
constexpr PackedAxis<Number> per_tap_packed_axis(const Number& positions, const Number& kernel, const Number& stride,
                                                 const Number& dilation) {
  return {kernel, positions, dilation, stride, Number(1), positions};
}

// The cell of the packed input under tap `tap` of its window `position`.
template <class Number>
constexpr Number packed_cell(const PackedAxis<Number>& axis, const Number& position, const Number& tap) {
  return position * axis.position_step + tap * axis.tap_step;
}

// The input coordinate that a cell of a segment copies. `origin` is that of the first window's first tap.
template <class Number>
constexpr Number packed_source(const PackedAxis<Number>& axis, const Number& origin, const Number& segment,
                               const Number& cell) {
  return origin + segment * axis.segment_source_step + cell * axis.cell_source_step;
}

// The cells of a segment that copy one of the input's `extent` cells. The others are padding.
template <class Number>
constexpr Interval<Number> cells_inside(const PackedAxis<Number>& axis, const Number& origin, const Number& segment,
                                        const Number& extent) {
  const Number first = packed_source(axis, origin, segment, Number(0));
  return {smaller(axis.cells, ceil_div(larger(Number(0), Number(0) - first), axis.cell_source_step)),
          smaller(axis.cells, ceil_div(larger(Number(0), extent - first), axis.cell_source_step))};
}

// A subtree of the pair tree over `batch` images is an aligned block whose width is a power of two, cut short by the
// end of the batch. This is the largest that begins at `images.begin` and lies within `images`, which is not empty.
// `batch` is at most 2 to the power `levels`.
template <class Number>
constexpr Interval<Number> first_subtree(const Number& batch, const Interval<Number>& images, int levels) {
  Number end = images.begin + Number(1);
  Number width(1);
  for (int level = 0; level < levels; ++level) {
    width = width + width;
    const Number block_end = smaller(images.begin + width, batch);
    end = select(images.begin % width == Number(0) && block_end <= images.end, block_end, end);
  }
  return {images.begin, end};
}

// Whether the pair tree adds subtree `left` to the subtree `right` that begins where it ends.
template <class Number>
constexpr auto are_siblings(const Number& batch, const Interval<Number>& left, const Interval<Number>& right) {
  const Number width = left.size() + left.size();
  return left.begin % width == Number(0) && right.end == smaller(left.begin + width, batch);
}

}  // namespace samebits::fast::index
