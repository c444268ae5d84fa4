#include "cli/reports/difference.hpp"

#include <algorithm>
#include <cmath>

namespace samebits::cli {
namespace {

// Exact, since the difference of two 64-bit integers fits an unsigned one.
template <std::integral Integer>
std::uint64_t distance(Integer a, Integer b) {
  return static_cast<std::uint64_t>(std::max(a, b)) - static_cast<std::uint64_t>(std::min(a, b));
}

// Neighbouring floats have neighbouring ranks.
std::int64_t rank_of(std::floating_point auto value) {
  const auto magnitude = static_cast<std::int64_t>(bits_of(std::abs(value)));
  return std::signbit(value) ? -magnitude : magnitude;
}

Dims index_of(std::int64_t offset, const Shape& shape) {
  Dims index = shape;
  for (std::size_t axis = shape.size(); axis-- > 0; offset /= shape[axis]) index[axis] = offset % shape[axis];
  return index;
}

// For two elements whose bits differ.
template <class Element>
void measure(Element a, Element b, Difference& difference) {
  double error = 0;
  if constexpr (std::floating_point<Element>) {
    if (std::isnan(a) || std::isnan(b)) {
      ++difference.nan_count;
      if (std::isnan(a) != std::isnan(b)) ++difference.beyond_count;
      return;
    }
    difference.most_ulps = std::max(difference.most_ulps, distance(rank_of(a), rank_of(b)));
    error = std::abs(static_cast<double>(a) - static_cast<double>(b));
  } else {
    error = static_cast<double>(distance(a, b));
  }
  if (error == 0) return;
  const double size = std::abs(static_cast<double>(b));
  const Tolerance tolerance = difference.tolerance.value_or(Tolerance());
  difference.most_absolute = std::max(difference.most_absolute, error);
  difference.most_relative = std::max(difference.most_relative, std::isinf(error) ? error : error / size);
  if (std::isinf(error) || error > tolerance.absolute + tolerance.relative * size) ++difference.beyond_count;
}

}  // namespace

template <class Element>
Difference compare(const BasicView<const Element>& left, const BasicView<const Element>& right,
                   const std::optional<Tolerance>& tolerance) {
  Difference difference{left.shape(), right.shape(), tolerance};
  if (!difference.same_shape()) return difference;
  const std::int64_t size = left.size();
  for (std::int64_t offset = 0; offset < size; ++offset) {
    const Element a = left.data()[offset], b = right.data()[offset];
    if (bits_of(a) == bits_of(b)) continue;
    if (difference.count++ == 0) difference.first = {index_of(offset, left.shape()), a, b};
    measure(a, b, difference);
  }
  return difference;
}

template decltype(compare<float>) compare<float>;
template decltype(compare<double>) compare<double>;
template decltype(compare<std::int64_t>) compare<std::int64_t>;
template decltype(compare<std::uint64_t>) compare<std::uint64_t>;
template decltype(compare<bool>) compare<bool>;

Difference compare(const operations::AnyConstView& left, const operations::AnyConstView& right) {
  return left.visit([&]<class Element>(const BasicView<const Element>& view) {
    return compare(view, *right.get_if<Element>(), std::nullopt);
  });
}

}  // namespace samebits::cli
