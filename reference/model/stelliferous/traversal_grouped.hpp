// Assumed: stelliferous, traversal_grouped.bend.
#pragma once

#include <utility>

#include "reference/model/base/base.hpp"

namespace samebits::reference::model::stelliferous::traversal_grouped {

// Consecutive positions of a row-major plane.
struct Range {
  Nat first;
  Nat count;
};

// Pieces of a row if `group` is less than the width, and otherwise as many whole rows as fit in `group`.
List<Range> ranges(const Nat& height, const Nat& width, const Nat& group);

// Adds neighbours, carrying an odd last value, until one value is left. No values give +0.0.
F32 pair_tree(std::vector<F32> values);

template <class Reader>
std::pair<Reader, List<F32>> prepend(F32 value, std::pair<Reader, List<F32>> pair) {
  return {std::move(pair.first), cons(value, std::move(pair.second))};
}

template <class Reader>
std::pair<Reader, F32> reduced(std::pair<Reader, List<F32>> pair) {
  return {std::move(pair.first), pair_tree(pair.second.to_vector())};
}

// Adds each range left to right from +0.0, and takes the pair tree of the results.
template <class Reader, class Context, class Read>
std::pair<Reader, F32> run(const Read& read, const List<Range>& ranges, Reader reader, const Context& context) {
  std::vector<F32> totals;
  for (const Range& range : ranges.to_vector()) {
    F32 total(0.0F);
    for (Nat step(0); step < range.count; step = successor(step)) {
      auto [kept, term] = read(std::move(reader), context, Nat::add(range.first, step));
      reader = std::move(kept);
      total = F32::add(total, term);
    }
    totals.push_back(total);
  }
  return {std::move(reader), pair_tree(std::move(totals))};
}

}  // namespace samebits::reference::model::stelliferous::traversal_grouped
