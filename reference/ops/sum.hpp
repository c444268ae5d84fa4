#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <vector>

#include "reference/ops/axes.hpp"
#include "reference/ops/checks.hpp"
#include "reference/ops/orders.hpp"
#include "reference/ops/scalar.hpp"

namespace samebits::reference {

enum class SumOrder {
  kStrict,   // in sequence
  kGrouped,  // runs of `group` in sequence, then the runs in pairs
};

struct SumOptions {
  std::optional<Axes> axes = std::nullopt;  // none means all; an empty list or a repeated axis is rejected
  bool keepdims = false;
  SumOrder order = SumOrder::kStrict;
  std::int64_t group = kDefaultGroup;  // checked under either order
};

// The axes of a sum that has been admitted. Both lists ascend.
struct SumAxes {
  SumAxes(const Extents& shape, const SumOptions& options) {
    check_group(options.group);
    if (options.axes && options.axes->empty()) reject("axes", "[]", "it must list at least one axis");
    const Axes listed = distinct_axes(options.axes.value_or(Axes{}), shape.size());
    for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      const bool is_summed = !options.axes || std::find(listed.begin(), listed.end(), axis) != listed.end();
      (is_summed ? summed : kept).push_back(axis);
      if (!is_summed || options.keepdims) output_shape.push_back(is_summed ? 1 : shape[axis]);
    }
  }

  Axes summed;
  Axes kept;
  Extents output_shape;
};

// Each output is reduce(terms), where `terms` are its own elements in row-major order.
template <class Scalar, class Reduce>
TensorOf<Scalar> reduce_axes(const TensorOf<Scalar>& x, const SumOptions& options, const Reduce& reduce) {
  check_tensor("x", x);
  const SumAxes axes(x.shape, options);
  TensorOf<Scalar> y = zeros<Scalar>(axes.output_shape);
  const DefaultFloatMode mode;
  if (x.values.empty()) {
    if (!y.values.empty()) y.values.assign(y.values.size(), canonical(reduce(x.values)));
    return y;
  }
  const std::vector<AxisStep> summed = steps_along(x.shape, axes.summed);
  std::vector<Scalar> terms;
  terms.reserve(x.values.size() / y.values.size());
  std::int64_t output = 0;
  for_each_offset(steps_along(x.shape, axes.kept), 0, [&](std::int64_t start) {
    terms.clear();
    for_each_offset(summed, start, [&](std::int64_t offset) { terms.push_back(x.values[offset]); });
    y.values[output++] = canonical(reduce(terms));
  });
  return y;
}

// The order in which the axes are listed does not matter.
template <class Scalar = Real>
TensorOf<Scalar> sum(const TensorOf<Scalar>& x, const SumOptions& options = {}) {
  return reduce_axes(x, options, [&](const std::vector<Scalar>& terms) {
    if (options.order == SumOrder::kGrouped) {
      return grouped<Scalar>(1, std::ssize(terms), options.group,
                             [&](Sequence<Scalar>& run, std::int64_t, std::int64_t i) { run.add(terms[i]); });
    }
    Sequence<Scalar> all;
    for (const Scalar& term : terms) all.add(term);
    return all.total();
  });
}
SAMEBITS_PLAIN_OPERATION(sum);

}  // namespace samebits::reference
