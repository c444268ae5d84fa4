// The kernels of a training step. Lanes hold independent elements, except where the loss says otherwise.

namespace {

#include "fast/train/exp_log.inc"
#include "fast/train/threefry.inc"

// Calls `step(position, lanes)` on each vector of `cells`. Whole vectors get a constant, so their masks fold away.
template <class Step>
SAMEBITS_INLINE void for_each_vector(const index::Interval<std::int64_t>& cells, const Step& step) {
  std::int64_t position = cells.begin;
  for (; position + kLanes <= cells.end; position += kLanes) step(position, kLanes);
  if (position < cells.end) step(position, cells.end - position);
}

SAMEBITS_INLINE Floats load_some(const float* source, std::int64_t lanes) {
  return lanes == kLanes ? load(source) : load_first(source, lanes);
}

SAMEBITS_INLINE void store_result(float* target, Floats value, std::int64_t lanes) {
  store_first(target, canonical(value), lanes);
}

template <Floats (*kFunction)(Floats)>
struct MapStep {
  const float* input;
  float* output;
  float shift;  // Subtracted first; +0.0 changes no number.

  SAMEBITS_INLINE void operator()(std::int64_t position, std::int64_t lanes) const {
    store_result(output + position, kFunction(load_some(input + position, lanes) - shift), lanes);
  }
};

// The order of a row's maximum is free: it can change only the sign of a zero, which no result shows, or what
// becomes of a NaN, which reaches the row's total anyway.
SAMEBITS_INLINE float row_maximum(const float* row, std::int64_t classes) {
  float maximum = row[0];
  if (classes < kLanes) {
    for (std::int64_t column = 1; column < classes; ++column) maximum = row[column] > maximum ? row[column] : maximum;
    return maximum;
  }
  Floats maxima = load(row);
  for (std::int64_t column = kLanes; column < classes; column += kLanes) {
    maxima = greater_of(load(row + index::stepped_back<std::int64_t>(classes, kLanes, column)), maxima);
  }
  SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) maximum = maxima[lane] > maximum ? maxima[lane] : maximum;
  return maximum;
}

// A lane for each row, so each total is added left to right from +0.0. Spare lanes repeat the last row.
SAMEBITS_INLINE Floats row_totals(const float* first, std::int64_t rows, std::int64_t classes) {
  const float* starts[kLanes];
  for (int lane = 0; lane < kLanes; ++lane) starts[lane] = first + (lane < rows ? lane : rows - 1) * classes;
  Floats totals{};
  std::int64_t column = 0;
  for (; column + 4 <= classes; column += 4) {
    Floats columns[4];
    load_four_columns(starts, column, columns);
    totals = totals + columns[0] + columns[1] + columns[2] + columns[3];
  }
  for (; column < classes; ++column) {
    Floats cells{};
    SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) cells[lane] = starts[lane][column];
    totals += cells;
  }
  return totals;
}

struct ShareStep {
  float* row;
  float total;
  float batch;

  SAMEBITS_INLINE void operator()(std::int64_t position, std::int64_t lanes) const {
    store_result(row + position, load_some(row + position, lanes) / total / batch, lanes);
  }
};

// Up to kLanes rows. The gradient's memory holds the exponentials until their totals are known.
SAMEBITS_INLINE void cross_entropy_block(const CrossEntropyJob& job, std::int64_t first, std::int64_t rows) {
  const std::int64_t classes = job.classes;
  const std::int64_t* labels = job.labels + first;
  float* gradient = job.gradient + first * classes;
  Floats labelled{};
  for (std::int64_t row = 0; row < rows; ++row) {
    const float* logits = job.logits + (first + row) * classes;
    const float maximum = row_maximum(logits, classes);
    labelled[row] = logits[labels[row]] - maximum;
    for_each_vector({0, classes}, MapStep<exp_of>{logits, gradient + row * classes, maximum});
  }
  const Floats totals = row_totals(gradient, rows, classes);
  store_result(job.losses + first, log_of(totals) - labelled, rows);
  for (std::int64_t row = 0; row < rows; ++row) {
    float* cells = gradient + row * classes;
    const float at_label = (cells[labels[row]] / totals[row] - 1.0F) / job.batch;
    for_each_vector({0, classes}, ShareStep{cells, totals[row], job.batch});
    cells[labels[row]] = canonical(at_label);
  }
}

struct SgdStep {
  SgdJob job;

  SAMEBITS_INLINE void operator()(std::int64_t position, std::int64_t lanes) const {
    const SgdSpec& spec = job.spec;
    const Floats parameter = load_some(job.parameter + position, lanes);
    Floats direction = load_some(job.gradient + position, lanes);
    if (spec.weight_decay != 0.0F) direction += spec.weight_decay * parameter;
    if (job.velocity != nullptr) {
      const Floats velocity = spec.momentum * load_some(job.velocity + position, lanes) + direction;
      store_result(job.velocity + position, velocity, lanes);
      direction = spec.nesterov ? direction + spec.momentum * velocity : velocity;
    }
    store_result(job.parameter + position, parameter - spec.learning_rate * direction, lanes);
  }
};

struct UniformStep {
  UniformJob job;

  SAMEBITS_INLINE void operator()(std::int64_t position, std::int64_t lanes) const {
    using Words = std::uint32_t __attribute__((vector_size(sizeof(Floats))));
    Words low = Words(lane_numbers()) + static_cast<std::uint32_t>(position);
    Words high = Words{} + static_cast<std::uint32_t>(position >> 32);
    threefry(job.key, low, high);
    const Floats fraction = __builtin_convertvector(Ints(low >> 8), Floats) * 0x1p-24F;
    store_first(job.output + position, job.low + fraction * job.width, lanes);
  }
};

}  // namespace

void exp_elements(const ElementJob& job, std::int64_t task, float* /*scratch*/) {
  for_each_vector(index::tile_of(job.count, kTaskElements, task), MapStep<exp_of>{job.input, job.output, 0.0F});
}

void log_elements(const ElementJob& job, std::int64_t task, float* /*scratch*/) {
  for_each_vector(index::tile_of(job.count, kTaskElements, task), MapStep<log_of>{job.input, job.output, 0.0F});
}

void cross_entropy_rows(const CrossEntropyJob& job, std::int64_t task, float* /*scratch*/) {
  const auto rows = index::tile_of(job.rows, job.task_rows, task);
  for (std::int64_t first = rows.begin; first < rows.end; first += kLanes) {
    cross_entropy_block(job, first, index::smaller<std::int64_t>(kLanes, rows.end - first));
  }
}

void sgd_elements(const SgdJob& job, std::int64_t task, float* /*scratch*/) {
  for_each_vector(index::tile_of(job.count, kTaskElements, task), SgdStep{job});
}

void uniform_elements(const UniformJob& job, std::int64_t task, float* /*scratch*/) {
  for_each_vector(index::tile_of(job.count, kTaskElements, task), UniformStep{job});
}
