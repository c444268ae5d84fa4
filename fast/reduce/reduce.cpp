#include "samebits/reduce.hpp"

#include "fast/blocks/pair_tree_order.hpp"
#include "fast/permute/contiguous.hpp"
#include "fast/reduce/joins.hpp"
#include "samebits/arithmetic.hpp"
#include "samebits/elementwise.hpp"
#include "samebits/sum.hpp"

namespace samebits {
namespace {

using namespace fast;

// A power of two of runs.
constexpr Tunable kPartRuns{"reduce.part_runs", 256, 1};
constexpr Tunable kRunningFloats{"reduce.running_floats", 1 << 16, 16};

// A checked reduction.
struct Reduced {
  template <class Element>
  Reduced(const ConstView& input, const ReduceSpec& spec, const BasicView<Element>& output) {
    checked_output("output", output, reduce_shape(input.shape(), spec), {checked_input("input", input)});
    if (spec.axes) axes = resolve_axes(*spec.axes, input.shape().size());
    while (!spec.axes && axes.size() < input.shape().size()) axes.push_back(std::ssize(axes));
    for (const std::int64_t axis : axes) length *= input.shape()[axis];
    outputs = output.size();
  }

  void require_elements(const ConstView& input) const {
    if (length > 0) return;
    refuse(ErrorCode::invalid_argument, "input has shape ", input.shape(), "; an extreme needs at least one element");
  }

  Axes axes;
  std::int64_t length = 1;
  std::int64_t outputs;
};

void reduce_rows_of(const Call& call, const float* rows, const Reduced& sizes, Reduction reduction,
                    const float* centers, float* output) {
  if (sizes.length == 0 || sizes.outputs == 0) return void(std::fill_n(output, sizes.outputs, start_of(reduction)));
  ReducePlan plan{{rows, sizes.outputs, sizes.length}, reduction, centers, output};
  Work work = plan.share_out(call, 0.15);
  plan.part_length = call.size(kPartRuns) * kDefaultGroup;
  plan.parts = index::ceil_div(plan.length, plan.part_length);
  if (plan.parts == 1) return call.run(kernels::reduce_rows, plan, work);
  const Scratch partials(plan.rows * plan.parts);
  plan.output = partials.data();
  plan.block_rows = 1;
  call.run(kernels::reduce_rows, plan, {plan.rows * plan.parts, work.workers, plan.part_length / kDefaultGroup});
  for (std::int64_t row = 0; row < plan.rows; ++row) {
    output[row] = canonical(join_in_pairs(partials.data() + row * plan.parts, plan.parts, Join{reduction}));
  }
}

void reduce(const ConstView& input, const ReduceSpec& spec, Reduction reduction, const View& output,
            const Options& options) {
  with_call(options, [&](const Call& call) {
    const Reduced sizes(input, spec, output);
    if (reduction >= Reduction::maximum) sizes.require_elements(input);
    reduce_rows_of(call, Contiguous(call, with_axes_last(input, sizes.axes)).data(), sizes, reduction, nullptr,
                   output.data());
  });
}

void locate(const ConstView& input, const ReduceSpec& spec, Reduction reduction, const IndexView& output,
            const Options& options) {
  with_call(options, [&](const Call& call) {
    const Reduced sizes(input, spec, output);
    sizes.require_elements(input);
    if (sizes.outputs == 0) return;
    const Contiguous rows(call, with_axes_last(input, sizes.axes));
    const Scratch extremes(sizes.outputs);
    reduce_rows_of(call, rows.data(), sizes, reduction, nullptr, extremes.data());
    LocatePlan plan{{rows.data(), sizes.outputs, sizes.length}, extremes.data(), output.data()};
    call.run(kernels::locate_in_rows, plan, plan.share_out(call, 0.05));
  });
}

void run_along(const ConstView& input, std::int64_t axis, bool multiplies, const View& output, const Options& options) {
  with_call(options, [&](const Call& call) {
    checked_output("output", output, input.shape(), {checked_input("input", input)});
    const AroundAxis around(input.shape(), axis);
    if (output.size() == 0) return;
    const Contiguous dense(call, input);
    RunningPlan plan{dense.data(), output.data(), multiplies, {around.outer}, around.length, {around.inner}};
    plan.outer.limit(call.size(kRunningFloats) / (around.length * around.inner));
    const int workers = call.workers_for(around.inner == 1 ? output.size() : output.size() / 4);
    call.run(kernels::running_totals, plan, {cut_for_workers(workers, plan.outer, plan.inner), workers});
  });
}

ConstView number(const float& value) {
  static const Shape no_axes;
  return {&value, no_axes};
}

// The last step reads a tensor of its own, so a call that fails has written nothing.
void divide(const Tensor& totals, float count, const View& output, const Options& options) {
  div(totals, number(count), output, options);
}

}  // namespace

Shape reduce_shape(const Shape& input, const ReduceSpec& spec) { return sum_shape(input, {spec.axes, spec.keepdims}); }

void mean(const ConstView& input, const ReduceSpec& spec, std::int64_t group, const View& output,
          const Options& options) {
  with_call(options, [&](const Call& /*call*/) {
    const Reduced sizes(input, spec, output);
    divide(sum(input, {spec.axes, spec.keepdims, SumOrder::grouped, group}, options), to_float(sizes.length), output,
           options);
  });
}

void var(const ConstView& input, const ReduceSpec& spec, float correction, const View& output, const Options& options) {
  with_call(options, [&](const Call& call) {
    const Reduced sizes(input, spec, output);
    const Contiguous rows(call, with_axes_last(input, sizes.axes));
    const Tensor means = mean(ConstView(rows.data(), {sizes.outputs, sizes.length}), {Axes{1}}, kDefaultGroup, options);
    Tensor squares = Tensor::uninitialized(output.shape());
    reduce_rows_of(call, rows.data(), sizes, Reduction::sum, means.data(), squares.data());
    divide(squares, greater_of(0.0F, sub(to_float(sizes.length), correction)), output, options);
  });
}

void vector_norm(const ConstView& input, const ReduceSpec& spec, float ord, const View& output,
                 const Options& options) {
  with_call(options, [&](const Call& /*call*/) {
    const Reduced sizes(input, spec, output);
    if (is_nan(ord)) refuse(ErrorCode::invalid_argument, "ord is NaN; it must be a number");
    if (is_equal(ord, 2.0F)) {
      return sqrt(new_result(output.shape(),
                             [&](const View& squares) { reduce(input, spec, Reduction::sum, squares, options); }),
                  output, options);
    }
    const Tensor magnitudes = abs(input, options);
    const SumSpec grouped{spec.axes, spec.keepdims, SumOrder::grouped};
    if (is_equal(ord, kInfinity)) return amax(magnitudes, spec, output, options);
    if (is_equal(ord, kMinusInfinity)) return amin(magnitudes, spec, output, options);
    if (is_equal(ord, 1.0F)) return sum(magnitudes, grouped, output, options);
    if (is_equal(ord, 0.0F)) return sum(sign(magnitudes, options), grouped, output, options);
    const float root = div(1.0F, ord);
    pow(sum(pow(magnitudes, number(ord), options), grouped, options), number(root), output, options);
  });
}

void prod(const ConstView& input, const ReduceSpec& spec, const View& output, const Options& options) {
  reduce(input, spec, Reduction::product, output, options);
}
void amax(const ConstView& input, const ReduceSpec& spec, const View& output, const Options& options) {
  reduce(input, spec, Reduction::maximum, output, options);
}
void amin(const ConstView& input, const ReduceSpec& spec, const View& output, const Options& options) {
  reduce(input, spec, Reduction::minimum, output, options);
}
void argmax(const ConstView& input, const ReduceSpec& spec, const IndexView& output, const Options& options) {
  locate(input, spec, Reduction::maximum, output, options);
}
void argmin(const ConstView& input, const ReduceSpec& spec, const IndexView& output, const Options& options) {
  locate(input, spec, Reduction::minimum, output, options);
}
void cumsum(const ConstView& input, std::int64_t axis, const View& output, const Options& options) {
  run_along(input, axis, false, output, options);
}
void cumprod(const ConstView& input, std::int64_t axis, const View& output, const Options& options) {
  run_along(input, axis, true, output, options);
}

Tensor mean(const ConstView& input, const ReduceSpec& spec, std::int64_t group, const Options& options) {
  return new_result(reduce_shape(input.shape(), spec),
                    [&](const auto& output) { mean(input, spec, group, output, options); });
}
Tensor var(const ConstView& input, const ReduceSpec& spec, float correction, const Options& options) {
  return new_result(reduce_shape(input.shape(), spec),
                    [&](const auto& output) { var(input, spec, correction, output, options); });
}
Tensor vector_norm(const ConstView& input, const ReduceSpec& spec, float ord, const Options& options) {
  return new_result(reduce_shape(input.shape(), spec),
                    [&](const auto& output) { vector_norm(input, spec, ord, output, options); });
}
Tensor prod(const ConstView& input, const ReduceSpec& spec, const Options& options) {
  return new_result(reduce_shape(input.shape(), spec), [&](const auto& output) { prod(input, spec, output, options); });
}
Tensor amax(const ConstView& input, const ReduceSpec& spec, const Options& options) {
  return new_result(reduce_shape(input.shape(), spec), [&](const auto& output) { amax(input, spec, output, options); });
}
Tensor amin(const ConstView& input, const ReduceSpec& spec, const Options& options) {
  return new_result(reduce_shape(input.shape(), spec), [&](const auto& output) { amin(input, spec, output, options); });
}
IndexTensor argmax(const ConstView& input, const ReduceSpec& spec, const Options& options) {
  return new_result<std::int64_t>(reduce_shape(input.shape(), spec),
                                  [&](const auto& output) { argmax(input, spec, output, options); });
}
IndexTensor argmin(const ConstView& input, const ReduceSpec& spec, const Options& options) {
  return new_result<std::int64_t>(reduce_shape(input.shape(), spec),
                                  [&](const auto& output) { argmin(input, spec, output, options); });
}
Tensor cumsum(const ConstView& input, std::int64_t axis, const Options& options) {
  return new_result(input.shape(), [&](const auto& output) { cumsum(input, axis, output, options); });
}
Tensor cumprod(const ConstView& input, std::int64_t axis, const Options& options) {
  return new_result(input.shape(), [&](const auto& output) { cumprod(input, axis, output, options); });
}

}  // namespace samebits
