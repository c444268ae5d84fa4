// A scatter. A task owns whole lines and walks the source's axis upward, so each cell meets its values in that order.

#include "fast/blocks/vector_loop.hpp"
#include "fast/indexing/plan.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

template <class Value>
SAMEBITS_INLINE Value folded(ScatterFold fold, Value kept, Value value) {
  if (fold == ScatterFold::replace) return value;
  if (fold == ScatterFold::sum) return add(kept, value);
  if (fold == ScatterFold::prod) return mul(kept, value);
  return fold == ScatterFold::amax ? greater_or_nan(value, kept) : lesser_or_nan(value, kept);
}

}  // namespace

void scatter_lines(const ScatterPlan& plan, std::int64_t task, float* /*scratch*/) {
  const auto columns = plan.inner.take(task), lines = plan.outer.take(task);
  const std::int64_t inner = plan.inner.count;
  const ScatterFold fold = plan.fold;
  const bool has_whole_rows = columns.size() == inner;
  for (std::int64_t line = lines.begin; line < lines.end; ++line) {
    const float* const input = plan.input + line * plan.length * inner;
    float* const output = plan.output + line * plan.length * inner;
    for (std::int64_t row = 0; row < (has_whole_rows ? 1 : plan.length); ++row) {
      for_each_vector({row * inner + columns.begin, has_whole_rows ? plan.length * inner : row * inner + columns.end},
                      [&](VectorSlot slot) SAMEBITS_INLINED { slot.write(output, slot.read(input)); });
    }
    for (std::int64_t row = line * plan.sent; row < (line + 1) * plan.sent; ++row) {
      const float* const source = plan.source + row * inner;
      if (plan.sends_rows) {
        float* const target = output + plan.index[row] * inner;
        for_each_vector(columns, [&](VectorSlot slot) SAMEBITS_INLINED {
          slot.write(target, folded(fold, slot.read(target), slot.read(source)));
        });
        continue;
      }
      for (std::int64_t column = columns.begin; column < columns.end; ++column) {
        float& target = output[plan.index[row * inner + column] * inner + column];
        target = canonical(folded(fold, target, source[column]));
      }
    }
  }
}

SAMEBITS_TARGET_END
