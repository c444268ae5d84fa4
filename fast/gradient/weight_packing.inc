// The copies that the weight gradient works on. They move bits and write padding as +0.0; they do no arithmetic.

namespace {

// Cells of a plane, and where their copies go. In floats.
struct Rectangle {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_step;
  std::int64_t column_step;
  std::int64_t row_pitch;
  std::int64_t cell_pitch;
};

// A plane for each lane. A cell of its copy is a vector.
struct LanePlanes {
  const float* planes[kLanes];

  void copy(std::int64_t offset, const Rectangle cells, float* target) const {
    if (cells.column_step != 1 || cells.columns < 4) return gather(offset, cells, target);
    const float* sources[kLanes];
    SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) sources[lane] = planes[lane] + offset;
    const std::int64_t last = index::stepped_back<std::int64_t>(cells.columns, 4, cells.columns);
    const std::int64_t pitch = cells.cell_pitch;
    for (std::int64_t row = 0; row < cells.rows; ++row, target += cells.row_pitch) {
      const std::int64_t first = row * cells.row_step;
      std::int64_t cell = 0;
      for (; cell + kLanes <= cells.columns; cell += kLanes)
        copy_square(sources, first + cell, target + cell * pitch, pitch);
      for (; cell < last; cell += 4) copy_four(sources, first + cell, target + cell * pitch, pitch);
      if (cell < cells.columns) copy_four(sources, first + last, target + last * pitch, pitch);
    }
  }

 private:
  // Reading more of a line at once matters where the planes lie a multiple of 4 KiB apart and evict each other.
  static SAMEBITS_INLINE void copy_square(const float* const* sources, std::int64_t at, float* target,
                                          std::int64_t pitch) {
    Floats square[kLanes];
    SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) square[lane] = load(sources[lane] + at);
    transpose(square);
    SAMEBITS_UNROLL for (int cell = 0; cell < kLanes; ++cell, target = in_register(target + pitch))
        store(target, square[cell]);
  }

  static SAMEBITS_INLINE void copy_four(const float* const* sources, std::int64_t at, float* target,
                                        std::int64_t pitch) {
    Floats four[4];
    load_four_columns(sources, at, four);
    SAMEBITS_UNROLL for (int cell = 0; cell < 4; ++cell) store(target + cell * pitch, four[cell]);
  }

  void gather(std::int64_t offset, const Rectangle cells, float* target) const {
    for (std::int64_t row = 0; row < cells.rows; ++row, offset += cells.row_step, target += cells.row_pitch) {
      for (std::int64_t cell = 0; cell < cells.columns; ++cell) {
        SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) {
          target[cell * cells.cell_pitch + lane] = planes[lane][offset + cell * cells.column_step];
        }
      }
    }
  }
};

// One plane. A cell of its copy is a float.
struct SinglePlane {
  const float* plane;
  bool may_overrun;  // Whether zeros may be written up to a vector past the end of a row.

  SAMEBITS_INLINE void copy(std::int64_t offset, const Rectangle cells, float* target) const {
    const StridedRows source{plane + offset, cells.row_step};
    if (cells.column_step == 1 && cells.columns >= kLanes) {
      const std::int64_t last = index::stepped_back<std::int64_t>(cells.columns, kLanes, cells.columns);
      for (std::int64_t row = 0; row < cells.rows; ++row, target += cells.row_pitch) {
        for (std::int64_t cell = 0; cell < last; cell += kLanes)
          store(in_register(target + cell), load(source[row] + cell));
        store(target + last, load(source[row] + last));
      }
    } else if (cells.column_step == 1 && may_overrun) {
      for (std::int64_t row = 0; row < cells.rows; ++row, target += cells.row_pitch) {
        store(target, load_first(source[row], cells.columns));
      }
    } else {
      for (std::int64_t row = 0; row < cells.rows; ++row, target += cells.row_pitch) {
        for (std::int64_t cell = 0; cell < cells.columns; ++cell) target[cell] = source[row][cell * cells.column_step];
      }
    }
  }
};

// Consecutive positions of the output planes.
struct Chunk {
  Range images;
  Range rows;
  Range columns;

  std::int64_t positions_per_image() const { return rows.size() * columns.size(); }
  std::int64_t first_position(const WeightJob& job) const {
    return rows.begin * job.width.output_extent + columns.begin;
  }
};

Chunk chunk_at(const WeightJob& job, const Range images, std::int64_t row, std::int64_t column) {
  return {{images.begin, index::smaller(images.end, images.begin + job.chunk_images)},
          {row, index::smaller(job.height.output_extent, row + job.height.positions)},
          {column, index::smaller(job.width.output_extent, column + job.width.positions)}};
}

// Its images are empty after the last chunk.
Chunk chunk_after(const WeightJob& job, const Chunk& chunk, std::int64_t images_end) {
  const Range same_images{chunk.images.begin, images_end};
  if (chunk.columns.end < job.width.output_extent) {
    return chunk_at(job, same_images, chunk.rows.begin, chunk.columns.end);
  }
  if (chunk.rows.end < job.height.output_extent) return chunk_at(job, same_images, chunk.rows.end, 0);
  return chunk_at(job, {chunk.images.end, images_end}, 0, 0);
}

// The patches under a chunk, for some channels. The padding is written only when it moves.
class Patches {
 public:
  Patches(const WeightJob& job, std::int64_t channels, float* cells) : job_(job), channels_(channels), cells_(cells) {}

  // `source` is the first channel in image 0.
  template <class Source>
  void pack(const Chunk& chunk, const Source& source) {
    const index::PatchAxis<std::int64_t>& down = job_.height.patch;
    const index::PatchAxis<std::int64_t>& across = job_.width.patch;
    const std::int64_t top = job_.height.origin(chunk.rows.begin);
    const std::int64_t left = job_.width.origin(chunk.columns.begin);
    const std::int64_t width = job_.width.input_extent;
    if (std::exchange(columns_begin_, chunk.columns.begin) != chunk.columns.begin) {
      std::fill_n(cells_, channels_ * job_.channel_pitch, 0.0F);
      rows_begin_ = chunk.rows.begin;
    }
    const bool rows_moved = std::exchange(rows_begin_, chunk.rows.begin) != chunk.rows.begin;
    for (std::int64_t row_segment = 0; row_segment < down.segments; ++row_segment) {
      const Range rows = index::cells_inside(down, top, row_segment, job_.height.input_extent);
      const std::int64_t first_row = row_segment * down.cells;
      if (rows_moved) {
        clear_rows({first_row, first_row + rows.begin});
        clear_rows({first_row + rows.end, first_row + down.cells});
      }
      for (std::int64_t segment = 0; segment < across.segments && rows.size() > 0; ++segment) {
        const Range columns = index::cells_inside(across, left, segment, width);
        if (columns.size() == 0) continue;
        copy_planes(chunk.images, source,
                    index::patch_source(down, top, row_segment, rows.begin) * width +
                        index::patch_source(across, left, segment, columns.begin),
                    {rows.size(), columns.size(), down.cell_source_step * width, across.cell_source_step,
                     job_.row_pitch, job_.cell_pitch},
                    cells_ + (first_row + rows.begin) * job_.row_pitch +
                        (segment * across.cells + columns.begin) * job_.cell_pitch);
      }
    }
  }

 private:
  // The rows move only where a chunk has a single image.
  void clear_rows(const Range rows) const {
    for (std::int64_t channel = 0; channel < channels_ && rows.size() > 0; ++channel) {
      std::fill_n(cells_ + channel * job_.channel_pitch + rows.begin * job_.row_pitch, rows.size() * job_.row_pitch,
                  0.0F);
    }
  }

  template <class Source>
  void copy_planes(const Range images, const Source source, std::int64_t offset, const Rectangle cells,
                   float* target) const {
    const std::int64_t image_channels = job_.groups * job_.group_inputs;
    const std::int64_t plane = job_.input_plane();
    for (std::int64_t channel = 0; channel < channels_; ++channel, target += job_.channel_pitch) {
      for (std::int64_t image = images.begin; image < images.end; ++image) {
        source.copy(index::batch_address(image_channels, plane, image, channel, offset), cells,
                    target + (image - images.begin) * job_.image_pitch);
      }
    }
  }

  const WeightJob& job_;
  std::int64_t channels_;
  float* cells_;
  // Of the chunk that was packed last.
  std::int64_t rows_begin_ = -1;
  std::int64_t columns_begin_ = -1;
};

// Copies a chunk of `dy` as one vector for each position, `pitch` apart. `source` holds the planes of image 0.
void pack_dy(const WeightJob& job, const Chunk& chunk, const LanePlanes& source, float* target, std::int64_t pitch) {
  const std::int64_t count = chunk.positions_per_image();
  source.copy(index::batch_address(job.groups * job.group_outputs, job.positions(), chunk.images.begin, std::int64_t{0},
                                   chunk.first_position(job)),
              {chunk.images.size(), count, job.groups * job.group_outputs * job.positions(), 1, count * pitch, pitch},
              target);
}

}  // namespace
