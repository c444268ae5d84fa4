#pragma once

// The additions of the pair tree (see pair_tree_order.hpp), for a tree in every lane. Each level of the stack is a row
// of floats, and each addition has the two operands that the scalar tree gives it.

#include <cstdint>

#include "fast/blocks/pair_tree_order.hpp"
#include "fast/blocks/rows.hpp"
#include "fast/simd/simd.hpp"

SAMEBITS_TARGET_BEGIN

// Rows are padded to whole vectors.
struct RowStack {
  float* first;
  std::int64_t pitch;

  SAMEBITS_INLINE float* level(int depth) const { return first + depth * pitch; }
};

// Leaves that are the elements of some rows. Every kind of leaves can `move` along its rows, and read a level of its
// stack as leaves. A kind whose `at` gives several vectors brings its own `add`, `add_to` and `put`.
struct RowLeaves {
  StridedRows rows;

  SAMEBITS_INLINE Floats at(int row, std::int64_t column) const { return load(rows[row] + column); }
  SAMEBITS_INLINE void move(std::int64_t columns) { rows.first += columns; }
  static SAMEBITS_INLINE RowLeaves of_level(const float* level) { return {{level, 0}}; }
};

// The same for rows that end after `count` floats.
struct ShortRowLeaves {
  StridedRows rows;
  std::int64_t count;

  SAMEBITS_INLINE Floats at(int row, std::int64_t column) const { return load_first(rows[row] + column, count); }
  SAMEBITS_INLINE void move(std::int64_t /*columns*/) {}  // They are one vector.
  static SAMEBITS_INLINE RowLeaves of_level(const float* level) { return RowLeaves::of_level(level); }
};

SAMEBITS_INLINE Floats add_to(const float* waiting, Floats sum) { return add(load(waiting), sum); }
SAMEBITS_INLINE void put(float* target, Floats sum) { store(target, sum); }

// A whole subtree, in registers.
template <int kLeaves, class Leaves>
SAMEBITS_INLINE auto subtree_sum(const Leaves& leaves, int first, std::int64_t column) {
  if constexpr (kLeaves == 1) {
    return leaves.at(first, column);
  } else {
    constexpr int kHalf = kLeaves / 2;
    return add(subtree_sum<kHalf>(leaves, first, column), subtree_sum<kHalf>(leaves, first + kHalf, column));
  }
}

template <int kLeaves, int kWidth, int kCarries, class Leaves>
SAMEBITS_INLINE void push_with_carries(Leaves leaves, const RowStack stack, int top, std::int64_t columns) {
  float* target = stack.level(top - kCarries);
  for (const float* const end = target + columns; target < end; target = pointer_barrier(target + kWidth)) {
    SAMEBITS_UNROLL for (int column = 0; column < kWidth; column += kLanes) {
      auto sum = subtree_sum<kLeaves>(leaves, 0, column);
      SAMEBITS_UNROLL for (int above = kCarries - 1; above >= 0; --above) {
        sum = add_to(target + above * stack.pitch + column, sum);
      }
      put(target + column, sum);
    }
    leaves.move(kWidth);
  }
}

// Carries out `step` for a sum that the caller has built on level `step.top`.
template <int kWidth = kLanes, class Leaves = RowLeaves>
SAMEBITS_INLINE void carry(const RowStack stack, const Step step, std::int64_t columns) {
  for (int top = step.top; top > step.into; --top) {
    push_with_carries<1, kWidth, 1>(Leaves::of_level(stack.level(top)), stack, top, columns);
  }
}

// Carries out `step` for the subtree of kLeaves rows, kWidth columns at a time. Seven steps in eight take one pass.
template <int kLeaves, int kWidth = kLanes, class Leaves>
SAMEBITS_INLINE void push_leaves(const Leaves& leaves, const RowStack stack, const Step step, std::int64_t columns) {
  if (step.top == step.into) return push_with_carries<kLeaves, kWidth, 0>(leaves, stack, step.top, columns);
  if (step.top == step.into + 1) return push_with_carries<kLeaves, kWidth, 1>(leaves, stack, step.top, columns);
  push_with_carries<kLeaves, kWidth, 2>(leaves, stack, step.top, columns);
  carry<kWidth, Leaves>(stack, {step.top - 2, step.into}, columns);
}

// The same for rows of the caller's, which are not padded.
template <int kLeaves>
void push_rows(const StridedRows rows, const RowStack stack, const Step step, std::int64_t columns) {
  const std::int64_t whole = columns / kLanes * kLanes;
  push_leaves<kLeaves>(RowLeaves{rows}, stack, step, whole);
  if (whole == columns) return;
  push_leaves<kLeaves>(ShortRowLeaves{{rows.first + whole, rows.stride}, columns - whole},
                       {stack.first + whole, stack.pitch}, step, kLanes);
}

// The tree of 1 to kMost leaves, where kMost is a power of two.
template <int kMost>
SAMEBITS_INLINE float small_tree_sum(const float* leaves, std::int64_t count) {
  if constexpr (kMost == 1) {
    return *leaves;
  } else {
    constexpr int kHalf = kMost / 2;
    if (count <= kHalf) return small_tree_sum<kHalf>(leaves, count);
    return add(small_tree_sum<kHalf>(leaves, kHalf), small_tree_sum<kHalf>(leaves + kHalf, count - kHalf));
  }
}

// One tree whose leaves are neighbours in memory, level by level with lanes across the pairs. The levels go to `pairs`,
// which may be `leaves`. Both have room for two more vectors.
SAMEBITS_INLINE float pair_tree_of_row(const float* leaves, std::int64_t count, float* pairs) {
  // The last levels stay in registers, since a vector waits long for a float that has just been stored into it.
  constexpr int kLastLeaves = 8;
  for (; count > kLastLeaves; count = (count + 1) / 2, leaves = pairs) {
    const float last = leaves[count - 1];
    for (std::int64_t at = 0; at + 1 < count; at += 2 * kLanes) {
      const Floats left = load(leaves + at);
      const Floats right = load(leaves + at + kLanes);
      store(pairs + at / 2, add(evens(left, right), odds(left, right)));
    }
    if (count % 2 != 0) pairs[count / 2] = last;
  }
  return small_tree_sum<kLastLeaves>(leaves, count);
}

SAMEBITS_TARGET_END
