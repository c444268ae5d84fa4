// A product of so few k that writing the output is nearly all of the work. A row's factors stay in registers while it
// passes along B. Each sum adds its products by ascending k from +0.0 and then the bias, as the reference does.

#include <array>

#include "fast/blocks/copy.hpp"
#include "fast/blocks/micro_kernel.hpp"
#include "fast/matmul/plan.hpp"

SAMEBITS_TARGET_BEGIN

using namespace matmul;

namespace {

// A task's part of one matrix of a batch.
struct Part {
  Matrix a;
  StridedRows b;
  StridedOutputRows output;
  std::int64_t rows;
  std::int64_t columns;
  const float* bias;      // For each column. It may be null,
  const float* row_bias;  // and so may this.
};

// Adding +0.0 to the bias, or in its place, turns a fused sum of -0.0 into +0.0.
template <class MultiplyAdd, int kDepth>
[[gnu::noinline]] void multiply_rows(const Part part) {
  for (std::int64_t row = 0; row < part.rows; ++row) {
    Floats a[kDepth];
    SAMEBITS_UNROLL for (int k = 0; k < kDepth; ++k) a[k] = broadcast(*part.a.at(row, k));
    const Floats row_bias = broadcast(part.row_bias != nullptr ? add(part.row_bias[row], 0.0F) : 0.0F);
    float* const output = part.output[row];
    const auto put = [&](std::int64_t column, bool has_bias) SAMEBITS_INLINED {
      MicroKernel<1, 1, MultiplyAdd> kernel;
      kernel.clear();
      SAMEBITS_UNROLL for (int k = 0; k < kDepth; ++k) {
        const Floats b = load(part.b[k] + column);
        kernel.step(RegisterOperands{a + k, &b});
      }
      const Floats sums = add(kernel.sums[0][0], row_bias);
      store(output + column, canonical(has_bias ? add(sums, load(part.bias + column)) : sums));
    };
    const auto put_all = [&](bool has_bias) SAMEBITS_INLINED {
      const std::int64_t last = part.columns - kLanes;
      for (std::int64_t column = 0; column < last; column += kLanes) put(column, has_bias);
      put(last, has_bias);
    };
    part.bias != nullptr ? put_all(true) : put_all(false);
  }
}

}  // namespace

void matmul_few_terms(const MatmulPlan& plan, std::int64_t task, float* scratch) {
  const Range columns = plan.columns_of_panels(plan.tiles.take(task));
  const Range rows = plan.rows.take(task);
  const Range batches = plan.batches.take(task);
  with_multiply_add(plan.fused, [&]<class Add>(Add) {
    static constexpr std::array kByDepth{&multiply_rows<Add, 1>, &multiply_rows<Add, 2>, &multiply_rows<Add, 3>,
                                         &multiply_rows<Add, 4>};
    static_assert(kByDepth.size() == MatmulPlan::kFewTerms);
    for (std::int64_t batch = batches.begin; batch < batches.end; ++batch) {
      const Matrix a = plan.a_of(batch), b = plan.b_of(batch);
      StridedRows b_rows{b.at(0, columns.begin), b.row_stride};
      if (b.column_stride != 1) {
        for (std::int64_t k = 0; k < plan.k; ++k) {
          copy_strided(b_rows[k], b.column_stride, scratch + k * columns.size(), columns.size());
        }
        b_rows = {scratch, columns.size()};
      }
      const std::int64_t first_row = batch * plan.m + rows.begin;
      kByDepth[plan.k - 1]({{a.at(rows.begin, 0), a.row_stride, a.column_stride},
                            b_rows,
                            {plan.output + first_row * plan.n + columns.begin, plan.n},
                            rows.size(),
                            columns.size(),
                            plan.bias != nullptr ? plan.bias + columns.begin : nullptr,
                            plan.row_bias.from(first_row)});
    }
  });
}

SAMEBITS_TARGET_END
