// What the kernels share whose lanes go across planes or rows, and which therefore transpose on the way in and out.
namespace {

using FourFloats = float __attribute__((vector_size(4 * sizeof(float))));

// Lane `j` is `rows[j][offset]`.
template <class Rows>
SAMEBITS_INLINE Floats load_column(const Rows& rows, std::int64_t offset) {
  Floats column{};
  SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) column[lane] = rows[lane][offset];
  return column;
}

// Loads one column or four, and returns their sum.
template <int kColumns, class Rows>
SAMEBITS_INLINE Floats load_columns(const Rows& rows, std::int64_t offset, Floats* columns) {
  if constexpr (kColumns == 4) {
    load_four_columns(rows, offset, columns);
    return (columns[0] + columns[1]) + (columns[2] + columns[3]);
  } else {
    return columns[0] = load_column(rows, offset);
  }
}

// Calls `body(first, size)` for groups of up to kMost, 4 or 8, that cover `count`; the last may step back. Fewer than
// four go one by one.
template <int kMost, class Body>
SAMEBITS_INLINE void in_groups(std::int64_t count, const Body& body) {
  std::int64_t at = 0;
  if (count < 4) {
    for (; at < count; ++at) body(at, std::integral_constant<int, 1>());
    return;
  }
  if constexpr (kMost == 8) {
    for (; at + 8 <= count; at += 8) body(at, std::integral_constant<int, 8>());
  }
  for (; at < count; at += 4) body(index::stepped_back<std::int64_t>(count, 4, at), std::integral_constant<int, 4>());
}

// Folds `item(i, window)` for `i` from 0 to `count - 1 >= 0` into each window's state.
template <class F, int kSize, class Count, class Item>
SAMEBITS_INLINE void fold_items(Count count, const Item& item, typename F::State* states) {
  if constexpr (F::kTrustsNoNan) {
    SAMEBITS_UNROLL for (int window = 0; window < kSize; ++window) states[window] = item(count - 1, window);
    for (std::int64_t at = count - 2; at >= 0; --at) {
      SAMEBITS_UNROLL for (int window = 0; window < kSize; ++window) states[window] =
          F::next(item(at, window), states[window]);
    }
  } else {
    SAMEBITS_UNROLL for (int window = 0; window < kSize; ++window) states[window] = F::start(item(0, window));
    for (std::int64_t at = 1; at < count; ++at) {
      SAMEBITS_UNROLL for (int window = 0; window < kSize; ++window) states[window] =
          F::next(states[window], item(at, window));
    }
  }
}

// The inverse of `load_four_columns`, or of `load_column`, with each lane's values handed to `put(lane, values)`.
template <int kColumns, class Put>
SAMEBITS_INLINE void hand_out_columns(Floats* columns, const Put& put) {
  if constexpr (kColumns == 4) transpose_quads(columns);
  SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) {
    if constexpr (kColumns == 4) {
      const Floats both = columns[lane % 4];
      put(lane, lane < 4 ? __builtin_shufflevector(both, both, 0, 1, 2, 3)
                         : __builtin_shufflevector(both, both, kLanes - 4, kLanes - 3, kLanes - 2, kLanes - 1));
    } else {
      put(lane, FourFloats{columns[0][lane]});
    }
  }
}

template <int kColumns>
SAMEBITS_INLINE void store_quad(float* target, FourFloats values) {
  typedef float Unaligned __attribute__((vector_size(sizeof(FourFloats)), aligned(alignof(float))));
  if constexpr (kColumns == 4) {
    *reinterpret_cast<Unaligned*>(target) = values;
  } else {
    *target = values[0];
  }
}

SAMEBITS_INLINE void prefetch_four_columns(const float* source, std::int64_t ahead) {
  SAMEBITS_UNROLL for (int line = 0; line < 4 * kLanes; line += kLineFloats) prefetch(source, ahead + line);
}

// Stores the results of one window or four from `target(lane)` on. An average divides by `count(window)`.
template <class F, int kColumns, class Count, class Target>
SAMEBITS_INLINE void put_results(const PoolJob& job, const typename F::State* states, const Count& count,
                                 const Target& target, Doubts& doubts) {
  Floats columns[kColumns];
  SAMEBITS_UNROLL for (int window = 0; window < kColumns; ++window) {
    columns[window] = F::result(states[window], F::kAverages ? count(window) : Floats{});
  }
  hand_out_columns<kColumns>(
      columns, [&](int lane, FourFloats values) SAMEBITS_INLINED { store_quad<kColumns>(target(lane), values); });
  if constexpr (F::kLocates) {
    SAMEBITS_UNROLL for (int window = 0; window < kColumns; ++window) {
      doubts.least = lesser_of(doubts.least, states[window].value);
      columns[window] = Floats(states[window].position);
    }
    std::int64_t* const indices = job.fold.indices;
    const float* const output = job.dense_output();
    hand_out_columns<kColumns>(columns, [&](int lane, FourFloats positions) SAMEBITS_INLINED {
      float* const wide = reinterpret_cast<float*>(indices + (target(lane) - output));
      const FourFloats low = __builtin_shufflevector(positions, FourFloats{}, 0, 4, 1, 5);
      const FourFloats high = __builtin_shufflevector(positions, FourFloats{}, 2, 6, 3, 7);
      std::memcpy(wide, &low, std::min(kColumns, 2) * sizeof(std::int64_t));
      if constexpr (kColumns == 4) std::memcpy(wide + 4, &high, sizeof high);
    });
  }
}

}  // namespace
