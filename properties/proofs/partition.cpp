// Tasks and tiles cover every position exactly once.
#include "fast/index/partition.hpp"

#include "fast/index/permute.hpp"
#include "properties/proofs/proof.hpp"

namespace samebits::proofs {
namespace {

using namespace fast::index;

constexpr std::int64_t kLargest = two_to(62) - 1;

Truth holds(const Interval<Int64>& interval, Integer position) {
  return in_range(interval.begin, position, interval.end);
}

TEST(PartitionProofs, RoundingUpGivesTheLeastMultipleThatIsEnough) {
  Proof proof;
  const Int64 count = proof.any("count", 0, kLargest);
  const Int64 size = proof.any("size", 1, kLargest);
  const Integer rounded = round_up(count, size);
  proof.show(rounded == Integer(ceil_div(count, size)) * size && in_range(count, rounded, Integer(count) + size),
             count < rounded);
}

TEST(PartitionProofs, EachPositionLiesInExactlyOneTile) {
  Proof proof;
  const Int64 count = proof.any("count", 0, kLargest);
  const Int64 size = proof.any("size", 1, kLargest);
  const Int64 tiles = ceil_div(count, size);
  const Int64 position = proof.any_below("position", count);
  const Int64 owner = position / size;
  proof.show(in_range(0, owner, tiles), owner < count / size);
  const Int64 tile = proof.any_below("tile", tiles);
  const Interval<Int64> part = tile_of(count, size, tile);
  proof.show(holds(part, position) == (tile == owner), in_range(part.begin, position, part.end + 1) == (tile == owner));
  proof.show(0 <= part.begin && part.begin < part.end && part.end <= count && part.size() <= size, part.size() == size);
}

// Intervals that start at 0, meet end to begin, never run backwards and stop at `count` hold each position once.
TEST(PartitionProofs, SharesFollowOneAnotherFromTheFirstTaskToTheLast) {
  Proof proof;
  const Int64 count = proof.any("count", 0, kLargest);
  const Int64 shares = proof.any("shares", 1, kLargest);
  const Int64 share = proof.any_below("share", shares);
  const Interval<Int64> part = share_of(count, shares, share);
  const Integer even = count / shares;
  proof.show(implies(share == 0, part.begin == 0) && implies(share == shares - 1, part.end == count),
             implies(share == shares - 1, part.end == even * shares));
  proof.show(in_range(even, part.size(), even + 2), part.size() == even);
  const Int64 later = proof.any("later", share + 1, shares - 1);
  const Integer later_begin = share_of(count, shares, later).begin;
  proof.show(part.end <= later_begin && implies(later == share + 1, part.end == later_begin), part.end == later_begin);
}

// A task's number is taken apart, one digit for each axis that is cut. More axes repeat the step on what is left.
TEST(PartitionProofs, EachCellOfAPlaneBelongsToExactlyOneTask) {
  Proof proof;
  const Int64 height = proof.any("height", 1, kLargest);
  const Int64 width = proof.any("width", 1, kLargest);
  proof.assume(Integer(height) * width <= kLargest);
  const Int64 tile_height = proof.any("tile_height", 1, kLargest);
  const Int64 tile_width = proof.any("tile_width", 1, kLargest);
  const Int64 across = ceil_div(width, tile_width);
  const Int64 tasks = ceil_div(height, tile_height) * across;
  const Int64 row = proof.any_below("row", height);
  const Int64 column = proof.any_below("column", width);
  const Integer owner = Integer(row / tile_height) * across + column / tile_width;
  proof.show(in_range(0, owner, tasks), owner + 1 < tasks);

  const Int64 task = proof.any_below("task", tasks);
  Int64 rest = task;
  const Truth has_column = holds(tile_of(width, tile_width, take_coordinate(rest, across)), column);
  const Truth has_row = holds(tile_of(height, tile_height, rest), row);
  proof.show((has_row && has_column) == (task == owner), has_column == (task == owner));
}

TEST(PartitionProofs, AVectorThatStepsBackStaysInsideAndKeepsItsCells) {
  Proof proof;
  const Int64 count = proof.any("count", 1, kLargest);
  const Int64 width = proof.any("width", 1, count);
  const Int64 begin = proof.any_below("begin", count);
  const auto is_right = [&](Integer start) {
    return 0 <= start && start <= begin && start + width == smaller<Integer>(count, Integer(begin) + width);
  };
  proof.show(is_right(stepped_back(count, width, begin)), is_right(begin));
}

}  // namespace
}  // namespace samebits::proofs
