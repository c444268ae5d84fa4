#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "properties/support/property.hpp"

namespace samebits::properties {

// Extents of every size class, whose product stays near `floats`.
inline std::vector<std::int64_t> draw_shape(std::int64_t rank, std::int64_t floats) {
  std::vector<std::int64_t> shape;
  for (std::int64_t axis = 0; axis + 1 < rank; ++axis) {
    const std::int64_t longest = draw_from<std::int64_t>({3, 4, 9, 20, 70, 300});
    shape.push_back(draw(1, std::clamp<std::int64_t>(floats, 1, longest)));
    floats /= shape.back();
  }
  if (rank > 0) shape.insert(shape.begin() + draw(0, rank - 1), std::max<std::int64_t>(floats, 1));
  return shape;
}

}  // namespace samebits::properties
