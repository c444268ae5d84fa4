#include "fast/reduce/plan.hpp"

#include <algorithm>

namespace samebits::fast {
namespace {

constexpr Tunable kBlockFloats{"reduce.block_floats", 4096, 1};
// Rows that are shorter than this have too few runs of their own to fill the lanes.
constexpr std::int64_t kMostLanes = 16, kLongRow = kMostLanes * kDefaultGroup;

}  // namespace

Work RowBlocks::share_out(const Call& call, double nanoseconds_per_element) {
  const int workers = call.workers_for(static_cast<std::int64_t>(nanoseconds_per_element * double(rows * length)));
  const std::int64_t fitting = call.size(kBlockFloats) / std::max<std::int64_t>(length, 1);
  block_rows = length >= kLongRow ? 1 : std::min(index::round_up(fitting + 1, kMostLanes), kMostBlockRows);
  block_rows = std::min(block_rows, index::ceil_div<std::int64_t>(rows, workers));
  return {index::ceil_div(rows, block_rows), workers, block_rows * index::ceil_div(length, kDefaultGroup)};
}

ConstView with_axes_last(const ConstView& view, const Axes& axes) {
  Axes order;
  for (const bool is_listed : {false, true}) {
    for (std::int64_t axis = 0; axis < std::ssize(view.shape()); ++axis) {
      if ((std::ranges::find(axes, axis) != axes.end()) == is_listed) order.push_back(axis);
    }
  }
  return std::ranges::is_sorted(order) ? view : view.permuted(order);
}

std::string describe(const RowBlocks& plan) {
  return fields("rows", plan.rows, "length", plan.length, "block_rows", plan.block_rows);
}
std::string describe(const ReducePlan& plan) {
  return describe(static_cast<const RowBlocks&>(plan)) + ' ' + fields("parts", plan.parts);
}
std::string describe(const RunningPlan& plan) {
  return fields("outer", plan.outer, "length", plan.length, "inner", plan.inner);
}

}  // namespace samebits::fast
