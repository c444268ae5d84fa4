#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "reference/real.hpp"

namespace samebits::reference {

using Extents = std::vector<std::int64_t>;
using Axes = std::vector<std::int64_t>;

// Row-major. The rank is at most 64, no extent is negative, and the nonzero extents multiply to at most 2^40.
template <class Element>
struct TensorOf {
  Extents shape;
  std::vector<Element> values;
};

using Tensor = TensorOf<Real>;
using Indices = TensorOf<std::int64_t>;

// The scalar is not deduced from this argument, so a caller may pass a tensor or `std::nullopt`.
template <class Scalar>
using OptionalTensor = std::optional<TensorOf<std::type_identity_t<Scalar>>>;

// The message names the argument, its value and the rule that it breaks.
class Rejected : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

// How many neighbouring terms are added left to right before the pair tree takes over: from 1 to 2^62.
inline constexpr std::int64_t kDefaultGroup = 256;

// Rejects a shape that is past the limits above.
std::int64_t element_count(const Extents& shape, const char* argument = "shape");

template <class Scalar>
TensorOf<Scalar> zeros(const Extents& shape) {
  return {shape, std::vector<Scalar>(element_count(shape, "the result"), Scalar(0.0F))};
}

}  // namespace samebits::reference
