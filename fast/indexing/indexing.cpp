#include "samebits/indexing.hpp"

#include "fast/indexing/plan.hpp"
#include "fast/permute/contiguous.hpp"

namespace samebits {
namespace {

using namespace fast;

constexpr Tunable kTaskElements{"indexing.task_elements", 1 << 16, 16};

// The index without the axes after `axis`, if it only repeats along them.
std::optional<ConstIndexView> index_of_rows(const ConstIndexView& index, std::size_t axis) {
  const Strides strides = index.strides();
  for (std::size_t later = axis + 1; later < strides.size(); ++later) {
    if (strides[later] != 0 && index.shape()[later] != 1) return std::nullopt;
  }
  return ConstIndexView(index.data(), std::span(index.shape().begin(), axis + 1), std::span(strides.begin(), axis + 1));
}

}  // namespace

std::string fast::describe(const ScatterPlan& plan) {
  return fields("outer", plan.outer, "length", plan.length, "sent", plan.sent, "inner", plan.inner, "sends_rows",
                plan.sends_rows);
}
std::string fast::describe(const SortPlan& plan) {
  return fields("outer", plan.outer, "length", plan.length, "kept", plan.kept, "inner", plan.inner);
}

void scatter(const ConstView& input, std::int64_t axis, const ConstIndexView& index, const ConstView& source,
             ScatterFold fold, const View& output, const Options& options) {
  with_call(options, [&](const Call& call) {
    checked_output("output", output, input.shape(),
                   {checked_input("input", input), checked_input("index", index), checked_input("source", source)});
    const AroundAxis around(input.shape(), axis);
    Shape expected = input.shape();
    if (index.shape().size() == expected.size()) expected[around.axis] = index.shape()[around.axis];
    if (index.shape() != expected || source.shape() != expected) {
      refuse(ErrorCode::shape_mismatch, "index has shape ", index.shape(), " and source ", source.shape(),
             "; both must be the input's ", input.shape(), " but for axis ", around.axis);
    }
    const std::optional<ConstIndexView> rows = around.inner > 1 ? index_of_rows(index, around.axis) : std::nullopt;
    const Contiguous places(call, rows.value_or(index));
    for (const std::int64_t place : std::span(places.data(), rows.value_or(index).size())) {
      if (place < 0 || place >= around.length)
        refuse(ErrorCode::invalid_argument, "index holds ", place, "; the axis has ", around.length, " cells");
    }
    if (output.size() == 0) return;
    const Contiguous kept(call, input), sent(call, source);
    ScatterPlan plan{kept.data(),      sent.data(),   places.data(),         output.data(),  fold,
                     rows.has_value(), around.length, expected[around.axis], {around.outer}, {around.inner}};
    plan.outer.limit(call.size(kTaskElements) / ((plan.length + plan.sent) * around.inner));
    const int workers = call.workers_for(output.size() / 4 + source.size() / (plan.sends_rows ? 4 : 1));
    call.run(kernels::scatter_lines, plan, {cut_for_workers(workers, plan.outer, plan.inner), workers});
  });
}

Tensor scatter(const ConstView& input, std::int64_t axis, const ConstIndexView& index, const ConstView& source,
               ScatterFold fold, const Options& options) {
  return new_result(input.shape(),
                    [&](const View& output) { scatter(input, axis, index, source, fold, output, options); });
}

Shape sort_shape(const Shape& input, const SortSpec& spec) {
  count_elements("input", input);
  const AroundAxis around(input, spec.axis);
  require_range("the length of the axis", around.length, 0, std::int64_t{1} << 32);
  Shape shape = input;
  shape[around.axis] = spec.count.value_or(around.length);
  require_range("k", shape[around.axis], 0, around.length);
  return shape;
}

void sort(const ConstView& input, const SortSpec& spec, const View& values, const IndexView& indices,
          const Options& options) {
  with_call(options, [&](const Call& call) {
    const Shape shape = sort_shape(input.shape(), spec);
    const Region source = checked_input("input", input);
    checked_output("indices", indices, shape, {source, checked_output("output", values, shape, {source})});
    if (values.size() == 0) return;
    const AroundAxis around(input.shape(), spec.axis);
    const Contiguous dense(call, input);
    SortPlan plan{dense.data(),  values.data(),      indices.data(), spec.descending,
                  around.length, shape[around.axis], {around.outer}, {around.inner}};
    plan.inner.limit(call.size(kTaskElements) / plan.length);
    plan.outer.limit(call.size(kTaskElements) / (plan.length * around.inner));
    const int workers = call.workers_for(input.size() + 10 * values.size());
    call.run(kernels::sort_lines, plan, {cut_for_workers(workers, plan.outer, plan.inner), workers, 4 * plan.length});
  });
}

SortResult sort(const ConstView& input, const SortSpec& spec, const Options& options) {
  const Shape shape = sort_shape(input.shape(), spec);
  SortResult result{Tensor::uninitialized(shape), IndexTensor::uninitialized(shape)};
  sort(input, spec, result.values, result.indices, options);
  return result;
}

}  // namespace samebits
