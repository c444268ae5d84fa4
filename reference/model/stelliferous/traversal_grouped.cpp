#include "reference/model/stelliferous/traversal_grouped.hpp"

#include <algorithm>

namespace samebits::reference::model::stelliferous::traversal_grouped {

List<Range> ranges(const Nat& height, const Nat& width, const Nat& group) {
  if (height.is_zero() || width.is_zero() || group.is_zero()) return {};
  std::vector<Range> runs;
  if (group < width) {
    for (Nat row(0); row < height; row = successor(row)) {
      for (Nat column(0); column < width; column = Nat::add(column, group)) {
        runs.push_back({Nat::add(Nat::mul(row, width), column), std::min(group, Nat::sub(width, column))});
      }
    }
  } else {
    const Nat span = Nat::div(group, width);
    for (Nat row(0); row < height; row = Nat::add(row, span)) {
      runs.push_back({Nat::mul(row, width), Nat::mul(std::min(span, Nat::sub(height, row)), width)});
    }
  }
  return List<Range>(runs);
}

F32 pair_tree(std::vector<F32> values) {
  if (values.empty()) return F32(0.0F);
  while (values.size() > 1) {
    std::vector<F32> level;
    for (std::size_t i = 0; i + 1 < values.size(); i += 2) level.push_back(F32::add(values[i], values[i + 1]));
    if (values.size() % 2 == 1) level.push_back(values.back());
    values = std::move(level);
  }
  return values.front();
}

}  // namespace samebits::reference::model::stelliferous::traversal_grouped
