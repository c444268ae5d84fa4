// The packed route: a lane is a target channel, and a term is one source times a panel's weights.
//
// Cells at the border leave out their terms in the padding when the chunk's weights are finite. Such a term is +0.0 or
// -0.0, and a sum that began at +0.0 is never -0.0, so adding it would change no bit. A cell that has added every term
// is the witness: had a weight been infinite or NaN, its sum would be too.

namespace {

bool are_finite(const float* sums, std::int64_t channels) {
  Ints others{};
  for (std::int64_t i = 0; i < channels; i += kLanes) others |= load(sums + i) * Floats{} != Floats{};
  return lane_bits(others) == 0;
}

class PackedRoute : public CellSums {
 public:
  PackedRoute(const Tiles& tiles, const ConvJob& job, const Task& task, float* scratch)
      : CellSums(job, task),
        tiles_(tiles),
        sheets_(scratch),
        places_(reinterpret_cast<Place*>(scratch + job.places_at)) {
    if (job.zones.empty()) {
      cells_ = list_places(task.rows.cells, task.columns.cells, places_) - places_;
    } else {
      list_zones();
    }
  }

  // What the tiles report to the lookahead for one term.
  std::int64_t work(std::int64_t channels) const { return cells_ * index::round_up<std::int64_t>(channels, kLanes); }

  void add(const Terms& terms, std::int64_t row_phase, std::int64_t column_phase, float* sums) const {
    sums += sums_address(0, row_phase, column_phase);
    if (terms.channels <= kLanes) {
      kTiles.add_all_terms(terms, sheets_, places_, cells_, sums);  // Wide tiles would be half empty.
    } else if (zone_count_ > 0) {
      add_by_zones(terms, sums);
    } else {
      tiles_.add_all_terms(terms, sheets_, places_, cells_, sums);
    }
  }

 private:
  // With fewer cells a zone's tile would wait longer for its additions than the padding takes.
  static constexpr std::int64_t kFewestZoneCells = 4;
  static constexpr int kMostZones = (kMostBands + 1) * (kMostBands + 1);

  static Range overlap(Range a, Range b) {
    const std::int64_t begin = std::max(a.begin, b.begin);
    return {begin, std::max(begin, std::min(a.end, b.end))};
  }

  template <class Body>
  SAMEBITS_INLINE void for_each_block(const Body& body) const {
    for (const Band& row : job_.rows.bands) {
      const Range rows = overlap(row.cells, task_.rows.cells);
      for (const Band& column : job_.columns.bands) {
        const Range columns = overlap(column.cells, task_.columns.cells);
        const std::int64_t cells = task_.images.size() * rows.size() * columns.size();
        const std::int64_t row_zone = job_.zone_of(row.kind, 0);
        if (cells > 0)
          body(rows, columns, cells, row_zone, cells < kFewestZoneCells ? row_zone : row_zone + column.kind);
      }
    }
  }

  // A block that is too small for its own zone joins that of its rows, or else zone 0, which has every term.
  void list_zones() {
    zone_count_ = std::ssize(job_.zones);
    std::int64_t row_cells[kMostZones] = {};
    for_each_block(
        [&](Range, Range, std::int64_t cells, std::int64_t, std::int64_t zone) { row_cells[zone] += cells; });
    const auto settled = [&](std::int64_t zone) { return row_cells[zone] < kFewestZoneCells ? 0 : zone; };
    std::fill_n(zone_cells_, zone_count_, 0);
    for (std::int64_t zone = 0; zone < zone_count_; ++zone) zone_cells_[settled(zone)] += row_cells[zone];
    Place* next[kMostZones];
    for (std::int64_t zone = 0; zone < zone_count_; cells_ += zone_cells_[zone++]) next[zone] = places_ + cells_;
    for_each_block([&](Range rows, Range columns, std::int64_t, std::int64_t, std::int64_t zone) {
      next[settled(zone)] = list_places(rows, columns, next[settled(zone)]);
    });
  }

  void add_by_zones(Terms terms, float* sums) const {
    const std::int64_t witnesses = std::max(zone_cells_[0], std::min(cells_, kFewestZoneCells));
    tiles_.add_all_terms(terms, sheets_, places_, witnesses, sums);
    if (witnesses == cells_) return;
    if (!are_finite(sums + places_->sums, terms.channels)) {
      return tiles_.add_all_terms(terms, sheets_, places_ + witnesses, cells_ - witnesses, sums);
    }
    const std::int64_t sources = terms.count / job_.filters.taps;
    for (std::int64_t zone = 1, end = zone_cells_[0]; zone < zone_count_; ++zone) {
      const std::int64_t begin = std::max(end, witnesses);
      end += zone_cells_[zone];
      if (end <= begin) continue;
      terms.listed = job_.listed_terms.data() + job_.zones[zone].first_term;
      terms.count = sources * job_.zones[zone].taps;
      tiles_.add_listed_terms(terms, sheets_, places_ + begin, end - begin, sums);
    }
  }

  const Tiles& tiles_;
  const float* sheets_;
  Place* places_;
  std::int64_t cells_ = 0;
  std::int64_t zone_count_ = 0;
  std::int64_t zone_cells_[kMostZones];
};

}  // namespace

void run_packed(const Tiles& tiles, const ConvJob& job, std::int64_t task, float* scratch) {
  run_task<PackedRoute>(tiles, job, task, scratch);
}

void conv_packed(const ConvJob& job, std::int64_t task, float* scratch) { run_packed(kTiles, job, task, scratch); }
