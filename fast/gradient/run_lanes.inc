// Sums of runs, one in each lane: left to right from +0.0, fed by transposes.

namespace {

// Two vectors of runs, because one would wait for its own additions.
constexpr int kRunVectors = 2;
constexpr int kRunsAtOnce = kRunVectors * kLanes;

// Adds those of the four positions from `at` that lie in `[begin, end)`, counted from `at`.
SAMEBITS_INLINE void add_of_four(const float* const* runs, std::int64_t at, std::int64_t begin, std::int64_t end,
                                 Floats& sums) {
  Floats terms[4];
  load_four_columns(runs, at, terms);
  SAMEBITS_UNROLL for (int term = 0; term < 4; ++term) {
    if (begin <= term && term < end) sums += terms[term];
  }
  settle(sums);
}

// Hands out the rows of one vector of lanes after another, and then moves along them. There are too few registers for
// all of the rows at once. These rows lie anywhere.
class ListedRows {
 public:
  explicit ListedRows(const float* const* rows) : rows_(rows) {}

  SAMEBITS_INLINE void move_to(std::int64_t at) { at_ = at; }
  SAMEBITS_INLINE const float* const* take(int vector, std::int64_t step) {
    const float* const* const rows = in_register(rows_ + vector * kLanes);
    SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) lanes_[lane] = in_register(rows[lane] + at_);
    if (vector == kRunVectors - 1) at_ += step;
    return lanes_;
  }

 private:
  const float* const* rows_;
  std::int64_t at_ = 0;
  const float* lanes_[kLanes];
};

// The same for evenly spaced rows, with the second vector `apart` floats after the first.
class EvenRows {
 public:
  SAMEBITS_INLINE EvenRows(const StridedRows rows, std::int64_t apart) : apart_(apart) {
    SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) lanes_[lane] = rows[lane];
  }

  SAMEBITS_INLINE void move_to(std::int64_t at) { pending_ += at - std::exchange(at_, at); }
  SAMEBITS_INLINE const float* const* take(int vector, std::int64_t step) {
    const std::int64_t floats = vector == 0 ? pending_ : apart_;
    SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) lanes_[lane] = in_register(lanes_[lane] + floats);
    if (vector == 1) {
      pending_ = step - apart_;
      at_ += step;
    }
    return lanes_;
  }

 private:
  std::int64_t apart_;
  std::int64_t pending_ = 0;
  std::int64_t at_ = 0;
  const float* lanes_[kLanes];
};

// Adds the positions `run` of rows that have at least four. The hardware does not foresee so many short streams, so
// this asks for as many floats, from `ahead` past `first` on.
template <class Rows>
SAMEBITS_INLINE void sum_in_lanes(Rows& rows, const Range run, const float* first, std::int64_t ahead, Floats* sums) {
  constexpr int kStep = 8;
  std::int64_t at = run.begin;
  rows.move_to(at);
  for (; at + kStep <= run.end; at += kStep) {
    SAMEBITS_UNROLL for (int vector = 0; vector < kRunVectors; ++vector) {
      const float* const* const lanes = rows.take(vector, kStep);
      SAMEBITS_UNROLL for (int next = 0; next < kStep; next += 4) {
        SAMEBITS_UNROLL for (int line = 0; line < kLanes * 4; line += kScratchLine) {
          prefetch_far(first, ahead + at * kRunsAtOnce + (vector * kStep + next) * kLanes + line);
        }
        add_of_four(lanes, next, 0, 4, sums[vector]);
      }
    }
  }
  for (; at < run.end; at += 4) {
    const std::int64_t back = index::larger<std::int64_t>(index::stepped_back<std::int64_t>(run.end, 4, at), 0);
    SAMEBITS_UNROLL for (int line = 0; line < kRunsAtOnce * 4; line += kScratchLine) {
      prefetch_far(first, ahead + back * kRunsAtOnce + line);
    }
    rows.move_to(back);
    SAMEBITS_UNROLL for (int vector = 0; vector < kRunVectors; ++vector) {
      add_of_four(rows.take(vector, 0), 0, at - back, run.end - back, sums[vector]);
    }
  }
}

// Fetching this far ahead reads memory at 44 GB/s, and half as far at 32 (Zen 4).
constexpr std::int64_t kFloatsAhead = 8192;

template <class Rows>
SAMEBITS_INLINE void sum_whole_rows(Rows rows, const float* first, std::int64_t length, float* results) {
  Floats sums[kRunVectors] = {};
  sum_in_lanes(rows, {0, length}, first, index::larger(kFloatsAhead, kRunsAtOnce * length), sums);
  SAMEBITS_UNROLL for (int vector = 0; vector < kRunVectors; ++vector) store(results + vector * kLanes, sums[vector]);
}

}  // namespace
