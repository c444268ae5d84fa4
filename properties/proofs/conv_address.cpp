// The addresses of a convolution and of its input gradient, for every shape that passes the checks.
#include "fast/index/conv_address.hpp"

#include <array>

#include "fast/index/conv_shape.hpp"
#include "properties/proofs/proof.hpp"
#include "samebits/conv_check.hpp"
#include "samebits/shape.hpp"

namespace samebits::proofs {
namespace {

using namespace fast::index;

constexpr std::int64_t kLargestDimension = kWidestLimits.dimension;
constexpr std::int64_t kLargestCoordinate = kWidestLimits.coordinate;

ShapeLimits<Uint64> widest_limits() {
  return {Uint64(kWidestLimits.dimension), Uint64(kWidestLimits.capacity), Uint64(kWidestLimits.coordinate)};
}

// One axis of a window that passes the checks.
struct AnyAxis {
  explicit AnyAxis(Proof& proof)
      : size(proof.any("size", 0, INT32_MAX)),
        kernel(proof.any("kernel", 1, INT32_MAX)),
        stride(proof.any("stride", 0, INT32_MAX)),
        dilation(proof.any("dilation", 1, INT32_MAX)),
        pad_before(proof.any("pad_before", 0, INT32_MAX)),
        pad_after(proof.any("pad_after", 0, INT32_MAX)) {
    const Integer span = window_span(kernel, dilation);
    proof.assume(span <= kLargestDimension);
    shape = {Uint64(size), Uint64(span), Uint64(stride), Uint64(pad_before), Uint64(pad_after)};
    proof.assume(axis_is_valid(shape) && axis_bounds(widest_limits(), shape));
    windows = Int64(axis_size(shape));
  }

  Int64 any_reach(Proof& proof) const { return forward_offset(proof.any_below("tap", kernel), dilation, pad_before); }

  Int64 size;
  Int64 kernel;
  Int64 stride;
  Int64 dilation;
  Int64 pad_before;
  Int64 pad_after;
  AxisShape<Uint64> shape;
  Int64 windows;
};

// Covers: kernel_shape.axis_size, kernel_shape.direct_bounds
TEST(ConvProofs, EveryTapOfAnAdmittedWindowLiesInThePaddedInputAndFitsThirtyTwoBits) {
  Proof proof;
  const AnyAxis axis(proof);
  const Int64 reach = axis.any_reach(proof);
  const Integer coordinate = input_coordinate(proof.any_below("window", axis.windows), axis.stride, reach);
  proof.show(in_range(0 - axis.pad_before, coordinate, axis.size + axis.pad_after) &&
                 in_range(INT32_MIN, coordinate, kLargestCoordinate),
             coordinate < axis.size);
}

// Covers: kernel_shape.valid, kernel_shape.direct_bounds
TEST(ConvProofs, EveryCellOfAnAdmittedImageHasAnAddressBelowTheCapacity) {
  enum Buffer { kInput, kWeights, kOutput };
  for (const Buffer buffer : {kInput, kWeights, kOutput}) {
    Proof proof;
    const auto any = [&](const char* name) { return proof.any_below<Uint64>(name, two_to(32)); };
    const auto any_axis = [&] {
      return AxisShape<Uint64>{any("size"), any("span"), any("stride"), any("pad_before"), any("pad_after")};
    };
    const ConvShape<Uint64> shape{any("input_channels"), any("output_channels"), any_axis(), any_axis(),
                                  proof.any<Uint64>("taps", 1, two_to(62))};
    const auto [planes, height, width] =
        buffer == kInput     ? std::array{shape.input_channels, shape.rows.size, shape.columns.size}
        : buffer == kWeights ? std::array{shape.output_channels, shape.input_channels, shape.taps}
                             : std::array{shape.output_channels, axis_size(shape.rows), axis_size(shape.columns)};
    const ShapeLimits<Uint64> limits{any("dimension"), proof.any<Uint64>("capacity", 0, two_to(31)), any("coordinate")};
    proof.assume(dimensions_are_valid(shape) &&
                 direct_bounds(limits, shape, input_elements(shape), weight_elements(shape)));
    proof.step(planes <= limits.capacity && capped_product(height, width) <= limits.capacity);
    proof.step(height <= limits.capacity && width <= limits.capacity);
    proof.step(capped_product(height, width) == Integer(height) * width);
    const Integer length = planes * (Integer(height) * width);
    proof.step(length <= limits.capacity);

    const Int64 plane = proof.any_below("plane", planes);
    const Int64 row = proof.any_below("row", height);
    const Int64 column = proof.any_below("column", width);
    proof.step(Integer(planes) * height * width == length);
    const Integer address = plane_address(plane, row, column, Int64(height), Int64(width));
    proof.show(in_range(0, address, length), address + 1 < length);
  }
}

TEST(ConvProofs, TheCellsOfAWholeBatchHaveAddressesOfTheirOwnInRowMajorOrder) {
  Proof proof;
  const Int64 planes = proof.any("planes", 1, kMaxElements);
  const Int64 height = proof.any("height", 1, kMaxElements);
  const Int64 width = proof.any("width", 1, kMaxElements);
  const Integer length = Integer(planes) * height * width;
  proof.assume(length <= kMaxElements);
  const Int64 plane = proof.any_below("plane", planes);
  const Int64 row = proof.any_below("row", height);
  const Int64 column = proof.any_below("column", width);
  const Integer address = plane_address(plane, row, column, height, width);
  proof.show(in_range(0, address, length), address + 1 < length);
  proof.show(address % width == column && address / width % height == row && address / width / height == plane,
             address % height == row);
}

// Covers: kernel_shape.packed_bounds
TEST(ConvProofs, APackedPanelsWeightsLieInTheirBufferAndOverlapNoOthers) {
  Proof proof;
  const Int64 groups = proof.any("groups", 1, kMaxElements);
  const Int64 outputs = proof.any("outputs", 1, kLargestDimension);
  const Int64 depth = proof.any("depth", 1, kWidestLimits.capacity);
  proof.assume(Integer(groups) * outputs * depth <= kMaxElements);
  const Int64 width = proof.any("panel_width", 1, 64);
  const Int64 panels = proof.any("panels", 1, outputs);
  const Integer length = Integer(groups) * panels * depth * width;
  const Int64 group = proof.any_below("group", groups);
  const Int64 panel = proof.any_below("panel", panels);
  const Int64 k = proof.any_below("k", depth);
  const Integer first = panel_address(group, panel, k, panels, depth, width);
  proof.show(0 <= first && first + width <= length, first + width < length);
  const Integer line = (first + proof.any_below("lane", width)) / width;
  proof.show(line % depth == k && line / depth % panels == panel && line / depth / panels == group, line == k);
}

TEST(ConvProofs, TheInputGradientFindsTheOneWindowThatPutsATapOnACell) {
  Proof proof;
  const AnyAxis axis(proof);
  const Int64 reach = axis.any_reach(proof);
  const Int64 offset = gradient_offset(reach, axis.stride);
  const Int64 phase = gradient_phase(reach, axis.stride);
  proof.step(in_range(0, phase, axis.stride));
  const Int64 output = proof.any_below("output", axis.size);
  const Integer window = proof.any("window", -kLargestCoordinate, kLargestCoordinate);
  const Truth lies_on_it = window * axis.stride + reach == output;
  const Integer input = input_coordinate(output / axis.stride, Int64(1), offset);
  proof.step(input * axis.stride + reach == output - output % axis.stride + phase);
  proof.show(lies_on_it == (output % axis.stride == phase && window == input), lies_on_it == (window == input));
}

TEST(ConvProofs, AShiftedEntryOfASubplaneIsTheInputUnderTheTap) {
  Proof proof;
  const Int64 step = proof.any("input_step", 1, kLargestDimension);
  const Int64 origin = proof.any("origin", -kLargestCoordinate, kLargestCoordinate);
  const Int64 offset = proof.any("offset", origin, kLargestCoordinate);
  const Int64 cell = proof.any_below("cell", kLargestCoordinate);
  const Truth is_right =
      input_coordinate(cell + subplane_shift(offset, origin, step), step, origin) == Integer(cell) * step + offset;
  proof.show(is_right == ((offset - origin) % step == 0), is_right);
}

TEST(ConvProofs, ASubplaneReadsExactlyTheEntriesThatAreInsideTheInput) {
  Proof proof;
  const Int64 entries = proof.any("entries", 1, 2 * kLargestCoordinate);
  const Int64 step = proof.any("input_step", 1, kLargestDimension);
  const Int64 origin = proof.any("origin", -2 * kLargestCoordinate, 2 * kLargestCoordinate);
  const Int64 extent = proof.any("extent", 1, kLargestCoordinate);
  const Interval<Int64> inside = entries_inside(entries, step, origin, extent);
  proof.show(0 <= inside.begin && inside.begin <= inside.end && inside.end <= entries, inside.begin < inside.end);
  const Int64 entry = proof.any_below("entry", entries);
  const Integer input = input_coordinate(entry, step, origin);
  const Truth is_read = in_range(inside.begin, entry, inside.end);
  proof.show(is_read == in_range(0, input, extent), is_read == in_range(0, input, extent + 1));
}

// Cells and phases are each cut into shares, so an output's cell and phase pick exactly one task.
TEST(ConvProofs, ATaskWritesExactlyTheOutputsOfItsCellsAndPhases) {
  Proof proof;
  const Int64 extent = proof.any("extent", 1, kLargestCoordinate);
  const Int64 step = proof.any("output_step", 1, kLargestDimension);
  const auto any_part = [&](Integer count) {
    const Int64 begin = proof.any_below("begin", count);
    return Interval<Int64>{begin, proof.any("end", begin + 1, count)};
  };
  const Interval<Int64> cells = any_part(ceil_div(extent, step));
  const Interval<Int64> phases = any_part(smaller(extent, step));
  const Interval<Int64> outputs = outputs_of(cells, phases, step, extent);
  proof.step(0 <= outputs.begin && outputs.begin <= outputs.end && outputs.end <= extent);
  const Int64 output = proof.any_below("output", extent);
  const Truth is_exact =
      in_range(outputs.begin, output, outputs.end) ==
      (in_range(cells.begin, output / step, cells.end) && in_range(phases.begin, output % step, phases.end));
  proof.show(implies(phases.size() == smaller(extent, step) || cells.size() == 1, is_exact), is_exact);
}

TEST(ConvProofs, EachChannelAndTapHasAKOfItsOwnAmongThoseOfItsPhase) {
  Proof proof;
  const Int64 channels = proof.any("channels", 1, kLargestDimension);
  const Int64 earlier = proof.any("earlier_taps", 0, kWidestLimits.capacity);
  const Int64 taps = proof.any("phase_taps", 1, kWidestLimits.capacity);
  const Int64 channel = proof.any_below("channel", channels);
  const Int64 tap = proof.any_below("tap", taps);
  const Integer k = k_of(channel, tap, channels, taps, earlier);
  const Integer first = Integer(earlier) * channels;
  proof.show(in_range(first, k, (Integer(earlier) + taps) * channels) && (k - first) / taps == channel &&
                 (k - first) % taps == tap,
             k - first == Integer(tap) * channels + channel);
}

}  // namespace
}  // namespace samebits::proofs
