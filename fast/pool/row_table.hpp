#pragma once

#include <cstdint>

#include "fast/pool/layout.hpp"
#include "fast/pool/tiling.hpp"
#include "fast/simd/cache.hpp"

namespace samebits::fast::pool {

// The addresses of a tile's rows, plane after plane, so that a kernel's loop knows nothing of bands or padding.
//
// The tile may reach past the plane. A row outside it is a row of padding. A column outside it is in the row before or
// after, except at either end of the caller's memory: there a copy with margins stands in for the row.
class RowTable {
 public:
  struct Memory {
    float** rows;
    std::int64_t* steps;  // From each row to the same row of the next plane, in floats.
    float* padding_row = nullptr;
    float* spare_rows = nullptr;
  };

  RowTable(const Layout& layout, const Tile& tile, const Memory& memory);

  // To the tile's first plane, and then to each next one.
  [[gnu::always_inline]] void move_to(std::int64_t plane) {
    if (plane >= relist_at_) return list(plane);
    float** __restrict const rows = memory_.rows;
    const std::int64_t* __restrict const steps = memory_.steps;
    for (std::int64_t at = 0, count = tile_.rows.size(); at < count; ++at) rows[at] += steps[at];
    turn_ += band_rows_;
  }

  // Each at the tile's first column.
  float* const* rows() const { return memory_.rows; }

  // Where as much memory as `count` rows from `first` starts that will be needed soon. Short bands take turns.
  const float* upcoming(std::int64_t first, std::int64_t count) {
    if (band_rows_ >= count) return address_past(memory_.rows[first], count * width_);
    if (turn_ >= count) turn_ %= count;
    return address_past(memory_.rows[std::min(first + turn_, tile_.rows.size() - 1)], band_rows_ * width_);
  }

 private:
  void list(std::int64_t plane);

  const Layout& layout_;
  Tile tile_;
  Memory memory_;
  std::int64_t width_;
  std::int64_t band_rows_;
  std::int64_t relist_at_ = 0;  // The first plane whose rows are not one step past the last one's.
  std::int64_t turn_ = 0;
};

}  // namespace samebits::fast::pool
