#pragma once

// The transposing copy: `columns[c][r] = rows[r][c]`. It only loads, shuffles and stores, so every word arrives
// unchanged. It touches nothing outside the matrix on either side, but may write a word twice.
//
// `rows` and `columns` are as in rows.hpp. `moved(floats)` is called as the copy goes, to pace a prefetcher.

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "fast/blocks/copy.hpp"
#include "fast/blocks/rows.hpp"
#include "fast/index/partition.hpp"
#include "fast/simd/simd.hpp"

SAMEBITS_TARGET_BEGIN

// A square of strided rows. One pointer walks them, since there are too few registers for all.
SAMEBITS_INLINE void load_square(const StridedRows rows, std::int64_t offset, Floats* columns) {
  const float* row = rows.first + offset;
  SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) {
    columns[lane] = load(row);
    row = pointer_barrier(address_past(row, rows.stride));
  }
  transpose(columns);
}
template <class Rows>
SAMEBITS_INLINE void load_square(const Rows& rows, std::int64_t offset, Floats* columns) {
  load_columns<kLanes>(rows, offset, columns);
}

struct IgnoreProgress {
  SAMEBITS_INLINE void operator()(std::int64_t /*floats*/) const {}
};

// Rows `first_row` to `row_count - 1`, one word at a time.
template <class Rows, class Columns>
SAMEBITS_INLINE void transpose_words(const Rows& rows, std::int64_t first_row, std::int64_t row_count,
                                     const Columns& columns, std::int64_t column_count) {
  for (std::int64_t column = 0; column < column_count; ++column) {
    float* target = columns[column];
    for (std::int64_t row = first_row; row < row_count; ++row) {
      std::memcpy(target + row, rows[row] + column, sizeof(float));
    }
  }
}

// kLanes rows by 4 * kFours columns. `lanes` points to those rows, of which the first is row `row`. If `columns` has
// an `inspect`, that is shown every four vectors while they are in registers.
template <int kFours, class Lanes, class Columns>
SAMEBITS_INLINE void transpose_block(const Lanes& lanes, std::int64_t row, const Columns& columns,
                                     std::int64_t column) {
  SAMEBITS_UNROLL for (int four = 0; four < 4 * kFours; four += 4) {
    Floats block[4];
    load_four_columns(lanes, column + four, block);
    if constexpr (requires { columns.inspect(block); }) columns.inspect(block);
    SAMEBITS_UNROLL for (int part = 0; part < 4; ++part) store(columns[column + four + part] + row, block[part]);
  }
}

// kLanes rows by kLanes columns. It reads more of each row at once, which pays where the rows lie a multiple of 4 KiB
// apart and evict each other from the cache.
template <class Lanes, class Columns>
SAMEBITS_INLINE void transpose_square(const Lanes& lanes, std::int64_t row, const Columns& columns,
                                      std::int64_t column) {
  Floats square[kLanes];
  load_square(lanes, column, square);
  if constexpr (requires { columns.inspect(square); }) {
    SAMEBITS_UNROLL for (int four = 0; four < kLanes; four += 4) columns.inspect(square + four);
  }
  SAMEBITS_UNROLL for (int part = 0; part < kLanes; ++part) store(columns[column + part] + row, square[part]);
}

// At least kLanes rows and four columns. The last block of each direction steps back.
template <class Rows, class Columns, class Moved = IgnoreProgress>
SAMEBITS_INLINE void transpose_blocks(const Rows& rows, std::int64_t row_count, const Columns& columns,
                                      std::int64_t column_count, Moved&& moved = {}) {
  for (std::int64_t begin = 0; begin < row_count; begin += kLanes) {
    const std::int64_t row = index::stepped_back<std::int64_t>(row_count, kLanes, begin);
    const float* lanes[kLanes];
    SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = rows[row + lane];
    std::int64_t column = 0;
    for (; column + 16 <= column_count; column += 16) {
      transpose_block<4>(lanes, row, columns, column);
      moved(16 * kLanes);
    }
    for (; column < column_count; column += 4) {
      transpose_block<1>(lanes, row, columns, index::stepped_back<std::int64_t>(column_count, 4, column));
      moved(4 * kLanes);
    }
  }
}

// kRows <= 4 rows from `row` on, and at least kLanes columns.
template <int kRows, class Rows, class Columns, class Moved = IgnoreProgress>
SAMEBITS_INLINE void transpose_few_rows(const Rows& rows, std::int64_t row, const Columns& columns,
                                        std::int64_t column_count, Moved&& moved = {}) {
  const float* sources[4];
  SAMEBITS_UNROLL for (int part = 0; part < 4; ++part) sources[part] = rows[row + std::min(part, kRows - 1)];
  for (std::int64_t begin = 0; begin < column_count; begin += kLanes) {
    const std::int64_t column = index::stepped_back<std::int64_t>(column_count, kLanes, begin);
    Floats block[4];
    SAMEBITS_UNROLL for (int part = 0; part < 4; ++part) block[part] = load(sources[part] + column);
    for_each_row_quad(
        block, [&](int lane, Quad words) SAMEBITS_INLINED { store_quad<kRows>(columns[column + lane] + row, words); });
    moved(kRows * kLanes);
  }
}

// Transposes `count < kLanes` vectors, which `vector(i)` gives, into `rows <= kLanes` rows that follow each other. They
// are put together first, since a store of part of a vector is slow when its line is not in the cache (Zen 5).
template <class Vector>
SAMEBITS_INLINE void transpose_to_short_rows(std::int64_t count, const Vector& vector, std::int64_t rows,
                                             float* output) {
  Floats square[kLanes];
  SAMEBITS_UNROLL for (int at = 0; at < kLanes; ++at) square[at] = at < count ? vector(at) : Floats{};
  transpose(square);
  float joined[kLanes * kLanes];
  SAMEBITS_UNROLL for (int row = 0; row < kLanes; ++row) store(joined + row * count, square[row]);
  copy_floats(joined, output, rows * count);
}

// A matrix of any size.
template <class Rows, class Columns, class Moved = IgnoreProgress>
SAMEBITS_INLINE void copy_transposed(const Rows& rows, std::int64_t row_count, const Columns& columns,
                                     std::int64_t column_count, Moved&& moved = {}) {
  if (row_count >= kLanes && column_count >= 4) return transpose_blocks(rows, row_count, columns, column_count, moved);
  if (column_count < kLanes || row_count < 2) return transpose_words(rows, 0, row_count, columns, column_count);
  if (row_count == 2) return transpose_few_rows<2>(rows, 0, columns, column_count, moved);
  if (row_count == 3) return transpose_few_rows<3>(rows, 0, columns, column_count, moved);
  for (std::int64_t row = 0; row < row_count; row += 4) {
    transpose_few_rows<4>(rows, index::stepped_back<std::int64_t>(row_count, 4, row), columns, column_count, moved);
  }
}

SAMEBITS_TARGET_END
