#pragma once

#include <bit>
#include <concepts>
#include <optional>
#include <variant>

#include "operations/tensors.hpp"

namespace samebits::cli {

// A value `a` is within it of `b` if |a - b| <= absolute + relative * |b|. A NaN is within it only of another NaN, and
// an infinity only of itself.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

// How two tensors' bits differ. If their shapes do, nothing is counted.
struct Difference {
  using Element = std::variant<float, double, std::int64_t, std::uint64_t, bool>;
  struct Place {
    Dims index;
    Element left, right;
  };

  Shape left_shape, right_shape;
  std::optional<Tolerance> tolerance = std::nullopt;
  std::int64_t count = 0;
  std::int64_t nan_count = 0;     // Those with a NaN on either side, which have no distance.
  std::int64_t beyond_count = 0;  // Those beyond the tolerance.
  std::uint64_t most_ulps = 0;    // Of floats. The two zeros differ, at a distance of 0.
  double most_absolute = 0;
  double most_relative = 0;  // To the right side's value.
  std::optional<Place> first = std::nullopt;

  bool same_shape() const { return left_shape == right_shape; }
  bool same() const { return same_shape() && count == 0; }
  bool passes() const { return tolerance ? same_shape() && beyond_count == 0 : same(); }
};

// Both are contiguous. `Element` is one of Difference's.
template <class Element>
Difference compare(const BasicView<const Element>& left, const BasicView<const Element>& right,
                   const std::optional<Tolerance>& tolerance);

// Both are of one element type.
Difference compare(const operations::AnyConstView& left, const operations::AnyConstView& right);

// A float's bits, or any other element's value.
inline std::uint32_t bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }
inline std::uint64_t bits_of(double value) { return std::bit_cast<std::uint64_t>(value); }
inline auto bits_of(std::integral auto value) { return +value; }

}  // namespace samebits::cli
