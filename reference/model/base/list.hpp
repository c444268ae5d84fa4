#pragma once

#include <initializer_list>
#include <memory>
#include <utility>
#include <vector>

#include "reference/model/base/nat.hpp"

namespace samebits::reference::model {

// Bend's immutable linked list. `{}` is Nil, and cons(head, tail) is `head <> tail`.
template <class T>
class List {
 public:
  List() = default;
  List(std::initializer_list<T> values) : List(std::vector<T>(values)) {}
  explicit List(const std::vector<T>& values, List tail = {}) : cell_(std::move(tail.cell_)) {
    for (auto value = values.rbegin(); value != values.rend(); ++value) *this = cons(*value, std::move(*this));
  }

  friend List cons(T head, List tail) {
    List list;
    list.cell_ = std::make_shared<Cell>(std::move(head), std::move(tail));
    return list;
  }

  bool is_nil() const { return !cell_; }
  const T& head() const { return cell_->head; }
  const List& tail() const { return cell_->tail; }

  std::vector<T> to_vector() const {
    std::vector<T> values;
    for (const List* rest = this; !rest->is_nil(); rest = &rest->tail()) values.push_back(rest->head());
    return values;
  }

  static Nat length(const List& list) { return Nat(list.to_vector().size()); }
  static List append(const List& front, const List& back) { return List(front.to_vector(), back); }

  // Stops at the end of the list.
  static List take(const List& list, const Nat& count) {
    if (list.is_nil() || count.is_zero()) return {};
    return cons(list.head(), take(list.tail(), predecessor(count)));
  }

  bool operator==(const List& other) const { return to_vector() == other.to_vector(); }

 private:
  struct Cell;
  std::shared_ptr<Cell> cell_;
};

template <class T>
struct List<T>::Cell {
  Cell(T first, List rest) : head(std::move(first)), tail(std::move(rest)) {}

  // Frees the cells behind it one by one. Left to their own destructors, a long list would overflow the stack.
  ~Cell() {
    std::shared_ptr<Cell> next = std::move(tail.cell_);
    while (next.use_count() == 1) next = std::move(next->tail.cell_);
  }

  T head;
  List tail;
};

}  // namespace samebits::reference::model
