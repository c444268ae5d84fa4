// Assumed: bendtorch-core's definition of a permute. It is the other side of the theorem about `source`, so it is
// written the long way, through three lists, and shares nothing with the mirror's picks.
#pragma once

#include "reference/model/bendtorch/axis.hpp"
#include "reference/model/bendtorch/shape.hpp"

namespace samebits::reference::model::bendtorch::values {

template <class Nat, class U32 = typename Nat::Word>
Nat permute_source_index(const shape::ShapeOf<Nat>& input, const List<model::U32>& axes, const Nat& index) {
  const List<U32>& dims = shape::dimensions(input);
  const List<Nat> output_dims = shape::naturals(axis::order(dims, shape::naturals(axes)));
  const List<Nat> digits = shape::digits(output_dims, U32::to_nat(U32::from_nat(index)));
  const List<U32> output_coordinates = shape::words(digits);
  const Maybe<List<U32>> input_coordinates =
      axis::scatter(shape::rank_dimensions(dims), shape::naturals(axes), output_coordinates);
  if (!input_coordinates) return Nat(0);
  return U32::to_nat(U32::from_nat(shape::offset(shape::naturals(dims), shape::naturals(*input_coordinates))));
}

}  // namespace samebits::reference::model::bendtorch::values
