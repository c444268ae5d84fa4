#pragma once

#include <cstdint>
#include <string>

#include "fast/matmul/weights.hpp"
#include "fast/runtime/call.hpp"
#include "fast/runtime/cut.hpp"
#include "fast/runtime/loop_nest.hpp"
#include "fast/simd/cache.hpp"

namespace samebits::fast {
class LaidChain;
}  // namespace samebits::fast

// Matrix products, in the words of a GEMM: C = A * B, with A of M x K and B of K x N.
namespace samebits::fast::matmul {

using Range = index::Interval<std::int64_t>;

struct Matrix {
  const float* data;
  std::int64_t row_stride;
  std::int64_t column_stride;

  const float* at(std::int64_t row, std::int64_t column) const {
    return data + (row * row_stride + column * column_stride);
  }
  Matrix transposed() const { return {data, column_stride, row_stride}; }
};

// The right operand.
struct Right {
  // A view of one axis is a column. The view must outlive the result.
  static Right of(const ConstView& view);
  static Right of(const WeightMatrix& weights);

  // Of one matrix that is not packed.
  Right transposed() const { return {matrix.transposed(), columns, rows}; }

  Matrix matrix;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t panel_stride = 0;       // If not 0, `matrix` is the first of the packed panels, which lie so far apart.
  const ConstView* batches = nullptr;  // The view, if it has axes before the matrix.
};

// A bias for each row of the result. It begins again after `period` rows, which are whole matrices.
struct RowBias {
  const float* values = nullptr;
  std::int64_t period = 1;

  const float* from(std::int64_t row) const { return values != nullptr ? values + row % period : nullptr; }
};

// The micro-kernel's NR on a target. With an MR of 6, three quarters of the registers hold sums.
constexpr std::int64_t nr_of(const Target& target) { return target.lanes * target.registers / 8; }

// Plans and runs a product of checked operands. `left` of one axis is a row. `bias` is for each column, or null.
// A `chain` has the rows of all batches in one plane, and needs at least one k.
void run(const Call& call, const ConstView& left, const Right& right, const float* bias, float* output,
         const LaidChain* chain = nullptr);

// The same with a bias for each row. No extent is 0.
void run_with_row_bias(const Call& call, const ConstView& left, const Right& right, RowBias bias, float* output);

}  // namespace samebits::fast::matmul

namespace samebits::fast {

// A task is a piece of each cut.
struct MatmulPlan {
  // For `matmul_few_rows`, which also needs this many k and a whole panel.
  static constexpr std::int64_t kFewRows = 4;
  static constexpr std::int64_t kFewTerms = 4;  // For `matmul_few_terms`, which also needs a whole panel.
  static constexpr std::int64_t kMostNarrowRows = 8;
  static constexpr std::int64_t kMostMr = 6;
  static constexpr std::int64_t kMostShallowColumns = 1024;  // Of a task.

  MatmulPlan() {}  // Not defaulted, so that the loops are never cleared.

  matmul::Matrix a;
  matmul::Matrix b;
  std::int64_t panel_stride;
  LoopNest a_batches;
  LoopNest b_batches;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  const float* bias = nullptr;
  matmul::RowBias row_bias;  // For the kernels that never transpose the product.
  float* output;
  const LaidChain* chain = nullptr;  // For `matmul_tiles`, which takes each finished tile through it.
  Fused fused;
  bool shares_broadcasts;
  // How far `matmul_few_rows` prefetches along a column. From the end of one it goes on in the next that its lane
  // takes.
  std::int64_t most_k_ahead;
  // A product of few columns runs as its transpose. The output is then N x M, and the bias is for each row.
  bool is_transposed = false;

  Cut batches;
  Cut rows;
  Cut tiles;  // Of NR columns; for few rows or terms, of a panel; and for a narrow product, of a vector or two.
  std::int64_t k_block;

  // The last panel also takes the columns after it.
  matmul::Range columns_of_panels(matmul::Range panels) const {
    return {panels.begin * kPanelChannels, panels.end == tiles.count ? n : panels.end * kPanelChannels};
  }

  // A narrow product takes columns that do not lie side by side one at a time.
  std::int64_t narrow_width(std::int64_t lanes) const {
    return b.column_stride != 1 ? 1 : m <= kMostMr ? 2 * lanes : lanes;
  }

  // Scratch begins with a K block of A, if its rows are not contiguous.
  bool packs_a() const { return a.column_stride != 1; }
  std::int64_t packed_a_floats() const { return packs_a() ? rows.largest() * packed_a_pitch() : 0; }
  // An odd number of lines, so that the rows spread over the cache's sets.
  std::int64_t packed_a_pitch() const { return index::round_up(k_block, 2 * kCacheLineFloats) + kCacheLineFloats; }

  matmul::Matrix a_of(std::int64_t batch) const {
    return {a.data + a_batches.offset_at(batch), a.row_stride, a.column_stride};
  }
  matmul::Matrix b_of(std::int64_t batch) const {
    return {b.data + b_batches.offset_at(batch), b.row_stride, b.column_stride};
  }
};

std::string describe(const MatmulPlan& plan);

#define SAMEBITS_KERNEL SAMEBITS_DECLARE_KERNEL
#include "fast/matmul/kernels.inc"
#undef SAMEBITS_KERNEL

// A product inside a task of another kernel. It runs on that task's thread and scratch.
class SerialProduct {
 public:
  explicit SerialProduct(const Call& call);

  // For products whose `a` has contiguous rows, and whose results have at most this many columns.
  std::int64_t scratch_floats(std::int64_t columns) const;
  // `output` is a contiguous `rows` x `b.columns`. No extent is 0.
  void operator()(const matmul::Matrix& a, std::int64_t rows, const matmul::Right& b, float* output,
                  float* scratch) const;

 private:
  KernelFunction<MatmulPlan> tiles_, few_rows_;
  std::int64_t nr_, most_depth_, most_k_ahead_;
  Fused fused_;
  bool shares_broadcasts_;
};

}  // namespace samebits::fast
