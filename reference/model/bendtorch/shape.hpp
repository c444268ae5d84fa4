// Assumed: bendtorch-core, src/shape/core.bend. The arithmetic is a template over the number type, as the mirror's is.
#pragma once

#include "reference/model/base/base.hpp"
#include "reference/model/envelope.hpp"

namespace samebits::reference::model::bendtorch::shape {

template <class Nat>
struct ShapeOf {
  List<typename Nat::Word> dimensions;
  Nat elements;  // the product of the dimensions

  bool operator==(const ShapeOf&) const = default;
};

using Shape = ShapeOf<Nat>;

template <class Nat>
const List<typename Nat::Word>& dimensions(const ShapeOf<Nat>& shape) {
  return shape.dimensions;
}

inline Nat elements(const Shape& shape) { return shape.elements; }

template <class U32>
Nat rank_dimensions(const List<U32>& dims) {
  return List<U32>::length(dims);
}

template <class U32, class Nat = decltype(U32::to_nat(std::declval<U32>()))>
List<Nat> naturals(const List<U32>& list) {
  if (list.is_nil()) return {};
  return cons(U32::to_nat(list.head()), naturals(list.tail()));
}

template <class Nat, class U32 = typename Nat::Word>
List<U32> words(const List<Nat>& list) {
  if (list.is_nil()) return {};
  return cons(U32::from_nat(list.head()), words(list.tail()));
}

template <class Nat>
Nat numel(const List<Nat>& dims) {
  if (dims.is_nil()) return Nat(1);
  return Nat::mul(dims.head(), numel(dims.tail()));
}

inline Nat logical_numel(const List<U32>& dims) { return numel(naturals(dims)); }

// The row-major coordinates of x. The first one is not reduced, so it grows past its extent when x is past the end.
template <class Nat>
List<Nat> digits(const List<Nat>& dims, const Nat& x) {
  if (dims.is_nil()) return {};
  const Nat inner = numel(dims.tail());
  return cons(Nat::div(x, inner), digits(dims.tail(), Nat::mod(x, inner)));
}

// The row-major index of some coordinates, with no bounds check.
template <class Nat>
Nat offset(const List<Nat>& dims, const List<Nat>& coordinates) {
  if (dims.is_nil() || coordinates.is_nil()) return Nat(0);
  return Nat::add(Nat::mul(coordinates.head(), numel(dims.tail())), offset(dims.tail(), coordinates.tail()));
}

// None for a rank or a size outside the envelope.
inline Maybe<Shape> make(const List<U32>& dims) {
  const Envelope envelope = EnvelopeScope::current();
  const Nat count = logical_numel(dims);
  if (rank_dimensions(dims) > Nat(envelope.rank) || count > power_of_two(Nat(envelope.depth))) return kNone;
  return Shape{dims, count};
}

// A truth value that has been looked at.
enum class BoolCase { kFalse, kTrue };

inline BoolCase bool_case(bool truth) { return truth ? BoolCase::kTrue : BoolCase::kFalse; }

}  // namespace samebits::reference::model::bendtorch::shape
