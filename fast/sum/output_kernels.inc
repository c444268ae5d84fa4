// Sums in which each lane is an output.

namespace {

// Rows that are added to a strip of columns between one load and store of its sums. 4 is 15% slower (Zen 3).
constexpr std::int64_t kRowsPerPass = 8;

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

}  // namespace

void sum_columns(const SumJob& job, std::int64_t task, float* scratch) { sum_slots<Columns>(job, task, scratch); }
void sum_rows(const SumJob& job, std::int64_t task, float* scratch) { sum_slots<Rows>(job, task, scratch); }
