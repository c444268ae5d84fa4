#pragma once

// The grouped order over a block of rows. A lane folds one run of one row, by the ordered row reduction, and then each
// row's runs are joined in pairs.

#include "fast/blocks/pair_tree_order.hpp"
#include "fast/blocks/row_reduction.hpp"
#include "fast/reduce/joins.hpp"

SAMEBITS_TARGET_BEGIN

struct Block {
  const float* first;
  std::int64_t rows;
  std::int64_t length;  // At least 1.
  std::int64_t pitch = length;
  const float* upcoming = nullptr;  // As many floats as the block has, which are fetched meanwhile.
};

// `fold(total, value, center)` is a step of a run. `centers` has one for each row, or is null for +0.0. `runs` is
// scratch.
template <class Fold>
[[gnu::noinline]] void fold_grouped(const Block block, Reduction reduction, const Fold& fold, const float* centers,
                                    float* runs, float* results) {
  const std::int64_t whole = block.length / kDefaultGroup, count = index::ceil_div(block.length, kDefaultGroup);
  ReadAhead<> ahead{block.upcoming, block.upcoming != nullptr ? kCacheLineFloats : 0};
  // The whole runs go together, and then the short ones.
  for (const index::Interval<std::int64_t> kind : {index::Interval<std::int64_t>{0, whole}, {whole, count}}) {
    const std::int64_t length = index::smaller(kDefaultGroup, block.length - kind.begin * kDefaultGroup);
    for (std::int64_t row = 0, run = kind.begin; row < block.rows && kind.size() > 0;) {
      const float* starts[kLanes];
      std::int64_t places[kLanes];
      Floats center{};
      int lanes = 0;
      for (; lanes < kLanes && row < block.rows; ++lanes) {
        starts[lanes] = block.first + row * block.pitch + run * kDefaultGroup;
        places[lanes] = row * count + run;
        if (centers != nullptr) center[lanes] = centers[row];
        if (++run < kind.end) continue;
        run = kind.begin;
        ++row;
      }
      if (lanes == 0) __builtin_unreachable();
      const Floats totals = fold_some_rows(
          starts, lanes, length, broadcast(start_of(reduction)),
          [&](Floats total, Floats value) SAMEBITS_INLINED { return fold(total, value, center); }, ahead);
      ahead.first = address_past(ahead.first, lanes * length);
      for (int lane = 0; lane < lanes; ++lane) runs[places[lane]] = totals[lane];
    }
  }
  for (std::int64_t row = 0; row < block.rows; ++row) {
    results[row] = join_in_pairs(runs + row * count, count, Join{reduction});
  }
}

struct AddValue {
  SAMEBITS_INLINE Floats operator()(Floats total, Floats value, Floats /*center*/) const { return add(total, value); }
};

struct AddSquaredDifference {
  SAMEBITS_INLINE Floats operator()(Floats total, Floats value, Floats center) const {
    const Floats difference = sub(value, center);
    return mul_add(difference, difference, total);
  }
};

SAMEBITS_TARGET_END
