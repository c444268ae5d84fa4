// Pooling of the last one, two or three axes.
#pragma once

#include <span>

#include "reference/ops/orders.hpp"
#include "reference/ops/spatial.hpp"

namespace samebits::reference {

// One window along one axis: the coordinates of its cells inside the input, and what it gives an average's count.
struct Span {
  std::vector<std::int64_t> cells;
  std::int64_t count;
};
using Spans = std::vector<Span>;

inline Spans sliding_spans(std::int64_t extent, const WindowAxis& axis, bool ceil_mode, bool counts_padding) {
  Spans spans(window_count(extent, axis, ceil_mode, "extent"));
  for (std::int64_t window = 0; window < std::ssize(spans); ++window) {
    spans[window].cells = axis.taps_within(window, 0, extent);
    spans[window].count = std::ssize(
        counts_padding ? axis.taps_within(window, -axis.pad_before, extent + axis.pad_after) : spans[window].cells);
  }
  return spans;
}

inline Spans adaptive_spans(std::int64_t extent, std::int64_t count) {
  check_range("an extent", extent, 1, INT32_MAX);
  check_range("output_size", count, 1, INT32_MAX);
  Spans spans(count);
  for (std::int64_t window = 0; window < count; ++window) {
    for (std::int64_t cell = window * extent / count; cell * count < (window + 1) * extent; ++cell)
      spans[window].cells.push_back(cell);
    spans[window].count = std::ssize(spans[window].cells);
  }
  return spans;
}

// Folds the last axis first. `read(cell)` takes a place among the pooled axes.
template <class Value, class Read, class Join>
Value fold_window(std::span<const Span> window, std::span<const std::int64_t> extents, std::int64_t cell,
                  const Value& start, const Read& read, const Join& join) {
  if (window.empty()) return read(cell);
  Value total = start;
  for (const std::int64_t at : window.front().cells) {
    total =
        join(total, fold_window(window.subspan(1), extents.subspan(1), cell * extents.front() + at, start, read, join));
  }
  return total;
}

// Each output is `pool(window, extents, plane)`.
template <class Result, class Scalar, class Pool>
TensorOf<Result> each_window(const TensorOf<Scalar>& x, const std::vector<Spans>& axes, const Pool& pool) {
  const Extents extents(x.shape.end() - axes.size(), x.shape.end());
  Extents counts;
  for (const Spans& axis : axes) counts.push_back(std::ssize(axis));
  TensorOf<Result> y{Extents(x.shape.begin(), x.shape.end() - axes.size()), {}};
  y.shape.insert(y.shape.end(), counts.begin(), counts.end());
  const DefaultFloatMode mode;
  for (std::int64_t cell = 0; cell < element_count(y.shape); ++cell) {
    const Extents place = coordinates_of(cell % element_count(counts), counts);
    Spans window;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) window.push_back(axes[axis][place[axis]]);
    y.values.push_back(pool(window, extents, x.values.data() + cell / element_count(counts) * element_count(extents)));
  }
  return y;
}

template <class Scalar>
TensorOf<Scalar> avg_pool_nd(const TensorOf<Scalar>& x, const std::vector<Spans>& axes) {
  return each_window<Scalar>(x, axes, [](const Spans& window, const Extents& extents, const Scalar* plane) {
    double count = 1;
    for (const Span& span : window) count *= static_cast<double>(span.count);
    const Scalar total = fold_window(
        window, extents, 0, Scalar(0.0F), [&](std::int64_t cell) { return plane[cell]; }, std::plus());
    return canonical(total / Scalar(static_cast<float>(std::max(count, 1.0))));
  });
}

template <class Scalar>
TensorOf<Scalar> max_pool_nd(const TensorOf<Scalar>& x, const std::vector<Spans>& axes) {
  return each_window<Scalar>(x, axes, [](const Spans& window, const Extents& extents, const Scalar* plane) {
    return canonical(fold_window(
        window, extents, 0, Scalar(-HUGE_VALF), [&](std::int64_t cell) { return plane[cell]; }, larger_or_nan<Scalar>));
  });
}

inline Indices max_pool_nd_indices(const Tensor& x, const std::vector<Spans>& axes) {
  return each_window<std::int64_t>(x, axes, [](const Spans& window, const Extents& extents, const Real* plane) {
    const auto better = [&](std::int64_t kept, std::int64_t cell) {
      return cell >= 0 && (kept < 0 || is_nan(plane[cell]) || plane[kept] < plane[cell]) ? cell : kept;
    };
    return fold_window(window, extents, 0, std::int64_t{-1}, std::identity(), better);
  });
}

}  // namespace samebits::reference
