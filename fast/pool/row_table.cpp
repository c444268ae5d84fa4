#include "fast/pool/row_table.hpp"

namespace samebits::fast::pool {

RowTable::RowTable(const Layout& layout, const Tile& tile, const Memory& memory)
    : layout_(layout),
      tile_(tile),
      memory_(memory),
      width_(layout.row_bytes / std::int64_t{sizeof(float)}),
      band_rows_(layout.mean_band_rows()) {}

void RowTable::list(std::int64_t plane) {
  PlaneRows<float> source(layout_, plane);
  const Range columns = tile_.columns;
  const bool first_is_exposed = columns.begin < 0 && !source.has_memory_before();
  const bool last_is_exposed = columns.end > width_ && source.planes_left() == 1;
  float* spare = memory_.spare_rows;
  for (std::int64_t row = tile_.rows.begin, at = 0; row < tile_.rows.end; ++row, ++at) {
    if (row < 0 || row >= layout_.height) {
      memory_.rows[at] = memory_.padding_row;
      memory_.steps[at] = 0;
      continue;
    }
    float* const cells = source[row];
    const Range band = source.band();
    memory_.steps[at] = band.size() * width_;
    if ((first_is_exposed && row == band.begin) || (last_is_exposed && row + 1 == band.end)) {
      const Range inside = index::clipped(columns, {0, width_});
      std::fill_n(spare, columns.size(), 0.0F);
      std::copy_n(cells + inside.begin, inside.size(), spare + (inside.begin - columns.begin));
      memory_.rows[at] = spare;
      spare += columns.size();
    } else {
      memory_.rows[at] = cells + columns.begin;
    }
  }
  relist_at_ = plane + (first_is_exposed ? 1 : source.planes_left() - (columns.end > width_ ? 1 : 0));
}

}  // namespace samebits::fast::pool
