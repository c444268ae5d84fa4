// A tile's sums stay in registers while a chunk's terms are added to them, in order, each product rounded first.

namespace {

SAMEBITS_INLINE const float* past(const float* source, std::int64_t bytes) {
  return reinterpret_cast<const float*>(reinterpret_cast<const char*>(source) + bytes);
}

// Keeps the compiler from deriving one pointer from another inside a loop, where every instruction counts.
SAMEBITS_INLINE const float* opaque(const float* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

// GCC would otherwise load it again for each multiplication.
SAMEBITS_INLINE Floats load_once(const float* source) {
  typedef float Unaligned __attribute__((vector_size(sizeof(Floats)), aligned(alignof(float))));
  return *reinterpret_cast<const volatile Unaligned*>(source);
}

constexpr bool kWide = kLanes == 16;

// Where lanes are channels, a tile is a few cells, of any rows and images, by a strip of a panel. On AVX2 twelve sums,
// two weights, a source and a product fill the registers. On AVX-512 twelve cells reach the peak, and eight 87% of it.
constexpr int kStripVectors = std::min<int>(kPanelChannels / kLanes, 2);
constexpr std::int64_t kStripChannels = kStripVectors * kLanes;
constexpr int kTileCells = 12 / kStripVectors;

// More addresses do not fit in the integer registers. Left to itself GCC keeps them in vector registers, and fetching
// them from there takes the multipliers' turns.
constexpr int kCellsInRegisters = 9;

template <int kCells>
struct Sources {
  const float* near[kCells];
  const float* volatile* far;
};

enum class Walk {
  all_terms,     // A term is one source times each channel's weight.
  listed_terms,  // Likewise, for the terms of a zone.
  depthwise,     // Each channel has a source of its own.
};

template <Walk kWalk, int kCells, int kVectors>
SAMEBITS_INLINE void add_term(const Sources<kCells>& sources, std::int64_t offset_bytes, const float* weights,
                              Floats (*totals)[kVectors]) {
  Floats weight[kVectors];
  SAMEBITS_UNROLL for (int v = 0; v < kVectors; ++v) weight[v] = load(weights + v * kLanes);
  SAMEBITS_UNROLL for (int cell = 0; cell < kCells; ++cell) {
    const float* source = past(cell < kCellsInRegisters ? sources.near[cell] : sources.far[cell], offset_bytes);
    SAMEBITS_UNROLL for (int v = 0; v < kVectors; ++v) {
      totals[cell][v] += (kWalk == Walk::depthwise ? load(source + v * kLanes) : broadcast(*source)) * weight[v];
    }
  }
}

// Each build says how far to unroll. That is left to a pragma: written out in the source, the loops spill the sums.
template <Walk kWalk, int kCells, int kVectors>
SAMEBITS_INLINE void add_terms(const Terms& terms, const Sources<kCells>& sources, Floats (*totals)[kVectors]) {
  const float* weights = terms.weights;
  if constexpr (kWalk == Walk::listed_terms) {
    const ListedTerm* const end = terms.listed + terms.count;
    SAMEBITS_UNROLL_TERMS
    for (const ListedTerm* term = terms.listed; term != end; ++term) {
      add_term<kWalk, kCells>(sources, term->offset_bytes, past(weights, term->weight_bytes), totals);
    }
  } else {
    const std::int64_t width = kVectors == kStripVectors ? kPanelChannels : terms.width;
    const std::int64_t* const end = terms.offset_bytes + terms.count;
    SAMEBITS_UNROLL_TERMS
    for (const std::int64_t* offset = terms.offset_bytes; offset != end; ++offset, weights += width) {
      add_term<kWalk, kCells>(sources, *offset, weights, totals);
    }
  }
}

template <Walk kWalk, int kCells, int kVectors>
void add_to_tiles(const Terms terms, const float* sheets, const Place* places, std::int64_t tiles, float* sums) {
  for (; tiles > 0; --tiles, places += kCells) {
    terms.ahead->advance(terms.count * kCells * kVectors * kLanes);
    const float* volatile far[kCells];
    Sources<kCells> sources{{}, far};
    Floats totals[kCells][kVectors] = {};
    SAMEBITS_UNROLL for (int cell = 0; cell < kCells; ++cell) {
      if (cell < kCellsInRegisters)
        sources.near[cell] = opaque(sheets + places[cell].sheet);
      else
        far[cell] = sheets + places[cell].sheet;
    }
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

using AddToTiles = decltype(&add_to_tiles<Walk::all_terms, 1, 1>);

template <Walk kWalk, int kVectors, int... kIndices>
constexpr std::array<AddToTiles, kTileCells> by_size(std::integer_sequence<int, kIndices...> /*unused*/) {
  return {add_to_tiles<kWalk, kIndices + 1, kVectors>...};
}

// Cuts the cells into tiles of nearly equal size, since a small tile waits for its additions.
template <Walk kWalk, int kVectors>
void add_to_strip(const Terms& terms, const float* sheets, const Place* places, std::int64_t cells, float* sums) {
  static constexpr auto kBySize = by_size<kWalk, kVectors>(std::make_integer_sequence<int, kTileCells>());
  constexpr std::int64_t kUnit = kWide ? 2 : 1;  // An odd number of wide sums takes as long as one more.
  const std::int64_t units = index::ceil_div(cells, kUnit);
  const std::int64_t tiles = index::ceil_div(units, kTileCells / kUnit);
  const std::int64_t size = units / tiles * kUnit;
  const std::int64_t larger = units % tiles;
  const std::int64_t short_tiles = cells % kUnit;
  const std::int64_t others = tiles - larger - short_tiles;
  if (larger > 0) kBySize[size + kUnit - 1](terms, sheets, places, larger, sums);
  if (others > 0)
    kBySize[size - 1](terms, sheets, places + index::share_begin(units, tiles, larger) * kUnit, others, sums);
  if (short_tiles > 0) kBySize[size - 2](terms, sheets, places + cells - (size - 1), 1, sums);
}

template <Walk kWalk>
void add_to_cells(Terms terms, const float* sheets, const Place* places, std::int64_t cells, float* sums) {
  for (std::int64_t channel = 0; channel < terms.channels; channel += kStripChannels, terms.weights += kStripChannels) {
    const float* strip = kWalk == Walk::depthwise ? sheets + channel : sheets;
    if (kWalk == Walk::all_terms && terms.channels - channel <= kLanes) {
      add_to_strip<Walk::all_terms, 1>(terms, strip, places, cells, sums + channel);
    } else {
      add_to_strip<kWalk, kStripVectors>(terms, strip, places, cells, sums + channel);
    }
  }
}

// Where lanes are cells, a tile is up to four channels by a few neighbouring vectors.
template <int kChannels, int kVectors>
SAMEBITS_INLINE void add_to_vectors(const Terms& terms, const float* weights, const float* sheets, float* sums,
                                    std::int64_t run) {
  Floats totals[kChannels][kVectors];
  SAMEBITS_UNROLL for (int channel = 0; channel < kChannels; ++channel) {
    SAMEBITS_UNROLL for (int v = 0; v < kVectors; ++v) {
      totals[channel][v] = terms.resumed ? load(sums + channel * run + v * kLanes) : Floats{};
    }
  }
  for (std::int64_t term = 0; term < terms.count; ++term, weights += terms.width) {
    const float* sources = opaque(past(sheets, terms.offset_bytes[term]));
    SAMEBITS_UNROLL for (int v = 0; v < kVectors; ++v) {
      // A wide multiplication broadcasts from memory for nothing, but a broadcast of its own takes a multiplier's turn.
      if constexpr (kWide && kChannels > 1) weights = opaque(weights);
      const Floats source = kChannels > 1 ? load_once(sources + v * kLanes) : load(sources + v * kLanes);
      SAMEBITS_UNROLL for (int channel = 0; channel < kChannels; ++channel) totals[channel][v] +=
          source * broadcast(weights[channel]);
    }
  }
  SAMEBITS_UNROLL for (int channel = 0; channel < kChannels; ++channel) {
    SAMEBITS_UNROLL for (int v = 0; v < kVectors; ++v) store(sums + channel * run + v * kLanes, totals[channel][v]);
  }
}

// Tiles of `kVectors` from `begin` on, then smaller ones.
template <int kChannels, int kVectors>
void add_to_channels(const Terms terms, const float* weights, const float* sheets, float* sums, std::int64_t begin,
                     std::int64_t run) {
  for (; begin + kVectors * kLanes <= run; begin += kVectors * kLanes) {
    terms.ahead->advance(terms.count * kChannels * kVectors * kLanes);
    add_to_vectors<kChannels, kVectors>(terms, weights, sheets + begin, sums + begin, run);
  }
  if constexpr (kVectors > 1) {
    if (begin < run) add_to_channels<kChannels, (kVectors + 1) / 2>(terms, weights, sheets, sums, begin, run);
  }
}

void add_to_run(const Terms terms, const float* sheets, std::int64_t run, float* sums) {
  static constexpr decltype(&add_to_channels<1, 1>) kByChannels[] = {
      add_to_channels<1, 8>, add_to_channels < 2, kWide ? 6 : 4 >, add_to_channels < 3,
      kWide ? 4 : 3 >,       add_to_channels < 4, kWide ? 4 : 2 > };
  for (std::int64_t channel = 0; channel < terms.channels; channel += 4) {
    const std::int64_t channels = std::min<std::int64_t>(terms.channels - channel, 4);
    kByChannels[channels - 1](terms, terms.weights + channel, sheets, sums + channel * run, 0, run);
  }
}

constexpr Tiles kTiles{kLanes, add_to_cells<Walk::all_terms>, add_to_cells<Walk::listed_terms>,
                       add_to_cells<Walk::depthwise>, add_to_run};

}  // namespace
