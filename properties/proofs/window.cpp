// Pooling's windows, halos and bands, for every axis that a pooling accepts.
#include "fast/index/window.hpp"

#include "properties/proofs/naturals.hpp"
#include "properties/proofs/proof.hpp"
#include "reference/spec/tensor_window.hpp"
#include "samebits/pool.hpp"

namespace samebits::proofs {
namespace {

using namespace fast::index;

struct AnyAxis : PoolAxis<Int64> {
  explicit AnyAxis(Proof& proof)
      : PoolAxis{proof.any("extent", 0, kMaxPoolElements),    proof.any("kernel", 1, kMaxWindowValue),
                 proof.any("stride", 1, kMaxWindowValue),     proof.any("dilation", 1, kMaxWindowValue),
                 proof.any("pad_before", 0, kMaxWindowValue), proof.any("pad_after", 0, kMaxWindowValue)},
        ceil_mode(proof.any("ceil_mode", 0, 1) == 1) {
    proof.assume(pool_span(*this) <= kMaxPoolElements && padded_extent(*this) <= kMaxPoolElements);
    windows = window_count(*this, ceil_mode);
  }

  // The design's formulas, on unbounded integers.
  Integer start(Integer window) const { return window * stride - pad_before; }
  Integer under(Integer window, Integer tap) const { return start(window) + tap * dilation; }
  Integer last(Integer window) const { return under(window, kernel - 1); }

  Truth ceil_mode;
  Int64 windows;
};

Truth holds(const Interval<Int64>& interval, Integer value) { return in_range(interval.begin, value, interval.end); }

Truth lies_within(const Interval<Int64>& interval, Integer begin, Integer end) {
  return begin <= interval.begin && interval.begin <= interval.end && interval.end <= end;
}

Interval<Int64> any_part(Proof& proof, Integer count) {
  const Int64 begin = proof.any_below("begin", count);
  return {begin, proof.any("end", begin + 1, count)};
}

TEST(WindowProofs, TheWindowsAreThoseThatFitAndInCeilModeOneThatStartsInTime) {
  Proof proof;
  const AnyAxis axis(proof);
  const Integer window = proof.any_below("window", kMaxElements);
  const Integer end = Integer(axis.extent) + axis.pad_after;
  const Truth fits = axis.last(window) < end;
  const Truth takes_a_remainder = axis.last(window - 1) + 1 < end && axis.start(window) < axis.extent;
  proof.show((window < axis.windows) == (fits || (axis.ceil_mode && takes_a_remainder)),
             (window < axis.windows) == fits);
}

// Covers: tensor_window.out_extent
TEST(WindowProofs, TheCountOfPlainWindowsIsOutExtent) {
  Proof proof;
  const Int64 extent = proof.any_below("extent", two_to(32));
  const Int64 kernel = proof.any("kernel", 1, two_to(32) - 1);
  const Int64 stride = proof.any("stride", 1, two_to(32) - 1);
  const Int64 padding = proof.any_below("padding", two_to(32));
  const PoolAxis<Int64> axis{extent, kernel, stride, Int64(1), padding, padding};
  proof.assume(padded_extent(axis) < two_to(32));
  const Truth no_ceil_mode = stride < stride;
  const Integer windows = window_count(axis, no_ceil_mode);
  proof.step((windows - 1) * stride == windows * stride - stride);
  const Truth agree =
      windows == reference::spec::tensor_window::out_extent(Word(extent), Word(kernel), Word(stride), Word(padding));
  proof.show(implies(0 < windows, agree), agree, stride == 1);
}

TEST(WindowProofs, AWindowReadsExactlyItsTapsInsideTheInputAndCountsThoseInThePadding) {
  Proof proof;
  const AnyAxis axis(proof);
  const Int64 window = proof.any_below("window", axis.windows);
  const Int64 tap = proof.any_below("tap", axis.kernel);
  const Integer coordinate = axis.under(window, tap);
  proof.show(tap_coordinate(axis, window, tap) == coordinate, 0 <= coordinate);
  const Interval<Int64> inside = taps_inside(axis, window);
  proof.show(lies_within(inside, 0, axis.kernel) && holds(inside, tap) == in_range(0, coordinate, axis.extent),
             holds(inside, tap) == in_range(0, coordinate, axis.extent + 1));
  const Interval<Int64> padded = taps_padded(axis, window);
  proof.show(lies_within(padded, 0, axis.kernel) && holds(padded, tap) == (coordinate < axis.extent + axis.pad_after),
             holds(padded, tap));
  proof.show(implies(window + 1 < axis.windows, holds(padded, tap)), holds(padded, tap));
}

TEST(WindowProofs, TheInnerWindowsAreExactlyThoseThatReadNoPadding) {
  Proof proof;
  const AnyAxis axis(proof);
  const Integer window = proof.any_below("window", axis.windows);
  const Interval<Int64> inner = inner_windows(axis, axis.windows);
  proof.show(lies_within(inner, 0, axis.windows) &&
                 holds(inner, window) == (0 <= axis.start(window) && axis.last(window) < axis.extent),
             holds(inner, window) == (0 <= axis.start(window) && axis.last(window) <= axis.extent));
}

TEST(WindowProofs, ATilesHaloHoldsEveryTapOfItsWindowsAndNoMore) {
  Proof proof;
  const AnyAxis axis(proof);
  const Interval<Int64> tile = any_part(proof, axis.windows);
  const Interval<Int64> cells = cells_spanned(axis, tile);
  const Integer coordinate =
      axis.under(proof.any("window", tile.begin, tile.end - 1), proof.any_below("tap", axis.kernel));
  proof.show(
      holds(cells, coordinate) && cells.begin == axis.start(tile.begin) && cells.end == axis.last(tile.end - 1) + 1,
      coordinate < cells.end - 1);
}

TEST(WindowProofs, AGradientTileVisitsExactlyTheWindowsWhoseSpanMeetsIt) {
  Proof proof;
  const AnyAxis axis(proof);
  const Interval<Int64> cells = any_part(proof, axis.extent);
  const Interval<Int64> visited = windows_spanning(axis, axis.windows, cells);
  const Integer window = proof.any_below("window", axis.windows);
  proof.show(lies_within(visited, 0, axis.windows) &&
                 holds(visited, window) == (axis.start(window) < cells.end && cells.begin <= axis.last(window)),
             holds(visited, window) == holds(cells, axis.start(window)));
}

// Window `i` holds cell `c` if the two meet on a line that is cut evenly both ways.
TEST(WindowProofs, AnAdaptiveWindowHoldsExactlyTheCellsThatNameIt) {
  Proof proof;
  const Int64 extent = proof.any("extent", 1, two_to(31) - 1);
  const Int64 windows = proof.any("windows", 1, two_to(31) - 1);
  const Int64 window = proof.any_below("window", windows);
  const Int64 cell = proof.any_below("cell", extent);
  const Interval<Int64> cells = adaptive_window(extent, windows, window);
  const Truth meet = Integer(window) * extent < (Integer(cell) + 1) * windows &&
                     Integer(cell) * windows < (Integer(window) + 1) * extent;
  proof.show(holds(cells, cell) == meet, holds(cells, cell));
  proof.show(holds(adaptive_window(windows, extent, cell), window) == meet, meet);
  proof.show(lies_within(cells, 0, extent) && cells.begin < cells.end, cells.begin + 1 < cells.end);
}

TEST(WindowProofs, ClippingIntersects) {
  Proof proof;
  const auto any_interval = [&] {
    const Int64 begin = proof.any("begin", INT64_MIN, INT64_MAX);
    return Interval<Int64>{begin, proof.any("end", begin, INT64_MAX)};
  };
  const Interval<Int64> cells = any_interval();
  const Interval<Int64> bounds = any_interval();
  const Integer cell = proof.any("cell", INT64_MIN, INT64_MAX);
  const Interval<Int64> part = clipped(cells, bounds);
  proof.show(
      lies_within(part, bounds.begin, bounds.end) && holds(part, cell) == (holds(cells, cell) && holds(bounds, cell)),
      holds(part, cell) == holds(cells, cell));
}

TEST(WindowProofs, TheRowsOfABandLieInItsBufferAndDoNotOverlap) {
  Proof proof;
  const Interval<Int64> band = any_part(proof, kMaxPoolElements);
  const Int64 channels = proof.any("channels", 1, kMaxPoolElements);
  const Int64 width = proof.any("width", 1, two_to(62));
  const Integer size = Integer(channels) * band.size() * width;
  proof.assume(size <= two_to(62));
  const Int64 channel = proof.any_below("channel", channels);
  const Int64 row = proof.any("row", band.begin, band.end - 1);
  const Integer offset = band_row_offset(band, width, channel, row);
  proof.show(0 <= offset && offset + width <= size, offset + width < size);
  const Int64 later_channel = proof.any("later_channel", channel, channels - 1);
  const Int64 later_row = proof.any("later_row", band.begin, band.end - 1);
  proof.assume(channel < later_channel || row < later_row);
  const Integer later = band_row_offset(band, width, later_channel, later_row);
  proof.show(offset + width <= later, offset + width < later);
}

TEST(WindowProofs, TheOutputRowsOfAnImagesBandsFollowOneAnotherAndCoverIt) {
  Proof proof;
  const AnyAxis axis(proof);
  proof.assume(0 < axis.extent);
  const Int64 begin = proof.any("begin", 0, axis.extent);
  const Int64 middle = proof.any("middle", begin, axis.extent);
  const Int64 end = proof.any("end", middle, axis.extent);
  const Interval<Int64> upper = band_output_rows(axis, axis.windows, {begin, middle});
  const Interval<Int64> lower = band_output_rows(axis, axis.windows, {middle, end});
  proof.show(lies_within(upper, 0, axis.windows) && upper.end == lower.begin && implies(begin == 0, upper.begin == 0) &&
                 implies(end == axis.extent, lower.end == axis.windows),
             implies(begin < middle, upper.begin < upper.end));
}

}  // namespace
}  // namespace samebits::proofs
