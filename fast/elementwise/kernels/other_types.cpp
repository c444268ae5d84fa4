// Comparisons and casts, whose results or inputs are not floats.

#include "fast/elementwise/kernels/map_rows.hpp"

SAMEBITS_TARGET_BEGIN

// Of two floats, one is less, they are equal, the other is less, or one is NaN. A comparison holds in some of those
// cases.
void compare_elements(const MapPlan& plan, std::int64_t task, float* /*scratch*/) {
  using enum MapFunction::Name;
  const MapFunction::Name name = plan.function.name;
  const Ints if_less = broadcast_int(name == lt || name == le ? -1 : 0);
  const Ints if_greater = broadcast_int(name == gt || name == ge ? -1 : 0);
  const Ints if_equal = broadcast_int(name == lt || name == gt ? 0 : -1);
  const Ints negates = broadcast_int(name == ne ? -1 : 0);
  for_each_row<2>(plan, task, [&](const MapRow& row) SAMEBITS_INLINED {
    const auto x = row.input(0), y = row.input(1);
    bool* const output = row.output<bool>();
    for_each_vector({0, row.count}, [&](VectorSlot slot) SAMEBITS_INLINED {
      const Floats a = x[slot], b = y[slot];
      const Ints less = is_less(a, b), greater = is_greater(a, b), equal = is_equal(a, b);
      store_truths(output + slot.first, ((less & if_less) | (greater & if_greater) | (equal & if_equal)) ^ negates,
                   slot.lanes);
    });
  });
}

void cast_elements(const MapPlan& plan, std::int64_t task, float* /*scratch*/) {
  for_each_row<1>(plan, task, [&](const MapRow& row) SAMEBITS_INLINED {
    const std::int64_t count = row.count;
    if (plan.function.name == MapFunction::to_int64) {
      const auto [x, step] = row.input(0);
      auto* const output = row.output<std::int64_t>();
      for (std::int64_t at = 0; at < count; ++at) output[at] = to_integer(x[at * step]);
    } else {
      const auto [x, step] = row.input<std::int64_t>(0);
      float* const output = row.output();
      for (std::int64_t at = 0; at < count; ++at) output[at] = to_float(x[at * step]);
    }
  });
}

SAMEBITS_TARGET_END
