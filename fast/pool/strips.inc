// The commonest windows, with lanes across neighbouring outputs of a row.
//
// A strip is one vector wide and runs down a block of rows. Each input row is folded once, left to right, and its line
// goes into the windows that are open, whose accumulators are a ring in registers. A strip at the side of the plane
// reads past its row, into the row before or after, and hides those lanes.
namespace {

// The next block is fetched into the first-level cache, and the memory this far past it into the second. That takes
// 8 x 64 x 112 x 112 from 1.06 ms to 0.73 at stride 2.
constexpr std::int64_t kFarInputFloats = 3072;
constexpr std::int64_t kFarOutputFloats = 1024;

// At stride 2 the lanes stay in the order that a shuffle within 128-bit halves leaves, until they are stored.
// Putting that order right is its own inverse.
template <int kStride, class Vector>
SAMEBITS_INLINE Vector reordered(Vector v) {
  if constexpr (kStride == 2 && kLanes == 8) return __builtin_shufflevector(v, v, 0, 1, 4, 5, 2, 3, 6, 7);
  return v;
}

// Stores positions that are in the order of stride 2, and not negative, as 64-bit numbers.
template <class Vector>
SAMEBITS_INLINE void store_positions(std::int64_t* target, Vector positions) {
  static_assert(std::endian::native == std::endian::little);
  Vector wide[2];
  if constexpr (kLanes == 8) {
    wide[0] = __builtin_shufflevector(positions, Vector{}, 0, 8, 1, 9, 4, 12, 5, 13);
    wide[1] = __builtin_shufflevector(positions, Vector{}, 2, 10, 3, 11, 6, 14, 7, 15);
  } else {
    wide[0] = __builtin_shufflevector(positions, Vector{}, 0, 4, 1, 5);
    wide[1] = __builtin_shufflevector(positions, Vector{}, 2, 6, 3, 7);
  }
  std::memcpy(target, &wide[0], sizeof(Vector));
  std::memcpy(target + kLanes / 2, &wide[1], sizeof(Vector));
}

// Reads the cells that kLanes windows span; at stride 3, one more. `taps` has room for at least four.
template <int kKernel, int kStride>
SAMEBITS_INLINE void load_taps(const float* cells, Floats* taps) {
  if constexpr (kStride > 2) return load_four_columns(StridedRows{cells, kStride}, 0, taps);
  SAMEBITS_UNROLL for (int tap = 0; tap < kKernel; ++tap) {
    if constexpr (kStride == 1) {
      taps[tap] = read(cells + tap);
    } else if (tap % 2 == 0 && tap + 1 < kKernel) {
      taps[tap] = alternate_lanes<0>(read(cells + tap), read(cells + tap + kLanes));
    } else {
      taps[tap] = alternate_lanes<1>(read(cells + tap - 1), read(cells + tap - 1 + kLanes));
    }
  }
}

// Some output rows of one plane, whose input fits the first-level cache.
template <int kKernel, int kStride>
struct StripBlock {
  // The most taps of a window that lie outside the plane on one side.
  static constexpr int kOverhang = kKernel / 2;

  const PoolJob& job;
  Tile place;
  std::int64_t first_column;  // Under the first tap of the block's first window.
  const float* const* rows;   // Each at that column.
  float* const* outputs;      // Each at the block's first window.
  const float* row_factors;
  const float* column_factors;
  // Strips go down, but memory is quickest from end to end: so they ask for the next block in that order.
  const float* upcoming_input;
  const float* upcoming_output;
  std::int64_t* indices = job.fold.indices;
  const float* dense_output = job.dense_output();

  const Tile& tile() const { return place; }

  // One or two strips. With kSides, the first may reach past the left of the plane and the second past its right.
  template <class F, int kStrips, bool kSides>
  SAMEBITS_INLINE void fold_strips(std::int64_t left, std::int64_t right, Doubts& doubts) {
    using State = typename F::State;
    const std::int64_t windows[] = {left, right};
    const Ints width = broadcast_int(job.geometry.columns.extent);
    Ints positions[kStrips];
    Floats column_factor[kStrips];
    SAMEBITS_UNROLL for (int strip = 0; strip < kStrips; ++strip) {
      positions[strip] =
          reordered<kStride>(lane_numbers()) * kStride + broadcast_int(first_column + windows[strip] * kStride);
      column_factor[strip] = F::kAverages ? reordered<kStride>(read(column_factors + windows[strip])) : Floats{};
    }
    Floats masks[2][kOverhang];
    SAMEBITS_UNROLL for (int tap = 0; tap < kOverhang; ++tap) {
      masks[0][tap] = F::mask(positions[0] + tap < 0);
      masks[1][tap] = F::mask(positions[kStrips - 1] + (kKernel - 1 - tap) >= width);
    }
    if constexpr (F::kLocates) {
      for (Ints& position : positions)
        position += broadcast_int(job.geometry.rows.coordinate(place.rows.begin)) * width;
    }
    Floats seen = doubts.total;
    Floats least = doubts.least;
    State open[kStrips][kKernel] = {};  // The windows that have had 1, 2, ... lines.

    // `phase` is the row's number in the block, modulo the stride.
    const auto take_row = [&](const float* row, int phase) SAMEBITS_INLINED {
      Floats watched[kStrips];
      SAMEBITS_UNROLL for (int strip = 0; strip < kStrips; ++strip) {
        Floats taps[std::max(kKernel, 4)];
        load_taps<kKernel, kStride>(row + windows[strip] * kStride, taps);
        // Each cell is under the first kStride taps of a strip, or else under the last tap of the rightmost.
        const Floats first = taps[0];
        const Floats last = taps[kKernel - 1];
        Floats others = taps[1];
        SAMEBITS_UNROLL for (int tap = 2; tap < kStride; ++tap) others += taps[tap];
        SAMEBITS_UNROLL for (int tap = 0; kSides && tap < kOverhang; ++tap) {
          Floats& outer = taps[strip == 0 ? tap : kKernel - 1 - tap];
          outer = F::hide(outer, masks[strip][tap]);
        }
        const State line = fold_taps<F, kKernel>(taps, positions[strip]);
        watched[strip] = first;
        if constexpr (F::kTrustsNoNan) watched[strip] = line;
        if constexpr (kStride > 1) watched[strip] += others;
        if (kSides && strip == 1 && kKernel > kStride) watched[strip] += last;
        if constexpr (F::kLocates) positions[strip] += width;
        SAMEBITS_UNROLL for (int had = kKernel - 1; had >= 0; --had) {
          if (had % kStride == phase) open[strip][had] = had == 0 ? line : F::next(open[strip][had - 1], line);
        }
      }
      if constexpr (F::kMissesNan) seen += kStrips == 1 ? watched[0] : watched[0] + watched[kStrips - 1];
    };

    constexpr int kHalo = kKernel - kStride;
    constexpr int kStep = kStrips * kLanes;
    const StripBlock block = *this;
    SAMEBITS_UNROLL for (int row = 0; row < kHalo; ++row) take_row(block.rows[row], row % kStride);
    const std::int64_t count = place.rows.size();
    for (std::int64_t at = 0; at < count; ++at) {
      SAMEBITS_UNROLL for (int row = kHalo; row < kKernel; ++row)
          take_row(block.rows[at * kStride + row], row % kStride);
      SAMEBITS_UNROLL for (int line = 0; line < kStep * kStride * kStride; line += kLineFloats) {
        prefetch(block.upcoming_input, at * kStep * kStride * kStride + line);
        prefetch<true>(block.upcoming_input, at * kStep * kStride * kStride + line + kFarInputFloats);
      }
      prefetch(block.upcoming_output, at * kStep);
      prefetch<true>(block.upcoming_output, at * kStep + kFarOutputFloats);
      SAMEBITS_UNROLL for (int strip = 0; strip < kStrips; ++strip) {
        const State total = open[strip][kKernel - 1];
        float* const target = block.outputs[at] + windows[strip];
        const Floats count_of_cells = F::kAverages ? column_factor[strip] * block.row_factors[at] : Floats{};
        store(target, reordered<kStride>(F::result(total, count_of_cells)));
        if constexpr (F::kLocates) {
          least = lesser_of(least, total.value);
          store_positions(block.indices + (target - block.dense_output),
                          reordered < kStride == 2 ? 1 : 2 > (total.position));
          prefetch(reinterpret_cast<const float*>(block.indices),
                   2 * (block.upcoming_output - block.dense_output + at * kStep + strip * kLanes));
        }
      }
    }
    upcoming_input = ahead_of(upcoming_input, count * kStep * kStride * kStride);
    upcoming_output = ahead_of(upcoming_output, count * kStep);
    doubts = {seen, least};
  }

  // Strips go in twos, which halves the cost of the loop. The rarer folds make do with one form of it.
  template <class F>
  [[gnu::noinline]] Doubts fold() {
    const std::int64_t last = place.columns.size() - kLanes;
    const auto inner = [&](std::int64_t window) { return std::min(window, last - kOverhang); };
    Doubts doubts;
    if constexpr (F::kAverages || F::kMissesNan) {
      const bool inside =
          first_column >= 0 && first_column + place.columns.size() * kStride <= job.geometry.columns.extent;
      if (kKernel == kStride && !F::kLocates && inside) {
        fold_strips<F, 2, F::kLocates>(0, last, doubts);
      } else {
        fold_strips<F, 2, true>(0, last, doubts);
      }
      std::int64_t window = kLanes;
      if constexpr (!F::kLocates) {
        for (; window + kLanes < last; window += 2 * kLanes)
          fold_strips<F, 2, false>(window, inner(window + kLanes), doubts);
      }
      for (; window < last; window += kLanes) fold_strips<F, 1, false>(inner(window), 0, doubts);
    } else {
      for (std::int64_t left = 0, right = last; left < right + kLanes; left += kLanes, right -= kLanes) {
        fold_strips<F, 2, true>(inner(left), std::max<std::int64_t>(right, kOverhang), doubts);
      }
    }
    return doubts;
  }
};

template <int kKernel, int kStride>
void fold_blocks(const PoolJob& job, const Tile& tile, float* scratch) {
  const Geometry& geometry = job.geometry;
  const StripWorkspace space(job, scratch);
  if (job.fold.average) {
    list_count_factors(geometry.rows, tile.rows, job.fold.divisor, space.row_factors);
    list_count_factors(geometry.columns, tile.columns, job.fold.divisor, space.column_factors);
  }
  const Range spanned = columns_read(geometry.columns, tile.columns);
  std::fill_n(space.input.padding_row, spanned.size(), job.fold.average ? Sum::kPad : Maximum::kPad);
  RowTable input(job.layouts.input, {tile.planes, index::cells_spanned(geometry.rows, tile.rows), spanned},
                 space.input);
  RowTable output(job.layouts.output, tile, space.output);
  StripBlock<kKernel, kStride> block{job, tile, spanned.begin, {}, {}, {}, space.column_factors, {}, {}};
  bool met_nan = false;
  for (std::int64_t plane = tile.planes.begin; plane < tile.planes.end; ++plane) {
    input.move_to(plane);
    output.move_to(plane);
    block.place.planes = {plane, plane + 1};
    for (std::int64_t first = 0; first < tile.rows.size(); first += job.block_rows) {
      const std::int64_t count = std::min(job.block_rows, tile.rows.size() - first);
      block.place.rows = {tile.rows.begin + first, tile.rows.begin + first + count};
      block.rows = input.rows() + first * kStride;
      block.outputs = output.rows() + first;
      block.row_factors = space.row_factors + first;
      block.upcoming_input = input.upcoming(first * kStride + geometry.rows.pad_before, count * kStride);
      block.upcoming_output = output.upcoming(first, count);
      fold_part(job, block, met_nan);
    }
  }
}

void fold_tile(const PoolJob& job, const Tile& tile, float* scratch) {
  const Axis& axis = job.geometry.columns;
  if (axis.stride == 4) return fold_blocks<4, 4>(job, tile, scratch);
  if (axis.stride == 3) return fold_blocks<3, 3>(job, tile, scratch);
  if (axis.kernel == 2) return fold_blocks<2, 2>(job, tile, scratch);
  if (axis.kernel == 5) return fold_blocks<5, 1>(job, tile, scratch);
  if (axis.stride == 2) return fold_blocks<3, 2>(job, tile, scratch);
  fold_blocks<3, 1>(job, tile, scratch);
}

}  // namespace

void pool_strips(const PoolJob& job, std::int64_t task, float* scratch) {
  const Tile tile = job.tiling.tile(task);
  const Axis& axis = job.geometry.rows;
  if (tile.columns.size() < kLanes + axis.kernel / 2) return pool_one_by_one(job, tile);  // The end of a long row.
  if (!job.band_by_band) return fold_tile(job, tile, scratch);
  // Tall bands go one after another, which is the order of their memory.
  for (Range planes{0, tile.planes.begin}; planes.end < tile.planes.end;) {
    PlaneRows<const float> input(job.layouts.input, planes.end);
    planes = {planes.end, std::min(tile.planes.end, planes.end + input.planes_left())};
    for (Range rows{0, tile.rows.begin}; rows.end < tile.rows.end;) {
      const Range band = input.run_of(std::min(rows.end * axis.stride, axis.extent - 1));
      rows = {rows.end, std::min(tile.rows.end, index::band_output_rows(axis, axis.windows, band).end)};
      fold_tile(job, {planes, rows, tile.columns}, scratch);
    }
  }
}
