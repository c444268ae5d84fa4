// Rearranges weights into panels: for each term, the weights of neighbouring target channels side by side.

namespace {

// `rows` runs of `columns` floats, `pitch` apart.
struct Block {
  const float* first;
  std::int64_t pitch;
  std::int64_t rows;
  std::int64_t columns;
};

// Where a column of the first block goes, and how much further that of each next block.
struct Destination {
  float* first;
  std::int64_t pitch;
};

// Transposes a series of blocks. Each column becomes a run of `width` floats that ends in +0.0.
template <class Where>
SAMEBITS_INLINE void transpose_blocks(const Block block, const Stride series, std::int64_t width, const Where& where) {
  const std::int64_t vector_rows = block.columns >= 4 ? block.rows / kLanes * kLanes : 0;
  for (std::int64_t row = 0; row < vector_rows; row += kLanes) {
    for (std::int64_t next = 0; next < block.columns; next += 4) {
      const std::int64_t column = index::stepped_back<std::int64_t>(block.columns, 4, next);
      const Destination to[4] = {where(column), where(column + 1), where(column + 2), where(column + 3)};
      for (std::int64_t turn = 0; turn < series.count; ++turn) {
        Floats columns[4];
        load_four_columns(StridedRows{block.first + row * block.pitch, block.pitch}, turn * series.pitch + column,
                          columns);
        SAMEBITS_UNROLL for (int i = 0; i < 4; ++i) store(to[i].first + turn * to[i].pitch + row, columns[i]);
      }
    }
  }
  for (std::int64_t row = vector_rows; row < width; ++row) {
    for (std::int64_t column = 0; column < block.columns; ++column) {
      const Destination to = where(column);
      for (std::int64_t turn = 0; turn < series.count; ++turn) {
        to.first[turn * to.pitch + row] =
            row < block.rows ? block.first[turn * series.pitch + row * block.pitch + column] : 0.0F;
      }
    }
  }
}

// One panel of one group, and one chunk of its source channels.
struct Chunk {
  std::int64_t group;
  std::int64_t panel;
  Range sources;
};

SAMEBITS_INLINE const float* first_weight(const Filters& filters, const Chunk& chunk) {
  const std::int64_t target = filters.panel_channels(chunk.panel).begin;
  const std::int64_t source = chunk.sources.begin;
  const auto address = [&](std::int64_t output, std::int64_t input, std::int64_t outputs, std::int64_t inputs) {
    return index::plane_address<std::int64_t>(chunk.group * outputs + output, input, 0, inputs, filters.taps);
  };
  if (filters.packed) return filters.data + filters.packed_address(chunk.group, chunk.panel, source);
  return filters.data + (filters.transposed ? address(source, target, filters.sources, filters.targets)
                                            : address(target, source, filters.targets, filters.sources));
}

void pack_forward(const Filters& filters, const Chunk& chunk, float* packed) {
  const Block block{first_weight(filters, chunk), filters.sources * filters.taps,
                    filters.panel_channels(chunk.panel).size(), chunk.sources.size() * filters.taps};
  const std::int64_t width = filters.panel_width();
  if (width == kPanelChannels) {
    transpose_blocks(block, {}, kPanelChannels, [&](std::int64_t term) {
      return Destination{packed + term * kPanelChannels, 0};
    });
  } else {
    transpose_blocks(block, {}, width, [&](std::int64_t term) { return Destination{packed + term * width, 0}; });
  }
}

void pack_transposed(const ConvJob& job, const Chunk& chunk, float* packed) {
  const Filters& filters = job.filters;
  const Block block{first_weight(filters, chunk), filters.taps, filters.panel_channels(chunk.panel).size(),
                    filters.taps};
  const Stride channels{chunk.sources.size(), filters.targets * filters.taps};
  const std::int64_t width = filters.panel_width();
  if (filters.taps > 1 || width < kPanelChannels) {
    const TapSlot* slots = job.tap_slots.data();
    return transpose_blocks(block, channels, width, [&](std::int64_t tap) {
      return Destination{packed + slots[tap].first * width, slots[tap].per_channel * width};
    });
  }
  for (std::int64_t channel = 0; channel < channels.count; ++channel, packed += kPanelChannels) {
    const float* from = block.first + channel * channels.pitch;
    SAMEBITS_UNROLL for (int i = 0; i < kPanelChannels; i += kLanes) {
      const std::int64_t count = std::min<std::int64_t>(block.rows - i, kLanes);
      store(packed + i, count == kLanes ? load(from + i) : count > 0 ? load_first(from + i, count) : Floats{});
    }
  }
}

// Packs them into `room`, unless they were packed before the call.
SAMEBITS_INLINE const float* chunk_weights(const ConvJob& job, const Chunk& chunk, float* room) {
  if (job.filters.packed) return first_weight(job.filters, chunk);
  if (job.filters.transposed) {
    pack_transposed(job, chunk, room);
  } else {
    pack_forward(job.filters, chunk, room);
  }
  return room;
}

// What `chunk_weights` reads.
Patch weights_patch(const Filters& filters, const Chunk& chunk) {
  const float* first = first_weight(filters, chunk);
  const std::int64_t targets = filters.panel_channels(chunk.panel).size();
  const std::int64_t sources = chunk.sources.size();
  const std::int64_t taps = filters.taps;
  if (filters.packed) return {first, sources * taps * filters.panel_width(), {}};
  if (filters.transposed) return {first, targets * taps, {sources, filters.targets * taps}};
  return {first, sources * taps, {targets, filters.sources * taps}};
}

}  // namespace

void conv_pack_weights(const PackJob& job, std::int64_t task, float* /*scratch*/) {
  const Filters& filters = job.filters;
  const Chunk chunk{task / filters.panels(), task % filters.panels(), {0, filters.sources}};
  pack_forward(filters, chunk, job.packed + filters.packed_address(chunk.group, chunk.panel, 0));
}
