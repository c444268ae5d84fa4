// Small windows on small planes, with lanes across planes.
//
// Rows here are too short to repay a loop of their own. So whole planes are transposed as flat runs into one padded
// plane of vectors, each window is folded on its own, row by row, and the results are transposed back as flat runs.
namespace {

struct SmallPlanes {
  const PoolJob& job;
  const SmallPlaneWorkspace space;
  Tile place;

  const Tile& tile() const { return place; }

  void prepare() const {
    const Axis& rows = job.geometry.rows;
    const Axis& columns = job.geometry.columns;
    std::fill_n(space.staged, space.height * space.width * kLanes, job.fold.average ? Sum::kPad : Maximum::kPad);
    const auto staged_at = [&](std::int64_t row, std::int64_t column) {
      return space.staged + ((row + rows.pad_before) * space.width + column + columns.pad_before) * kLanes;
    };
    for (std::int64_t row = 0, at = 0; row < rows.extent; ++row) {
      for (std::int64_t column = 0; column < columns.extent; ++column) space.cells[at++] = staged_at(row, column);
    }
    for (std::int64_t row = 0, at = 0; row < rows.windows; ++row) {
      const float row_factor = count_factor(rows, row, job.fold.divisor);
      for (std::int64_t column = 0; column < columns.windows; ++column, ++at) {
        space.windows[at] = staged_at(rows.coordinate(row), columns.coordinate(column));
        space.counts[at] = row_factor * count_factor(columns, column, job.fold.divisor);
        space.positions[at] =
            static_cast<std::int32_t>(rows.coordinate(row) * columns.extent + columns.coordinate(column));
      }
    }
  }

  // Returns the sum of all cells.
  [[gnu::noinline]] Floats stage() const {
    const std::int64_t count = job.geometry.plane_cells();
    const StridedRows planes{reinterpret_cast<const float*>(job.layouts.input.data) + place.planes.begin * count,
                             count};
    float* const* const cells = space.cells;
    Floats total{};
    in_groups<4>(count, [&](std::int64_t at, auto group) SAMEBITS_INLINED {
      constexpr int kSize = decltype(group)::value;
      Floats columns[kSize];
      total += load_columns<kSize>(planes, at, columns);
      prefetch_four_columns(planes[0], (count + at) * kLanes + kAheadFloats);
      SAMEBITS_UNROLL for (int column = 0; column < kSize; ++column) store(cells[at + column], columns[column]);
    });
    return total;
  }

  // `Taps` is a constant for the commonest kernels.
  template <class F, class Taps>
  SAMEBITS_INLINE void fold_windows(Taps row_taps, Taps column_taps, Doubts& doubts) const {
    using State = typename F::State;
    const std::int64_t count = job.geometry.plane_windows();
    const Axis rows = job.geometry.rows;
    const Axis columns = job.geometry.columns;
    const SmallPlaneWorkspace tables = space;
    const std::int64_t column_step = std::is_integral_v<Taps> ? columns.dilation : 1;
    float* const first = reinterpret_cast<float*>(job.layouts.output.data) + place.planes.begin * count;
    in_groups<4>(count, [&](std::int64_t at, auto group) SAMEBITS_INLINED {
      constexpr int kSize = decltype(group)::value;
      const auto line = [&](std::int64_t row_tap, int window) SAMEBITS_INLINED {
        const float* const cells = tables.windows[at + window] + row_tap * rows.dilation * tables.width * kLanes;
        const auto cell = [&](std::int64_t tap, int) SAMEBITS_INLINED {
          return F::cell(read(cells + tap * column_step * kLanes),
                         broadcast_int(row_tap * rows.dilation * columns.extent + tap * column_step));
        };
        State state;
        fold_items<F, 1>(column_taps, cell, &state);
        return state;
      };
      State states[kSize];
      fold_items<F, kSize>(row_taps, line, states);
      if constexpr (F::kLocates) {
        SAMEBITS_UNROLL for (int window = 0; window < kSize; ++window) states[window].position +=
            tables.positions[at + window];
      }
      prefetch_four_columns(first, (count + at) * kLanes);
      put_results<F, kSize>(
          job, states, [&](int window) SAMEBITS_INLINED { return broadcast(tables.counts[at + window]); },
          [&](int lane) SAMEBITS_INLINED { return first + lane * count + at; }, doubts);
    });
  }

  template <class F>
  [[gnu::noinline]] Doubts fold() const {
    Doubts doubts{.total = stage()};
    const std::int64_t height = job.geometry.rows.kernel;
    const std::int64_t width = job.geometry.columns.kernel;
    const bool square = (F::kAverages || F::kMissesNan) && height == width && job.geometry.columns.dilation == 1;
    if (square && width == 2) {
      fold_windows<F>(std::integral_constant<int, 2>(), {}, doubts);
    } else if (square && width == 3) {
      fold_windows<F>(std::integral_constant<int, 3>(), {}, doubts);
    } else {
      fold_windows<F>(height, width, doubts);
    }
    return doubts;
  }
};

}  // namespace

void pool_small_planes(const PoolJob& job, std::int64_t task, float* scratch) {
  const Tile tile = job.tiling.tile(task);
  SmallPlanes planes{job, {job.geometry, kLanes, scratch}, tile};
  planes.prepare();
  bool met_nan = false;
  for (std::int64_t begin = 0; begin < tile.planes.size(); begin += kLanes) {
    const std::int64_t first = tile.planes.begin + index::stepped_back<std::int64_t>(tile.planes.size(), kLanes, begin);
    planes.place.planes = {first, first + kLanes};
    fold_part(job, planes, met_nan);
  }
}
