#pragma once

// The micro-kernel reads A along its rows. If they are not contiguous, a block is packed, which only moves words.

#include "fast/blocks/transpose.hpp"
#include "fast/matmul/plan.hpp"

SAMEBITS_TARGET_BEGIN

inline StridedRows rows_of_a(const MatmulPlan& plan, const matmul::Matrix& a, matmul::Range rows, matmul::Range ks,
                             float* scratch) {
  const float* const first = a.at(rows.begin, ks.begin);
  if (!plan.packs_a()) return {first, a.row_stride};
  const StridedOutputRows packed{scratch, plan.packed_a_pitch()};
  if (a.row_stride == 1) {
    copy_transposed(StridedRows{first, a.column_stride}, ks.size(), packed, rows.size());
  } else {
    for (std::int64_t row = 0; row < rows.size(); ++row) {
      for (std::int64_t k = 0; k < ks.size(); ++k) packed[row][k] = *a.at(rows.begin + row, ks.begin + k);
    }
  }
  return {packed.first, packed.stride};
}

SAMEBITS_TARGET_END
