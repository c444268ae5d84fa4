#include "fast/elementwise/plan.hpp"

#include "fast/permute/contiguous.hpp"
#include "fast/runtime/call.hpp"

namespace samebits::fast {
namespace {

// This errs toward fewer workers: exp and log take 0.7 ns an element (Zen 4, AVX2, in cache).
constexpr std::int64_t kElementsPerNanosecond = 2;
constexpr Tunable kTaskElements{"map.task_elements", 4096, 1};
// Shorter rows leave too many lanes idle, and copying them together costs less.
constexpr Tunable kShortestRow{"map.shortest_row", 16, 1};

// Has `plan` read a strided input where it lies, if its rows are long enough.
bool follow_rows(const Call& call, const ConstView& input, MapPlan& plan) {
  const Strides strides = input.strides();
  LoopNest loops;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) loops.append({input.shape()[axis], strides[axis]});
  const Loop row = loops.take_innermost();
  if (row.stride != 1 || row.extent < call.size(kShortestRow)) return false;
  plan.rows = loops;
  plan.row_elements = row.extent;
  return true;
}

}  // namespace

std::string describe(const MapPlan& plan) {
  return fields("elements", plan.elements, "rows", plan.rows.steps(), "task_elements", plan.task_elements);
}

void map(const Kernel<MapPlan>& kernel, const ConstView& input, const View& output, const Options& options) {
  with_call(options, [&](const Call& call) {
    checked_output("output", output, input.shape(), {checked_input("input", input)});
    const std::int64_t elements = count_elements("input", input.shape());
    MapPlan plan;
    plan.input = input.data();
    plan.row_elements = elements;
    plan.output = output.data();
    plan.elements = elements;
    plan.task_elements = call.size(kTaskElements);
    const Work work{index::ceil_div(elements, plan.task_elements), call.workers_for(elements / kElementsPerNanosecond)};
    if (input.is_contiguous() || follow_rows(call, input, plan)) return call.run(kernel, plan, work);
    const Contiguous dense(call, input);
    plan.input = dense.data();
    call.run(kernel, plan, work);
  });
}

Tensor map(const Kernel<MapPlan>& kernel, const ConstView& input, const Options& options) {
  Tensor output = Tensor::uninitialized(input.shape());
  map(kernel, input, output, options);
  return output;
}

}  // namespace samebits::fast
