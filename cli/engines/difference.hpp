#pragma once

#include <optional>

#include "samebits/tensor.hpp"

namespace samebits::cli {

// How two tensors' bits differ. If their shapes do, nothing is counted.
struct Difference {
  struct Place {
    Dims index;
    float left, right;
  };

  Shape left_shape, right_shape;
  std::int64_t count = 0;
  std::int64_t nan_count = 0;  // Those with a NaN on either side, which have no distance.
  std::int64_t most_ulps = 0;  // The two zeros differ, at a distance of 0.
  std::optional<Place> first = std::nullopt;

  bool same_shape() const { return left_shape == right_shape; }
  bool same() const { return same_shape() && count == 0; }
};

Difference compare(const ConstView& left, const ConstView& right);

}  // namespace samebits::cli
