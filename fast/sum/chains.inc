// What the sums with a chain of additions in each lane are built from, compiled once for each instruction set.
//
// Order: each lane adds one run of one output from +0.0, left to right, and the runs are then added in pairs. Lanes
// never mix before the pair tree, so each makes the very additions that the scalar order makes.

namespace {

using Interval = index::Interval<std::int64_t>;

constexpr int kRowVectors = kRowsAtOnce / kLanes;
constexpr std::int64_t kLineFloats = 16;
constexpr std::int64_t kPageFloats = 1024;
// With this lead 1024 x 1024 rows take 130 us, and without it 470 (Zen 3).
constexpr std::int64_t kLeadFloats = 64;

// The pair tree of a sequence of strips of floats, with a stack of the finished subtrees.
class StripTree {
 public:
  StripTree(float* stack, std::int64_t strip_floats) : bottom_(stack), next_(stack), strip_floats_(strip_floats) {}

  // Where the caller builds the next strip.
  float* next() const { return next_; }

  SAMEBITS_INLINE void push() {
    next_ += strip_floats_;
    for (std::int64_t count = ++pushed_; count % 2 == 0; count /= 2) join_top_two();
  }

  // A subtree without a partner is carried up unchanged, so the smallest ones join first.
  SAMEBITS_INLINE const float* finish() {
    while (next_ - bottom_ > strip_floats_) join_top_two();
    return bottom_;
  }

 private:
  SAMEBITS_INLINE void join_top_two() {
    next_ -= strip_floats_;
    float* left = next_ - strip_floats_;
    for (std::int64_t at = 0; at < strip_floats_; at += kLanes) store(left + at, load(left + at) + load(next_ + at));
  }

  float* bottom_;
  float* next_;
  std::int64_t strip_floats_;
  std::int64_t pushed_ = 0;
};

// Rows at any offsets from one base.
struct ListedRows {
  const float* base;
  const std::int64_t* offsets;
  SAMEBITS_INLINE const float* operator[](int row) const { return base + offsets[row]; }
};

// Adds `count` floats of each of kVectors * kLanes rows to that row's lane of `sums`. Unless `ahead` is 0, it
// fetches as much memory as it reads, from that far past the first row.
template <int kVectors>
SAMEBITS_INLINE void add_rows(const float* base, const std::int64_t* offsets, std::int64_t count, std::int64_t ahead,
                              float* sums) {
  Floats sum[kVectors];
  SAMEBITS_UNROLL for (int vector = 0; vector < kVectors; ++vector) sum[vector] = load(sums + vector * kLanes);
  std::int64_t at = 0;
  // Not unrolled further: GCC would then put one chain's additions after the other's, and their latencies would add up.
  for (; at + kLanes <= count; at += kLanes) {
    if (ahead != 0) {
      SAMEBITS_UNROLL for (int line = 0; line < kVectors * kLanes * kLanes; line += kLineFloats)
          prefetch<true>(base + offsets[0], ahead + at * kVectors * kLanes + line);
    }
    SAMEBITS_UNROLL for (int vector = 0; vector < kVectors; ++vector) {
      Floats columns[kLanes];
      SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) columns[lane] =
          load(base + offsets[vector * kLanes + lane] + at);
      transpose(columns);
      SAMEBITS_UNROLL for (const Floats& column : columns) sum[vector] += column;
    }
  }
  if (at + 4 <= count) {
    SAMEBITS_UNROLL for (int vector = 0; vector < kVectors; ++vector) {
      Floats columns[4];
      load_four_columns(ListedRows{base, offsets + vector * kLanes}, at, columns);
      SAMEBITS_UNROLL for (const Floats& column : columns) sum[vector] += column;
    }
    at += 4;
  }
  for (std::int64_t left = count % 4; left > 0; --left, ++at) {
    SAMEBITS_UNROLL for (int vector = 0; vector < kVectors; ++vector) {
      Floats column{};
      SAMEBITS_UNROLL for (int lane = 0; lane < kLanes; ++lane) column[lane] =
          base[offsets[vector * kLanes + lane] + at];
      sum[vector] += column;
    }
  }
  SAMEBITS_UNROLL for (int vector = 0; vector < kVectors; ++vector) store(sums + vector * kLanes, sum[vector]);
}

// Rows that lie a multiple of 4 KiB apart share one set of the first-level cache, which holds only eight lines.
// So the first half of them is given a lead over the second: on long rows, enough to part them in the next cache too.
void add_staggered_rows(const float* base, const std::int64_t* offsets, std::int64_t count, std::int64_t ahead,
                        float* sums) {
  constexpr int kHalf = kRowsAtOnce / 2;
  const std::int64_t lead = count >= 16 * kPageFloats ? kPageFloats + kLeadFloats : kLeadFloats;
  std::int64_t staggered[kRowsAtOnce];
  for (int row = 0; row < kRowsAtOnce; ++row) staggered[row] = offsets[row] + (row < kHalf ? lead : 0);
  add_rows<kRowVectors / 2>(base, offsets, lead, ahead, sums);
  add_rows<kRowVectors>(base, staggered, count - lead, ahead, sums);
  add_rows<kRowVectors / 2>(base + count - lead, offsets + kHalf, lead, ahead, sums + kHalf);
}

// The same for any number of vectors.
void add_rows(const float* base, const std::int64_t* offsets, std::int64_t vectors, std::int64_t count,
              std::int64_t ahead, float* sums) {
  for (; vectors >= kRowVectors; vectors -= kRowVectors, offsets += kRowsAtOnce, sums += kRowsAtOnce) {
    if (count >= 2 * kLeadFloats && (offsets[1] - offsets[0]) % 512 == 0) {
      add_staggered_rows(base, offsets, count, ahead, sums);
    } else {
      add_rows<kRowVectors>(base, offsets, count, ahead, sums);
    }
  }
  for (; vectors > 0; --vectors, offsets += kLanes, sums += kLanes) add_rows<1>(base, offsets, count, ahead, sums);
}

// The hardware follows sixteen long rows better than prefetch instructions do (2.8 ms against 4.7 for 64 MB, Zen 3),
// but loses track of short rows that share a page. Those are fetched two pages or tiles ahead.
SAMEBITS_INLINE std::int64_t prefetch_floats(std::int64_t row_floats, std::int64_t row_stride) {
  return row_floats == row_stride && row_stride < kPageFloats ? 2 * std::max(kPageFloats, kRowsAtOnce * row_stride) : 0;
}

}  // namespace
