// Sums whose lanes are independent chains of additions, compiled once for each instruction set.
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
// Rows that are added to a strip of columns between one load and store of its sums. 4 is 15% slower (Zen 3).
constexpr std::int64_t kRowsPerPass = 8;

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
          prefetch(base + offsets[0], ahead + at * kVectors * kLanes + line);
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
// So the first half of them is given a lead over the second.
void add_staggered_rows(const float* base, const std::int64_t* offsets, std::int64_t count, std::int64_t ahead,
                        float* sums) {
  constexpr int kHalf = kRowsAtOnce / 2;
  std::int64_t staggered[kRowsAtOnce];
  for (int row = 0; row < kRowsAtOnce; ++row) staggered[row] = offsets[row] + (row < kHalf ? kLeadFloats : 0);
  add_rows<kRowVectors / 2>(base, offsets, kLeadFloats, ahead, sums);
  add_rows<kRowVectors>(base, staggered, count - kLeadFloats, ahead, sums);
  add_rows<kRowVectors / 2>(base + count - kLeadFloats, offsets + kHalf, kLeadFloats, ahead, sums + kHalf);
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
// but loses track of short rows that share a page. Those are fetched a page or a tile ahead.
SAMEBITS_INLINE std::int64_t prefetch_floats(std::int64_t row_floats, std::int64_t row_stride) {
  return row_floats == row_stride && row_stride < kPageFloats ? std::max(kPageFloats, kRowsAtOnce * row_stride) : 0;
}

// Each lane is an output whose terms are neighbours: the vectors come from transposes.
struct Rows {
  // Lanes past the last output repeat it.
  static void locate(const SumJob& job, Interval slots, std::int64_t* offsets) {
    const Loop inner = job.kept.innermost();
    const std::int64_t end = std::min(slots.end * kLanes, job.outputs);
    for (std::int64_t output = slots.begin * kLanes; output < end;) {
      const std::int64_t first = job.kept.offset_at(output);
      const std::int64_t count = std::min(end - output, inner.extent - output % inner.extent);
      for (std::int64_t step = 0; step < count; ++step) *offsets++ = first + step * inner.stride;
      output += count;
    }
    std::fill_n(offsets, slots.end * kLanes - end, std::int64_t{offsets[-1]});
  }

  static void add(const SumJob& job, const float* terms, std::int64_t count, const std::int64_t* offsets,
                  std::int64_t slots, float* sums) {
    add_rows(terms, offsets, slots, count, prefetch_floats(count, job.kept.innermost().stride), sums);
  }

  static void write(const SumJob& job, Interval slots, const float* sums, float* output) {
    for (std::int64_t slot = slots.begin; slot < slots.end; ++slot, sums += kLanes) {
      const Interval outputs = index::tile_of<std::int64_t>(job.outputs, kLanes, slot);
      store_first(output + outputs.begin, canonical(load(sums)), outputs.size());
    }
  }
};

// Each lane is an output, and neighbouring outputs have neighbouring terms: the vectors are plain loads.
struct Columns {
  // The last vector of a row steps back to end with the row, if the row is that long.
  static void locate(const SumJob& job, Interval slots, std::int64_t* offsets) {
    const std::int64_t per_row = index::ceil_div<std::int64_t>(job.columns, kLanes);
    const std::int64_t width = std::min<std::int64_t>(job.columns, kLanes);
    for (std::int64_t row = slots.begin / per_row, slot = slots.begin; slot < slots.end; ++row) {
      const std::int64_t first = job.kept.offset_at(row);
      for (; slot < std::min(slots.end, (row + 1) * per_row); ++slot) {
        *offsets++ = first + index::stepped_back(job.columns, width, (slot - row * per_row) * kLanes);
      }
    }
  }

  template <int kSlots, bool kNarrow>
  static SAMEBITS_INLINE void add_slots(const SumJob& job, const float* terms, std::int64_t count,
                                        const std::int64_t* offsets, float* sums, std::int64_t ahead) {
    Floats sum[kSlots];
    SAMEBITS_UNROLL for (int slot = 0; slot < kSlots; ++slot) sum[slot] = load(sums + slot * kLanes);
    for (std::int64_t term = 0; term < count; ++term) {
      const float* row = terms + term * job.piece.stride;
      SAMEBITS_UNROLL for (int slot = 0; slot < kSlots; ++slot) {
        if (slot * kLanes % kLineFloats == 0) prefetch(row + offsets[slot], ahead);
        sum[slot] += kNarrow ? load_first(row + offsets[slot], job.columns) : load(row + offsets[slot]);
      }
    }
    SAMEBITS_UNROLL for (int slot = 0; slot < kSlots; ++slot) store(sums + slot * kLanes, sum[slot]);
  }

  template <bool kNarrow>
  static void add_block(const SumJob& job, const float* terms, std::int64_t count, const std::int64_t* offsets,
                        std::int64_t slots, float* sums, std::int64_t ahead) {
    std::int64_t slot = 0;
    for (; slot + 8 <= slots; slot += 8)
      add_slots<8, kNarrow>(job, terms, count, offsets + slot, sums + slot * kLanes, ahead);
    for (; slot + 4 <= slots; slot += 4)
      add_slots<4, kNarrow>(job, terms, count, offsets + slot, sums + slot * kLanes, ahead);
    for (; slot + 2 <= slots; slot += 2)
      add_slots<2, kNarrow>(job, terms, count, offsets + slot, sums + slot * kLanes, ahead);
    if (slot < slots) add_slots<1, kNarrow>(job, terms, count, offsets + slot, sums + slot * kLanes, ahead);
  }

  // A few terms of all slots at a time, so that memory is read along its rows.
  static void add(const SumJob& job, const float* terms, std::int64_t count, const std::int64_t* offsets,
                  std::int64_t slots, float* sums) {
    const std::int64_t block = std::max(kRowsPerPass, kPageFloats / job.piece.stride);
    const std::int64_t ahead =
        job.piece.stride >= kPageFloats && slots * kLanes >= 512 ? 128 : block * job.piece.stride;
    for (std::int64_t term = 0; term < count; term += block) {
      const float* first = terms + term * job.piece.stride;
      const std::int64_t rows = std::min(block, count - term);
      if (job.columns < kLanes) {
        add_block<true>(job, first, rows, offsets, slots, sums, ahead);
      } else {
        add_block<false>(job, first, rows, offsets, slots, sums, ahead);
      }
    }
  }

  // A vector that stepped back leaves its first lanes to the slot before it, which may be another task's.
  static void write(const SumJob& job, Interval slots, const float* sums, float* output) {
    const std::int64_t per_row = index::ceil_div<std::int64_t>(job.columns, kLanes);
    const std::int64_t width = std::min<std::int64_t>(job.columns, kLanes);
    for (std::int64_t row = slots.begin / per_row, slot = slots.begin; slot < slots.end; ++row) {
      for (; slot < std::min(slots.end, (row + 1) * per_row); ++slot, sums += kLanes) {
        const Interval own = index::tile_of<std::int64_t>(job.columns, kLanes, slot - row * per_row);
        const Floats values = own.size() == kLanes ? load(sums) : load_first(sums + width - own.size(), own.size());
        store_first(output + row * job.columns + own.begin, canonical(values), own.size());
      }
    }
  }
};

// Scratch holds the slots' offsets and then the tree's stack.
template <class Layout>
void sum_slots(const SumJob& job, std::int64_t task, float* scratch) {
  const Interval slots = job.task_slots(task);
  const Interval terms = job.task_terms(task);
  auto* offsets = reinterpret_cast<std::int64_t*>(scratch);
  Layout::locate(job, slots, offsets);
  const std::int64_t strip_floats = slots.size() * kLanes;
  StripTree tree(scratch + 2 * strip_floats, strip_floats);
  for (std::int64_t term = terms.begin; term < terms.end; tree.push()) {
    const std::int64_t run_end = std::min(terms.end, term + job.group);
    std::fill_n(tree.next(), strip_floats, 0.0F);
    while (term < run_end) {
      const SumJob::Stretch stretch = job.stretch_at(term, run_end);
      Layout::add(job, job.input + stretch.offset, stretch.count, offsets, slots.size(), tree.next());
      term += stretch.count;
    }
  }
  Layout::write(job, slots, tree.finish(), job.output + job.task_part(task) * job.outputs);
}

// In place. `values` has room for two more vectors.
SAMEBITS_INLINE float pair_tree(float* values, std::int64_t count) {
  for (; count > 1; count = (count + 1) / 2) {
    const float last = values[count - 1];
    for (std::int64_t at = 0; at + 1 < count; at += 2 * kLanes) {
      const Floats left = load(values + at);
      const Floats right = load(values + at + kLanes);
      store(values + at / 2, evens(left, right) + odds(left, right));
    }
    if (count % 2 != 0) values[count / 2] = last;
  }
  return values[0];
}

// The sums of up to kRowsAtOnce consecutive runs of one output. Terms that lie in several pieces are first packed.
SAMEBITS_INLINE void add_runs(const SumJob& job, const float* first, Interval terms, float* packed, float* sums) {
  const SumJob::Stretch whole = job.stretch_at(terms.begin, terms.end);
  const float* source = whole.count == terms.size() ? first + whole.offset : packed;
  for (std::int64_t term = terms.begin; source == packed && term < terms.end;) {
    const SumJob::Stretch stretch = job.stretch_at(term, terms.end);
    std::memcpy(packed + (term - terms.begin), first + stretch.offset, stretch.count * sizeof(float));
    term += stretch.count;
  }
  const std::int64_t full_runs = terms.size() == kRowsAtOnce * job.group ? kRowsAtOnce : terms.size() / job.group;
  std::int64_t offsets[kRowsAtOnce];
  for (int run = 0; run < kRowsAtOnce; ++run) offsets[run] = std::min<std::int64_t>(run, full_runs - 1) * job.group;
  std::fill_n(sums, kRowsAtOnce, 0.0F);
  add_rows(source, offsets, index::ceil_div<std::int64_t>(full_runs, kLanes), job.group,
           prefetch_floats(job.group, job.group), sums);
  const std::int64_t done = full_runs * job.group;
  if (done < terms.size()) sums[full_runs] = add_serially(0.0F, source + done, terms.size() - done);
}

// The sums of as many of the runs in `terms` as can be dealt out in equal, odd shares, one to each lane; returns
// their number. Each lane then reads one long stream, and an odd share keeps the streams in different cache sets.
SAMEBITS_INLINE std::int64_t add_runs_in_streams(const SumJob& job, const float* first, Interval terms, float* sums) {
  const SumJob::Stretch stretch = job.stretch_at(terms.begin, terms.end);
  const std::int64_t share = (stretch.count / (kRowsAtOnce * job.group) - 1) | 1;
  if (share < 3) return 0;
  std::int64_t offsets[kRowsAtOnce];
  for (int lane = 0; lane < kRowsAtOnce; ++lane) offsets[lane] = lane * share * job.group;
  for (std::int64_t run = 0; run < share; ++run) {
    float lane_sums[kRowsAtOnce] = {};
    add_rows(first + stretch.offset + run * job.group, offsets, kRowVectors, job.group, 0, lane_sums);
    for (int lane = 0; lane < kRowsAtOnce; ++lane) sums[lane * share + run] = lane_sums[lane];
  }
  return kRowsAtOnce * share;
}

}  // namespace

void sum_columns(const SumJob& job, std::int64_t task, float* scratch) { sum_slots<Columns>(job, task, scratch); }
void sum_rows(const SumJob& job, std::int64_t task, float* scratch) { sum_slots<Rows>(job, task, scratch); }

// Each lane is a run of the same output. Scratch holds the packed terms, if any.
void sum_runs(const SumJob& job, std::int64_t task, float* scratch) {
  const Interval outputs = job.task_slots(task);
  const Interval terms = job.task_terms(task);
  float run_sums[kRunsPerBlock + 2 * kLanes] = {};
  float stack[64 * kLanes];
  for (std::int64_t output = outputs.begin; output < outputs.end; ++output) {
    const float* first = job.input + job.kept.offset_at(output);
    StripTree tree(stack, kLanes);
    for (std::int64_t term = terms.begin; term < terms.end; tree.push()) {
      std::int64_t runs =
          add_runs_in_streams(job, first, {term, std::min(terms.end, term + kRunsPerBlock * job.group)}, run_sums);
      term += runs * job.group;
      while (runs < kRunsPerBlock && term < terms.end) {
        const Interval some{term, std::min(terms.end, term + kRowsAtOnce * job.group)};
        add_runs(job, first, some, scratch, run_sums + runs);
        runs += some.end < terms.end ? kRowsAtOnce : index::ceil_div(some.size(), job.group);
        term = some.end;
      }
      store(tree.next(), broadcast(pair_tree(run_sums, runs)));
    }
    job.output[job.task_part(task) * job.outputs + output] = canonical(*tree.finish());
  }
}
