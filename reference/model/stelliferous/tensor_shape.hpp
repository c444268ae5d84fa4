// Assumed: stelliferous, tensor_shape.bend and tensor_layout.bend.
#pragma once

#include "reference/model/base/base.hpp"

namespace samebits::reference::model::stelliferous {

namespace tensor_shape {

// Left to right from `start`. None once a partial product overflows, even if a zero follows.
inline Maybe<U32> product(const List<U32>& shape, const Maybe<U32>& start) {
  if (!start || shape.is_nil()) return start;
  const Nat exact = Nat::mul(U32::to_nat(*start), U32::to_nat(shape.head()));
  if (U32::to_nat(U32::from_nat(exact)) != exact) return kNone;
  return product(shape.tail(), U32::from_nat(exact));
}

inline bool has_zero(const List<U32>& shape) {
  return !shape.is_nil() && (shape.head() == U32(0) || has_zero(shape.tail()));
}

}  // namespace tensor_shape

namespace tensor_layout {

// 0 past the last axis.
inline U32 extent_at(const List<U32>& shape, const Nat& axis) {
  if (shape.is_nil()) return U32(0);
  return axis.is_zero() ? shape.head() : extent_at(shape.tail(), predecessor(axis));
}

}  // namespace tensor_layout

}  // namespace samebits::reference::model::stelliferous
