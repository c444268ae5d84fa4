// The runs, addresses, packed inputs and subtrees of the parameter gradients.
#include "fast/index/gradient.hpp"

#include <bit>

#include "properties/proofs/naturals.hpp"
#include "properties/proofs/proof.hpp"
#include "reference/spec/kernel_parameter_gradient.hpp"
#include "reference/spec/kernel_shape.hpp"
#include "samebits/group.hpp"
#include "samebits/shape.hpp"

namespace samebits::proofs {
namespace {

using namespace fast::index;
namespace doc = reference::spec::kernel_parameter_gradient;
namespace shape_doc = reference::spec::kernel_shape;

constexpr std::int64_t kLargestField = two_to(31);

// `Grouped.ranges` is a loop, so it cannot run on symbols. The two claims restate its two cases.
TEST(GradientProofs, RunsArePiecesOfARowOrWholeRowsAndFollowOneAnotherAcrossThePlane) {
  Proof proof;
  const Int64 rows = proof.any("rows", 1, kMaxElements);
  const Int64 columns = proof.any("columns", 1, kMaxElements);
  const Int64 group = proof.any("group", 1, kMaxGroup);
  const Integer positions = Integer(rows) * columns;
  proof.assume(positions <= kMaxElements);
  const Runs<Int64> runs = runs_of(rows, columns, group);
  const Int64 line = proof.any_below("line", runs.lines);
  const Int64 run = proof.any_below("run", runs.per_line);
  const Interval<Int64> part = run_in_line(runs, line, run);
  proof.step(0 <= part.begin && part.begin < part.end && part.end <= positions && runs.count() <= positions);

  const Integer column = Integer(run) * group;
  const Truth is_piece =
      part.begin == Integer(line) * columns + column && part.size() == smaller<Integer>(group, columns - column);
  proof.show(implies(group < columns, is_piece), is_piece);
  const Integer span = group / columns;
  const Integer row = run * span;
  proof.step(run * (span * columns) == row * columns);
  const Truth is_rows = part.begin == row * columns && part.size() == smaller(span, rows - row) * columns;
  proof.step((rows - row) * columns == positions - row * columns);
  proof.show(implies(columns <= group, is_rows), is_rows);

  const Truth ends_line = run + 1 == runs.per_line;
  proof.step(ends_line == (runs.line_positions <= (run + 1) * runs.length));
  proof.step(Integer(runs.lines) * runs.line_positions == positions);
  proof.step((Integer(runs.lines) - 1 - line) * runs.line_positions == positions - (line + 1) * runs.line_positions);
  const Truth is_last = ends_line && line + 1 == runs.lines;
  proof.show(implies(line == 0 && run == 0, part.begin == 0) && is_last == (part.end == positions),
             ends_line == (part.end == positions));
  const Integer next = run_in_line(runs, Int64(select<Integer>(ends_line, line + 1, line)),
                                   Int64(select<Integer>(ends_line, 0, run + 1)))
                           .begin;
  proof.show(next == part.end, next == part.begin + runs.length);
}

// Covers: kernel_parameter_gradient.bias_address, kernel_parameter_gradient.Work, kernel_parameter_gradient.Context
TEST(GradientProofs, BiasAddressWrapsInALargeBatchAndTheFastAddressDoesNot) {
  Proof proof;
  const Int64 images = proof.any("images", 1, kMaxElements);
  const Int64 outputs = proof.any("outputs", 1, kMaxElements);
  const Int64 rows = proof.any("rows", 1, kMaxElements);
  const Int64 columns = proof.any("columns", 1, kMaxElements);
  const Integer elements = Integer(images) * outputs * (Integer(rows) * columns);
  proof.assume(elements <= kMaxElements);
  const Int64 image = proof.any_below("image", images);
  const Int64 output = proof.any_below("output", outputs);
  const Int64 position = proof.any_below("position", rows * columns);
  const Integer address = batch_address(outputs, rows * columns, image, output, position);
  proof.show(in_range(0, address, elements), address + 1 < elements);

  // The layer that makes such a gradient: a 1 x 1 kernel over one channel, under the default limits.
  const Natural one(1);
  const shape_doc::Dimensions<Natural> layer{one, Natural(outputs), Natural(rows), Natural(columns), one,
                                             one, Natural(0)};
  const Natural input(rows * columns);
  const Truth is_admitted = shape_doc::valid(layer, input, layer.output_channels, layer.output_channels) &&
                            shape_doc::packed_bounds(Word(65535), Word(two_to(30)), Word(two_to(31) - 1), layer, input,
                                                     layer.output_channels);
  const doc::Work<Natural> work{
      Natural(images), one,          layer.output_channels, layer.height, layer.width, one, one,
      layer.padding,   layer.height, layer.width,           one};
  const Truth agree =
      doc::bias_address(doc::Context<Natural>{work, Natural(image), Natural(output)}, Natural(position)) == address;
  // The wrong version takes the checks of one image to be enough.
  proof.show(implies(elements <= two_to(32), agree), implies(is_admitted, agree),
             outputs == 64 && rows == 256 && columns == 256 && images == 1025);
}

TEST(GradientProofs, AKernelPlaneLiesOverTheInputChannelOfItsGroup) {
  Proof proof;
  const Int64 inputs = proof.any("group_inputs", 1, kMaxElements);
  const Int64 outputs = proof.any("group_outputs", 1, kMaxElements);
  const Int64 group = proof.any_below("group", kMaxElements);
  const Int64 output = proof.any_below("output", outputs);
  const Int64 input = proof.any_below("input", inputs);
  const Integer plane = (Integer(group) * outputs + output) * inputs + input;
  proof.assume(plane < kMaxElements);
  const Integer channel = input_channel_of(inputs, outputs, Int64(plane));
  proof.show(channel == Integer(group) * inputs + input, channel == input);
}

// One axis of an admitted window, over some of its output positions.
struct AnyKBlock {
  explicit AnyKBlock(Proof& proof)
      : positions(proof.any("positions", 1, kLargestField)),
        kernel(proof.any("kernel", 1, kLargestField)),
        stride(proof.any("stride", 1, kLargestField)),
        dilation(proof.any("dilation", 1, kLargestField)),
        origin(proof.any("origin", -kLargestField, kLargestField)) {
    proof.assume(Integer(positions) * stride + (kernel - 1) * dilation < kLargestField);
  }

  PackedAxis<Int64> packed(bool dense) const {
    return (dense ? dense_packed_axis<Int64> : per_tap_packed_axis<Int64>)(positions, kernel, stride, dilation);
  }

  Int64 positions;
  Int64 kernel;
  Int64 stride;
  Int64 dilation;
  Int64 origin;
};

TEST(GradientProofs, ThePackedCellUnderATapExistsAndCopiesTheInputUnderThatTap) {
  for (const bool dense : {true, false}) {
    Proof proof;
    const AnyKBlock k_block(proof);
    const PackedAxis<Int64> axis = k_block.packed(dense);
    const Int64 position = proof.any_below("position", k_block.positions);
    const Int64 tap = proof.any_below("tap", k_block.kernel);
    const Int64 cell = packed_cell(axis, position, tap);
    proof.show(in_range(0, cell, axis.extent()), cell + 1 < axis.extent());
    const Int64 segment = cell / axis.cells;
    proof.step(segment == (dense ? Int64(0) : tap));
    const Integer source = packed_source(axis, k_block.origin, segment, cell % axis.cells);
    const Integer start = k_block.origin + Integer(position) * k_block.stride;
    proof.show(source == start + Integer(tap) * k_block.dilation, source == start + tap);
  }
}

TEST(GradientProofs, PackingReadsExactlyTheCellsThatAreInsideTheInput) {
  for (const bool dense : {true, false}) {
    Proof proof;
    const AnyKBlock k_block(proof);
    const PackedAxis<Int64> axis = k_block.packed(dense);
    const Int64 extent = proof.any("extent", 1, kLargestField);
    const Int64 segment = proof.any_below("segment", axis.segments);
    const Interval<Int64> inside = cells_inside(axis, k_block.origin, segment, extent);
    proof.show(0 <= inside.begin && inside.begin <= inside.end && inside.end <= axis.cells, inside.begin < inside.end);
    const Int64 cell = proof.any_below("cell", axis.cells);
    const Integer source = packed_source(axis, k_block.origin, segment, cell);
    const Truth is_read = in_range(inside.begin, cell, inside.end);
    proof.show(is_read == in_range(0, source, extent), is_read == in_range(0, source, extent + 1));
  }
}

TEST(GradientProofs, TheFirstSubtreeIsTheLargestAlignedBlockWithinTheImages) {
  constexpr int kLevels = std::countr_zero(static_cast<std::uint64_t>(kMaxElements));
  Proof proof;
  const Int64 batch = proof.any("batch", 1, kMaxElements);
  const Int64 end = proof.any("end", 1, batch);
  const Int64 begin = proof.any_below("begin", end);
  const Interval<Int64> subtree = first_subtree(batch, {begin, end}, kLevels);
  Truth is_a_block = subtree.end == begin + 1;
  Truth is_largest = begin < subtree.end;
  for (int level = 1; level <= kLevels; ++level) {
    const Integer block_end = smaller<Integer>(begin + two_to(level), batch);
    const Truth is_aligned = begin % two_to(level) == 0;
    is_a_block = is_a_block || (is_aligned && subtree.end == block_end);
    is_largest = is_largest && implies(is_aligned && block_end <= end, block_end <= subtree.end);
  }
  proof.show(subtree.begin == begin && subtree.end <= end && is_a_block && is_largest, subtree.end == end,
             begin == 1 && end == 3 && batch == 3);
}

// On one level of the pair tree, node `n` holds the images from `n * width`, and node `2k` is added to node `2k + 1`.
TEST(GradientProofs, SiblingsAreAnEvenNodeAndTheWholeOfTheNextOne) {
  Proof proof;
  const Int64 batch = proof.any("batch", 2, kMaxElements);
  const Int64 width = proof.any("width", 1, kMaxElements);
  const Integer pair = proof.any_below("pair", kMaxElements);
  const Integer place = proof.any("place", 0, 1);
  const Integer begin = pair * (width + width) + select<Integer>(place == 0, 0, width);
  const Int64 end = proof.any("end", begin + width + 1, batch);
  const Interval<Int64> left{Int64(begin), Int64(begin + width)};
  const Truth are_added = are_siblings(batch, left, {left.end, end});
  const Truth is_whole = end == smaller(left.end + width, batch);
  proof.show(are_added == (place == 0 && is_whole), are_added == is_whole);
}

}  // namespace
}  // namespace samebits::proofs
