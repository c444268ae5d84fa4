#include <cstdint>
#include <iterator>
#include <utility>
#include <variant>
#include <vector>

#include "reference/mirrored/convert.hpp"
#include "reference/mirrored/mirrored.hpp"
#include "reference/model/stelliferous/traversal_grouped.hpp"
#include "reference/spec/reduction.hpp"

namespace samebits::reference::mirrored {
namespace {

using model::Array;
using model::F32;
using model::Nat;
using model::U32;
namespace Grouped = model::stelliferous::traversal_grouped;

// The strict sum reads each term once, and its proofs read it five times more.
constexpr double kStrictReadsPerTerm = 6;

Real strict_sum(const std::vector<Real>& terms) {
  namespace doc = spec::reduction;
  const auto [shape, tensor] = doc::Core::from_values({U32(terms.size())}, terms).value();
  return doc::sum_observation(shape, doc::sum(shape, tensor)).value().value;
}

Real grouped_sum(const std::vector<Real>& terms, std::int64_t group) {
  const auto read = [](Array<F32> array, std::monostate, const Nat& position) {
    return Array<F32>::get(std::move(array), U32::from_nat(position));
  };
  const auto ranges = Grouped::ranges(Nat(1), Nat(terms.size()), Nat(group));
  return Grouped::run(read, ranges, to_array(terms), std::monostate()).second.value;
}

}  // namespace

// The documents sum a whole tensor, so the mirror runs once for each output.
Tensor sum(const Tensor& x, const SumOptions& options) {
  const bool strict = options.order == SumOrder::kStrict;
  const MirrorRun run((strict ? kStrictReadsPerTerm : 1) * static_cast<double>(x.values.size()));
  return reduce_axes(x, options, [&](const std::vector<Real>& terms) {
    check_fits_mirror("one sum", std::ssize(terms));
    return strict ? strict_sum(terms) : grouped_sum(terms, options.group);
  });
}

}  // namespace samebits::reference::mirrored
