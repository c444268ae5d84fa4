// Global pooling. The rows of neighbouring planes follow each other in memory, and so do their lines, so both sweeps
// are the same thing: to fold each of many consecutive runs from left to right, with lanes across the runs.
namespace {

// Goes on from `states` with the runs of `kGroups` groups of lanes. `Length` is a constant for short runs.
template <class F, int kGroups, class Rows, class Length>
SAMEBITS_INLINE void fold_run_groups(const Rows* groups, Length length, bool resume, float* results) {
  Floats states[kGroups];
  SAMEBITS_UNROLL for (int group = 0; group < kGroups; ++group) {
    states[group] = resume ? read(results + group * kLanes) : F::padding();
  }
  const auto take_four = [&](std::int64_t offset, std::int64_t fresh) SAMEBITS_INLINED {
    SAMEBITS_UNROLL for (int group = 0; group < kGroups; ++group) {
      Floats columns[4];
      load_four_columns(groups[group], offset, columns);
      SAMEBITS_UNROLL for (int column = 0; column < 4; ++column) {
        if (column >= 4 - fresh) states[group] = F::next(states[group], columns[column]);
      }
    }
    SAMEBITS_UNROLL for (int line = 0; kGroups > 1 && line < kGroups * kLanes * 4; line += kLineFloats) {
      prefetch(groups[0][0], kGroups * kLanes * (length + offset) + kAheadFloats + line);
    }
  };
  if (length < 4) {
    for (std::int64_t offset = 0; offset < length; ++offset) {
      SAMEBITS_UNROLL for (int group = 0; group < kGroups; ++group) {
        states[group] = F::next(states[group], load_column(groups[group], offset));
      }
    }
  } else {
    for (std::int64_t offset = 0; offset + 4 <= length; offset += 4) take_four(offset, 4);
    if (length % 4 != 0) take_four(length - 4, length % 4);
  }
  SAMEBITS_UNROLL for (int group = 0; group < kGroups; ++group) store(results + group * kLanes, states[group]);
}

// A pointer to each of the next runs, or to the last of the `count` that are left.
SAMEBITS_INLINE std::array<const float*, kLanes> next_runs(const float* cells, std::int64_t count,
                                                           std::int64_t length) {
  std::array<const float*, kLanes> runs;
  SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) runs[lane] =
      cells + std::min<std::int64_t>(lane, count - 1) * length;
  return runs;
}

// Each returns how many runs it has folded.
template <class F, int kGroups, class Length>
SAMEBITS_INLINE std::int64_t fold_whole_groups(const float* cells, std::int64_t count, Length length, bool resume,
                                               float* results) {
  std::int64_t at = 0;
  for (; at + kGroups * kLanes <= count; at += kGroups * kLanes) {
    const StridedRows groups[] = {{cells + at * length, length}, {cells + (at + kLanes) * length, length}};
    fold_run_groups<F, kGroups>(groups, length, resume, results + at);
  }
  return at;
}

template <int kLength = 1>
SAMEBITS_INLINE std::int64_t add_short_runs(const float* cells, std::int64_t count, std::int64_t length, bool resume,
                                            float* results) {
  if constexpr (kLength > 8) {
    return 0;
  } else {
    if (length != kLength) return add_short_runs<kLength + 1>(cells, count, length, resume, results);
    return fold_whole_groups<Sum, 1>(cells, count, std::integral_constant<int, kLength>(), resume, results);
  }
}

// Folds run `i` of `count` into `results[i]`, which it starts from if `resume`. `results` has room for whole vectors.
template <class F>
[[gnu::noinline]] void fold_runs(const float* cells, std::int64_t count, std::int64_t length, bool resume,
                                 float* results) {
  // Long runs go in two groups, so that neither waits for its last addition.
  std::int64_t at = F::kAverages && length <= 8 ? add_short_runs(cells, count, length, resume, results)
                                                : fold_whole_groups<F, 2>(cells, count, length, resume, results);
  for (; at < count; at += kLanes) {
    const std::array<const float*, kLanes> runs = next_runs(cells + at * length, count - at, length);
    fold_run_groups<F, 1>(&runs, length, resume, results + at);
  }
}

// The lower, or upper, 128 bits of both vectors; or `a`, if that is all that a vector has.
template <int kUpper, class Vector>
SAMEBITS_INLINE Vector halves(Vector a, Vector b) {
  constexpr int kAt = 4 * kUpper;
  if constexpr (kLanes == 8) {
    return __builtin_shufflevector(a, b, kAt, kAt + 1, kAt + 2, kAt + 3, kAt + 8, kAt + 9, kAt + 10, kAt + 11);
  }
  return a;
}

// Gives each of `count` runs a vector in `bests` whose lanes hold, among them, its greatest value, and that of the
// vector before if `resume`. Each step's result is NaN if the cells that it took are, and so then is the sum returned.
// A run has `kVectors` vectors, the last stepping back; or less than one if that is 0; or many if it is -1.
template <int kVectors>
SAMEBITS_INLINE Floats gather_greatest(const float* cells, std::int64_t count, std::int64_t length, bool resume,
                                       Floats* bests) {
  Floats total{};
  for (std::int64_t run = 0; run < count; ++run, cells += length) {
    Floats best;
    if constexpr (kVectors == 0) {
      const Floats onward = (count - run) * length >= kLanes ? read(cells) : load_first(cells, length);
      best = lane_numbers() < broadcast_int(length) ? onward : Maximum::padding();
    } else {
      best = read(cells + (length - kLanes));
    }
    Floats sum = best;
    SAMEBITS_UNROLL for (int at = 0; at + 1 < kVectors; ++at) sum += best = greater_of(best, read(cells + at * kLanes));
    if constexpr (kVectors < 0) {
      Floats chains[] = {best, best, best, best};
      for (std::int64_t begin = 0; begin < length - kLanes; begin += 4 * kLanes) {
        const float* const next = cells + index::stepped_back<std::int64_t>(length, 4 * kLanes, begin);
        SAMEBITS_UNROLL for (int at = 0; at < 4; ++at) chains[at] = greater_of(chains[at], read(next + at * kLanes));
        sum += (chains[0] + chains[1]) + (chains[2] + chains[3]);
      }
      best = greater_of(greater_of(chains[0], chains[1]), greater_of(chains[2], chains[3]));
    }
    total += sum;
    bests[run] = resume ? greater_of(best, bests[run]) : best;
  }
  return total;
}

template <int kVectors = 0>
SAMEBITS_INLINE Floats gather_greatest_of(const float* cells, std::int64_t count, std::int64_t length, bool resume,
                                          Floats* bests) {
  if constexpr (kVectors > 8) {
    return gather_greatest<-1>(cells, count, length, resume, bests);
  } else {
    if (length > (kVectors == 0 ? kLanes - 1 : kVectors * kLanes)) {
      return gather_greatest_of<kVectors + 1>(cells, count, length, resume, bests);
    }
    return gather_greatest<kVectors>(cells, count, length, resume, bests);
  }
}

// Lane `j` is the greatest lane of `vectors[j]`.
SAMEBITS_INLINE Floats greatest_lanes(const Floats* vectors) {
  Floats best[kLanes / 2];
  SAMEBITS_UNROLL for (int count = kLanes / 2; count >= kLanes / 4; count /= 2) {
    SAMEBITS_UNROLL for (int at = 0; at < count; ++at) {
      const Floats* const pair = (count == kLanes / 2 ? vectors : best) + 2 * at;
      best[at] = greater_of(alternate_lanes<0>(pair[0], pair[1]), alternate_lanes<1>(pair[0], pair[1]));
    }
  }
  return greater_of(halves<0>(best[0], best[kLanes / 4 - 1]), halves<1>(best[0], best[kLanes / 4 - 1]));
}

// Where `value` first is, or `length`. It looks at 64 cells between branches, which are hard to predict.
SAMEBITS_INLINE std::int64_t find_value(const float* cells, std::int64_t length, float value) {
  if (length < kLanes) return std::find(cells, cells + length, value) - cells;
  for (std::int64_t begin = 0; begin < length; begin += 64) {
    const std::int64_t first = index::stepped_back<std::int64_t>(length, kLanes, begin);
    const std::int64_t last = index::stepped_back<std::int64_t>(length, kLanes, begin + 64 - kLanes) - first;
    const auto equal = [&](std::int64_t at) SAMEBITS_INLINED {
      return std::uint64_t{lane_bits(read(cells + first + at) == value)} << at;
    };
    std::uint64_t found = equal(last);
    for (std::int64_t at = 0; at < last; at += kLanes) found |= equal(at);
    if (found != 0) return first + std::countr_zero(found);
  }
  return length;
}

// Some consecutive planes of one image.
struct WholePlanes {
  const Geometry& geometry;
  PlaneRows<const float> rows;  // Of the first.
  std::int64_t first;
  std::int64_t count;

  // The first cell of a plane that equals `value`, which one does, and its position.
  SAMEBITS_INLINE std::pair<float, std::int64_t> find_first(std::int64_t plane, float value) {
    rows.move_to(first + plane);
    for (std::int64_t row = 0;; row = rows.run().end) {
      const float* const cells = rows[row];
      const std::int64_t length = rows.run().size() * geometry.columns.extent;
      if (const std::int64_t at = find_value(cells, length, value); at < length) {
        return {cells[at], row * geometry.columns.extent + at};
      }
    }
  }

  // The maxima, with no transposes. Without NaN a maximum depends on the order only if it is a zero, and then it is
  // the plane's first zero. False if there may be a NaN.
  [[gnu::noinline]] bool find_maxima(Floats* bests, float* totals, std::int64_t* indices) {
    Floats total{};
    for (std::int64_t row = 0; row < geometry.rows.extent; row = rows.run().end) {
      const float* const cells = rows[row];
      total += gather_greatest_of(cells, count, rows.run().size() * geometry.columns.extent, row > 0, bests);
    }
    if (has_nan(total)) return false;
    for (std::int64_t at = count; at % kLanes != 0; ++at) bests[at] = Maximum::padding();
    for (std::int64_t at = 0; at < count; at += kLanes) {
      const Floats maxima = greatest_lanes(bests + at);
      store(totals + at, maxima);
      for (unsigned zeros = indices == nullptr ? lane_bits(maxima == 0) : 0; zeros != 0; zeros &= zeros - 1) {
        totals[at + std::countr_zero(zeros)] = find_first(at + std::countr_zero(zeros), 0.0F).first;
      }
    }
    for (std::int64_t at = 0; at < count && indices != nullptr; ++at) {
      std::tie(totals[at], indices[first + at]) = find_first(at, totals[at]);
    }
    return true;
  }

  template <class F>
  void sweep_twice(float* lines, float* totals) {
    for (std::int64_t row = 0, height = 0; row < geometry.rows.extent; row += height) {
      const float* const cells = rows[row];
      height = std::min(rows.run().end - row, kGlobalLines);
      fold_runs<F>(cells, count * height, geometry.columns.extent, false, lines);
      fold_runs<F>(lines, count, height, row > 0, totals);
    }
  }
};

}  // namespace

void pool_global(const PoolJob& job, std::int64_t task, float* scratch) {
  const std::int64_t height = job.geometry.rows.extent;
  const std::int64_t width = job.geometry.columns.extent;
  const Range planes = job.tiling.tile(task).planes;
  float* const lines = scratch;
  float* const totals = scratch + kGlobalLines + kLanes;
  const std::int64_t fitting = std::max<std::int64_t>(kGlobalLines / std::max<std::int64_t>(height, 8), 1);
  const std::int64_t most = fitting > 2 * kLanes ? fitting / (2 * kLanes) * (2 * kLanes) : fitting;
  PlaneRows<const float> input(job.layouts.input, planes.begin);
  PlaneRows<float> output(job.layouts.output, planes.begin);
  for (std::int64_t plane = planes.begin, count = 0; plane < planes.end; plane += count) {
    input.move_to(plane);
    output.move_to(plane);
    count = std::min({planes.end - plane, most, input.planes_left(), output.planes_left()});
    WholePlanes whole{job.geometry, input, plane, count};
    if (job.fold.average) {
      whole.sweep_twice<Sum>(lines, totals);
    } else if (!whole.find_maxima(reinterpret_cast<Floats*>(lines), totals, job.fold.indices)) {
      if (job.fold.indices != nullptr) {
        pool_one_by_one(job, {{plane, plane + count}, {0, 1}, {0, 1}});
        continue;
      }
      job.fold.nan == NanPolicy::ignore ? whole.sweep_twice<Maximum>(lines, totals)
                                        : whole.sweep_twice<NanMaximum>(lines, totals);
    }
    const Floats cells = broadcast(static_cast<float>(height * width));
    float* const target = output[0];
    for (std::int64_t at = 0; at < count; at += kLanes) {
      const Floats total = read(totals + at);
      store_first(target + at, job.fold.average ? Sum::result(total, cells) : canonical(total),
                  std::min<std::int64_t>(count - at, kLanes));
    }
  }
}
