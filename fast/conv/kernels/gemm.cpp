// Covers a K block's sums with micro-kernels. Each sum takes the block's k in the order of the indirection buffer,
// which is the reference's, and starts from +0.0 or from what the K block before it stored.

#include "fast/conv/kernels/gemm.hpp"

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>

#include "fast/blocks/micro_kernel.hpp"

SAMEBITS_TARGET_BEGIN

using namespace conv;

namespace {

constexpr bool kWide = kLanes == 16;

SAMEBITS_INLINE const float* past(const float* first, std::int64_t bytes) {
  return reinterpret_cast<const float*>(reinterpret_cast<const char*>(first) + bytes);
}

// Where lanes are channels, the MR rows are cells of any rows and images. On AVX2 twelve sums, two weights, an input
// and a product fill the registers. On AVX-512 twelve cells reach the peak, and eight reach 87% of it (Zen 4).
// NEON has the registers for six cells of a whole panel.
constexpr int kNrVectors = std::min<int>(kPanelChannels / kLanes, kVectorRegisters / 8);
constexpr std::int64_t kNr = kNrVectors * kLanes;

// More vectors than a panel has are the panels of a bundle.
template <int kVectors>
constexpr bool kIsBundle = kVectors > kNrVectors;
template <int kVectors>
constexpr int kMostMr = kIsBundle<kVectors> ? (kVectors == 2 ? 8 : 6) : (kNrVectors == 1 ? 12 : 6);

template <int kVectors>
SAMEBITS_INLINE std::int64_t vector_pitch(std::int64_t panel_pitch) {
  return kIsBundle<kVectors> ? panel_pitch : kLanes;
}

// The address of each cell's entry in the packed input.
template <int kMr>
struct CellInputs {
  // More do not fit in the integer registers. Left to itself GCC keeps the rest in vector registers, and fetching them
  // from there takes the multipliers' turns.
  static constexpr int kInRegisters = 9;

  const float* near[kMr];
  const float* volatile* far;

  SAMEBITS_INLINE CellInputs(const float* packed_input, const CellOffsets* cells, const float* volatile* room)
      : near{}, far(room) {
    SAMEBITS_UNROLL for (int row = 0; row < kMr; ++row) {
      if (row < kInRegisters) {
        near[row] = pointer_barrier(packed_input + cells[row].input);
      } else {
        far[row] = packed_input + cells[row].input;
      }
    }
  }
  SAMEBITS_INLINE const float* operator[](int row) const { return row < kInRegisters ? near[row] : far[row]; }
};

// Walks the indirection buffer, and the panel beside it.
template <int kMr, int kVectors>
struct EveryK {
  const CellInputs<kMr>& inputs;
  const std::int64_t* position;
  const float* weights;
  std::int64_t width;
  std::int64_t pitch;

  SAMEBITS_INLINE EveryK(const KBlock& block, const CellInputs<kMr>& cell_inputs)
      : inputs(cell_inputs),
        position(block.indirection),
        weights(block.panel),
        width(kVectors >= kNrVectors ? kPanelChannels : block.panel_width),
        pitch(vector_pitch<kVectors>(block.panel_pitch)) {}

  SAMEBITS_INLINE const float& a(int row, int /*vector*/) const { return *past(inputs[row], *position); }
  SAMEBITS_INLINE Floats b(int vector) const { return load(weights + vector * pitch); }
  SAMEBITS_INLINE void advance() {
    ++position;
    weights += width;
  }
};

// The same where an entry of the packed input has a float for each lane.
template <int kMr, int kVectors>
struct DepthwiseK : EveryK<kMr, kVectors> {
  SAMEBITS_INLINE DepthwiseK(const KBlock& block, const CellInputs<kMr>& cell_inputs)
      : EveryK<kMr, kVectors>(block, cell_inputs) {}

  SAMEBITS_INLINE Floats a(int row, int vector) const {
    return load(past(this->inputs[row], *this->position) + vector * kLanes);
  }
};

// Walks the k of a border region.
template <int kMr, int kVectors>
struct BorderK {
  const CellInputs<kMr>& inputs;
  const BorderStep* position;
  const float* panel;
  std::int64_t pitch;

  SAMEBITS_INLINE BorderK(const KBlock& block, const CellInputs<kMr>& cell_inputs)
      : inputs(cell_inputs),
        position(block.border_steps),
        panel(block.panel),
        pitch(vector_pitch<kVectors>(block.panel_pitch)) {}

  SAMEBITS_INLINE const float& a(int row, int /*vector*/) const { return *past(inputs[row], position->input_bytes); }
  SAMEBITS_INLINE Floats b(int vector) const { return load(past(panel, position->weight_bytes) + vector * pitch); }
  SAMEBITS_INLINE void advance() { ++position; }
};

template <template <int, int> class Cursor>
constexpr bool kIsDepthwise = std::is_same_v<Cursor<1, 1>, DepthwiseK<1, 1>>;

// Runs the micro-kernel on `count` MR blocks of cells.
template <class MultiplyAdd, template <int, int> class Cursor, int kMr, int kVectors>
[[gnu::noinline]] void run_mr_blocks(const KBlock block, const CellOffsets* cells, std::int64_t count, float* sums) {
  for (; count > 0; --count, cells += kMr) {
    block.prefetcher->advance(block.depth * kMr * kVectors * kLanes);
    const float* volatile far[kMr];
    const CellInputs<kMr> inputs(block.packed_input, cells, far);
    MicroKernel<kMr, kVectors, MultiplyAdd> kernel;
    const auto place = [&](int row, int vector) SAMEBITS_INLINED {
      return sums + cells[row].sums + vector * vector_pitch<kVectors>(block.sums_pitch);
    };
    kernel.clear();
    if (!kIsDepthwise<Cursor> && block.resumed) {
      kernel.for_each([&](int row, int vector)
                          SAMEBITS_INLINED { kernel.sums[row][vector] = load(place(row, vector)); });
    }
    kernel.run(block.depth, Cursor<kMr, kVectors>(block, inputs));
    kernel.for_each([&](int row, int vector) SAMEBITS_INLINED { store(place(row, vector), kernel.sums[row][vector]); });
  }
}

template <class MultiplyAdd, template <int, int> class Cursor, int kVectors, int... kIndices>
constexpr auto by_mr(std::integer_sequence<int, kIndices...> /*unused*/) {
  return std::array{&run_mr_blocks<MultiplyAdd, Cursor, kIndices + 1, kVectors>...};
}

// Cuts the cells into MR blocks of nearly equal size, since a small one waits for its additions.
template <class MultiplyAdd, template <int, int> class Cursor, int kVectors>
void run_nr_block(const KBlock& block, const CellOffsets* cells, std::int64_t count, float* sums) {
  static constexpr std::array run =
      by_mr<MultiplyAdd, Cursor, kVectors>(std::make_integer_sequence<int, kMostMr<kVectors>>());
  constexpr std::int64_t kUnit =
      kWide && kVectors == 1 ? 2 : 1;  // An odd number of wide sums takes as long as one more.
  const EvenBlocks blocks(index::ceil_div(count, kUnit), kMostMr<kVectors> / kUnit);
  const std::int64_t mr = blocks.size * kUnit, odd = count % kUnit;
  if (blocks.larger > 0) run[mr + kUnit - 1](block, cells, blocks.larger, sums);
  if (blocks.others > odd) run[mr - 1](block, cells + blocks.larger * (mr + kUnit), blocks.others - odd, sums);
  if (odd > 0) run[mr - 2](block, cells + count - (mr - 1), 1, sums);
}

// A narrow panel is no wider than its channels, and so is read with a stride of its own, one vector at a time.
template <template <int, int> class Cursor>
void run_panel(KBlock block, const CellOffsets* cells, std::int64_t count, float* sums) {
  if constexpr (kWide && !kIsDepthwise<Cursor>) {
    if (block.panels > 1) {
      return with_sharing_multiply_add(block.fused, [&]<class MultiplyAdd>(MultiplyAdd) {
        (block.panels == 4 ? run_nr_block<MultiplyAdd, Cursor, 4> : run_nr_block<MultiplyAdd, Cursor, 2>)(block, cells,
                                                                                                          count, sums);
      });
    }
  }
  with_multiply_add(block.fused, [&]<class MultiplyAdd>(MultiplyAdd) {
    for (std::int64_t channel = 0; channel < block.channels; channel += kNr, block.panel += kNr) {
      if (std::is_same_v<Cursor<1, 1>, EveryK<1, 1>> && block.channels - channel <= kLanes) {
        run_nr_block<MultiplyAdd, EveryK, 1>(block, cells, count, sums + channel);
      } else {
        run_nr_block<MultiplyAdd, Cursor, kNrVectors>(block, cells, count, sums + channel);
      }
      if (kIsDepthwise<Cursor>) block.packed_input += kNr;
    }
  });
}

// Where lanes are entries, the operands trade places: the MR rows are up to four channels, and A is their weights.
template <int kMr>
struct EntriesK {
  const float* inputs;
  const std::int64_t* position;
  const float* weights;
  std::int64_t width;

  // A single row is broadcast into a register, so that its multiplications can read the input from memory.
  SAMEBITS_INLINE decltype(auto) a(int row, int /*vector*/) const {
    if constexpr (kMr == 1) {
      return broadcast(*weights);
    } else {
      return weights[row];
    }
  }
  SAMEBITS_INLINE Floats b(int vector) const {
    const float* const at = pointer_barrier(past(inputs, *position)) + vector * kLanes;
    return kMr > 1 ? load_once(at) : load(at);
  }
  SAMEBITS_INLINE void advance() {
    ++position;
    weights += width;
  }
};

// For an MR of 1 to 4, as many vectors as there are registers for.
constexpr std::array<int, 4> kEntryVectors = kVectorRegisters > 16 ? std::array{8, 6, 4, 4} : std::array{8, 4, 3, 2};

// Runs the micro-kernel on NR blocks of kVectors that cover these entries.
template <class MultiplyAdd, int kMr, int kVectors>
[[gnu::noinline]] void run_entries(const KBlock block, const float* weights, const Range entries,
                                   const StridedOutputRows sums) {
  using Kernel = MicroKernel<kMr, kVectors, MultiplyAdd>;
  for (std::int64_t begin = entries.begin; begin < entries.end; begin += Kernel::kNr) {
    block.prefetcher->advance(block.depth * kMr * Kernel::kNr);
    const StridedOutputRows c{sums.first + begin, sums.stride};
    Kernel kernel;
    kernel.clear();
    if (block.resumed) kernel.load_from(c);
    kernel.run(block.depth, EntriesK<kMr>{block.packed_input + begin, block.indirection, weights, block.panel_width});
    kernel.store_to(c);
  }
}

template <class MultiplyAdd, int kMr, int... kIndices>
constexpr auto by_vectors(std::integer_sequence<int, kIndices...> /*unused*/) {
  return std::array{&run_entries<MultiplyAdd, kMr, kIndices + 1>...};
}

// Cuts the entries into NR blocks of nearly equal size, since a small one waits for its additions.
template <class MultiplyAdd, int kMr>
void run_channels(const KBlock& block, const float* weights, const StridedOutputRows sums) {
  static constexpr std::array run =
      by_vectors<MultiplyAdd, kMr>(std::make_integer_sequence<int, kEntryVectors[kMr - 1]>());
  const EvenBlocks blocks(sums.stride / kLanes, run.size());
  const std::int64_t middle = blocks.larger * (blocks.size + 1) * kLanes;
  if (middle > 0) run[blocks.size](block, weights, {0, middle}, sums);
  run[blocks.size - 1](block, weights, {middle, sums.stride}, sums);
}

}  // namespace

void multiply_cells(const KBlock& block, const CellOffsets* cells, std::int64_t count, float* sums) {
  if constexpr (kWide) {
    if (block.channels <= 8) return avx2::multiply_cells(block, cells, count, sums);
  }
  run_panel<EveryK>(block, cells, count, sums);
}

void multiply_border(const KBlock& block, const CellOffsets* cells, std::int64_t count, float* sums) {
  run_panel<BorderK>(block, cells, count, sums);
}

void multiply_depthwise(const KBlock& block, const CellOffsets* cells, std::int64_t count, float* sums) {
  run_panel<DepthwiseK>(block, cells, count, sums);
}

void multiply_entries(const KBlock& block, std::int64_t entries, float* sums) {
  with_multiply_add(block.fused, block.shares_broadcasts, [&]<class MultiplyAdd>(MultiplyAdd) {
    static constexpr std::array kByMr{&run_channels<MultiplyAdd, 1>, &run_channels<MultiplyAdd, 2>,
                                      &run_channels<MultiplyAdd, 3>, &run_channels<MultiplyAdd, 4>};
    for (std::int64_t channel = 0; channel < block.channels; channel += 4) {
      const std::int64_t mr = std::min<std::int64_t>(block.channels - channel, 4);
      kByMr[mr - 1](block, block.panel + channel, {sums + channel * entries, entries});
    }
  });
}

SAMEBITS_TARGET_END
