#include "cli/engines/difference.hpp"

#include <bit>
#include <cmath>

namespace samebits::cli {
namespace {

// Neighbouring floats have neighbouring ranks.
std::int64_t rank_of(float value) {
  const std::int64_t magnitude = std::bit_cast<std::uint32_t>(value) & 0x7fffffff;
  return std::signbit(value) ? -magnitude : magnitude;
}

Dims index_of(std::int64_t offset, const Shape& shape) {
  Dims index = shape;
  for (std::size_t axis = shape.size(); axis-- > 0; offset /= shape[axis]) index[axis] = offset % shape[axis];
  return index;
}

}  // namespace

Difference compare(const ConstView& left, const ConstView& right) {
  Difference difference{left.shape(), right.shape()};
  const std::int64_t size = difference.same_shape() ? left.size() : 0;
  for (std::int64_t offset = 0; offset < size; ++offset) {
    const float a = left.data()[offset], b = right.data()[offset];
    if (std::bit_cast<std::uint32_t>(a) == std::bit_cast<std::uint32_t>(b)) continue;
    if (difference.count++ == 0) difference.first = {index_of(offset, left.shape()), a, b};
    if (std::isnan(a) || std::isnan(b)) {
      ++difference.nan_count;
    } else {
      difference.most_ulps = std::max(difference.most_ulps, std::abs(rank_of(a) - rank_of(b)));
    }
  }
  return difference;
}

}  // namespace samebits::cli
