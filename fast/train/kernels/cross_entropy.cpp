// Softmax cross-entropy and its gradient. A row's exponentials are added left to right from +0.0, as in the reference,
// by the ordered row reduction. The order of a row's maximum cannot show, and every other step involves one cell.

#include "fast/blocks/row_reduction.hpp"
#include "fast/blocks/vector_loop.hpp"
#include "fast/elementwise/kernels/exp_log.hpp"
#include "fast/train/plan.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

// The order is free: it can change only the sign of a zero, which no result shows, or what becomes of a NaN, which
// reaches the row's total anyway.
SAMEBITS_INLINE float row_maximum(const float* row, std::int64_t classes) {
  if (classes < kLanes) {
    float maximum = row[0];
    for (std::int64_t column = 1; column < classes; ++column) maximum = greater_of(row[column], maximum);
    return maximum;
  }
  Floats maxima = load(row);
  cover_with_vectors(classes, [&](VectorSlot slot) SAMEBITS_INLINED { maxima = greater_of(slot.read(row), maxima); });
  return greatest_lane(maxima);
}

// A lane for each row. Spare lanes repeat the last row.
SAMEBITS_INLINE Floats row_totals(const float* first, std::int64_t rows, std::int64_t classes) {
  const float* starts[kLanes];
  for (int lane = 0; lane < kLanes; ++lane) starts[lane] = first + (lane < rows ? lane : rows - 1) * classes;
  Floats totals{};
  fold_rows<1>(starts, 0, classes, &totals);
  return totals;
}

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
    const float maximum = row_maximum(logits, classes);
    labelled[row] = sub(logits[labels[row]], maximum);
    cover_with_vectors(classes, [&](VectorSlot slot) SAMEBITS_INLINED {
      const Floats shifted = sub(slot.read(logits), maximum);
      slot.write(cells, exp_of(shifted));
    });
  }
  const Floats totals = row_totals(gradient, rows, classes);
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
