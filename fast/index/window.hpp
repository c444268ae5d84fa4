#pragma once

#include "fast/index/conv_shape.hpp"
#include "fast/index/partition.hpp"

// Where a pooling's windows, halos and bands lie, on signed 64-bit numbers. Kernel, stride and dilation are from 1 to
// 2^31 - 1, paddings from 0 to 2^31 - 1, and the span and the padded extent at most 2^34.
namespace samebits::fast::index {

// One axis of the input under a window.
template <class Number>
struct PoolAxis {
  Number extent;
  Number kernel;
  Number stride;
  Number dilation;
  Number pad_before;
  Number pad_after;
};

template <class Number>
constexpr Number pool_span(const PoolAxis<Number>& axis) {
  return window_span(axis.kernel, axis.dilation);
}

template <class Number>
constexpr Number padded_extent(const PoolAxis<Number>& axis) {
  return axis.pad_before + axis.extent + axis.pad_after;
}

// The input coordinate under one tap of one window. It lies outside `[0, extent)` where the tap reads padding.
template <class Number>
constexpr Number tap_coordinate(const PoolAxis<Number>& axis, const Number& window, const Number& tap) {
  return window * axis.stride + tap * axis.dilation - axis.pad_before;
}

// How many windows there are; 0 if none fits.
// Stands for: tensor_window.out_extent
template <class Number, class Truth>
constexpr Number window_count(const PoolAxis<Number>& axis, const Truth& ceil_mode) {
  const Number room = larger(padded_extent(axis) - pool_span(axis) + axis.stride, Number(0));
  const Number whole = room / axis.stride;
  const auto partial = Number(0) < room % axis.stride && tap_coordinate(axis, whole, Number(0)) < axis.extent;
  return whole + select(ceil_mode && partial, Number(1), Number(0));
}

// The `i` in `[0, count)` for which `first + i * step` lies in `cells`. Needs `cells.begin <= cells.end`.
template <class Number>
constexpr Interval<Number> steps_within(const Number& first, const Number& step, const Number& count,
                                        const Interval<Number>& cells) {
  return {smaller(count, ceil_div(larger(cells.begin - first, Number(0)), step)),
          smaller(count, ceil_div(larger(cells.end - first, Number(0)), step))};
}

// The taps of a window that read the input.
template <class Number>
constexpr Interval<Number> taps_inside(const PoolAxis<Number>& axis, const Number& window) {
  return steps_within(tap_coordinate(axis, window, Number(0)), axis.dilation, axis.kernel, {Number(0), axis.extent});
}

// The taps of a window that read the input or its padding: all, but for ceil mode's last window.
template <class Number>
constexpr Interval<Number> taps_padded(const PoolAxis<Number>& axis, const Number& window) {
  return steps_within(tap_coordinate(axis, window, Number(0)), axis.dilation, axis.kernel,
                      {Number(0) - axis.pad_before, axis.extent + axis.pad_after});
}

// Those of the first `windows` windows that read no padding.
template <class Number>
constexpr Interval<Number> inner_windows(const PoolAxis<Number>& axis, const Number& windows) {
  const Number starts = larger(axis.extent - pool_span(axis) + Number(1), Number(0));
  return steps_within(Number(0) - axis.pad_before, axis.stride, windows, {Number(0), starts});
}

// The coordinates that some windows, at least one, span: their own cells and their halo, padding included.
template <class Number>
constexpr Interval<Number> cells_spanned(const PoolAxis<Number>& axis, const Interval<Number>& windows) {
  return {tap_coordinate(axis, windows.begin, Number(0)),
          tap_coordinate(axis, windows.end - Number(1), axis.kernel - Number(1)) + Number(1)};
}

// Those of the first `windows` windows whose span meets `cells`, which is not empty.
template <class Number>
constexpr Interval<Number> windows_spanning(const PoolAxis<Number>& axis, const Number& windows,
                                            const Interval<Number>& cells) {
  return steps_within(Number(0) - axis.pad_before, axis.stride, windows,
                      {cells.begin - pool_span(axis) + Number(1), cells.end});
}

// The cells of window `window`, of `windows` adaptive ones over `extent` cells. Both counts are from 1 to 2^31 - 1.
// With the counts exchanged, it gives the windows that hold a cell.
template <class Number>
constexpr Interval<Number> adaptive_window(const Number& extent, const Number& windows, const Number& window) {
  return {window * extent / windows, ceil_div((window + Number(1)) * extent, windows)};
}

// The part of `cells` that lies in `bounds`; empty, and still within `bounds`, if they do not meet.
template <class Number>
constexpr Interval<Number> clipped(const Interval<Number>& cells, const Interval<Number>& bounds) {
  return {smaller(larger(cells.begin, bounds.begin), bounds.end), smaller(larger(cells.end, bounds.begin), bounds.end)};
}

// Where a row of a channel starts in a band that holds the rows `band` as `[channels][rows][width]`. A dense tensor is
// one band, with a channel for each plane.
template <class Number>
constexpr Number band_row_offset(const Interval<Number>& band, const Number& width, const Number& channel,
                                 const Number& row) {
  return (channel * band.size() + (row - band.begin)) * width;
}

// The output rows that belong to the band with the input rows `band`. Those of an image's bands cover its output once.
template <class Number>
constexpr Interval<Number> band_output_rows(const PoolAxis<Number>& axis, const Number& windows,
                                            const Interval<Number>& band) {
  const auto edge = [&](const Number& row) {
    return select(row == axis.extent, windows, smaller(windows, ceil_div(row, axis.stride)));
  };
  return {edge(band.begin), edge(band.end)};
}

}  // namespace samebits::fast::index
