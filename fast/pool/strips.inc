// The commonest windows, with lanes across neighbouring outputs of a row.
//
// A strip is one vector wide and runs down a block of rows. Its ring of middle rows is held in registers, so each
// input row is folded once, left to right, and the lines top to bottom. A strip at the side of the plane reads past
// its row, into the row before or after, and hides those lanes.
namespace {

// At stride 2 the lanes stay in the order that a shuffle within 128-bit halves leaves, until they are stored.
// Putting that order right is its own inverse.
template <int kStride, class Vector>
SAMEBITS_INLINE Vector reordered(Vector v) {
  if constexpr (kStride == 2 && kLanes == 8) return __builtin_shufflevector(v, v, 0, 1, 4, 5, 2, 3, 6, 7);
  return v;
}

template <int kOdd, class Vector>
SAMEBITS_INLINE Vector alternate_lanes(Vector a, Vector b) {
  if constexpr (kLanes == 8) {
    return __builtin_shufflevector(a, b, kOdd, 2 + kOdd, 8 + kOdd, 10 + kOdd, 4 + kOdd, 6 + kOdd, 12 + kOdd, 14 + kOdd);
  } else {
    return __builtin_shufflevector(a, b, kOdd, 2 + kOdd, 4 + kOdd, 6 + kOdd);
  }
}

// Reads the cells that kLanes windows span, and no other.
template <int kKernel, int kStride>
SAMEBITS_INLINE void load_taps(const float* cells, Floats* taps) {
  SAMEBITS_UNROLL for (int tap = 0; tap < kKernel; ++tap) {
    if constexpr (kStride == 1) {
      taps[tap] = load(cells + tap);
    } else if (tap % 2 == 0 && tap + 1 < kKernel) {
      taps[tap] = alternate_lanes<0>(load(cells + tap), load(cells + tap + kLanes));
    } else {
      taps[tap] = alternate_lanes<1>(load(cells + tap - 1), load(cells + tap - 1 + kLanes));
    }
  }
}

// Some output rows of one plane, whose input fits the first-level cache.
template <int kKernel, int kStride>
struct StripBlock {
  const PoolJob& job;
  Tile place;
  const float* const* rows;  // Each at the block's first spanned column; null for a row of padding.
  float* output;             // The block's first.
  const float* row_factors;
  const float* column_factors;

  const Tile& tile() const { return place; }

  template <class F, bool kAtSide>
  SAMEBITS_INLINE void fold_strip(std::int64_t window, Doubts& doubts) const {
    using State = typename F::State;
    const Axis& columns = job.geometry.columns;
    const std::int64_t width = columns.extent;
    const std::int64_t pitch = columns.windows;
    const std::int64_t offset = window * kStride;
    const std::int64_t input_ahead = job.input_ahead;
    const std::int64_t output_ahead = job.output_ahead;
    const Ints column =
        reordered<kStride>(lane_numbers()) * kStride + broadcast_int(columns.coordinate(place.columns.begin + window));
    Ints hidden[kKernel];
    SAMEBITS_UNROLL for (int tap = 0; tap < kKernel; ++tap) {
      hidden[tap] = (column + tap < 0) | (column + tap >= broadcast_int(width));
    }
    Ints position{};
    if constexpr (F::kLocates)
      position = column + broadcast_int(job.geometry.rows.coordinate(place.rows.begin) * width);
    const float* const* row = rows;
    Ints nan = doubts.nan;
    Ints unplaced = doubts.unplaced;

    const auto next_line = [&]() __attribute__((always_inline)) {
      State line = F::padding();
      if (const float* const cells = *row++; cells != nullptr) [[likely]] {
        Floats taps[kKernel];
        load_taps<kKernel, kStride>(cells + offset, taps);
        prefetch(cells + offset, input_ahead);
        if constexpr (F::kMissesNan) {
          nan |= either_is_nan(taps[0], taps[kKernel - 1]);
          if constexpr (kStride == 2 && kKernel == 3) nan |= either_is_nan(taps[1], taps[1]);
        }
        SAMEBITS_UNROLL for (int tap = 0; tap < kKernel; ++tap) {
          const State cell = F::cell(kAtSide ? F::hide(taps[tap], hidden[tap]) : taps[tap], position + tap);
          line = tap == 0 ? F::start(cell) : F::next(line, cell);
        }
      }
      if constexpr (F::kLocates) position += broadcast_int(width);
      return line;
    };

    State ring[kKernel];
    SAMEBITS_UNROLL for (int line = kStride; line < kKernel; ++line) ring[line] = next_line();
    float* target = output + window;
    std::int64_t* indices = F::kLocates ? job.fold.indices + (target - job.dense_output()) : nullptr;
    const Floats column_factor = F::kAverages ? reordered<kStride>(load(column_factors + window)) : Floats{};
    const float* const factors = row_factors;
    for (std::int64_t at = 0, count = place.rows.size(); at < count; ++at, target += pitch) {
      SAMEBITS_UNROLL for (int line = 0; line < kKernel; ++line) {
        ring[line] = line + kStride < kKernel ? ring[(line + kStride) % kKernel] : next_line();
      }
      State total = ring[0];
      SAMEBITS_UNROLL for (int line = 1; line < kKernel; ++line) total = F::next(total, ring[line]);
      store(target, reordered<kStride>(F::result(total, F::kAverages ? column_factor * factors[at] : Floats{})));
      prefetch(target, output_ahead);
      if constexpr (F::kLocates) {
        unplaced |= total.position;
        store_positions(indices + at * pitch, reordered<kStride>(total.position));
        prefetch(reinterpret_cast<const float*>(indices + at * pitch), 2 * output_ahead);
      }
    }
    doubts = {nan, unplaced};
  }

  template <class F>
  [[gnu::noinline]] Doubts fold() const {
    const Axis& columns = job.geometry.columns;
    const std::int64_t count = place.columns.size();
    Doubts doubts;
    for (std::int64_t begin = 0; begin < count; begin += kLanes) {
      const std::int64_t window = index::stepped_back<std::int64_t>(count, kLanes, begin);
      const std::int64_t first = columns.coordinate(place.columns.begin + window);
      if (F::kMissesNan == F::kAverages || first < 0 || first + (kLanes - 1) * kStride + kKernel > columns.extent) {
        fold_strip<F, true>(window, doubts);
      } else if constexpr (F::kMissesNan != F::kAverages) {
        fold_strip<F, false>(window, doubts);
      }
    }
    return doubts;
  }
};

// Lists the rows `cells` of a plane, from the column `spanned.begin`. A row at either end of the caller's memory has
// no neighbour for a strip to read into, so a copy with a margin stands in for it.
SAMEBITS_INLINE void list_rows(const Geometry& geometry, PlaneRows<const float>& plane, const Range& cells,
                               const Range& spanned, const StripWorkspace& space) {
  const std::int64_t width = geometry.columns.extent;
  const Range inside = index::clipped(cells, {0, geometry.rows.extent});
  const float** const rows = space.rows - cells.begin;
  for (std::int64_t row = cells.begin; row < 0; ++row) rows[row] = nullptr;
  for (std::int64_t row = inside.end; row < cells.end; ++row) rows[row] = nullptr;
  float* spare = space.spare_rows;
  const auto stand_in = [&](std::int64_t row) {
    const Range kept = index::clipped(spanned, {0, width});
    std::fill_n(spare, spanned.size(), 0.0F);
    std::copy_n(plane[row] + kept.begin, kept.size(), spare + (kept.begin - spanned.begin));
    rows[row] = std::exchange(spare, spare + spanned.size());
  };
  for (std::int64_t row = inside.begin; row < inside.end;) {
    const float* const start = plane[row];
    const Range run = plane.run();
    const std::int64_t begin = row;
    const std::int64_t end = std::min(run.end, inside.end);
    for (; row < end; ++row) rows[row] = start + ((row - begin) * width + spanned.begin);
    const bool first_is_exposed = !plane.has_memory_before() && spanned.begin < 0 && begin == run.begin;
    const bool last_is_exposed = !plane.has_memory_after() && spanned.end > width && end == run.end;
    if (first_is_exposed) stand_in(begin);
    if (last_is_exposed && !(first_is_exposed && end - begin == 1)) stand_in(end - 1);
  }
}

template <int kKernel, int kStride>
void fold_strips(const PoolJob& job, Tile tile, float* scratch) {
  const Geometry& geometry = job.geometry;
  const StripWorkspace space(job, scratch);
  const Range spanned = index::cells_spanned(geometry.columns, tile.columns);
  if (job.fold.average) {
    list_count_factors(geometry.rows, tile.rows, job.fold.divisor, space.row_factors);
    list_count_factors(geometry.columns, tile.columns, job.fold.divisor, space.column_factors);
  }
  PlaneRows<const float> input(job.layouts.input, tile.planes.begin);
  PlaneRows<float> output(job.layouts.output, tile.planes.begin);
  for (std::int64_t plane = tile.planes.begin; plane < tile.planes.end; ++plane) {
    input.move_to(plane);
    output.move_to(plane);
    for (Range rows{0, tile.rows.begin}; rows.end < tile.rows.end;) {
      float* const target = output[rows.end] + tile.columns.begin;
      rows = {rows.end, std::min({rows.end + job.block_rows, tile.rows.end, output.run().end})};
      list_rows(geometry, input, index::cells_spanned(geometry.rows, rows), spanned, space);
      const StripBlock<kKernel, kStride> block{
          job,    {{plane, plane + 1}, rows, tile.columns},           space.rows,
          target, space.row_factors + (rows.begin - tile.rows.begin), space.column_factors};
      fold_part(job, block);
    }
  }
}

}  // namespace

void pool_strips(const PoolJob& job, std::int64_t task, float* scratch) {
  const Tile tile = job.tiling.tile(task);
  const Axis& axis = job.geometry.columns;
  if (tile.columns.size() < kLanes) return pool_one_by_one(job, tile);  // What is left of a long row.
  if (axis.kernel == 2) return fold_strips<2, 2>(job, tile, scratch);
  if (axis.kernel == 5) return fold_strips<5, 1>(job, tile, scratch);
  if (axis.stride == 2) return fold_strips<3, 2>(job, tile, scratch);
  fold_strips<3, 1>(job, tile, scratch);
}
