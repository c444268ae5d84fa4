// The inner loops of the routes whose lanes are target channels. A tile is a few cells, of any rows and images, by one
// or two vectors of channels. Its sums stay in registers while a chunk's terms are added.

namespace {

// Twelve sums, two weights, a source and a product fill the sixteen registers.
constexpr int kTileCells = 6;

// Where a cell is in the sheets and among the sums.
struct __attribute__((may_alias)) Place {
  std::int32_t sheet;
  std::int32_t sums;
};

enum class Walk {
  all_terms,     // A term is one source times each channel's weight.
  listed_terms,  // Likewise, for the terms of a zone.
  depthwise,     // Each channel has a source of its own.
};

template <Walk kWalk, int kCells, int kVectors>
SAMEBITS_INLINE void add_term(const float* const* sources, std::int64_t offset_bytes, const float* weights,
                              Floats (*totals)[kVectors]) {
  Floats weight[kVectors];
  SAMEBITS_UNROLL for (int v = 0; v < kVectors; ++v) weight[v] = load(weights + v * kLanes);
  SAMEBITS_UNROLL for (int cell = 0; cell < kCells; ++cell) {
    const float* source = past(sources[cell], offset_bytes);
    SAMEBITS_UNROLL for (int v = 0; v < kVectors; ++v) {
      totals[cell][v] += (kWalk == Walk::depthwise ? load(source + v * kLanes) : broadcast(*source)) * weight[v];
    }
  }
}

// The loops are unrolled by pragma: written out in the source, they make GCC spill the sums.
template <Walk kWalk, int kCells, int kVectors>
SAMEBITS_INLINE void add_terms(const Terms& terms, const float* const* sources, Floats (*totals)[kVectors]) {
  const float* weights = terms.weights;
  if constexpr (kWalk == Walk::listed_terms) {
    const ListedTerm* const end = terms.listed + terms.count;
#pragma GCC unroll 2
    for (const ListedTerm* term = terms.listed; term != end; ++term) {
      add_term<kWalk, kCells>(sources, term->offset_bytes, past(weights, term->weight_bytes), totals);
    }
  } else {
    const std::int64_t width = kVectors > 1 ? kPanelChannels : terms.width;
    const std::int64_t* const end = terms.offset_bytes + terms.count;
#pragma GCC unroll 4
    for (const std::int64_t* offset = terms.offset_bytes; offset != end; ++offset, weights += width) {
      add_term<kWalk, kCells>(sources, *offset, weights, totals);
    }
  }
}

template <Walk kWalk, int kCells, int kVectors>
void add_to_tiles(const Terms terms, const float* sheets, const Place* places, std::int64_t tiles, float* sums) {
  for (; tiles > 0; --tiles, places += kCells) {
    terms.ahead->advance(terms.count * kCells);
    const float* sources[kCells];
    Floats totals[kCells][kVectors] = {};
    SAMEBITS_UNROLL for (int cell = 0; cell < kCells; ++cell) sources[cell] = opaque(sheets + places[cell].sheet);
    if (kWalk != Walk::depthwise && terms.resumed) {
      SAMEBITS_UNROLL for (int cell = 0; cell < kCells; ++cell) {
        const float* const from = sums + places[cell].sums;
        SAMEBITS_UNROLL for (int v = 0; v < kVectors; ++v) totals[cell][v] = load(from + v * kLanes);
      }
    }
    add_terms<kWalk, kCells, kVectors>(terms, sources, totals);
    SAMEBITS_UNROLL for (int cell = 0; cell < kCells; ++cell) {
      float* const to = sums + places[cell].sums;
      SAMEBITS_UNROLL for (int v = 0; v < kVectors; ++v) store(to + v * kLanes, totals[cell][v]);
    }
  }
}

// Cuts the cells into tiles of nearly equal size, since a small tile waits for its additions.
template <Walk kWalk, int kVectors>
void add_to_cells(const Terms& terms, const float* sheets, const Place* places, std::int64_t cells, float* sums) {
  static constexpr decltype(&add_to_tiles<kWalk, 1, kVectors>) kBySize[kTileCells] = {
      add_to_tiles<kWalk, 1, kVectors>, add_to_tiles<kWalk, 2, kVectors>, add_to_tiles<kWalk, 3, kVectors>,
      add_to_tiles<kWalk, 4, kVectors>, add_to_tiles<kWalk, 5, kVectors>, add_to_tiles<kWalk, 6, kVectors>};
  const std::int64_t tiles = index::ceil_div<std::int64_t>(cells, kTileCells);
  const std::int64_t size = cells / tiles;
  const std::int64_t larger = cells % tiles;
  if (larger > 0) kBySize[size](terms, sheets, places, larger, sums);
  kBySize[size - 1](terms, sheets, places + index::share_begin(cells, tiles, larger), tiles - larger, sums);
}

}  // namespace
