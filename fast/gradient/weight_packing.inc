// The copies that the weight gradient works on. They move bits and write padding as +0.0; they do no arithmetic.

namespace {

// A plane for each lane. A cell of its copy is a vector.
struct LanePlanes {
  const float* planes[kLanes];

  // Copies `count` cells that lie `step` apart from `offset` on, to vectors that lie `pitch` apart.
  SAMEBITS_INLINE void copy(std::int64_t offset, std::int64_t count, std::int64_t step, float* target,
                            std::int64_t pitch = kLanes) const {
    if (step != 1 || count < 4) {
      for (std::int64_t cell = 0; cell < count; ++cell) {
        SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) {
          target[cell * pitch + lane] = planes[lane][offset + cell * step];
        }
      }
      return;
    }
    const LanePlanes source = *this;  // A store cannot change a local, so these stay in registers.
    for (std::int64_t cell = 0; cell < count; cell += 4) {
      const std::int64_t at = index::stepped_back<std::int64_t>(count, 4, cell);
      Floats cells[4];
      load_four_columns(source.planes, offset + at, cells);
      SAMEBITS_UNROLL for (int next = 0; next < 4; ++next) store(target + (at + next) * pitch, cells[next]);
    }
  }
};

// One plane. A cell of its copy is a float.
struct SinglePlane {
  const float* plane;

  // As above. It may write zeros up to a vector past the end.
  SAMEBITS_INLINE void copy(std::int64_t offset, std::int64_t count, std::int64_t step, float* target) const {
    const float* const source = plane + offset;
    std::int64_t cell = 0;
    if (step != 1) {
      for (; cell < count; ++cell) target[cell] = source[cell * step];
      return;
    }
    for (; cell + kLanes <= count; cell += kLanes) store(target + cell, load(source + cell));
    if (cell < count) store(target + cell, load_first(source + cell, count - cell));
  }
};

// May write up to a vector past the end. The empty statement keeps the compiler from calling memset for so few floats.
SAMEBITS_INLINE void write_padding(float* begin, const float* end) {
  for (; begin < end; begin += kLanes) {
    asm("" : "+r"(begin));
    store(begin, Floats{});
  }
}

// Consecutive positions of the output planes.
struct Chunk {
  Range images;
  Range rows;
  Range columns;

  std::int64_t positions_per_image() const { return rows.size() * columns.size(); }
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

// Copies the patches under a chunk for `channels` channels, the first of which is `source` in image 0. All writes go
// upward through memory, so that each mends what the one before wrote past its end.
template <class Source>
void pack_patches(const WeightJob& job, const Chunk& chunk, const Source source, std::int64_t channels, float* target) {
  const index::PatchAxis<std::int64_t> down = job.height.patch;
  const index::PatchAxis<std::int64_t> across = job.width.patch;
  const std::int64_t top = job.height.origin(chunk.rows.begin);
  const std::int64_t left = job.width.origin(chunk.columns.begin);
  const std::int64_t height = job.height.input_extent;
  const std::int64_t width = job.width.input_extent;
  const std::int64_t cell_pitch = job.cell_pitch;
  const std::int64_t stretch_floats = across.cells * cell_pitch;
  const Range first_inside = index::cells_inside<std::int64_t>(across, left, 0, width);

  for (std::int64_t channel = 0; channel < channels; ++channel) {
    for (std::int64_t image = chunk.images.begin; image < chunk.images.end; ++image) {
      const std::int64_t plane =
          index::batch_address<std::int64_t>(job.groups * job.group_inputs, height * width, image, channel, 0);
      float* stretch = target + channel * job.channel_pitch + (image - chunk.images.begin) * job.image_pitch;
      for (std::int64_t row_segment = 0; row_segment < down.segments; ++row_segment) {
        for (std::int64_t row_cell = 0; row_cell < down.cells; ++row_cell) {
          const std::int64_t row = index::patch_source(down, top, row_segment, row_cell);
          for (std::int64_t segment = 0; segment < across.segments; ++segment, stretch += stretch_floats) {
            Range inside = segment == 0 ? first_inside : index::cells_inside(across, left, segment, width);
            if (row < 0 || row >= height) inside = {0, 0};
            write_padding(stretch, stretch + inside.begin * cell_pitch);
            if (inside.size() > 0) {
              source.copy(plane + row * width + index::patch_source(across, left, segment, inside.begin), inside.size(),
                          across.cell_source_step, stretch + inside.begin * cell_pitch);
            }
            write_padding(stretch + inside.end * cell_pitch, stretch + stretch_floats);
          }
        }
      }
    }
  }
}

// Copies a chunk of `dy` as one vector for each position, `pitch` apart. `source` holds the planes of image 0.
void pack_dy(const WeightJob& job, const Chunk& chunk, const LanePlanes& source, float* target, std::int64_t pitch) {
  const std::int64_t first = chunk.rows.begin * job.width.output_extent + chunk.columns.begin;
  const std::int64_t count = chunk.positions_per_image();
  for (std::int64_t image = chunk.images.begin; image < chunk.images.end; ++image, target += count * pitch) {
    source.copy(index::batch_address<std::int64_t>(job.groups * job.group_outputs, job.positions(), image, 0, first),
                count, 1, target, pitch);
  }
}

}  // namespace
