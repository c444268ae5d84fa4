// Assumed: bendtorch-core, src/tensor/axis_spec.bend.
#pragma once

#include "reference/model/base/base.hpp"

namespace samebits::reference::model::bendtorch::axis {

template <class T>
Maybe<List<T>> prepend(const Maybe<T>& head, const Maybe<List<T>>& tail) {
  if (!head || !tail) return kNone;
  return cons(*head, *tail);
}

template <class T>
Maybe<T> nth(const List<T>& values, const Nat& index) {
  if (values.is_nil()) return kNone;
  if (index.is_zero()) return values.head();
  return nth(values.tail(), predecessor(index));
}

// Where `axis` first occurs.
inline Maybe<Nat> position(const List<Nat>& axes, const Nat& axis) {
  if (axes.is_nil()) return kNone;
  if (axes.head() == axis) return Nat(0);
  const Maybe<Nat> in_tail = position(axes.tail(), axis);
  if (!in_tail) return kNone;
  return successor(*in_tail);
}

// values[axes[k]] for each k; empty if any axis is out of range.
template <class T>
List<T> order(const List<T>& values, const List<Nat>& axes) {
  std::vector<T> ordered;
  for (const Nat& axis : axes.to_vector()) {
    const Maybe<T> value = nth(values, axis);
    if (!value) return {};
    ordered.push_back(*value);
  }
  return List<T>(ordered);
}

// Gives each of `rank` input axes, from `cursor` on, the coordinate at its position in `axes`.
template <class T>
Maybe<List<T>> scatter(const Nat& rank, const List<Nat>& axes, const List<T>& coordinates, const Nat& cursor = {}) {
  if (rank.is_zero()) return List<T>();
  const Maybe<Nat> place = position(axes, cursor);
  if (!place) return kNone;
  return prepend(nth(coordinates, *place), scatter(predecessor(rank), axes, coordinates, successor(cursor)));
}

}  // namespace samebits::reference::model::bendtorch::axis
