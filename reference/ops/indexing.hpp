// Scatters and sorting along one axis.
#pragma once

#include <algorithm>
#include <numeric>

#include "reference/ops/scalar.hpp"
#include "reference/ops/spatial.hpp"

namespace samebits::reference {

// The cell of a row-major tensor at these coordinates.
inline std::int64_t cell_at(const Extents& coordinates, const Extents& shape) {
  std::int64_t cell = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) cell = cell * shape[axis] + coordinates[axis];
  return cell;
}

// In the source's row-major order, the cell that an element is sent to becomes `fold(cell, element)`.
template <class Scalar, class Fold>
TensorOf<Scalar> scatter(TensorOf<Scalar> x, std::int64_t given_axis, const Indices& index,
                         const TensorOf<Scalar>& source, const Fold& fold) {
  check_tensor("x", x);
  const std::int64_t axis = distinct_axes({given_axis}, x.shape.size()).front();
  Extents expected = x.shape;
  if (index.shape.size() == expected.size()) expected[axis] = index.shape[axis];
  check_tensor("index", index, expected);
  check_tensor("source", source, expected);
  const DefaultFloatMode mode;
  for (std::int64_t sent = 0; sent < std::ssize(source.values); ++sent) {
    Extents coordinates = coordinates_of(sent, expected);
    coordinates[axis] = index.values[sent];
    check_range("an index", coordinates[axis], 0, x.shape[axis] - 1);
    Scalar& cell = x.values[cell_at(coordinates, x.shape)];
    cell = fold(cell, source.values[sent]);
  }
  for (Scalar& value : x.values) value = canonical(value);
  return x;
}

struct Sorted {
  Tensor values;
  Indices indices;
};

inline Sorted sort(const Tensor& x, std::int64_t given_axis, bool descending, std::optional<std::int64_t> count) {
  check_tensor("x", x);
  const std::int64_t axis = distinct_axes({given_axis}, x.shape.size()).front();
  Extents shape = x.shape;
  shape[axis] = count.value_or(x.shape[axis]);
  check_range("k", shape[axis], 0, x.shape[axis]);
  const DefaultFloatMode mode;
  Sorted sorted{zeros<Real>(shape), {shape, std::vector<std::int64_t>(element_count(shape))}};
  for (std::int64_t cell = 0; cell < element_count(shape); ++cell) {
    Extents coordinates = coordinates_of(cell, shape);
    if (coordinates[axis] != 0) continue;
    std::vector<Real> line;
    for (; coordinates[axis] < x.shape[axis]; ++coordinates[axis])
      line.push_back(x.values[cell_at(coordinates, x.shape)]);
    const auto is_below = [&](std::int64_t a, std::int64_t b) {
      return !is_nan(line[a]) && (is_nan(line[b]) || line[a] < line[b]);
    };
    std::vector<std::int64_t> places(line.size());
    std::iota(places.begin(), places.end(), 0);
    std::stable_sort(places.begin(), places.end(),
                     [&](std::int64_t a, std::int64_t b) { return descending ? is_below(b, a) : is_below(a, b); });
    for (coordinates[axis] = 0; coordinates[axis] < shape[axis]; ++coordinates[axis]) {
      sorted.indices.values[cell_at(coordinates, shape)] = places[coordinates[axis]];
      sorted.values.values[cell_at(coordinates, shape)] = canonical(line[places[coordinates[axis]]]);
    }
  }
  return sorted;
}

}  // namespace samebits::reference
