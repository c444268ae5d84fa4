// A depthwise convolution whose channels are last. A lane is one channel of one cell, and adds its products tap by tap
// from +0.0, as the reference does. The input is read where it lies, and a tap in the padding reads a row of +0.0.

#include "fast/blocks/micro_kernel.hpp"
#include "fast/chain/kernels/registers.hpp"
#include "fast/chain/kernels/tile.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

constexpr int kMr = DepthwisePlan::kMr;

// In bytes. The indirection buffer lies in scratch memory, and one of its addresses is in another array.
using Offset __attribute__((may_alias)) = std::uintptr_t;

// Walks the taps of some cells.
struct Taps {
  const Offset* position;
  std::uintptr_t origin;
  const float* weights;
  std::int64_t last_lanes;

  SAMEBITS_INLINE Floats read(const float* first, int vector) const {
    return last_lanes == kLanes ? load(first + vector * kLanes) : load_first(first, last_lanes);
  }
  SAMEBITS_INLINE Floats a(int row, int vector) const {
    return read(reinterpret_cast<const float*>(origin + position[row]), vector);
  }
  SAMEBITS_INLINE Floats b(int vector) const { return read(weights, vector); }
};

template <class MultiplyAdd, int kRows, int kVectors>
SAMEBITS_INLINE void run_block(const DepthwisePlan& plan, const Offset* offsets, std::uintptr_t origin,
                               std::int64_t cell, std::int64_t channel, std::int64_t last_lanes) {
  using Kernel = MicroKernel<kRows, kVectors, MultiplyAdd>;
  const std::int64_t channels = plan.channels;
  Kernel kernel;
  kernel.clear();
  Taps taps{offsets, origin + channel * sizeof(float), plan.weights + channel, last_lanes};
  for (const Offset* const end = offsets + plan.taps() * kMr; taps.position != end;
       taps.position += kMr, taps.weights += channels) {
    kernel.step(taps);
  }
  const bool suits = plan.chain->suits_registers();
  finish_sums(kernel, plan.bias + channel, plan.chain->steps().first(suits ? plan.chain->steps().size() : 0), cell,
              channel, last_lanes);
  const StridedOutputRows output{plan.output + cell * channels + channel, channels};
  Kernel::for_each([&](int row, int vector) SAMEBITS_INLINED {
    float* const at = output[row] + vector * kLanes;
    last_lanes == kLanes ? store(at, kernel.sums[row][vector]) : store_first(at, kernel.sums[row][vector], last_lanes);
  });
}

template <class MultiplyAdd, int kRows>
[[gnu::noinline]] void run_cells(const DepthwisePlan& plan, const Offset* offsets, std::uintptr_t origin,
                                 std::int64_t cell) {
  constexpr std::int64_t kPair = 2 * kLanes;
  std::int64_t channel = 0;
  for (; channel + kPair <= plan.channels; channel += kPair) {
    run_block<MultiplyAdd, kRows, 2>(plan, offsets, origin, cell, channel, kLanes);
  }
  for (; channel < plan.channels; channel += kLanes) {
    run_block<MultiplyAdd, kRows, 1>(plan, offsets, origin, cell, channel,
                                     index::smaller<std::int64_t>(kLanes, plan.channels - channel));
  }
}

// An output cell, and the place of its first tap in the input.
struct Cursor {
  const DepthwisePlan& plan;
  std::int64_t image, row, column;

  std::int64_t top() const { return row * plan.rows.stride - plan.rows.pad_before; }
  std::int64_t left() const { return column * plan.columns.stride - plan.columns.pad_before; }
  std::uintptr_t address() const {
    const std::int64_t cell = (image * plan.rows.input + top()) * plan.columns.input + left();
    return reinterpret_cast<std::uintptr_t>(plan.input) + Offset(cell) * plan.channels * sizeof(float);
  }
  // Whether this and the next cells of a block lie in one row, and have all their taps in the input.
  bool begins_inner_block() const {
    const ConvAxis &rows = plan.rows, &columns = plan.columns;
    return top() >= 0 && top() + (rows.kernel - 1) * rows.dilation < rows.input && left() >= 0 &&
           column + kMr <= columns.output &&
           left() + (kMr - 1) * columns.stride + (columns.kernel - 1) * columns.dilation < columns.input;
  }
  void advance(std::int64_t cells) {
    if ((column += cells) < plan.columns.output) return;
    column = 0;
    if (++row < plan.rows.output) return;
    row = 0;
    ++image;
  }

  // For each tap, the offsets of `count` cells from this one's address.
  void list_taps(std::int64_t count, Offset* offsets) {
    const ConvAxis rows = plan.rows, columns = plan.columns;
    const std::uintptr_t origin = address(), zeros = reinterpret_cast<std::uintptr_t>(plan.zeros) - origin;
    const Offset cell_bytes = plan.channels * sizeof(float);
    for (std::int64_t cell = 0; cell < count; ++cell, advance(1)) {
      Offset* next = offsets + cell;
      const Offset corner = address() - origin;
      const std::int64_t first_row = top(), first_column = left();
      for (std::int64_t down = 0; down < rows.kernel * rows.dilation; down += rows.dilation) {
        const bool has_row = Offset(first_row + down) < Offset(rows.input);
        for (std::int64_t across = 0; across < columns.kernel * columns.dilation;
             across += columns.dilation, next += kMr) {
          const bool is_inside = has_row && Offset(first_column + across) < Offset(columns.input);
          *next = is_inside ? corner + (down * columns.input + across) * cell_bytes : zeros;
        }
      }
    }
  }
};

}  // namespace

void depthwise_channels(const DepthwisePlan& plan, std::int64_t task, float* scratch) {
  const auto cells = plan.cells.take(task);
  const std::int64_t line = cells.begin / plan.columns.output;
  Cursor at{plan, line / plan.rows.output, line % plan.rows.output, cells.begin % plan.columns.output};
  Offset* const offsets = reinterpret_cast<Offset*>(scratch);
  bool lists_inner_block = false;  // All inner blocks have the same offsets.
  for (std::int64_t cell = cells.begin; cell < cells.end;) {
    const std::int64_t count = cell + kMr <= cells.end ? kMr : 1;
    const std::uintptr_t origin = at.address();
    const bool is_inner = count == kMr && at.begins_inner_block();
    std::exchange(lists_inner_block, is_inner) && is_inner ? at.advance(kMr) : at.list_taps(count, offsets);
    with_multiply_add(plan.fused, [&]<class MultiplyAdd>(MultiplyAdd) {
      (count == kMr ? run_cells<MultiplyAdd, kMr> : run_cells<MultiplyAdd, 1>)(plan, offsets, origin, cell);
    });
    cell += count;
  }
  if (plan.chain->suits_registers()) return;
  float* const corner = plan.output + cells.begin * plan.channels;
  run_tile(*plan.chain, {{corner, plan.channels}, {corner, plan.channels}, 0, cells, {0, plan.channels}});
}

SAMEBITS_TARGET_END
