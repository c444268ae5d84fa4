#pragma once

#include <optional>

#include "operations/tensors.hpp"

namespace samebits::cli {

// How two tensors' bits differ. If their shapes do, nothing is counted.
struct Difference {
  struct Place {
    Dims index;
    std::int64_t left, right;  // A float's bits, or any other element's value.
  };

  operations::ElementType type;
  Shape left_shape, right_shape;
  std::int64_t count = 0;
  std::int64_t nan_count = 0;  // Those with a NaN on either side, which have no distance.
  std::int64_t most_ulps = 0;  // Of floats. The two zeros differ, at a distance of 0.
  std::optional<Place> first = std::nullopt;

  bool same_shape() const { return left_shape == right_shape; }
  bool same() const { return same_shape() && count == 0; }
};

// Both are contiguous, and of one element type.
Difference compare(const operations::AnyConstView& left, const operations::AnyConstView& right);

}  // namespace samebits::cli
