#pragma once

// Packs the operands of the weight gradient. Words are only moved, and the padding is written as +0.0.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "fast/blocks/planes.hpp"
#include "fast/gradient/k_block.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

using namespace gradient;

// The input under a K block, for some channels. The padding is written only when it moves.
class PackedInput {
 public:
  PackedInput(const WeightGradPlan& plan, Size2 first_tap, std::int64_t channels, float* cells)
      : plan_(plan), first_tap_(first_tap), channels_(channels), cells_(cells) {}

  // `source` is channel 0 of image 0.
  template <class Source>
  void pack(const KBlock& k_block, const Source& source, const Range channels) {
    const index::PackedAxis<std::int64_t>& down = plan_.height.packed;
    const index::PackedAxis<std::int64_t>& across = plan_.width.packed;
    const std::int64_t top = plan_.height.origin(k_block.rows.begin, first_tap_.height);
    const std::int64_t left = plan_.width.origin(k_block.columns.begin, first_tap_.width);
    const std::int64_t width = plan_.width.input_extent;
    const bool columns_moved = std::exchange(columns_begin_, k_block.columns.begin) != k_block.columns.begin;
    bool rows_moved = std::exchange(rows_begin_, k_block.rows.begin) != k_block.rows.begin || columns_moved;
    const std::int64_t right = index::packed_source(across, left, across.segments - 1, across.cells - 1);
    if (columns_moved && (left < 0 || right >= width || plan_.block_images > 1)) {
      std::fill_n(cells_, channels_ * plan_.channel_pitch, 0.0F);
      rows_moved = false;
    }
    for (std::int64_t row_segment = 0; row_segment < down.segments; ++row_segment) {
      const Range rows = index::cells_inside(down, top, row_segment, plan_.height.input_extent);
      const std::int64_t first_row = row_segment * down.cells;
      if (rows_moved) {
        clear_rows({first_row, first_row + rows.begin});
        clear_rows({first_row + rows.end, first_row + down.cells});
      }
      for (std::int64_t segment = 0; segment < across.segments && rows.size() > 0; ++segment) {
        const Range columns = index::cells_inside(across, left, segment, width);
        if (columns.size() == 0) continue;
        pack_planes(k_block.images, channels, source,
                    index::packed_source(down, top, row_segment, rows.begin) * width +
                        index::packed_source(across, left, segment, columns.begin),
                    {rows.size(), columns.size(), down.cell_source_step * width, across.cell_source_step,
                     plan_.row_pitch, plan_.cell_pitch},
                    cells_ + (first_row + rows.begin) * plan_.row_pitch +
                        (segment * across.cells + columns.begin) * plan_.cell_pitch);
      }
    }
  }

 private:
  // The rows move only where a K block has a single image.
  void clear_rows(const Range rows) const {
    for (std::int64_t channel = 0; channel < channels_ && rows.size() > 0; ++channel) {
      std::fill_n(cells_ + channel * plan_.channel_pitch + rows.begin * plan_.row_pitch, rows.size() * plan_.row_pitch,
                  0.0F);
    }
  }

  template <class Source>
  void pack_planes(const Range images, const Range channels, const Source& source, std::int64_t offset,
                   const Rectangle cells, float* target) const {
    const std::int64_t image_channels = plan_.groups * plan_.group_inputs;
    const std::int64_t plane = plan_.input_plane();
    for (std::int64_t channel = channels.begin; channel < channels.end; ++channel, target += plan_.channel_pitch) {
      for (std::int64_t image = images.begin; image < images.end; ++image) {
        pack_cells(source, index::batch_address(image_channels, plane, image, channel, offset), cells,
                   target + (image - images.begin) * plan_.image_pitch);
      }
    }
  }

  const WeightGradPlan& plan_;
  Size2 first_tap_;
  std::int64_t channels_;
  float* cells_;
  // Of the K block that was packed last.
  std::int64_t rows_begin_ = -1;
  std::int64_t columns_begin_ = -1;
};

// Packs a K block of `dy` as one vector for each position, `pitch` apart. `planes` are those of image 0.
inline void pack_dy(const WeightGradPlan& plan, const KBlock& k_block, const LanePlanes& planes, float* target,
                    std::int64_t pitch) {
  const std::int64_t channels = plan.groups * plan.group_outputs;
  const std::int64_t count = k_block.positions_per_image();
  pack_cells(planes,
             index::batch_address(channels, plan.positions(), k_block.images.begin, std::int64_t{0},
                                  k_block.first_position(plan)),
             {k_block.images.size(), count, channels * plan.positions(), 1, count * pitch, pitch}, target);
}

}  // namespace
SAMEBITS_TARGET_END
