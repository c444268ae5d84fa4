// Rearranges weights into panels: for each term, the weights of neighbouring target channels side by side.

namespace {

// Transposes `rows` runs of `count` floats, `pitch` apart. Column `i` goes to `place(i)`, and +0.0 follows it up to
// `width` floats.
template <class Place>
SAMEBITS_INLINE void transpose_into(const float* source, std::int64_t pitch, std::int64_t rows, std::int64_t count,
                                    std::int64_t width, const Place& place) {
  std::int64_t row = 0;
  for (; count >= 4 && row + kLanes <= rows; row += kLanes) {
    const StridedRows runs{source + row * pitch, pitch};
    for (std::int64_t next = 0; next < count; next += 4) {
      const std::int64_t column = index::stepped_back<std::int64_t>(count, 4, next);
      Floats columns[4];
      load_four_columns(runs, column, columns);
      SAMEBITS_UNROLL for (int i = 0; i < 4; ++i) store(place(column + i) + row, columns[i]);
    }
  }
  for (; row < width; ++row) {
    for (std::int64_t column = 0; column < count; ++column) {
      place(column)[row] = row < rows ? source[row * pitch + column] : 0.0F;
    }
  }
}

void pack_forward(const Filters& filters, std::int64_t group, std::int64_t panel, Range sources, float* packed) {
  const Range targets = filters.panel_channels(panel);
  const std::int64_t width = filters.panel_width();
  const float* first =
      filters.data + index::plane_address<std::int64_t>(group * filters.targets + targets.begin, sources.begin, 0,
                                                        filters.sources, filters.taps);
  transpose_into(first, filters.sources * filters.taps, targets.size(), sources.size() * filters.taps, width,
                 [&](std::int64_t term) { return packed + term * width; });
}

void pack_transposed(const ConvJob& job, std::int64_t group, std::int64_t panel, Range sources, float* packed) {
  const Filters& filters = job.filters;
  const Range targets = filters.panel_channels(panel);
  const std::int64_t width = filters.panel_width();
  const std::int64_t taps = filters.taps;
  const std::int64_t pitch = filters.targets * taps;
  const TapSlot* slots = job.tap_slots.data();
  const float* first = filters.data + index::plane_address<std::int64_t>(group * filters.sources + sources.begin,
                                                                         targets.begin, 0, filters.targets, taps);
  for (std::int64_t channel = 0; channel < sources.size(); ++channel, first += pitch) {
    if (taps == 1 && targets.size() == kPanelChannels) {
      SAMEBITS_UNROLL for (int i = 0; i < kPanelChannels; i += kLanes) {
        store(packed + channel * kPanelChannels + i, load(first + i));
      }
    } else {
      transpose_into(first, taps, targets.size(), taps, width, [&](std::int64_t tap) {
        return packed + (slots[tap].first + channel * slots[tap].per_channel) * width;
      });
    }
  }
}

// One panel's weights for one chunk, packed into `room` unless they were packed before the call.
SAMEBITS_INLINE const float* panel_weights(const ConvJob& job, std::int64_t group, std::int64_t panel, Range sources,
                                           float* room) {
  const Filters& filters = job.filters;
  if (filters.packed) return filters.data + filters.packed_address(group, panel, sources.begin);
  if (filters.transposed) {
    pack_transposed(job, group, panel, sources, room);
  } else {
    pack_forward(filters, group, panel, sources, room);
  }
  return room;
}

}  // namespace

void conv_pack_weights(const PackJob& job, std::int64_t task, float* /*scratch*/) {
  const Filters& filters = job.filters;
  const std::int64_t group = task / filters.panels();
  const std::int64_t panel = task % filters.panels();
  pack_forward(filters, group, panel, {0, filters.sources}, job.packed + filters.packed_address(group, panel, 0));
}
