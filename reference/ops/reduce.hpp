// Reductions over axes. Each takes an output's elements in row-major order.
#pragma once

#include <limits>

#include "reference/ops/elementwise.hpp"
#include "reference/ops/sum.hpp"

namespace samebits::reference {

// The grouped order for any operation: each run in sequence from `start`, and then the runs in pairs.
template <class Scalar, class Join>
Scalar in_groups(const std::vector<Scalar>& terms, float start, const Join& join, std::int64_t group = kDefaultGroup) {
  std::vector<Scalar> runs;
  for (std::int64_t i = 0; i < std::ssize(terms); ++i) {
    if (i % group == 0) runs.push_back(Scalar(start));
    runs.back() = join(runs.back(), terms[i]);
  }
  return runs.empty() ? Scalar(start) : in_pairs(runs, join);
}

template <class Scalar>
Scalar sum_of(const std::vector<Scalar>& terms, std::int64_t group = kDefaultGroup) {
  return in_groups(terms, 0.0F, std::plus(), group);
}

template <class Scalar>
Scalar mean_of(const std::vector<Scalar>& terms, std::int64_t group = kDefaultGroup) {
  return sum_of(terms, group) / Scalar(static_cast<float>(terms.size()));
}

template <class Scalar>
std::vector<Scalar> squared_differences(std::vector<Scalar> terms, const Scalar& center) {
  for (Scalar& term : terms) term = (term - center) * (term - center);
  return terms;
}

template <class Scalar>
Scalar variance_of(const std::vector<Scalar>& terms, float correction) {
  const float divisor = larger(static_cast<float>(terms.size()) - correction, 0.0F);
  return sum_of(squared_differences(terms, mean_of(terms))) / Scalar(divisor);
}

template <class Scalar>
Scalar product_of(const std::vector<Scalar>& terms) {
  return in_groups(terms, 1.0F, std::multiplies());
}

template <class Scalar>
Scalar extreme_of(const std::vector<Scalar>& terms, bool is_maximum) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  return is_maximum ? in_groups(terms, -kInfinity, larger_or_nan<Scalar>)
                    : in_groups(terms, kInfinity, smaller_or_nan<Scalar>);
}

template <class Scalar>
Scalar norm_of(std::vector<Scalar> terms, float ord) {
  if (ord == 2.0F) return square_root(sum_of(squared_differences(terms, Scalar(0.0F))));
  for (Scalar& term : terms) term = evaluate(abs_of, term);
  if (std::isinf(ord)) return extreme_of(terms, ord > 0.0F);
  if (ord == 1.0F) return sum_of(terms);
  for (Scalar& term : terms) term = ord == 0.0F ? evaluate(sign_of, term) : power(term, Scalar(ord));
  return ord == 0.0F ? sum_of(terms) : power(sum_of(terms), Scalar(1.0F / ord));
}

// An extreme of nothing does not exist, even where there is no output.
inline void check_not_empty(const Extents& shape, const SumOptions& options) {
  for (const std::int64_t axis : SumAxes(shape, options).summed) {
    if (shape[axis] == 0) reject_shape("x", shape, "an extreme needs at least one element");
  }
}

// The place of the first NaN, or else of the first extreme.
inline Indices locate_extreme(const Tensor& x, const SumOptions& options, bool is_maximum) {
  check_not_empty(x.shape, options);
  Indices places{SumAxes(x.shape, options).output_shape, {}};
  reduce_axes(x, options, [&](const std::vector<Real>& terms) {
    std::int64_t best = 0;
    for (std::int64_t i = 1; i < std::ssize(terms) && !is_nan(terms[best]); ++i) {
      if (is_nan(terms[i]) || (is_maximum ? terms[best] < terms[i] : terms[i] < terms[best])) best = i;
    }
    places.values.push_back(best);
    return terms[best];
  });
  return places;
}

// Replaces each line along an axis by `change(line)`, which has the same length.
template <class Scalar, class Change>
TensorOf<Scalar> along_axis(TensorOf<Scalar> x, std::int64_t axis, const Change& change) {
  check_tensor("x", x);
  const SumAxes axes(x.shape, {.axes = Axes{axis}});
  if (x.values.empty()) return x;
  const DefaultFloatMode mode;
  const AxisStep along = steps_along(x.shape, axes.summed).front();
  for_each_offset(steps_along(x.shape, axes.kept), 0, [&](std::int64_t start) {
    std::vector<Scalar> line;
    for (std::int64_t i = 0; i < along.extent; ++i) line.push_back(x.values[start + i * along.stride]);
    line = change(line);
    for (std::int64_t i = 0; i < along.extent; ++i) x.values[start + i * along.stride] = canonical(line[i]);
  });
  return x;
}

template <class Scalar>
TensorOf<Scalar> running_totals(const TensorOf<Scalar>& x, std::int64_t axis, bool multiplies) {
  return along_axis(x, axis, [&](std::vector<Scalar> line) {
    Scalar total(multiplies ? 1.0F : 0.0F);
    for (Scalar& value : line) value = total = multiplies ? total * value : total + value;
    return line;
  });
}

}  // namespace samebits::reference
