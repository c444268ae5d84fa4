// A matrix product in tiles of MR x NR. A lane is one output, which adds its products by ascending k from +0.0, and
// then the bias, as the reference does. Between K blocks the sums wait in the output.

#include <algorithm>
#include <array>
#include <utility>

#include "fast/blocks/micro_kernel.hpp"
#include "fast/blocks/packing.hpp"
#include "fast/chain/kernels/registers.hpp"
#include "fast/chain/kernels/tile.hpp"
#include "fast/matmul/kernels/rows_of_a.hpp"

SAMEBITS_TARGET_BEGIN

using namespace matmul;

namespace {

constexpr int kNr = nr_of(target_of(Isa::SAMEBITS_TARGET));
constexpr int kNrVectors = kNr / kLanes;
constexpr int kMostMr = 6;
// Unless broadcasts are shared, these rows load their factor for each product. With all six, loads would be the limit.
constexpr int kRowsFromMemory = kLanes == 16 ? 4 : kMostMr;
// The micro-kernel asks for a square of the next panel after this many k.
constexpr std::int64_t kSquare = kCacheLineFloats;

// One K block of NR columns of B, as the micro-kernel reads it.
struct Panel {
  const float* first;
  std::int64_t k_step;
  std::int64_t line_step;  // From some kPanelChannels columns to the next.
};

// Where the next panel comes from. It is fetched in squares, and each MR block takes one line's width of it.
struct Upcoming {
  const float* first = nullptr;
  std::int64_t row_step = 0;  // In a square.
  std::int64_t square_step = 0;
  std::int64_t line_step = 0;
  std::int64_t lines = 0;
};

// The part of a product that is still to come of one panel.
struct PanelWork {
  StridedRows a;
  Panel b;
  StridedOutputRows c;
  std::int64_t depth;
  std::int64_t last_lanes;  // Of the last vector of a row.
  bool resumed;             // Earlier K blocks have left sums.
  const float* bias;        // For the last K block alone, and padded to NR.
  Upcoming upcoming;
  // For the last K block alone: a plain chain, the operand to fetch for any chain, and where in their plane `c` is.
  std::span<const LaidChain::Step> links = {};
  StridedRows streamed = {nullptr, 0};
  std::int64_t row = 0, column = 0;
};

// The operands of a few k, at constant offsets from pointers that move once for all of them.
struct Operands {
  const float* const* rows;
  int k;
  const float* panel;
  std::int64_t line_step;

  SAMEBITS_INLINE SharedFactor a(int row, int /*vector*/) const { return {rows[row] + k, row >= kRowsFromMemory}; }
  SAMEBITS_INLINE Floats b(int vector) const {
    return load(panel + vector * kLanes / kPanelChannels * line_step + vector * kLanes % kPanelChannels);
  }
};

template <int kSteps, int kMr, class Kernel>
SAMEBITS_INLINE void take_steps(Kernel& kernel, const float** rows, Panel& b) {
  SAMEBITS_UNROLL for (int k = 0; k < kSteps; ++k) {
    kernel.step(Operands{rows, k, b.first, b.line_step});
    b.first = pointer_barrier(b.first + b.k_step);
  }
  SAMEBITS_UNROLL for (int row = 0; row < kMr; ++row) rows[row] = pointer_barrier(rows[row] + kSteps);
}

// Takes `count` blocks of kMr rows off the work.
template <class MultiplyAdd, int kMr, int kVectors>
[[gnu::noinline]] void run_mr_blocks(PanelWork& work, std::int64_t count) {
  using Kernel = MicroKernel<kMr, kVectors, MultiplyAdd>;
  for (; count > 0; --count, work.a.first = work.a[kMr], work.c.first = work.c[kMr], work.row += kMr) {
    Kernel kernel;
    kernel.clear();
    if (work.resumed) {
      Kernel::for_each([&](int row, int vector) SAMEBITS_INLINED {
        const float* const at = work.c[row] + vector * kLanes;
        kernel.sums[row][vector] = vector + 1 < kVectors ? load(at) : load_first(at, work.last_lanes);
      });
    }
    SAMEBITS_UNROLL for (int row = 0; row < kMr; ++row) {
      for (int line = 0; line < Kernel::kNr; line += kCacheLineFloats)
        prefetch(work.c[row], kMr * work.c.stride + line);
    }
    for (int row = 0; work.streamed.first != nullptr && row < kMr; ++row) {
      for (int line = 0; line < Kernel::kNr; line += kCacheLineFloats)
        prefetch(work.streamed[work.row + row], kMr * work.streamed.stride + line);
    }

    const float* rows[kMr];
    SAMEBITS_UNROLL for (int row = 0; row < kMr; ++row) rows[row] = work.a[row];
    Panel b = work.b;
    std::int64_t left = work.depth;
    Upcoming& upcoming = work.upcoming;
    const float* square = upcoming.lines-- > 0 ? upcoming.first : nullptr;
    upcoming.first = address_past(upcoming.first, upcoming.line_step);
    for (; left >= 4; left -= 4) {
      if (square != nullptr && left % kSquare < 4) {
        const float* line = std::exchange(square, address_past(square, upcoming.square_step));
        SAMEBITS_UNROLL for (int row = 0; row < kSquare; ++row) {
          prefetch<Cache::l2>(line, 0);
          line = pointer_barrier(address_past(line, upcoming.row_step));
        }
      }
      take_steps<4, kMr>(kernel, rows, b);
    }
    for (; left > 0; --left) take_steps<1, kMr>(kernel, rows, b);

    const StridedOutputRows c = work.c;
    const std::int64_t last_lanes = work.last_lanes;
    if (work.bias != nullptr) finish_sums(kernel, work.bias, work.links, work.row, work.column, last_lanes);
    Kernel::for_each([&](int row, int vector) SAMEBITS_INLINED {
      float* const at = c[row] + vector * kLanes;
      vector + 1 < kVectors ? store(at, kernel.sums[row][vector])
                            : store_first(at, kernel.sums[row][vector], last_lanes);
    });
  }
}

template <class MultiplyAdd, int... kIndices>
constexpr auto by_shape(std::integer_sequence<int, kIndices...> /*unused*/) {
  return std::array{&run_mr_blocks<MultiplyAdd, kIndices % kMostMr + 1, kIndices / kMostMr + 1>...};
}

// Cuts the rows into MR blocks of nearly equal size, since a small one waits for its additions.
template <class MultiplyAdd>
void run_panel(PanelWork& work, std::int64_t rows, std::int64_t vectors) {
  static constexpr std::array kByShape = by_shape<MultiplyAdd>(std::make_integer_sequence<int, kMostMr * kNrVectors>());
  const auto* const by_mr = &kByShape[(vectors - 1) * kMostMr];
  const std::int64_t blocks = index::ceil_div<std::int64_t>(rows, kMostMr);
  const std::int64_t mr = rows / blocks, larger = rows % blocks;
  if (larger > 0) by_mr[mr](work, larger);
  by_mr[mr - 1](work, blocks - larger);
}

// Where a K block of B begins in some column.
const float* corner_of(const MatmulPlan& plan, const Matrix& b, std::int64_t k, std::int64_t column) {
  if (plan.panel_stride == 0) return b.at(k, column);
  return b.at(k, column % kPanelChannels) + column / kPanelChannels * plan.panel_stride;
}

Panel panel_of_b(const MatmulPlan& plan, const Matrix& b, Range ks, Range columns, float* scratch) {
  const float* const first = corner_of(plan, b, ks.begin, columns.begin);
  if (plan.panel_stride != 0) return {first, b.row_stride, plan.panel_stride};
  const std::int64_t width = index::round_up<std::int64_t>(columns.size(), kLanes);
  if (b.column_stride == 1 && b.row_stride == width && columns.size() == width) return {first, width, kPanelChannels};
  if (b.column_stride == 1) {
    pack_neighbours(StridedRows{first, b.row_stride}, ks.size(), columns.size(), StridedOutputRows{scratch, width},
                    width);
  } else {
    for (std::int64_t lane = 0; lane < width; lane += kLanes) {
      const LaneRows lanes = LaneRows::of(StridedRows{first, b.column_stride}, lane, columns.size());
      const StridedOutputRows panel{scratch + lane, width};
      b.row_stride == 1 ? lanes.pack(0, ks.size(), panel) : lanes.pack_strided(0, b.row_stride, ks.size(), panel);
    }
  }
  return {scratch, width, kPanelChannels};
}

Upcoming upcoming_of(const MatmulPlan& plan, const float* first) {
  constexpr std::int64_t kLines = index::ceil_div<std::int64_t>(kNr, kSquare);
  const Matrix& b = plan.b;
  if (b.column_stride != 1) return {first, b.column_stride, kSquare, kSquare * b.column_stride, kLines};
  return {first, b.row_stride, kSquare * b.row_stride, plan.panel_stride != 0 ? plan.panel_stride : kSquare, kLines};
}

// Adding +0.0 to the bias, or in its place, also turns a fused sum of -0.0 into +0.0.
void pad_bias(const float* bias, Range columns, float* padded) {
  for (std::int64_t at = 0; at < columns.size(); at += kLanes) {
    const std::int64_t lanes = std::min<std::int64_t>(columns.size() - at, kLanes);
    store(padded + at, bias != nullptr ? add(load_first(bias + columns.begin + at, lanes), 0.0F) : Floats{});
  }
}

void aim_at_chain(const LaidChain& chain, std::int64_t row, std::int64_t column, PanelWork& work) {
  work.row = row;
  work.column = column;
  if (chain.suits_registers()) work.links = chain.steps();
  if (const LaidChain::Step* const step = chain.streamed()) work.streamed = {step->operand + column, step->row_stride};
}

}  // namespace

void matmul_tiles(const MatmulPlan& plan, std::int64_t task, float* scratch) {
  const Range tiles = plan.tiles.take(task);
  const Range rows = plan.rows.take(task);
  const Range batches = plan.batches.take(task);
  for (std::int64_t batch = batches.begin; batch < batches.end; ++batch) {
    const Matrix b = plan.b_of(batch);
    float* const output = plan.output + (batch * plan.m + rows.begin) * plan.n;
    for (Range ks{0, 0}; ks.end < plan.k;) {
      ks = {ks.end, std::min(plan.k, ks.end + plan.k_block)};
      const StridedRows a = rows_of_a(plan, plan.a_of(batch), rows, ks, scratch);
      for (std::int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
        const Range columns = index::tile_of<std::int64_t>(plan.n, kNr, tile);
        const std::int64_t vectors = index::ceil_div<std::int64_t>(columns.size(), kLanes);
        const float* const next = tile + 1 < tiles.end ? corner_of(plan, b, ks.begin, columns.end)
                                  : ks.end < plan.k    ? corner_of(plan, b, ks.end, tiles.begin * kNr)
                                  : batch + 1 < batches.end
                                      ? corner_of(plan, plan.b_of(batch + 1), 0, tiles.begin * kNr)
                                      : nullptr;
        float bias[kNr];
        if (ks.end == plan.k) pad_bias(plan.bias, columns, bias);
        PanelWork work{.a = a,
                       .b = panel_of_b(plan, b, ks, columns, scratch + plan.packed_a_floats()),
                       .c = {output + columns.begin, plan.n},
                       .depth = ks.size(),
                       .last_lanes = columns.size() - (vectors - 1) * kLanes,
                       .resumed = ks.begin > 0,
                       .bias = ks.end == plan.k ? bias : nullptr,
                       .upcoming = next != nullptr ? upcoming_of(plan, next) : Upcoming{}};
        const LaidChain* const chain = ks.end == plan.k ? plan.chain : nullptr;
        const Range all_rows{batch * plan.m + rows.begin, batch * plan.m + rows.end};
        if (chain != nullptr) aim_at_chain(*chain, all_rows.begin, columns.begin, work);
        with_multiply_add(plan.fused, plan.shares_broadcasts,
                          [&]<class MultiplyAdd>(MultiplyAdd) { run_panel<MultiplyAdd>(work, rows.size(), vectors); });
        if (chain != nullptr && !chain->suits_registers()) {
          float* const corner = output + columns.begin;
          run_tile(*chain, {{corner, plan.n}, {corner, plan.n}, 0, all_rows, columns});
        }
      }
    }
  }
}

SAMEBITS_TARGET_END
