// Resizing of the axes after [N, C], one at a time from the last.
#pragma once

#include "reference/ops/orders.hpp"
#include "reference/ops/spatial.hpp"

namespace samebits::reference {

enum class Filter { kNearest, kNearestExact, kLinear, kCubic };

struct ResizeOptions {
  Extents size;
  std::vector<double> scale_factor;
  Filter filter = Filter::kNearest;
  bool align_corners = false;
  bool antialias = false;
};

// A cell of the input, and its weight. One without a weight is copied.
struct Tap {
  std::int64_t cell;
  std::optional<float> weight = std::nullopt;
};

// For each cell of the result along an axis of `extent` cells, its taps. Rejects bad options.
std::vector<std::vector<Tap>> resize_taps(std::int64_t extent, std::size_t axis, std::size_t rank,
                                          const ResizeOptions& options);

template <class Scalar>
TensorOf<Scalar> interpolate(TensorOf<Scalar> x, const ResizeOptions& options) {
  check_tensor("x", x);
  if (x.shape.size() < 3 || x.shape.size() > 5) reject_shape("x", x.shape, "it needs three, four or five axes");
  const DefaultFloatMode mode;
  for (std::size_t axis = x.shape.size(); axis-- > 2;) {
    const std::int64_t extent = x.shape[axis],
                       inner = element_count(Extents(x.shape.begin() + axis + 1, x.shape.end()));
    const auto taps = resize_taps(extent, axis - 2, x.shape.size() - 2, options);
    x.shape[axis] = std::ssize(taps);
    TensorOf<Scalar> y = zeros<Scalar>(x.shape);
    for (std::int64_t cell = 0; cell < std::ssize(y.values); ++cell) {
      const std::vector<Tap>& own = taps[cell / inner % std::ssize(taps)];
      const auto read = [&](const Tap& tap) {
        return x.values[(cell / inner / std::ssize(taps) * extent + tap.cell) * inner + cell % inner];
      };
      const bool is_copy = own.size() == 1 && !own.front().weight;
      Sequence<Scalar> products;
      for (const Tap& tap : own) {
        if (!is_copy) products.add_product(read(tap), Scalar(*tap.weight));
      }
      y.values[cell] = canonical(is_copy ? read(own.front()) : products.total());
    }
    x = std::move(y);
  }
  return x;
}

}  // namespace samebits::reference
