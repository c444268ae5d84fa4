// Assumed: stelliferous, machine_limits.bend.
#pragma once

#include "reference/model/base/base.hpp"

namespace samebits::reference::model::stelliferous::machine_limits {

struct Limits;

// None unless the four numbers obey the rules that Facts stands for.
inline Maybe<Limits> make(U32 dimension, U32 capacity, U32 coordinate, U32 half_word);

// The evidence that `make` checked the limits.
class Facts {
  explicit Facts() = default;
  friend Maybe<Limits> make(U32, U32, U32, U32);
};

struct Limits {
  const U32 dimension;
  const U32 capacity;
  const U32 coordinate;
  const U32 half_word;
  const Facts facts;
};

inline Maybe<Limits> make(U32 dimension, U32 capacity, U32 coordinate, U32 half_word) {
  // In this order, neither doubling can wrap.
  const bool obeyed = U32(8) <= capacity && capacity <= U32(1U << 30) && dimension <= capacity &&
                      U32(2) * dimension <= coordinate && coordinate <= U32(1U << 31) && half_word == U32(2) * capacity;
  if (!obeyed) return kNone;
  return Limits{dimension, capacity, coordinate, half_word, Facts()};
}

inline Limits defaults() { return *make(U32(65535), U32(1U << 30), U32((1U << 31) - 1), U32(1U << 31)); }

}  // namespace samebits::reference::model::stelliferous::machine_limits
