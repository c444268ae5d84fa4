#include "fast/spatial/plan.hpp"

#include <algorithm>

namespace samebits::fast {
namespace {

constexpr Tunable kTaskTaps{"resample.task_taps", 1 << 16, 4};

}  // namespace

std::string describe(const ResamplePlan& plan) {
  return fields("extent", plan.axis->extent, "windows", plan.axis->windows.size(), "lines", plan.lines, "inner",
                plan.inner);
}

void resample(const Call& call, const float* input, std::int64_t planes, std::span<const AxisWindows> axes,
              float* output) {
  const auto last_pass = std::ranges::find_if(axes, [](const AxisWindows& axis) { return !axis.windows.empty(); });
  Tensor held;
  std::int64_t inner = 1;
  for (auto axis = axes.end(); axis != last_pass;) {
    --axis;
    const std::int64_t windows = std::ssize(axis->windows);
    if (windows > 0) {
      std::int64_t outer = planes;
      for (auto before = axes.begin(); before != axis; ++before) outer *= before->extent;
      Tensor next = axis == last_pass ? Tensor() : Tensor::uninitialized({outer, windows, inner});
      ResamplePlan plan{input, axis == last_pass ? output : next.data(), &*axis, {outer * windows}, {inner}};
      plan.lines.limit(call.size(kTaskTaps) / inner / axis->most_taps);
      const double taps = double(outer * windows * inner) * double(axis->most_taps + 1);
      const int workers = call.workers_for(static_cast<std::int64_t>(std::min(inner == 1 ? taps : taps / 8, 1e15)));
      if (outer > 0)
        call.run(kernels::resample_axis, plan, {cut_for_workers(workers, plan.lines, plan.inner), workers});
      held = std::move(next);
      input = held.data();
    }
    inner *= windows > 0 ? windows : axis->extent;
  }
}

}  // namespace samebits::fast
