#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include "reference/model/base/read_meter.hpp"
#include "reference/model/base/words.hpp"

namespace samebits::reference::model {

// Bend's array: a binary tree with the values in its leaves. A node's size is twice its left child's, and an index is
// masked with size - 1 at every node, so it wraps and never fails.
//
// Nodes are immutable and shared, and record whether they are balanced. That makes cloning, the balance test and the
// comparison of an array with its clone constant time, which the per-element proofs rely on.
template <class T>
class Array {
 public:
  static Array leaf(T value) { return Array(Tree(std::in_place_index<0>, std::move(value))); }

  static Array node(Array left, Array right) {
    return Array(Tree(std::in_place_index<1>, std::make_shared<const Node>(std::move(left), std::move(right))));
  }

  // 2^depth cells.
  static Array new_(const Nat& depth, const T& value) {
    if (depth.is_zero()) return leaf(value);
    const Array half = new_(predecessor(depth), value);
    return node(half, half);
  }

  static std::pair<Array, T> get(Array array, U32 index) {
    T value = array.at(index);
    return {std::move(array), std::move(value)};
  }

  static Array set(const Array& array, U32 index, const T& value) {
    if (array.is_leaf()) return leaf(value);
    if (array.lies_right(index)) return node(array.left(), set(array.right(), index, value));
    return node(set(array.left(), index, value), array.right());
  }

  static std::pair<Array, Array> clone(const Array& array) { return {array, array}; }

  // A balanced array with cell i replaced by value_at(i), in order, for each i below `count`: `set` at each of them,
  // without copying a path each time.
  template <class ValueAt>
  static Array overwrite(const Array& array, std::uint64_t count, const ValueAt& value_at, std::uint64_t first = 0) {
    if (first >= count) return array;
    if (array.is_leaf()) return leaf(value_at(first));
    Array left = overwrite(array.left(), count, value_at, first);
    return node(std::move(left), overwrite(array.right(), count, value_at, first + array.left().size()));
  }

  // The value that `get` reads.
  const T& at(U32 index) const {
    ReadMeter::count_read();
    const Array* tree = this;
    while (!tree->is_leaf()) tree = tree->lies_right(index) ? &tree->right() : &tree->left();
    return std::get<0>(tree->tree_);
  }

  // The first `count` cells, left to right.
  std::vector<T> cells(std::uint64_t count) const {
    std::vector<T> values;
    values.reserve(count);
    collect(count, values);
    return values;
  }

  bool is_leaf() const { return tree_.index() == 0; }
  const Array& left() const { return top().left; }
  const Array& right() const { return top().right; }
  std::uint32_t depth() const { return is_leaf() ? 0 : top().depth; }
  std::uint64_t size() const { return std::uint64_t{1} << depth(); }
  bool is_balanced() const { return is_leaf() || top().balanced; }

  bool operator==(const Array& other) const {
    if (is_leaf() || other.is_leaf()) return tree_ == other.tree_;
    return &top() == &other.top() || (left() == other.left() && right() == other.right());
  }

 private:
  struct Node;
  using Tree = std::variant<T, std::shared_ptr<const Node>>;

  explicit Array(Tree tree) : tree_(std::move(tree)) {}

  const Node& top() const { return *std::get<1>(tree_); }

  // The masked index is in the right half when its highest bit is set.
  bool lies_right(U32 index) const { return depth() <= 32 && (index.bits >> (depth() - 1) & 1) != 0; }

  void collect(std::uint64_t count, std::vector<T>& values) const {
    if (values.size() == count) return;
    if (is_leaf()) return values.push_back(std::get<0>(tree_));
    left().collect(count, values);
    right().collect(count, values);
  }

  Tree tree_;
};

template <class T>
struct Array<T>::Node {
  Node(Array low, Array high)
      : left(std::move(low)),
        right(std::move(high)),
        depth(left.depth() + 1),
        balanced(left.is_balanced() && right.is_balanced() && left.depth() == right.depth()) {}

  Array left;
  Array right;
  std::uint32_t depth;  // along the leftmost path
  bool balanced;
};

// The depth of the smallest array that has `count` cells.
inline Nat least_depth(std::uint64_t count) { return Nat(count <= 1 ? 0 : std::bit_width(count - 1)); }

}  // namespace samebits::reference::model
