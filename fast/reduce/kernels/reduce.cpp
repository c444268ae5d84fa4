// Reductions of rows in the grouped order, and running totals, where a lane is one chain.

#include "fast/blocks/vector_loop.hpp"
#include "fast/reduce/kernels/grouped.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

struct Multiply {
  SAMEBITS_INLINE Floats operator()(Floats total, Floats value, Floats /*center*/) const { return mul(total, value); }
};
struct KeepGreater {
  SAMEBITS_INLINE Floats operator()(Floats kept, Floats value, Floats /*center*/) const {
    return greater_or_nan(value, kept);
  }
};
struct KeepLesser {
  SAMEBITS_INLINE Floats operator()(Floats kept, Floats value, Floats /*center*/) const {
    return lesser_or_nan(value, kept);
  }
};

}  // namespace

void reduce_rows(const ReducePlan& plan, std::int64_t task, float* scratch) {
  const auto rows = plan.block(task / plan.parts);
  const auto cells = index::tile_of(plan.length, plan.part_length, task % plan.parts);
  const Block block{plan.input + rows.begin * plan.length + cells.begin, rows.size(), cells.size(), plan.length};
  float* const results = plan.output + rows.begin * plan.parts + task % plan.parts;
  const auto run = [&](const auto& fold) SAMEBITS_INLINED {
    fold_grouped(block, plan.reduction, fold, plan.centers != nullptr ? plan.centers + rows.begin : nullptr, scratch,
                 results);
  };
  if (plan.reduction == Reduction::sum) run(AddSquaredDifference());
  if (plan.reduction == Reduction::product) run(Multiply());
  if (plan.reduction == Reduction::maximum) run(KeepGreater());
  if (plan.reduction == Reduction::minimum) run(KeepLesser());
  for (std::int64_t row = 0; row < rows.size(); ++row) results[row] = canonical(results[row]);
}

void running_totals(const RunningPlan& plan, std::int64_t task, float* /*scratch*/) {
  const auto columns = plan.inner.take(task), lines = plan.outer.take(task);
  const std::int64_t inner = plan.inner.count;
  const float start = plan.multiplies ? 1.0F : 0.0F;
  const auto step = [multiplies = plan.multiplies](auto total, auto value)
                        SAMEBITS_INLINED { return multiplies ? mul(total, value) : add(total, value); };
  for (std::int64_t line = lines.begin; line < lines.end; ++line) {
    const float* input = plan.input + line * plan.length * inner;
    float* output = plan.output + line * plan.length * inner;
    if (inner == 1) {
      float total = start;
      for (std::int64_t at = 0; at < plan.length; ++at) output[at] = canonical(total = step(total, input[at]));
      continue;
    }
    for (std::int64_t at = 0; at < plan.length; ++at, input += inner, output += inner) {
      for_each_vector(columns, [&](VectorSlot slot) SAMEBITS_INLINED {
        slot.write(output, step(at == 0 ? broadcast(start) : slot.read(output - inner), slot.read(input)));
      });
    }
  }
}

SAMEBITS_TARGET_END
