// A lane is one output, which adds its products by ascending k from +0.0, and then the bias, as the reference does.
// Between K blocks the sums wait in the output.

#include "fast/matmul/kernels/mr_blocks.hpp"

#include <array>
#include <utility>

#include "fast/blocks/micro_kernel.hpp"
#include "fast/chain/kernels/registers.hpp"

SAMEBITS_TARGET_BEGIN

namespace {

constexpr int kMostMr = MatmulPlan::kMostMr;
// Unless broadcasts are shared, these rows load their factor for each product. With all six, loads would be the limit.
constexpr int kRowsFromMemory = kLanes == 16 ? 4 : kMostMr;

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

enum class Direction { down, across };

// Takes `count` blocks of kMr rows off the work.
template <class MultiplyAdd, int kMr, int kVectors>
[[gnu::noinline]] void run_mr_blocks(PanelWork& work, std::int64_t count, Direction direction) {
  using Kernel = MicroKernel<kMr, kVectors, MultiplyAdd>;
  const std::int64_t last_lanes = work.columns - (kVectors - 1) * kLanes;
  const std::int64_t c_ahead = direction == Direction::down ? kMr * work.c.stride : kTileColumns;
  for (; count > 0; --count) {
    Kernel kernel;
    kernel.clear();
    if (work.resumed) {
      Kernel::for_each([&](int row, int vector) SAMEBITS_INLINED {
        const float* const at = work.c[row] + vector * kLanes;
        kernel.sums[row][vector] = vector + 1 < kVectors ? load(at) : load_first(at, last_lanes);
      });
    }
    SAMEBITS_UNROLL for (int row = 0; row < kMr; ++row) {
      for (int line = 0; line < Kernel::kNr; line += kCacheLineFloats) prefetch(work.c[row], c_ahead + line);
    }
    for (int row = 0; work.streamed.first != nullptr && row < kMr; ++row) {
      for (int line = 0; line < Kernel::kNr; line += kCacheLineFloats)
        prefetch(work.streamed[work.row + row], kMr * work.streamed.stride + line);
    }
    for (std::int64_t k = 0; work.fetches_a && k < work.depth; k += kCacheLineFloats) {
      SAMEBITS_UNROLL for (int row = 0; row < kMr; ++row) prefetch(work.a[row], kMr * work.a.stride + k);
    }

    const float* rows[kMr];
    SAMEBITS_UNROLL for (int row = 0; row < kMr; ++row) rows[row] = work.a[row];
    Panel b = *work.b;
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
    if (work.row_bias != nullptr) {
      Kernel::for_each([&](int row, int vector) SAMEBITS_INLINED {
        kernel.sums[row][vector] = add(kernel.sums[row][vector], work.row_bias[work.row + row]);
      });
    }
    if (work.bias != nullptr) finish_sums(kernel, work.bias, work.links, work.row, work.column, last_lanes);
    Kernel::for_each([&](int row, int vector) SAMEBITS_INLINED {
      float* const at = c[row] + vector * kLanes;
      vector + 1 < kVectors ? store(at, kernel.sums[row][vector])
                            : store_first(at, kernel.sums[row][vector], last_lanes);
    });
    if (direction == Direction::down) {
      work.a.first = work.a[kMr];
      work.c.first = c[kMr];
      work.row += kMr;
    } else {
      work.fetches_a = false;
      ++work.b;
      work.c.first += kTileColumns;
      work.bias += kTileColumns;
    }
  }
}

template <class MultiplyAdd, int... kIndices>
constexpr auto by_shape(std::integer_sequence<int, kIndices...> /*unused*/) {
  return std::array{&run_mr_blocks<MultiplyAdd, kIndices % kMostMr + 1, kIndices / kMostMr + 1>...};
}

void run_blocks(const MatmulPlan& plan, PanelWork& work, std::int64_t mr, std::int64_t count, Direction direction) {
  with_multiply_add(plan.fused, plan.shares_broadcasts, [&]<class MultiplyAdd>(MultiplyAdd) {
    static constexpr std::array kByShape =
        by_shape<MultiplyAdd>(std::make_integer_sequence<int, kMostMr * kTileColumns / kLanes>());
    kByShape[(work.columns - 1) / kLanes * kMostMr + mr - 1](work, count, direction);
  });
}

}  // namespace

// The MR blocks are of nearly equal size, since a small one waits for its additions.
void run_down(const MatmulPlan& plan, PanelWork& work, std::int64_t rows) {
  const EvenBlocks blocks(rows, kMostMr);
  if (blocks.larger > 0) run_blocks(plan, work, blocks.size + 1, blocks.larger, Direction::down);
  run_blocks(plan, work, blocks.size, blocks.others, Direction::down);
}

void run_across(const MatmulPlan& plan, PanelWork& work, std::int64_t rows, std::int64_t panels) {
  run_blocks(plan, work, rows, panels, Direction::across);
}

SAMEBITS_TARGET_END
