// A product of so few rows that packing B would take longer than using it. The rows are the micro-kernel's MR, a lane
// is an output, and B is read once where it lies. Each sum adds its products by ascending k from +0.0 and then the
// bias, as the reference does.

#include <algorithm>
#include <array>

#include "fast/blocks/micro_kernel.hpp"
#include "fast/matmul/kernels/rows_of_a.hpp"

SAMEBITS_TARGET_BEGIN

using namespace matmul;

namespace {

// What a task does of one matrix of a batch.
struct Product {
  StridedRows a;
  Matrix b;
  std::int64_t n;
  std::int64_t k;
  Range columns;
  const float* bias;
  float* output;
  bool is_transposed;
  std::int64_t k_ahead;
};

// One column of A, and the row of B that it meets.
struct OneK {
  StridedRows column;
  Floats row;

  SAMEBITS_INLINE SharedFactor a(int at, int /*vector*/) const { return {column[at], false}; }
  SAMEBITS_INLINE Floats b(int /*vector*/) const { return row; }
};

// Adding +0.0 first turns a fused sum of -0.0 into +0.0.
template <int kRows, class Kernel>
SAMEBITS_INLINE void write_outputs(const Product& product, std::int64_t column, const Kernel& kernel) {
  SAMEBITS_UNROLL for (int row = 0; row < kRows; ++row) {
    Floats sums = add(kernel.sums[row][0], 0.0F);
    if (product.bias != nullptr) {
      sums = add(sums, product.is_transposed ? broadcast(product.bias[row]) : load(product.bias + column));
    }
    sums = canonical(sums);
    if (kRows > 1 && product.is_transposed) {
      for (int lane = 0; lane < kLanes; ++lane) product.output[(column + lane) * kRows + row] = sums[lane];
    } else {
      store(product.output + row * product.n + column, sums);
    }
  }
}

// Adds the products of four k, less the first `skipped`. The rows of A and the lanes' columns of B begin at the first.
template <class Kernel, class Columns>
SAMEBITS_INLINE void add_four(const StridedRows a, const Columns& columns, std::int64_t offset, std::int64_t skipped,
                              Kernel& kernel) {
  Floats rows[4];
  load_four_columns(columns, offset, rows);
  SAMEBITS_UNROLL for (int i = 0; i < 4; ++i) {
    if (i >= skipped) kernel.step(OneK{{a.first + offset + i, a.stride}, rows[i]});
  }
}

// A vector's columns of B. Each four share one pointer, since there are too few registers for all.
struct Columns {
  SAMEBITS_INLINE Columns(const float* first, std::int64_t pitch)
      : offsets{0, pitch, 2 * pitch, offset_barrier(3 * pitch)} {
    SAMEBITS_UNROLL for (int four = 0; four < kQuads; ++four) fours[four] = pointer_barrier(first + 4 * four * pitch);
  }

  SAMEBITS_INLINE const float* operator[](int lane) const { return fours[lane / 4] + offsets[lane % 4]; }

  std::int64_t offsets[4];
  const float* fours[kQuads];
};

// Adds the products of a cache line of each column, and asks for the lines of `upcoming`. Into the first-level cache,
// that would halve the speed from memory (Zen 4).
template <class Kernel>
SAMEBITS_INLINE void add_line(const StridedRows a, const Columns& columns, const Columns& upcoming, Kernel& kernel) {
  if constexpr (kLanes == kCacheLineFloats) {
    Floats rows[kLanes];
    load_columns<kLanes>(columns, 0, rows);
    SAMEBITS_UNROLL for (int k = 0; k < kLanes; ++k) {
      prefetch<Cache::l2>(upcoming[k], 0);
      kernel.step(OneK{{a.first + k, a.stride}, rows[k]});
    }
  } else {
    SAMEBITS_UNROLL for (int i = 0; i < kCacheLineFloats; i += 4) {
      SAMEBITS_UNROLL for (int lane = i / 4; lane < kLanes; lane += 4) prefetch<Cache::l2>(upcoming[lane], 0);
      add_four(a, columns, i, 0, kernel);
    }
  }
}

// B's columns are contiguous, as a linear layer's weights are, so they are transposed in registers.
template <class MultiplyAdd, int kRows>
[[gnu::noinline]] void multiply_by_columns(const Product product, float* /*scratch*/) {
  constexpr int kVectors = std::min<int>(kPanelChannels / kLanes, 2);
  constexpr std::int64_t kNr = kVectors * kLanes;
  const std::int64_t pitch = product.b.column_stride;
  for (std::int64_t next = product.columns.begin; next < product.columns.end; next += kNr) {
    const std::int64_t column = index::stepped_back(product.columns.end, kNr, next);
    const float* first = product.b.at(0, column);
    MicroKernel<kRows, 1, MultiplyAdd> kernels[kVectors] = {};
    std::int64_t k = 0;
    // A line at a time: columns that are a power of two apart share a cache set, which holds only eight.
    for (; k + kCacheLineFloats <= product.k; k += kCacheLineFloats) {
      const std::int64_t ahead = product.k_ahead + (k + product.k_ahead < product.k ? 0 : kNr * pitch - product.k);
      SAMEBITS_UNROLL for (int v = 0; v < kVectors; ++v) {
        const float* const lines = first + v * kLanes * pitch + k;
        const Columns columns(lines, pitch), upcoming(address_past(lines, ahead), pitch);
        add_line({pointer_barrier(product.a.first + k), product.a.stride}, columns, upcoming, kernels[v]);
      }
    }
    for (; k < product.k; k += 4) {
      const std::int64_t back = index::stepped_back<std::int64_t>(product.k, 4, k);
      SAMEBITS_UNROLL for (int v = 0; v < kVectors; ++v) {
        add_four(product.a, StridedRows{first + v * kLanes * pitch, pitch}, back, k - back, kernels[v]);
      }
    }
    SAMEBITS_UNROLL for (int v = 0; v < kVectors; ++v) write_outputs<kRows>(product, column + v * kLanes, kernels[v]);
  }
}

// Adds a K block of kDepth to all of a task's sums.
template <class MultiplyAdd, int kRows, int kDepth>
SAMEBITS_INLINE void add_k_block(const Product& product, std::int64_t first_k, float* sums) {
  const std::int64_t pitch = product.b.row_stride;
  const Range columns = product.columns;
  const std::int64_t along = std::min(columns.size(), 16 * kCacheLineFloats);
  Floats a[kDepth][kRows];
  SAMEBITS_UNROLL for (int k = 0; k < kDepth; ++k) {
    SAMEBITS_UNROLL for (int row = 0; row < kRows; ++row) a[k][row] = broadcast(product.a[row][first_k + k]);
  }
  for (std::int64_t next = columns.begin; next < columns.end; next += kLanes, sums += kRows * kLanes) {
    const float* first =
        product.b.data + first_k * pitch + index::stepped_back<std::int64_t>(columns.end, kLanes, next);
    // Each line is asked for once, a little way along its row or, from the row's end, in the next K block.
    const std::int64_t ahead = along + (next + along < columns.end ? 0 : kDepth * pitch - columns.size());
    constexpr int kVectorsInLine = kCacheLineFloats / kLanes;
    SAMEBITS_UNROLL for (int k = 0; k < kDepth; k += kVectorsInLine) {
      prefetch(first, (k + next / kLanes % kVectorsInLine) * pitch + ahead);
    }
    MicroKernel<kRows, 1, MultiplyAdd> kernel;
    kernel.load_from(StridedRows{sums, kLanes});
    SAMEBITS_UNROLL for (int k = 0; k < kDepth; ++k) {
      const Floats b = load(first + k * pitch);
      kernel.step(RegisterOperands{a[k], &b});
    }
    kernel.store_to(StridedOutputRows{sums, kLanes});
  }
}

// B's rows are contiguous, so all of a task's sums move along together.
template <class MultiplyAdd, int kRows>
[[gnu::noinline]] void multiply_by_rows(const Product product, float* sums) {
  const Range columns = product.columns;
  std::fill_n(sums, kRows * index::round_up<std::int64_t>(columns.size(), kLanes), 0.0F);
  std::int64_t k = 0;
  constexpr int kDepth = kRows * 8 <= kVectorRegisters / 2 ? 8 : 4;
  for (; k + kDepth <= product.k; k += kDepth) add_k_block<MultiplyAdd, kRows, kDepth>(product, k, sums);
  for (; k < product.k; ++k) add_k_block<MultiplyAdd, kRows, 1>(product, k, sums);
  for (std::int64_t next = columns.begin; next < columns.end; next += kLanes, sums += kRows * kLanes) {
    MicroKernel<kRows, 1, MultiplyAdd> kernel;
    kernel.load_from(StridedRows{sums, kLanes});
    write_outputs<kRows>(product, index::stepped_back<std::int64_t>(columns.end, kLanes, next), kernel);
  }
}

}  // namespace

void matmul_few_rows(const MatmulPlan& plan, std::int64_t task, float* scratch) {
  const Range columns = plan.columns_of_panels(plan.tiles.take(task));
  const Range batches = plan.batches.take(task);
  with_multiply_add(plan.fused, [&]<class Add>(Add) {
    static constexpr std::array kByColumns{&multiply_by_columns<Add, 1>, &multiply_by_columns<Add, 2>,
                                           &multiply_by_columns<Add, 3>, &multiply_by_columns<Add, 4>};
    static constexpr std::array kByRows{&multiply_by_rows<Add, 1>, &multiply_by_rows<Add, 2>, &multiply_by_rows<Add, 3>,
                                        &multiply_by_rows<Add, 4>};
    static_assert(kByRows.size() == MatmulPlan::kFewRows);
    for (std::int64_t batch = batches.begin; batch < batches.end; ++batch) {
      const Product product{rows_of_a(plan, plan.a_of(batch), {0, plan.m}, {0, plan.k}, scratch),
                            plan.b_of(batch),
                            plan.n,
                            plan.k,
                            columns,
                            plan.bias,
                            plan.output + batch * plan.m * plan.n,
                            plan.is_transposed,
                            std::min(plan.most_k_ahead, plan.k)};
      (plan.b.row_stride == 1 ? kByColumns : kByRows)[plan.m - 1](product, scratch + plan.packed_a_floats());
    }
  });
}

SAMEBITS_TARGET_END
