#include "samebits/sum.hpp"

#include "fast/runtime/call.hpp"
#include "fast/sum/plan.hpp"

namespace samebits {
namespace {

using namespace fast;

// A bit for each axis that is added.
std::uint64_t checked_axes(const Shape& input, const SumSpec& spec) {
  require_range("group", spec.group, 1, kMaxGroup);
  if (!spec.axes) return ~std::uint64_t{0};
  if (spec.axes->empty())
    refuse(ErrorCode::invalid_argument, "axes is []; name at least one axis, or leave axes out to add over all");
  std::uint64_t added = 0;
  for (const std::int64_t axis : resolve_axes(*spec.axes, input.size())) added |= std::uint64_t{1} << axis;
  return added;
}

// Stands for: reduction.scalar_shape
Shape reduced(const Shape& input, std::uint64_t added_axes, bool keepdims) {
  Shape output;
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    if (((added_axes >> axis) & 1) == 0) {
      output.push_back(input[axis]);
    } else if (keepdims) {
      output.push_back(1);
    }
  }
  return output;
}

}  // namespace

Shape sum_shape(const Shape& input, const SumSpec& spec) {
  count_elements("input", input);
  return reduced(input, checked_axes(input, spec), spec.keepdims);
}

// Stands for: reduction.sum, reduction.sum_dynamic
void sum(const ConstView& input, const SumSpec& spec, const View& output, const Options& options) {
  with_call(options, [&](const Call& call) {
    const Region source = checked_input("input", input);
    const std::uint64_t added_axes = checked_axes(input.shape(), spec);
    checked_output("output", output, reduced(input.shape(), added_axes, spec.keepdims), {source});
    if (source.begin == source.end) {
      std::fill_n(output.data(), output.size(), 0.0F);
    } else {
      run_sum(call, input, added_axes, spec.order == SumOrder::strict ? kMaxGroup : spec.group, output.data());
    }
  });
}

// Stands for: reduction.sum_result, reduction.scalar_result
Tensor sum(const ConstView& input, const SumSpec& spec, const Options& options) {
  Tensor output = Tensor::uninitialized(sum_shape(input.shape(), spec));
  sum(input, spec, output, options);
  return output;
}

}  // namespace samebits
