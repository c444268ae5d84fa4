// Softmax cross-entropy and its gradient. A row's exponentials are added left to right from +0.0, as in the reference,
// by the ordered row reduction. The order of a row's maximum cannot show, and every other step involves one cell.

#include "fast/blocks/row_maximum.hpp"
#include "fast/blocks/row_reduction.hpp"
#include "fast/blocks/vector_loop.hpp"
#include "fast/elementwise/kernels/exp_log.hpp"
#include "fast/train/plan.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

// Up to kLanes rows. The gradient's memory holds the exponentials until their totals are known.
SAMEBITS_INLINE void cross_entropy_block(const CrossEntropyPlan& plan, std::int64_t first, std::int64_t rows) {
  const std::int64_t classes = plan.classes;
  const float batch = plan.batch;
  const std::int64_t* labels = plan.labels + first;
  float* gradient = plan.gradient + first * classes;
  Floats labelled{};
  for (std::int64_t row = 0; row < rows; ++row) {
    const float* logits = plan.logits + (first + row) * classes;
    float* cells = gradient + row * classes;
    const float maximum = softmax_maximum(logits, classes);
    labelled[row] = sub(logits[labels[row]], maximum);
    cover_with_vectors(classes, [&](VectorSlot slot) SAMEBITS_INLINED {
      const Floats shifted = sub(slot.read(logits), maximum);
      slot.write(cells, exp_of(shifted));
    });
  }
  const Floats totals = fold_some_rows(StridedRows{gradient, classes}, rows, classes, Floats{});
  VectorSlot{first, rows}.write(plan.losses, sub(log_of(totals), labelled));
  for (std::int64_t row = 0; row < rows; ++row) {
    float* cells = gradient + row * classes;
    const float total = totals[row];
    const float at_label = div(sub(div(cells[labels[row]], total), 1.0F), batch);
    for_each_vector({0, classes}, [&](VectorSlot slot) SAMEBITS_INLINED {
      slot.write(cells, div(div(slot.read(cells), total), batch));
    });
    cells[labels[row]] = canonical(at_label);
  }
}

}  // namespace

void cross_entropy_rows(const CrossEntropyPlan& plan, std::int64_t task, float* /*scratch*/) {
  const auto rows = index::tile_of(plan.rows, plan.task_rows, task);
  for (std::int64_t first = rows.begin; first < rows.end; first += kLanes) {
    cross_entropy_block(plan, first, index::smaller<std::int64_t>(kLanes, rows.end - first));
  }
}

// The same kernel under a row of the table that stops at fewer lanes.
void cross_entropy_short_rows(const CrossEntropyPlan& plan, std::int64_t task, float* scratch) {
  cross_entropy_rows(plan, task, scratch);
}

SAMEBITS_TARGET_END
