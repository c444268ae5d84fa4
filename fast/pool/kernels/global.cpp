// Global pooling, where one window holds the whole plane.
//
// The rows of neighbouring planes follow each other in memory, and so do their lines. So both of the reference's sweeps
// are ordered row reductions, with a lane for each row and then for each plane.
//
// A maximum takes a shorter way. Without NaN, the order of the cells matters only if the maximum is a zero, and it is
// then the plane's first zero. So the cells go in any order, and a zero is looked up afterwards. If there may be a NaN,
// the planes are swept in order after all.

#include <algorithm>
#include <bit>
#include <type_traits>
#include <utility>

#include "fast/blocks/row_reduction.hpp"
#include "fast/pool/kernels/folds.hpp"
#include "fast/pool/kernels/lane_order.hpp"
#include "fast/pool/workspace.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

// Folds the rows of kVectors vectors of lanes into `results`, which they start from if `resume`.
template <class F, int kVectors, class Rows>
SAMEBITS_INLINE void fold_into(const Rows& rows, std::int64_t length, bool resume, float* results) {
  Floats states[kVectors];
  SAMEBITS_UNROLL for (int at = 0; at < kVectors; ++at) states[at] =
      resume ? load(results + at * kLanes) : F::padding();
  const auto next = [&](Floats state, Floats cell) SAMEBITS_INLINED { return F::next(state, cell); };
  const ReadAhead<Cache::l1> ahead{rows[0], kVectors > 1 ? kVectors * kLanes * length + kAheadFloats : 0};
  fold_rows<kVectors>(rows, 0, length, states, next, ahead);
  SAMEBITS_UNROLL for (int at = 0; at < kVectors; ++at) store(results + at * kLanes, states[at]);
}

// Each returns how many of the `count` rows it has folded.
template <class F, int kVectors>
SAMEBITS_INLINE std::int64_t fold_whole_vectors(const float* cells, std::int64_t count, std::int64_t length,
                                                bool resume, float* results) {
  std::int64_t at = 0;
  for (; at + kVectors * kLanes <= count; at += kVectors * kLanes) {
    fold_into<F, kVectors>(StridedRows{cells + at * length, length}, length, resume, results + at);
  }
  return at;
}

// Rows of up to 8 cells get a loop for their very length.
template <int kLength = 1>
SAMEBITS_INLINE std::int64_t add_short_rows(const float* cells, std::int64_t count, std::int64_t length, bool resume,
                                            float* results) {
  if constexpr (kLength < 8) {
    if (length != kLength) return add_short_rows<kLength + 1>(cells, count, length, resume, results);
  }
  return fold_whole_vectors<Sum, 1>(cells, count, kLength, resume, results);
}

// Folds row `i` of `count` that follow each other into `results[i]`. `results` has room for whole vectors.
template <class F>
[[gnu::noinline]] void sweep(const float* cells, std::int64_t count, std::int64_t length, bool resume, float* results) {
  std::int64_t at = F::kAverages && length <= 8 ? add_short_rows(cells, count, length, resume, results)
                                                : fold_whole_vectors<F, 2>(cells, count, length, resume, results);
  for (; at < count; at += kLanes) {
    const float* rows[kLanes];  // Spare lanes take the last row again.
    SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) rows[lane] =
        cells + std::min(at + lane, count - 1) * length;
    fold_into<F, 1>(rows, length, resume, results + at);
  }
}

// Gives each of `count` planes a vector in `bests` whose lanes hold, among them, its greatest value, and that of the
// vector before if `resume`. Each step's result is NaN if the cells that it took are, and so then is the sum returned.
// A plane has kVectors vectors, the last stepping back; or less than one if that is 0; or many if it is -1.
template <int kVectors>
SAMEBITS_INLINE Floats gather_greatest(const float* cells, std::int64_t count, std::int64_t length, bool resume,
                                       Floats* bests) {
  Floats total{};
  for (std::int64_t plane = 0; plane < count; ++plane, cells += length) {
    Floats best;
    if constexpr (kVectors == 0) {
      const Floats onward = (count - plane) * length >= kLanes ? load(cells) : load_first(cells, length);
      best = select(lane_numbers() < broadcast_int(length), onward, Maximum::padding());
    } else {
      best = load(cells + (length - kLanes));
    }
    Floats sum = best;
    SAMEBITS_UNROLL for (int at = 0; at + 1 < kVectors; ++at) {
      best = greater_of(best, load(cells + at * kLanes));
      sum = add(sum, best);
    }
    if constexpr (kVectors < 0) {
      Floats chains[] = {best, best, best, best};
      for (std::int64_t begin = 0; begin < length - kLanes; begin += 4 * kLanes) {
        const float* const next = cells + index::stepped_back<std::int64_t>(length, 4 * kLanes, begin);
        SAMEBITS_UNROLL for (int at = 0; at < 4; ++at) chains[at] = greater_of(chains[at], load(next + at * kLanes));
        sum = add(sum, add(add(chains[0], chains[1]), add(chains[2], chains[3])));
      }
      best = greater_of(greater_of(chains[0], chains[1]), greater_of(chains[2], chains[3]));
    }
    total = add(total, sum);
    bests[plane] = resume ? greater_of(best, bests[plane]) : best;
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
  SAMEBITS_UNROLL for (int count = kLanes / 2; count >= 1; count /= 2) {
    SAMEBITS_UNROLL for (int at = 0; at < count; ++at) {
      const Floats a = (count == kLanes / 2 ? vectors : best)[2 * at];
      const Floats b = (count == kLanes / 2 ? vectors : best)[2 * at + 1];
      best[at] = count >= kQuads ? greater_of(alternate_lanes<0>(a, b), alternate_lanes<1>(a, b))
                                 : greater_of(alternate_quads<0>(a, b), alternate_quads<1>(a, b));
    }
  }
  return best[0];
}

// Where `value` first is, or `length`. It looks at 64 cells between branches, which are hard to predict.
SAMEBITS_INLINE std::int64_t find_value(const float* cells, std::int64_t length, float value) {
  if (length < kLanes) {
    std::int64_t at = 0;
    while (at < length && !is_equal(cells[at], value)) ++at;
    return at;
  }
  for (std::int64_t begin = 0; begin < length; begin += 64) {
    const std::int64_t first = index::stepped_back<std::int64_t>(length, kLanes, begin);
    const std::int64_t last = index::stepped_back<std::int64_t>(length, kLanes, begin + 64 - kLanes) - first;
    const auto equal = [&](std::int64_t at) SAMEBITS_INLINED {
      return std::uint64_t{lane_bits(is_equal(load(cells + first + at), value))} << at;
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
  std::int64_t batch_rows;  // Less than a plane's only if `count` is 1.

  // The first cell of a plane that equals `value`, which one does, and its position.
  SAMEBITS_INLINE std::pair<float, std::int64_t> find_first(std::int64_t plane, float value) {
    rows.move_to(first + plane);
    for (std::int64_t row = 0; row < geometry.rows.extent; row = rows.band().end) {
      const float* const cells = rows[row];
      const std::int64_t length = rows.band().size() * geometry.columns.extent;
      if (const std::int64_t at = find_value(cells, length, value); at < length) {
        return {cells[at], row * geometry.columns.extent + at};
      }
    }
    return {value, -1};  // Only a symbolic run, which also tries answers that no input gives, comes here.
  }

  // The maxima by the shorter way. False if there may be a NaN.
  [[gnu::noinline]] bool find_maxima(Floats* bests, float* totals, std::int64_t* indices) {
    NanFlags flags;
    for (std::int64_t row = 0; row < geometry.rows.extent; row = rows.band().end) {
      const float* const cells = rows[row];
      const std::int64_t length = rows.band().size() * geometry.columns.extent;
      flags.sum = add(flags.sum, gather_greatest_of(cells, count, length, row > 0, bests));
    }
    if (flags.may_have_met_nan()) return false;
    for (std::int64_t at = count; at % kLanes != 0; ++at) bests[at] = Maximum::padding();
    for (std::int64_t at = 0; at < count; at += kLanes) {
      const Floats maxima = greatest_lanes(bests + at);
      store(totals + at, maxima);
      for (unsigned zeros = indices == nullptr ? lane_bits(is_equal(maxima, 0.0F)) : 0; zeros != 0;
           zeros &= zeros - 1) {
        totals[at + std::countr_zero(zeros)] = find_first(at + std::countr_zero(zeros), 0.0F).first;
      }
    }
    for (std::int64_t at = 0; at < count && indices != nullptr; ++at) {
      const auto [maximum, position] = find_first(at, totals[at]);
      totals[at] = maximum;
      indices[first + at] = position;
    }
    return true;
  }

  template <class F>
  void sweep_twice(float* lines, float* totals) {
    for (std::int64_t row = 0, height = 0; row < geometry.rows.extent; row += height) {
      const float* const cells = rows[row];
      height = std::min(rows.band().end - row, batch_rows);
      sweep<F>(cells, count * height, geometry.columns.extent, false, lines);
      sweep<F>(lines, count, height, row > 0, totals);
    }
  }
};

}  // namespace

void pool_global(const PoolGlobalPlan& plan, std::int64_t task, float* scratch) {
  const Range planes = plan.tiling.tile(task).planes;
  const GlobalWorkspace space(plan, kLanes, scratch);
  float* const lines = space.lines;
  float* const totals = space.totals;
  PlaneRows<const float> input(plan.layouts.input, planes.begin);
  PlaneRows<float> output(plan.layouts.output, planes.begin);
  for (std::int64_t plane = planes.begin, count = 0; plane < planes.end; plane += count) {
    input.move_to(plane);
    output.move_to(plane);
    count = std::min({planes.end - plane, plan.batch_planes, input.planes_left(), output.planes_left()});
    WholePlanes whole{plan.geometry, input, plane, count, plan.batch_rows};
    if (plan.fold.average) {
      whole.sweep_twice<Sum>(lines, totals);
    } else if (!whole.find_maxima(reinterpret_cast<Floats*>(lines), totals, plan.fold.indices)) {
      if (plan.fold.indices != nullptr) {
        portable::pool_tile_in_scalars(plan, {{plane, plane + count}, {0, 1}, {0, 1}});
        continue;
      }
      plan.fold.nan == NanPolicy::ignore ? whole.sweep_twice<Maximum>(lines, totals)
                                         : whole.sweep_twice<NanMaximum>(lines, totals);
    }
    const Floats cells = broadcast(to_float(plan.geometry.plane_cells()));
    float* const target = output[0];
    for (std::int64_t at = 0; at < count; at += kLanes) {
      const Floats total = load(totals + at);
      store_first(target + at, plan.fold.average ? Sum::result(total, cells) : canonical(total),
                  std::min<std::int64_t>(count - at, kLanes));
    }
  }
}

SAMEBITS_TARGET_END
