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
constexpr int kNrVectors = std::min<int>(kPanelChannels / kLanes, 2);
constexpr std::int64_t kNr = kNrVectors * kLanes;
constexpr int kMostMr = 12 / kNrVectors;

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

struct CellSumRows {
  float* sums;
  const CellOffsets* cells;

  SAMEBITS_INLINE float* operator[](int row) const { return sums + cells[row].sums; }
};

// Walks the indirection buffer, and the panel beside it.
template <int kMr, int kVectors>
struct EveryK {
  const CellInputs<kMr>& inputs;
  const std::int64_t* position;
  const float* weights;
  std::int64_t width;

  SAMEBITS_INLINE EveryK(const KBlock& block, const CellInputs<kMr>& cell_inputs)
      : inputs(cell_inputs),
        position(block.indirection),
        weights(block.panel),
        width(kVectors == kNrVectors ? kPanelChannels : block.panel_width) {}

  SAMEBITS_INLINE const float& a(int row, int /*vector*/) const { return *past(inputs[row], *position); }
  SAMEBITS_INLINE Floats b(int vector) const { return load(weights + vector * kLanes); }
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

  SAMEBITS_INLINE BorderK(const KBlock& block, const CellInputs<kMr>& cell_inputs)
      : inputs(cell_inputs), position(block.border_steps), panel(block.panel) {}

  SAMEBITS_INLINE const float& a(int row, int /*vector*/) const { return *past(inputs[row], position->input_bytes); }
  SAMEBITS_INLINE Floats b(int vector) const { return load(past(panel, position->weight_bytes) + vector * kLanes); }
  SAMEBITS_INLINE void advance() { ++position; }
};

template <template <int, int> class Cursor>
constexpr bool kIsDepthwise = std::is_same_v<Cursor<1, 1>, DepthwiseK<1, 1>>;

// Runs the micro-kernel on `count` MR blocks of cells.
template <template <int, int> class Cursor, int kMr, int kVectors>
void run_mr_blocks(const KBlock block, const CellOffsets* cells, std::int64_t count, float* sums) {
  for (; count > 0; --count, cells += kMr) {
    block.prefetcher->advance(block.depth * kMr * kVectors * kLanes);
    const float* volatile far[kMr];
    const CellInputs<kMr> inputs(block.packed_input, cells, far);
    MicroKernel<kMr, kVectors> kernel;
    kernel.clear();
    if (!kIsDepthwise<Cursor> && block.resumed) kernel.load_from(CellSumRows{sums, cells});
    kernel.run(block.depth, Cursor<kMr, kVectors>(block, inputs));
    kernel.store_to(CellSumRows{sums, cells});
  }
}

template <template <int, int> class Cursor, int kVectors, int... kIndices>
constexpr auto by_mr(std::integer_sequence<int, kIndices...> /*unused*/) {
  return std::array{&run_mr_blocks<Cursor, kIndices + 1, kVectors>...};
}

// Cuts the cells into MR blocks of nearly equal size, since a small one waits for its additions.
template <template <int, int> class Cursor, int kVectors>
void run_nr_block(const KBlock& block, const CellOffsets* cells, std::int64_t count, float* sums) {
  static constexpr auto kByMr = by_mr<Cursor, kVectors>(std::make_integer_sequence<int, kMostMr>());
  constexpr std::int64_t kUnit = kWide ? 2 : 1;  // An odd number of wide sums takes as long as one more.
  const std::int64_t units = index::ceil_div(count, kUnit);
  const std::int64_t blocks = index::ceil_div(units, kMostMr / kUnit);
  const std::int64_t mr = units / blocks * kUnit;
  const std::int64_t larger = units % blocks;
  const std::int64_t odd = count % kUnit;
  const std::int64_t others = blocks - larger - odd;
  if (larger > 0) kByMr[mr + kUnit - 1](block, cells, larger, sums);
  if (others > 0) kByMr[mr - 1](block, cells + index::share_begin(units, blocks, larger) * kUnit, others, sums);
  if (odd > 0) kByMr[mr - 2](block, cells + count - (mr - 1), 1, sums);
}

template <template <int, int> class Cursor>
void run_panel(KBlock block, const CellOffsets* cells, std::int64_t count, float* sums) {
  for (std::int64_t channel = 0; channel < block.channels; channel += kNr, block.panel += kNr) {
    if (std::is_same_v<Cursor<1, 1>, EveryK<1, 1>> && block.channels - channel <= kLanes) {
      run_nr_block<EveryK, 1>(block, cells, count, sums + channel);
    } else {
      run_nr_block<Cursor, kNrVectors>(block, cells, count, sums + channel);
    }
    if (kIsDepthwise<Cursor>) block.packed_input += kNr;
  }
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

// NR blocks of kVectors from entry `begin` on, and then narrower ones.
template <int kMr, int kVectors>
void run_entries(const KBlock block, const float* weights, std::int64_t begin, const StridedOutputRows sums) {
  using Kernel = MicroKernel<kMr, kVectors>;
  const std::int64_t entries = sums.stride;
  for (; begin + Kernel::kNr <= entries; begin += Kernel::kNr) {
    block.prefetcher->advance(block.depth * kMr * Kernel::kNr);
    const StridedOutputRows c{sums.first + begin, entries};
    Kernel kernel;
    kernel.clear();
    if (block.resumed) kernel.load_from(c);
    kernel.run(block.depth, EntriesK<kMr>{block.packed_input + begin, block.indirection, weights, block.panel_width});
    kernel.store_to(c);
  }
  if constexpr (kVectors > 1) {
    if (begin < entries) run_entries<kMr, (kVectors + 1) / 2>(block, weights, begin, sums);
  }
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
  // For an MR of 1 to 4, as many vectors as there are registers for.
  static constexpr std::array<int, 4> kVectors = kWide ? std::array{8, 6, 4, 4} : std::array{8, 4, 3, 2};
  static constexpr std::array kByMr{&run_entries<1, kVectors[0]>, &run_entries<2, kVectors[1]>,
                                    &run_entries<3, kVectors[2]>, &run_entries<4, kVectors[3]>};
  for (std::int64_t channel = 0; channel < block.channels; channel += 4) {
    const std::int64_t mr = std::min<std::int64_t>(block.channels - channel, 4);
    kByMr[mr - 1](block, block.panel + channel, 0, {sums + channel * entries, entries});
  }
}

SAMEBITS_TARGET_END
