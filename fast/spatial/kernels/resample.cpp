// One axis of a pooling or a resize. A lane is one output, which takes its taps in the reference's order. Along the
// last axis the taps of neighbouring outputs follow no one pattern, so those outputs go one at a time.

#include "fast/blocks/vector_loop.hpp"
#include "fast/spatial/plan.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

// `read(cell)` gives a float, or Floats. `total` is the start, of that type.
template <TapFold kFold, class Value, class Read>
SAMEBITS_INLINE Value fold_taps(const AxisWindows& axis, std::int64_t window, Value total, const Read& read) {
  const AxisWindows::Taps taps = axis.windows[window];
  if constexpr (kFold == TapFold::copy) return read(taps.first);
  for (std::int64_t tap = 0; tap < taps.count; ++tap) {
    if constexpr (kFold == TapFold::weighted_sum) {
      total = mul_add(read(axis.cell(taps, tap)), axis.weights[window * axis.most_taps + tap], total);
    } else {
      const Value value = read(taps.first + tap * axis.step);
      total = kFold == TapFold::sum ? add(total, value) : greater_or_nan(value, total);
    }
  }
  return total;
}

template <TapFold kFold>
[[gnu::noinline]] void run_task(const ResamplePlan& plan, std::int64_t task) {
  constexpr float kStart = kFold == TapFold::maximum ? kMinusInfinity : 0.0F;
  const auto columns = plan.inner.take(task), lines = plan.lines.take(task);
  const AxisWindows& axis = *plan.axis;
  const std::int64_t windows = std::ssize(axis.windows), inner = plan.inner.count;
  const float* input = plan.input + lines.begin / windows * axis.extent * inner;
  std::int64_t window = lines.begin % windows;
  for (std::int64_t line = lines.begin; line < lines.end; ++line) {
    float* const output = plan.output + line * inner;
    if (inner == 1) {
      *output = canonical(
          fold_taps<kFold>(axis, window, kStart, [&](std::int64_t cell) SAMEBITS_INLINED { return input[cell]; }));
    } else {
      for_each_vector(columns, [&](VectorSlot slot) SAMEBITS_INLINED {
        slot.write(output, fold_taps<kFold>(axis, window, broadcast(kStart), [&](std::int64_t cell) SAMEBITS_INLINED {
                     return slot.read(input + cell * inner);
                   }));
      });
    }
    if (++window < windows) continue;
    window = 0;
    input += axis.extent * inner;
  }
}

}  // namespace

void resample_axis(const ResamplePlan& plan, std::int64_t task, float* /*scratch*/) {
  // In the order of TapFold.
  static constexpr std::array kByFold{&run_task<TapFold::copy>, &run_task<TapFold::sum>,
                                      &run_task<TapFold::weighted_sum>, &run_task<TapFold::maximum>};
  kByFold[static_cast<int>(plan.axis->fold)](plan, task);
}

SAMEBITS_TARGET_END
