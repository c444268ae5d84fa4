// A product of few rows and few columns. The sums of one vector of columns fit in registers, and it waits for nothing
// but their additions, so neither operand is packed. Each sum adds its products by ascending k from +0.0 and then the
// bias, as the reference does.

#include <array>
#include <utility>

#include "fast/blocks/micro_kernel.hpp"
#include "fast/matmul/plan.hpp"

SAMEBITS_TARGET_BEGIN

using namespace matmul;

namespace {

struct OneK {
  const float* column;
  std::int64_t row_stride;
  Floats row;

  SAMEBITS_INLINE Floats a(int at, int /*vector*/) const { return broadcast(column[at * row_stride]); }
  SAMEBITS_INLINE Floats b(int /*vector*/) const { return row; }
};

// One vector of columns. Adding +0.0 first turns a fused sum of -0.0 into +0.0.
template <class MultiplyAdd, int kRows>
[[gnu::noinline]] void multiply_columns(const MatmulPlan& plan, std::int64_t batch, Range columns) {
  const Matrix a = plan.a_of(batch), b = plan.b_of(batch);
  MicroKernel<kRows, 1, MultiplyAdd> kernel;
  kernel.clear();
  for (std::int64_t k = 0; k < plan.k; ++k) {
    kernel.step(OneK{a.at(0, k), a.row_stride, load_first(b.at(k, columns.begin), columns.size())});
  }
  float* const output = plan.output + batch * kRows * plan.n;
  SAMEBITS_UNROLL for (int row = 0; row < kRows; ++row) {
    Floats sums = add(kernel.sums[row][0], 0.0F);
    if (plan.bias != nullptr) {
      sums = add(
          sums, plan.is_transposed ? broadcast(plan.bias[row]) : load_first(plan.bias + columns.begin, columns.size()));
    }
    sums = canonical(sums);
    if (kRows > 1 && plan.is_transposed) {
      for (int lane = 0; lane < columns.size(); ++lane) output[(columns.begin + lane) * kRows + row] = sums[lane];
    } else {
      store_first(output + row * plan.n + columns.begin, sums, columns.size());
    }
  }
}

template <class MultiplyAdd, int... kIndices>
constexpr auto by_rows(std::integer_sequence<int, kIndices...> /*unused*/) {
  return std::array{&multiply_columns<MultiplyAdd, kIndices + 1>...};
}

}  // namespace

void matmul_narrow(const MatmulPlan& plan, std::int64_t task, float* /*scratch*/) {
  const Range tiles = plan.tiles.take(task);
  const Range batches = plan.batches.take(task);
  with_multiply_add(plan.fused, [&]<class Add>(Add) {
    static constexpr std::array kByRows = by_rows<Add>(std::make_integer_sequence<int, MatmulPlan::kMostNarrowRows>());
    for (std::int64_t batch = batches.begin; batch < batches.end; ++batch) {
      for (std::int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
        kByRows[plan.m - 1](plan, batch, index::tile_of<std::int64_t>(plan.n, plan.narrow_width(kLanes), tile));
      }
    }
  });
}

SAMEBITS_TARGET_END
