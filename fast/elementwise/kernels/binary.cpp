// Functions of two floats, and the choice between two.

#include "fast/elementwise/kernels/functions.hpp"
#include "fast/elementwise/kernels/map_rows.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

template <Floats (*kFunction)(Floats, Floats)>
[[gnu::noinline]] void map_task(const MapPlan& plan, std::int64_t task) {
  for_each_row<2>(plan, task, [&](const MapRow& row) SAMEBITS_INLINED {
    const auto x = row.input(0), y = row.input(1);
    float* const output = row.output();
    for_each_long_step(row.count,
                       [&](VectorSlot slot) SAMEBITS_INLINED { slot.write(output, kFunction(x[slot], y[slot])); });
  });
}

SAMEBITS_INLINE Floats maximum_of(Floats x, Floats y) { return greater_or_nan(y, x); }
SAMEBITS_INLINE Floats minimum_of(Floats x, Floats y) { return lesser_or_nan(y, x); }

}  // namespace

void binary_elements(const MapPlan& plan, std::int64_t task, float* /*scratch*/) {
  switch (plan.function.name) {
    case MapFunction::add:
      return map_task<add<Floats, Floats>>(plan, task);
    case MapFunction::sub:
      return map_task<sub<Floats, Floats>>(plan, task);
    case MapFunction::mul:
      return map_task<mul<Floats, Floats>>(plan, task);
    case MapFunction::div:
      return map_task<div<Floats, Floats>>(plan, task);
    case MapFunction::maximum:
      return map_task<maximum_of>(plan, task);
    case MapFunction::minimum:
      return map_task<minimum_of>(plan, task);
    default:
      return map_task<pow_of>(plan, task);
  }
}

void where_elements(const MapPlan& plan, std::int64_t task, float* /*scratch*/) {
  for_each_row<3>(plan, task, [&](const MapRow& row) SAMEBITS_INLINED {
    const auto condition = row.input<bool>(0);
    const auto x = row.input(1), y = row.input(2);
    float* const output = row.output();
    for_each_vector({0, row.count}, [&](VectorSlot slot) SAMEBITS_INLINED {
      slot.write(output, select(condition[slot], x[slot], y[slot]));
    });
  });
}

SAMEBITS_TARGET_END
