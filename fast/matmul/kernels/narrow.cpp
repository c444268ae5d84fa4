// A product of few columns. The sums of some rows fit in registers, and wait for nothing but their additions, so
// neither operand is packed. Each sum adds its products by ascending k from +0.0 and then the bias, as the reference
// does.

#include <array>
#include <utility>

#include "fast/blocks/micro_kernel.hpp"
#include "fast/matmul/plan.hpp"

SAMEBITS_TARGET_BEGIN

using namespace matmul;

namespace {

// A task's rows in one tile.
struct Strip {
  Matrix a;
  Matrix b;
  Range columns;
  float* output;            // Of the first row.
  const float* output_end;  // Up to here, a row may be written with lanes to spare, since the next overwrites them.
};

struct OneK {
  const float* column;
  std::int64_t row_stride;
  const Floats* row;

  SAMEBITS_INLINE Floats a(int at, int /*vector*/) const { return broadcast(column[at * row_stride]); }
  SAMEBITS_INLINE Floats b(int vector) const { return row[vector]; }
};

// The rows from `begin` to `end`, kRows at a time. Adding +0.0 to the bias turns a fused sum of -0.0 into +0.0.
template <class MultiplyAdd, int kRows, int kVectors>
[[gnu::noinline]] void multiply_rows(const MatmulPlan& plan, const Strip& strip, std::int64_t begin, std::int64_t end) {
  constexpr std::int64_t kRowsAhead = 64;
  const std::int64_t a_rows = strip.a.row_stride, a_step = strip.a.column_stride, b_step = strip.b.row_stride;
  const bool fetches_a = a_step == 1 && end - begin > kRows;
  const std::int64_t depth = plan.k, pitch = plan.n, first = strip.columns.begin, width = strip.columns.end - first;
  const bool is_transposed = plan.is_transposed;
  const auto lanes = [&](int vector) { return vector + 1 < kVectors ? kLanes : width - vector * kLanes; };
  Floats biases[kVectors] = {};
  for (int vector = 0; vector < kVectors && plan.bias != nullptr && !is_transposed; ++vector) {
    biases[vector] = add(load_first(plan.bias + first + vector * kLanes, lanes(vector)), 0.0F);
  }
  for (; begin < end; begin += kRows) {
    const float *const a = strip.a.data + begin * a_rows, *const b = strip.b.at(0, first);
    MicroKernel<kRows, kVectors, MultiplyAdd> kernel;
    kernel.clear();
    for (std::int64_t k = 0; k < depth; ++k) {
      Floats row[kVectors];
      SAMEBITS_UNROLL for (int vector = 0; vector < kVectors; ++vector) {
        row[vector] = load_first(b + k * b_step + vector * kLanes, lanes(vector));
      }
      // The core foresees neither short rows of A nor, if they are read only once, those of B.
      fetches_a ? prefetch(a, 2 * kRows * a_rows + k * kRows) : prefetch(b, (k + kRowsAhead) * b_step);
      kernel.step(OneK{a + k * a_step, a_rows, row});
    }
    float* const output = strip.output + begin * pitch;
    const bool has_room = strip.output_end - output >= kRows * pitch + kLanes;
    kernel.for_each([&](int row, int vector) SAMEBITS_INLINED {
      const std::int64_t column = first + vector * kLanes;
      if (is_transposed) {
        const float bias = plan.bias != nullptr ? add(plan.bias[row], 0.0F) : 0.0F;
        float sums[kLanes];
        store(sums, canonical(add(kernel.sums[row][vector], bias)));
        for (int lane = 0; lane < lanes(vector); ++lane) output[(column + lane) * kRows + row] = sums[lane];
        return;
      }
      const Floats sums = canonical(add(kernel.sums[row][vector], biases[vector]));
      has_room ? store(output + row * pitch + column, sums)
               : store_first(output + row * pitch + column, sums, lanes(vector));
    });
  }
}

template <class MultiplyAdd, int kVectors, int... kIndices>
constexpr auto by_rows(std::integer_sequence<int, kIndices...> /*unused*/) {
  return std::array{&multiply_rows<MultiplyAdd, kIndices + 1, kVectors>...};
}

template <class MultiplyAdd, int kVectors, int kMostRows>
SAMEBITS_INLINE void multiply_strip(const MatmulPlan& plan, const Strip& strip, std::int64_t rows) {
  static constexpr std::array kByRows = by_rows<MultiplyAdd, kVectors>(std::make_integer_sequence<int, kMostRows>());
  const std::int64_t whole = rows - rows % kMostRows;
  if (whole > 0) kByRows.back()(plan, strip, 0, whole);
  if (whole < rows) kByRows[rows - whole - 1](plan, strip, whole, rows);
}

}  // namespace

void matmul_narrow(const MatmulPlan& plan, std::int64_t task, float* /*scratch*/) {
  const Range tiles = plan.tiles.take(task);
  const Range rows = plan.rows.take(task);
  const Range batches = plan.batches.take(task);
  const std::int64_t width = plan.narrow_width(kLanes);
  with_multiply_add(plan.fused, [&]<class Add>(Add) {
    for (std::int64_t batch = batches.begin; batch < batches.end; ++batch) {
      const Matrix a = plan.a_of(batch);
      float* const output = plan.output + (batch * plan.m + rows.begin) * plan.n;
      for (std::int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
        const Strip strip{{a.at(rows.begin, 0), a.row_stride, a.column_stride},
                          plan.b_of(batch),
                          index::tile_of(plan.n, width, tile),
                          output,
                          output + (plan.n <= width ? rows.size() * plan.n : 0)};
        if (strip.columns.size() > kLanes) {
          multiply_strip<Add, 2, MatmulPlan::kMostMr>(plan, strip, rows.size());
        } else {
          multiply_strip<Add, 1, MatmulPlan::kMostNarrowRows>(plan, strip, rows.size());
        }
      }
    }
  });
}

SAMEBITS_TARGET_END
