#include "cli/reports/difference.hpp"

#include <bit>
#include <cmath>
#include <concepts>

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

std::int64_t bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }
std::int64_t bits_of(std::integral auto value) { return value; }

template <class Element>
void count_differences(std::span<const Element> left, const Element* right, Difference& difference) {
  for (std::int64_t offset = 0; offset < std::ssize(left); ++offset) {
    const Element a = left[offset], b = right[offset];
    if (bits_of(a) == bits_of(b)) continue;
    if (difference.count++ == 0) difference.first = {index_of(offset, difference.left_shape), bits_of(a), bits_of(b)};
    if constexpr (std::is_same_v<Element, float>) {
      if (std::isnan(a) || std::isnan(b)) {
        ++difference.nan_count;
      } else {
        difference.most_ulps = std::max(difference.most_ulps, std::abs(rank_of(a) - rank_of(b)));
      }
    }
  }
}

}  // namespace

Difference compare(const operations::AnyConstView& left, const operations::AnyConstView& right) {
  Difference difference{left.type(), left.shape(), right.shape()};
  if (!difference.same_shape() || left.bytes() == right.bytes()) return difference;
  left.visit([&]<class Element>(const BasicView<const Element>& view) {
    count_differences(view.values(), right.get_if<Element>()->data(), difference);
  });
  return difference;
}

}  // namespace samebits::cli
