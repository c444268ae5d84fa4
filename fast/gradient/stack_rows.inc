// The pair tree's stack, where each level is a row with a lane for every gradient element.

namespace {

// Images whose subtree is added up in registers.
constexpr int kImagesAtOnce = 8;

// Rows are padded to whole vectors.
struct RowStack {
  float* first;
  std::int64_t pitch;

  SAMEBITS_INLINE float* level(int depth) const { return first + depth * pitch; }
};

SAMEBITS_INLINE Floats add_to(const float* waiting, Floats sum) { return load(waiting) + sum; }
SAMEBITS_INLINE void put(float* target, Floats sum) { store(target, sum); }

// Terms that are the elements of some rows. Every kind of terms can `move` along its rows, and read a level of its
// stack as terms.
struct RowTerms {
  StridedRows rows;

  SAMEBITS_INLINE Floats at(int row, std::int64_t column) const { return load(rows[row] + column); }
  SAMEBITS_INLINE void move(std::int64_t columns) { rows.first += columns; }
  static SAMEBITS_INLINE RowTerms of_level(const float* level) { return {{level, 0}}; }
};

// The same for rows that end after `count` floats.
struct ShortRowTerms {
  StridedRows rows;
  std::int64_t count;

  SAMEBITS_INLINE Floats at(int row, std::int64_t column) const { return load_first(rows[row] + column, count); }
  SAMEBITS_INLINE void move(std::int64_t /*columns*/) {}  // They are one vector.
  static SAMEBITS_INLINE RowTerms of_level(const float* level) { return RowTerms::of_level(level); }
};

template <int kLeaves, class Terms>
SAMEBITS_INLINE auto pair_tree(const Terms& terms, int first, std::int64_t column) {
  if constexpr (kLeaves == 1) {
    return terms.at(first, column);
  } else {
    return pair_tree<kLeaves / 2>(terms, first, column) + pair_tree<kLeaves / 2>(terms, first + kLeaves / 2, column);
  }
}

template <int kLeaves, int kWidth, int kCarries, class Terms>
SAMEBITS_INLINE void push_with_carries(Terms terms, const RowStack stack, int top, std::int64_t columns) {
  float* target = stack.level(top - kCarries);
  for (const float* const end = target + columns; target < end; target = in_register(target + kWidth)) {
    SAMEBITS_UNROLL for (int column = 0; column < kWidth; column += kLanes) {
      auto sum = pair_tree<kLeaves>(terms, 0, column);
      SAMEBITS_UNROLL for (int above = kCarries - 1; above >= 0; --above) {
        sum = add_to(target + above * stack.pitch + column, sum);
      }
      put(target + column, sum);
    }
    terms.move(kWidth);
  }
}

// Carries out `step` for the pair tree of `kLeaves` rows of terms, `kWidth` columns at a time. Seven steps in
// eight need only the first pass.
template <int kLeaves, int kWidth = kLanes, class Terms>
SAMEBITS_INLINE void push_terms(const Terms& terms, const RowStack stack, const Step step, std::int64_t columns) {
  if (step.top == step.into) return push_with_carries<kLeaves, kWidth, 0>(terms, stack, step.top, columns);
  if (step.top == step.into + 1) return push_with_carries<kLeaves, kWidth, 1>(terms, stack, step.top, columns);
  push_with_carries<kLeaves, kWidth, 2>(terms, stack, step.top, columns);
  for (int top = step.top - 2; top > step.into; --top) {
    push_with_carries<1, kWidth, 1>(Terms::of_level(stack.level(top)), stack, top, columns);
  }
}

// The same for rows of the caller's, which are not padded.
template <int kLeaves>
void push_rows(const StridedRows rows, const RowStack stack, const Step step, std::int64_t columns) {
  const std::int64_t whole = columns / kLanes * kLanes;
  push_terms<kLeaves>(RowTerms{rows}, stack, step, whole);
  if (whole == columns) return;
  push_terms<kLeaves>(ShortRowTerms{{rows.first + whole, rows.stride}, columns - whole},
                      {stack.first + whole, stack.pitch}, step, kLanes);
}

// Where a run is a single term, the kernels leave out its addition to +0.0 and make one here instead. Only the signs
// of zeros can tell the difference on the way, and a sum of runs that start from +0.0 is never -0.0.
void write_row(const float* sums, float* output, std::int64_t columns) {
  std::int64_t column = 0;
  for (; column + kLanes <= columns; column += kLanes)
    store(output + column, canonical(load(sums + column) + Floats{}));
  if (column < columns) store_first(output + column, canonical(load(sums + column) + Floats{}), columns - column);
}

}  // namespace
