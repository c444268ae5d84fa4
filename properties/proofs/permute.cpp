// The document's `source`, and the fast stride walk with its merging of axes, all give `permute_source_index`.
#include "fast/index/permute.hpp"

#include <algorithm>
#include <numeric>

#include "properties/proofs/naturals.hpp"
#include "properties/proofs/proof.hpp"
#include "reference/model/bendtorch/values.hpp"
#include "reference/spec/permute_build.hpp"
#include "samebits/shape.hpp"

namespace samebits::proofs {
namespace {

namespace doc = reference::spec::permute_build;
using fast::index::StridedAxis;
using reference::model::List;
using reference::model::bendtorch::values::permute_source_index;
using AxisList = std::vector<int>;
using Loops = std::vector<StridedAxis<Int64>>;

constexpr int kHighestRank = 4;

template <class Nat>
doc::Request<Nat> request_for(const std::vector<Int64>& extents, const AxisList& axes) {
  const List<typename Nat::Word> dims(std::vector<typename Nat::Word>(extents.begin(), extents.end()));
  return {{dims, doc::Shape::numel(doc::Shape::naturals(dims))},
          List<doc::AxisWord>(std::vector<doc::AxisWord>(axes.begin(), axes.end()))};
}

// Every list of `length` numbers from 0 to `highest`.
std::vector<AxisList> all_lists(int length, int highest) {
  if (length == 0) return {{}};
  std::vector<AxisList> lists;
  for (const AxisList& shorter : all_lists(length - 1, highest)) {
    for (int axis = 0; axis <= highest; ++axis) lists.emplace_back(shorter).push_back(axis);
  }
  return lists;
}

Truth are_all(const std::vector<Int64>& extents, int value) {
  Truth all = Integer(0) == 0;
  for (const Int64& extent : extents) all = all && extent == value;
  return all;
}

Integer walk(const Loops& loops, Int64 position) {
  return fast::index::walk_offset(loops.data(), static_cast<int>(loops.size()), position);
}

// Extents of at least 1 whose product is at most `most_elements`, and any position among them.
struct AnyPosition {
  AnyPosition(Proof& proof, int rank, std::int64_t most_elements) {
    Integer elements = 1;
    for (int axis = 0; axis < rank; ++axis) extents.push_back(proof.any("extent", 1, most_elements));
    for (int axis = rank - 1; axis >= 0; --axis) elements = extents[axis] * elements;
    proof.assume(elements <= most_elements);
    position = proof.any_below("position", elements);

    // The walk's own divisions name the coordinates. The steps add them up again, from the inside.
    Int64 rest = position;
    Integer inner_size = 1;
    Integer inner_position = 0;
    coordinates.resize(rank);
    for (int axis = rank - 1; axis >= 0; --axis) {
      const Integer before = Integer(rest) * inner_size;
      coordinates[axis] = fast::index::take_coordinate(rest, extents[axis]);
      inner_position = coordinates[axis] * inner_size + inner_position;
      const Integer split = (Integer(rest) * extents[axis] + coordinates[axis]) * inner_size;
      inner_size = extents[axis] * inner_size;
      proof.step(before == split);
      proof.step(in_range(0, inner_position, inner_size) && position == rest * inner_size + inner_position);
    }
    proof.step(rest == 0);
    proof.step(position == inner_position);
  }

  std::vector<Int64> extents;
  Int64 position;
  std::vector<Int64> coordinates;
};

// Covers: permute_build.source, permute_build.found, permute_build.offset, permute_build.coordinate
// Covers: permute_build.digit, permute_build.recipe, permute_build.picks, permute_build.located, permute_build.pick_at
// Covers: permute_build.widen, permute_build.widened, permute_build.strides
TEST(PermuteProofs, SourceEqualsPermuteSourceIndexForAnyExtentsAxesAndIndex) {
  for (int rank = 0; rank <= kHighestRank; ++rank) {
    Proof proof;
    std::vector<Int64> extents;
    for (int axis = 0; axis < rank; ++axis) extents.push_back(proof.any_below("extent", two_to(32)));
    const Natural index = proof.any<Natural>("index", 0, UINT64_MAX);
    for (const AxisList& axes : all_lists(rank, rank)) {
      proof.within([&] {
        const doc::Request<Natural> request = request_for<Natural>(extents, axes);
        const Integer expected = permute_source_index(request.input, request.axes, index);
        const Integer source = doc::source(doc::recipe(request), index);
        proof.show(source == expected, source == index, index == two_to(32) && are_all(extents, 2));
      });
    }
  }
}

// Proves the walk against the definition in words of `kWordBits` bits, for every order of `rank` axes.
template <int kWordBits>
void prove_walk(int rank, std::int64_t most_elements) {
  using Nat = NaturalWith<kWordBits>;
  Proof proof;
  const AnyPosition output(proof, rank, most_elements);
  const Nat index(output.position);
  const Nat word = Nat::Word::to_nat(Nat::Word::from_nat(index));
  proof.step(word == index);
  const List<Nat> output_extents(std::vector<Nat>(output.extents.begin(), output.extents.end()));
  const std::vector<Nat> digits = doc::Shape::digits(output_extents, word).to_vector();
  for (int axis = 0; axis < rank; ++axis) proof.step(digits[axis] == output.coordinates[axis]);
  for (int axis = 0; axis < rank; ++axis) proof.step(Nat::Word::from_nat(digits[axis]) == output.coordinates[axis]);

  AxisList axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  do {
    proof.within([&] {
      std::vector<Int64> extents(rank);
      for (int axis = 0; axis < rank; ++axis) extents[axes[axis]] = output.extents[axis];
      // Each block of the input lies within the one around it, wherever its coordinate puts it.
      std::vector<Integer> blocks(rank + 1, 1);
      for (int axis = rank - 1; axis >= 0; --axis) blocks[axis] = blocks[axis + 1] * extents[axis];
      for (int axis = rank - 1; axis >= 0; --axis) proof.step(1 <= blocks[axis] && blocks[axis + 1] <= blocks[axis]);
      proof.step(blocks[0] <= most_elements);
      for (int place = 0; place < rank; ++place) {
        const Integer inner = blocks[axes[place] + 1];
        proof.step(in_range(0, output.coordinates[place] * inner, blocks[axes[place]] - inner + 1));
      }
      std::vector<Int64> strides(rank);
      fast::index::row_major_strides(extents.data(), rank, strides.data());
      Loops loops;
      for (const int axis : axes) loops.push_back({extents[axis], strides[axis]});
      const doc::Request<Nat> request = request_for<Nat>(extents, axes);
      const Integer offset = walk(loops, output.position);
      proof.step(in_range(0, offset, request.input.elements));
      const Integer expected = permute_source_index(request.input, request.axes, index);
      // Copying straight through is wrong for every order but one.
      proof.show(offset == expected, expected == index + (std::ranges::is_sorted(axes) ? 1 : 0), are_all(extents, 2));
    });
  } while (std::ranges::next_permutation(axes).found);
}

// Covers: permute_build.source, permute_build.strides, permute_build.digit, permute_build.offset
TEST(PermuteProofs, TheStrideWalkGivesPermuteSourceIndexAndStaysInsideTheInput) {
  for (int rank = 0; rank <= kHighestRank; ++rank) prove_walk<32>(rank, two_to(32) - 1);
}

TEST(PermuteProofs, SoItDoesUpToTheLargestTensorIfTheDefinitionHasWiderWords) {
  for (int rank = 0; rank <= kHighestRank; ++rank) prove_walk<41>(rank, kMaxElements);
}

// The walk takes loops from the inside, and hands only a position on to the outer ones. So a change that keeps both
// the offset and that position is safe anywhere in a nest of any rank, and a plan is a chain of such changes.
TEST(PermuteProofs, MergingNeighboursOrDroppingAUnitAxisKeepsEveryOffset) {
  Proof proof;
  const auto any_loop = [&] {
    const StridedAxis<Int64> loop{proof.any("extent", 1, kMaxElements), proof.any("stride", 0, kMaxElements)};
    proof.assume(Integer(loop.extent) * loop.stride <= kMaxElements);
    return loop;
  };
  const StridedAxis<Int64> outer = any_loop();
  const StridedAxis<Int64> inner = any_loop();
  proof.assume(Integer(outer.extent) * inner.extent <= kMaxElements);
  const Int64 position = proof.any_below("position", kMaxElements);
  Int64 rest = position;
  const Integer column = fast::index::take_coordinate(rest, inner.extent);
  const Truth is_idle = walk({inner}, position) == 0 && rest == position;
  proof.show(implies(inner.extent == 1, is_idle), is_idle);

  const Integer row = fast::index::take_coordinate(rest, outer.extent);
  const StridedAxis<Int64> both = fast::index::merged(outer, inner);
  Int64 merged_rest = position;
  const Integer cell = fast::index::take_coordinate(merged_rest, both.extent);
  proof.step((Integer(rest) * outer.extent + row) * inner.extent == Integer(rest) * both.extent + row * inner.extent);
  proof.show(merged_rest == rest && cell == row * inner.extent + column, cell == column * outer.extent + row);

  proof.assume(fast::index::can_merge(outer, inner));
  const Integer inner_span = Integer(inner.extent) * inner.stride;
  proof.step(Integer(both.extent) * inner.stride == outer.extent * inner_span);
  proof.step((row * inner.extent + column) * inner.stride == row * inner_span + column * inner.stride);
  const Integer offset = walk({outer, inner}, position);
  proof.show(walk({both}, position) == offset, cell * inner.stride == offset);
}

}  // namespace
}  // namespace samebits::proofs
