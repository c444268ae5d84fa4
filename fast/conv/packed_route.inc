// The packed route: a lane is a target channel. A tile of cells, which may lie in any rows and images, multiplies one
// source each by a panel's weights. Sums are kept as `[images, target rows, target columns, kPanelChannels]` and
// transposed at the end.

namespace {

// Twelve sums, two weights, a source and a product fill the sixteen registers.
constexpr int kTileCells = 6;

// Where a cell is in the sheets and among the sums.
struct __attribute__((may_alias)) Place {
  std::int32_t sheet;
  std::int32_t sums;
};

template <int kCells, int kVectors>
SAMEBITS_INLINE void add_term(const float* const* sources, std::int64_t offset_bytes, const float* weights,
                              Floats (*totals)[kVectors]) {
  Floats weight[kVectors];
  SAMEBITS_UNROLL for (int v = 0; v < kVectors; ++v) weight[v] = load(weights + v * kLanes);
  SAMEBITS_UNROLL for (int cell = 0; cell < kCells; ++cell) {
    const Floats source = broadcast(*past(sources[cell], offset_bytes));
    SAMEBITS_UNROLL for (int v = 0; v < kVectors; ++v) totals[cell][v] += source * weight[v];
  }
}

template <int kCells, int kVectors>
void add_to_tiles(const Terms& terms, const float* panel, const float* sheets, const Place* places, std::int64_t tiles,
                  float* sums) {
  const std::int64_t width = kVectors > 1 ? kPanelChannels : terms.width;
  for (; tiles > 0; --tiles, places += kCells) {
    const float* sources[kCells];
    Floats totals[kCells][kVectors] = {};
    SAMEBITS_UNROLL for (int cell = 0; cell < kCells; ++cell) sources[cell] = opaque(sheets + places[cell].sheet);
    if (terms.resumed) {
      SAMEBITS_UNROLL for (int cell = 0; cell < kCells; ++cell) {
        SAMEBITS_UNROLL for (int v = 0; v < kVectors; ++v) totals[cell][v] =
            load(sums + places[cell].sums + v * kLanes);
      }
    }
    const float* weights = panel;
    const std::int64_t* const end = terms.offset_bytes + terms.count;
#pragma GCC unroll 4
    for (const std::int64_t* offset = terms.offset_bytes; offset != end; ++offset, weights += width) {
      add_term<kCells>(sources, *offset, weights, totals);
    }
    SAMEBITS_UNROLL for (int cell = 0; cell < kCells; ++cell) {
      float* const to = sums + places[cell].sums;
      SAMEBITS_UNROLL for (int v = 0; v < kVectors; ++v) store(to + v * kLanes, totals[cell][v]);
    }
  }
}

using AddToTiles = decltype(&add_to_tiles<1, 1>);

template <int kVectors>
constexpr AddToTiles kAddToTiles[kTileCells] = {add_to_tiles<1, kVectors>, add_to_tiles<2, kVectors>,
                                                add_to_tiles<3, kVectors>, add_to_tiles<4, kVectors>,
                                                add_to_tiles<5, kVectors>, add_to_tiles<6, kVectors>};

class PackedRoute {
 public:
  PackedRoute(const ConvJob& job, const Task& task, float* scratch)
      : job_(job),
        task_(task),
        sheets_(scratch),
        places_(reinterpret_cast<Place*>(scratch + job.places_at)),
        height_(task.rows.cells.size() * task.rows.phases.size()),
        width_(task.columns.cells.size() * task.columns.phases.size()),
        cells_(task.images.size() * task.rows.cells.size() * task.columns.cells.size()) {
    Place* place = places_;
    const std::int64_t columns = task.columns.cells.size();
    const std::int64_t sums_step = task.columns.phases.size() * kPanelChannels;
    for (std::int64_t image = 0; image < task.images.size(); ++image) {
      for (std::int64_t row = 0; row < task.rows.cells.size(); ++row) {
        const std::int64_t sheet = image * job.image_floats + row * job.columns.entries;
        const std::int64_t sums = sums_address(image, row * task.rows.phases.size(), 0);
        for (std::int64_t column = 0; column < columns; ++column) {
          *place++ = {static_cast<std::int32_t>(sheet + column), static_cast<std::int32_t>(sums + column * sums_step)};
        }
      }
    }
  }

  std::int64_t sums_floats() const { return sums_address(task_.images.size(), 0, 0); }

  void add(const Terms& terms, std::int64_t row_phase, std::int64_t column_phase, std::int64_t channels,
           float* sums) const {
    sums += sums_address(0, row_phase, column_phase);
    const std::int64_t tiles = index::ceil_div<std::int64_t>(cells_, kTileCells);
    const std::int64_t size = cells_ / tiles;
    const std::int64_t larger_tiles = cells_ % tiles;
    const Place* smaller_places = places_ + index::share_begin(cells_, tiles, larger_tiles);
    for (std::int64_t channel = 0; channel < channels; channel += 2 * kLanes) {
      const AddToTiles* add_to = channels - channel > kLanes ? kAddToTiles<2> : kAddToTiles<1>;
      if (larger_tiles > 0)
        add_to[size](terms, terms.weights + channel, sheets_, places_, larger_tiles, sums + channel);
      add_to[size - 1](terms, terms.weights + channel, sheets_, smaller_places, tiles - larger_tiles, sums + channel);
    }
  }

  void write(const float* sums, std::int64_t first_channel, std::int64_t channels) const {
    float biases[kPanelChannels] = {};
    for (std::int64_t channel = 0; channel < channels; ++channel)
      biases[channel] = bias_of(job_, first_channel + channel);
    const std::int64_t target_width = job_.columns.target_extent;
    const std::int64_t plane = job_.rows.target_extent * target_width;
    const bool rows_join = width_ == target_width && task_.columns.targets.size() == target_width;
    const std::int64_t runs = rows_join ? 1 : task_.rows.targets.size();
    const std::int64_t count = task_.columns.targets.size() * (rows_join ? task_.rows.targets.size() : 1);
    for (std::int64_t image = 0; image < task_.images.size(); ++image) {
      float* target = first_target(job_, task_, task_.images.begin + image, first_channel);
      if (plane == 1) {
        write_cell(sums + sums_address(image, 0, 0), biases, channels, target);
        continue;
      }
      for (std::int64_t run = 0; run < runs; ++run) {
        write_run(sums + sums_address(image, run, 0), count, biases, channels, target + run * target_width, plane);
      }
    }
  }

 private:
  std::int64_t sums_address(std::int64_t image, std::int64_t row, std::int64_t column) const {
    return index::plane_address(image, row, column, height_, width_) * kPanelChannels;
  }

  // In planes of one cell, channels are neighbours in the target too.
  static SAMEBITS_INLINE void write_cell(const float* sums, const float* biases, std::int64_t channels, float* target) {
    for (std::int64_t i = 0; i < channels; i += kLanes) {
      store_first(target + i, canonical(load(sums + i) + load(biases + i)),
                  std::min<std::int64_t>(channels - i, kLanes));
    }
  }

  static void write_run(const float* sums, std::int64_t count, const float* biases, std::int64_t channels,
                        float* target, std::int64_t plane) {
    constexpr std::int64_t kBlock = 128;
    const std::int64_t lanes = std::min<std::int64_t>(count, kLanes);
    for (std::int64_t block = 0; block < count; block += kBlock) {
      const std::int64_t end = std::min(count, block + kBlock);
      for (std::int64_t channel = 0; channel < channels; channel += 4) {
        Floats bias[4];
        SAMEBITS_UNROLL for (int i = 0; i < 4; ++i) bias[i] = broadcast(biases[channel + i]);
        const bool whole = lanes == kLanes && channel + 4 <= channels;
        for (std::int64_t next = block; next < end; next += kLanes) {
          const std::int64_t cell = index::stepped_back(count, lanes, next);
          Floats columns[4];
          load_four_columns(StridedRows{sums + cell * kPanelChannels, kPanelChannels}, channel, columns);
          SAMEBITS_UNROLL for (int i = 0; i < 4; ++i) columns[i] = canonical(columns[i] + bias[i]);
          float* to = target + channel * plane + cell;
          if (whole) {
            SAMEBITS_UNROLL for (int i = 0; i < 4; ++i) store(to + i * plane, columns[i]);
          } else {
            SAMEBITS_UNROLL for (int i = 0; i < 4; ++i) {
              if (channel + i < channels) store_first(to + i * plane, columns[i], lanes);
            }
          }
        }
      }
    }
  }

  const ConvJob& job_;
  const Task& task_;
  const float* sheets_;
  Place* places_;
  std::int64_t height_;
  std::int64_t width_;
  std::int64_t cells_;
};

}  // namespace

void conv_packed(const ConvJob& job, std::int64_t task, float* scratch) { run_task<PackedRoute>(job, task, scratch); }
