// Functions of one input. Each lane takes the reference's steps on one element, and involves no other, so neither
// lanes, rows nor tasks change a bit.

#include "fast/blocks/vector_loop.hpp"
#include "fast/elementwise/kernels/exp_log.hpp"
#include "fast/elementwise/plan.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

// Applies kFunction to a task's elements, and makes the NaNs that it returns canonical.
template <Floats (*kFunction)(Floats)>
SAMEBITS_INLINE void map_task(const MapPlan& plan, std::int64_t task) {
  const auto tile = index::tile_of(plan.elements, plan.task_elements, task);
  std::int64_t row = plan.rows.rank() == 0 ? 0 : tile.begin / plan.row_elements;
  for (std::int64_t first = tile.begin; first < tile.end; ++row) {
    const std::int64_t column = first - row * plan.row_elements;
    const std::int64_t count = index::smaller(plan.row_elements - column, tile.end - first);
    const float* input = plan.input + plan.rows.offset_at(row) + column;
    float* output = plan.output + first;
    cover_with_vectors(count,
                       [&](VectorSlot slot) SAMEBITS_INLINED { slot.write(output, kFunction(slot.read(input))); });
    first += count;
  }
}

// `greater_of` gives its second operand if the two are equal or one is NaN.
SAMEBITS_INLINE Floats relu_of(Floats x) { return greater_of(Floats{}, x); }

}  // namespace

void exp_elements(const MapPlan& plan, std::int64_t task, float* /*scratch*/) { map_task<exp_of>(plan, task); }
void log_elements(const MapPlan& plan, std::int64_t task, float* /*scratch*/) { map_task<log_of>(plan, task); }
void relu_elements(const MapPlan& plan, std::int64_t task, float* /*scratch*/) { map_task<relu_of>(plan, task); }

SAMEBITS_TARGET_END
