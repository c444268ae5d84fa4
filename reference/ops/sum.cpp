#include "reference/ops/sum.hpp"

#include <algorithm>

#include "reference/model/stelliferous/traversal_grouped.hpp"
#include "reference/ops/mirror.hpp"
#include "reference/spec/reduction.hpp"

namespace samebits::reference {
namespace {

using model::Array;
using model::F32;
using model::Nat;
using model::U32;
namespace Grouped = model::stelliferous::traversal_grouped;

// The strict sum reads each term once, and its proofs read it five times more.
constexpr double kStrictReadsPerTerm = 6;

float strict_sum(const std::vector<float>& terms) {
  namespace doc = spec::reduction;
  const auto [shape, tensor] = doc::Core::from_values({U32(terms.size())}, terms).value();
  return doc::sum_observation(shape, doc::sum(shape, tensor)).value().value;
}

float grouped_sum(const std::vector<float>& terms, std::int64_t group) {
  const auto read = [](Array<F32> array, std::monostate, const Nat& position) {
    return Array<F32>::get(std::move(array), U32::from_nat(position));
  };
  const auto ranges = Grouped::ranges(Nat(1), Nat(terms.size()), Nat(group));
  return Grouped::run(read, ranges, to_array(terms), std::monostate()).second.value;
}

// The offsets, in row-major order, of the cells whose coordinate is 0 on each axis that is not chosen.
std::vector<std::int64_t> offsets_along(const Extents& shape, const std::vector<bool>& chosen) {
  std::vector<std::int64_t> offsets{0};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::vector<std::int64_t> longer;
    for (const std::int64_t offset : offsets) {
      for (std::int64_t i = 0; i < (chosen[axis] ? shape[axis] : 1); ++i) longer.push_back(offset * shape[axis] + i);
    }
    offsets = std::move(longer);
  }
  return offsets;
}

std::vector<bool> summed_axes(const std::optional<Axes>& axes, std::size_t rank) {
  std::vector<bool> summed(rank, !axes);
  if (!axes) return summed;
  if (axes->empty()) reject("axes", "[]", "it must list at least one axis");
  for (const std::int64_t axis : distinct_axes(*axes, rank)) summed[axis] = true;
  return summed;
}

}  // namespace

Tensor sum(const Tensor& x, const SumOptions& options, const Progress& progress) {
  check_tensor("x", x);
  check_group(options.group);
  const std::vector<bool> summed = summed_axes(options.axes, x.shape.size());
  Extents shape;
  for (std::size_t axis = 0; axis < x.shape.size(); ++axis) {
    if (!summed[axis] || options.keepdims) shape.push_back(summed[axis] ? 1 : x.shape[axis]);
  }
  Tensor y = zeros(shape);
  if (x.values.empty()) return y;

  std::vector<bool> kept = summed;
  kept.flip();
  const std::vector<std::int64_t> starts = offsets_along(x.shape, kept);
  const std::vector<std::int64_t> steps = offsets_along(x.shape, summed);
  check_fits_mirror("one sum", std::ssize(steps));
  const bool strict = options.order == SumOrder::kStrict;
  const MirrorRun run(progress, (strict ? kStrictReadsPerTerm : 1) * static_cast<double>(x.values.size()));
  for (std::size_t output = 0; output < starts.size(); ++output) {
    std::vector<float> terms;
    for (const std::int64_t step : steps) terms.push_back(x.values[starts[output] + step]);
    y.values[output] = canonical(strict ? strict_sum(terms) : grouped_sum(terms, options.group));
  }
  return y;
}

float pair_tree(const std::vector<float>& values) {
  const DefaultFloatMode mode;
  return canonical(Grouped::pair_tree(std::vector<F32>(values.begin(), values.end())).value);
}

}  // namespace samebits::reference
