// Global pooling, with lanes across rows. The rows of neighbouring planes follow each other in memory, and so do their
// lines, so both sweeps are the same thing: to fold each of many consecutive runs from left to right.
namespace {

// Goes on from `states` with the runs of `kGroups` groups of lanes.
template <class F, int kGroups, class Rows>
SAMEBITS_INLINE void fold_run_groups(const Rows* groups, std::int64_t length, Floats* states, Ints& nan) {
  const auto take = [&](int group, Floats value) __attribute__((always_inline)) {
    states[group] = F::next(states[group], value);
  };
  const auto take_four = [&](std::int64_t offset, std::int64_t fresh) __attribute__((always_inline)) {
    SAMEBITS_UNROLL for (int group = 0; group < kGroups; ++group) {
      Floats columns[4];
      load_four_columns(groups[group], offset, columns);
      if constexpr (F::kMissesNan) nan |= either_is_nan(columns[0], columns[1]) | either_is_nan(columns[2], columns[3]);
      SAMEBITS_UNROLL for (int column = 0; column < 4; ++column) {
        if (column >= 4 - fresh) take(group, columns[column]);
      }
    }
    SAMEBITS_UNROLL for (int line = 0; line < kGroups * kLanes / 4; ++line) {
      prefetch(groups[0][0], kGroups * kLanes * (length + offset) + kGlobalAheadFloats + line * 16);
    }
  };
  if (length < 4) {
    for (std::int64_t offset = 0; offset < length; ++offset) {
      SAMEBITS_UNROLL for (int group = 0; group < kGroups; ++group) {
        const Floats column = load_column(groups[group], offset);
        nan |= either_is_nan(column, column);
        take(group, column);
      }
    }
    return;
  }
  for (std::int64_t offset = 0; offset + 4 <= length; offset += 4) take_four(offset, 4);
  if (length % 4 != 0) take_four(length - 4, length % 4);
}

// Folds run `i` of `count` into `results[i]`, which it starts from if `resume`. `results` has room for whole vectors.
template <class F>
[[gnu::noinline]] Ints fold_runs(const float* cells, std::int64_t count, std::int64_t length, bool resume,
                                 float* results) {
  Ints nan{};
  std::int64_t at = 0;
  for (; at + 2 * kLanes <= count; at += 2 * kLanes) {
    const StridedRows groups[] = {{cells + at * length, length}, {cells + (at + kLanes) * length, length}};
    Floats states[] = {resume ? load(results + at) : F::padding(), resume ? load(results + at + kLanes) : F::padding()};
    fold_run_groups<F, 2>(groups, length, states, nan);
    store(results + at, states[0]);
    store(results + at + kLanes, states[1]);
  }
  for (; at < count; at += kLanes) {
    std::array<const float*, kLanes> rows;
    for (int lane = 0; lane < kLanes; ++lane) rows[lane] = cells + std::min(at + lane, count - 1) * length;
    Floats state = resume ? load(results + at) : F::padding();
    fold_run_groups<F, 1>(&rows, length, &state, nan);
    store(results + at, state);
  }
  return nan;
}

// Folds `count` planes of one image into `totals`, band by band. Says whether `F` has missed a NaN.
template <class F>
bool fold_whole_planes(const Geometry& geometry, PlaneRows<const float>& first, std::int64_t count, float* lines,
                       float* totals) {
  Ints nan{};
  for (std::int64_t row = 0; row < geometry.rows.extent;) {
    const float* const cells = first[row];
    const std::int64_t rows = std::min(first.run().end - row, kGlobalLines);
    nan |= fold_runs<F>(cells, count * rows, geometry.columns.extent, false, lines);
    fold_runs<F>(lines, count, rows, row > 0, totals);
    row += rows;
  }
  return F::kMissesNan && lane_bits(nan) != 0;
}

}  // namespace

void pool_global(const PoolJob& job, std::int64_t task, float* scratch) {
  const Geometry& geometry = job.geometry;
  const Range planes = job.tiling.tile(task).planes;
  float* const lines = scratch;
  float* const totals = scratch + kGlobalLines + kLanes;
  const std::int64_t fitting = std::max<std::int64_t>(kGlobalLines / geometry.rows.extent, 1);
  const std::int64_t most = fitting > 2 * kLanes ? fitting / (2 * kLanes) * (2 * kLanes) : fitting;
  const Floats cells = broadcast(static_cast<float>(geometry.plane_cells()));
  PlaneRows<const float> input(job.layouts.input, planes.begin);
  PlaneRows<float> output(job.layouts.output, planes.begin);
  for (std::int64_t plane = planes.begin, count = 0; plane < planes.end; plane += count) {
    input.move_to(plane);
    output.move_to(plane);
    count = std::min({planes.end - plane, most, input.planes_left(), output.planes_left()});
    if (job.fold.average) {
      fold_whole_planes<Sum>(geometry, input, count, lines, totals);
    } else if (fold_whole_planes<Maximum>(geometry, input, count, lines, totals) &&
               job.fold.nan == NanPolicy::propagate) {
      fold_whole_planes<NanMaximum>(geometry, input, count, lines, totals);
    }
    float* const target = output[0];
    for (std::int64_t at = 0; at < count; at += kLanes) {
      const Floats total = load(totals + at);
      store_first(target + at, job.fold.average ? Sum::result(total, cells) : canonical(total),
                  std::min<std::int64_t>(count - at, kLanes));
    }
  }
}
