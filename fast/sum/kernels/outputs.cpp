// Sums in which each lane is an output.
//
// Order: a lane adds each run of its output from +0.0, left to right, and the runs then go through the pair tree. Lanes
// never mix, so each makes the very additions that the reference makes.

#include <algorithm>
#include <cstdint>

#include "fast/blocks/add_rows.hpp"
#include "fast/blocks/pair_tree.hpp"
#include "fast/sum/plan.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

using Interval = index::Interval<std::int64_t>;

// Rows that are added to a block of columns between one load and store of its sums. 4 is 15% slower (Zen 3).
constexpr std::int64_t kRowsPerPass = 8;

// Each lane is an output whose terms are neighbours: the vectors come from transposes.
struct Rows {
  // Lanes past the last output repeat it.
  static void locate(const SumPlan& plan, Interval slots, std::int64_t* offsets) {
    const Loop inner = plan.kept.innermost();
    const std::int64_t end = std::min(slots.end * kLanes, plan.outputs);
    for (std::int64_t output = slots.begin * kLanes; output < end;) {
      const std::int64_t first = plan.kept.offset_at(output);
      const std::int64_t count = std::min(end - output, inner.extent - output % inner.extent);
      for (std::int64_t step = 0; step < count; ++step) *offsets++ = first + step * inner.stride;
      output += count;
    }
    std::fill_n(offsets, slots.end * kLanes - end, std::int64_t{offsets[-1]});
  }

  static void add_terms(const SumPlan& plan, const float* terms, std::int64_t count, const std::int64_t* offsets,
                        std::int64_t slots, float* sums) {
    add_rows(terms, offsets, slots, count, prefetch_floats(count, plan.kept.innermost().stride), sums);
  }

  static void write(const SumPlan& plan, Interval slots, const float* sums, float* output) {
    for (std::int64_t slot = slots.begin; slot < slots.end; ++slot, sums += kLanes) {
      const Interval outputs = index::tile_of<std::int64_t>(plan.outputs, kLanes, slot);
      store_first(output + outputs.begin, canonical(load(sums)), outputs.size());
    }
  }
};

// Each lane is an output, and neighbouring outputs have neighbouring terms: the vectors are plain loads.
struct Columns {
  // The last vector of a row steps back to end with the row, if the row is that long.
  static void locate(const SumPlan& plan, Interval slots, std::int64_t* offsets) {
    const std::int64_t per_row = index::ceil_div<std::int64_t>(plan.columns, kLanes);
    const std::int64_t width = std::min<std::int64_t>(plan.columns, kLanes);
    for (std::int64_t row = slots.begin / per_row, slot = slots.begin; slot < slots.end; ++row) {
      const std::int64_t first = plan.kept.offset_at(row);
      for (; slot < std::min(slots.end, (row + 1) * per_row); ++slot) {
        *offsets++ = first + index::stepped_back(plan.columns, width, (slot - row * per_row) * kLanes);
      }
    }
  }

  template <int kSlots, bool kNarrow>
  static SAMEBITS_INLINE void add_slots(const SumPlan& plan, const float* terms, std::int64_t count,
                                        const std::int64_t* offsets, float* sums, std::int64_t ahead) {
    Floats sum[kSlots];
    SAMEBITS_UNROLL for (int slot = 0; slot < kSlots; ++slot) sum[slot] = load(sums + slot * kLanes);
    for (std::int64_t term = 0; term < count; ++term) {
      const float* row = terms + term * plan.piece.stride;
      SAMEBITS_UNROLL for (int slot = 0; slot < kSlots; ++slot) {
        if (slot * kLanes % kCacheLineFloats == 0) prefetch(row + offsets[slot], ahead);
        sum[slot] = add(sum[slot], kNarrow ? load_first(row + offsets[slot], plan.columns) : load(row + offsets[slot]));
      }
    }
    SAMEBITS_UNROLL for (int slot = 0; slot < kSlots; ++slot) store(sums + slot * kLanes, sum[slot]);
  }

  template <bool kNarrow>
  static void add_block(const SumPlan& plan, const float* terms, std::int64_t count, const std::int64_t* offsets,
                        std::int64_t slots, float* sums, std::int64_t ahead) {
    std::int64_t slot = 0;
    for (; slot + 8 <= slots; slot += 8)
      add_slots<8, kNarrow>(plan, terms, count, offsets + slot, sums + slot * kLanes, ahead);
    for (; slot + 4 <= slots; slot += 4)
      add_slots<4, kNarrow>(plan, terms, count, offsets + slot, sums + slot * kLanes, ahead);
    for (; slot + 2 <= slots; slot += 2)
      add_slots<2, kNarrow>(plan, terms, count, offsets + slot, sums + slot * kLanes, ahead);
    if (slot < slots) add_slots<1, kNarrow>(plan, terms, count, offsets + slot, sums + slot * kLanes, ahead);
  }

  // A few terms of all slots at a time, so that memory is read along its rows.
  static void add_terms(const SumPlan& plan, const float* terms, std::int64_t count, const std::int64_t* offsets,
                        std::int64_t slots, float* sums) {
    const std::int64_t block = std::max(kRowsPerPass, kPageFloats / std::max<std::int64_t>(plan.piece.stride, 1));
    const std::int64_t ahead =
        plan.piece.stride >= kPageFloats && slots * kLanes >= 512 ? 128 : block * plan.piece.stride;
    for (std::int64_t term = 0; term < count; term += block) {
      const float* first = terms + term * plan.piece.stride;
      const std::int64_t rows = std::min(block, count - term);
      if (plan.columns < kLanes) {
        add_block<true>(plan, first, rows, offsets, slots, sums, ahead);
      } else {
        add_block<false>(plan, first, rows, offsets, slots, sums, ahead);
      }
    }
  }

  // A vector that stepped back leaves its first lanes to the slot before it, which may be another task's.
  static void write(const SumPlan& plan, Interval slots, const float* sums, float* output) {
    const std::int64_t per_row = index::ceil_div<std::int64_t>(plan.columns, kLanes);
    const std::int64_t width = std::min<std::int64_t>(plan.columns, kLanes);
    for (std::int64_t row = slots.begin / per_row, slot = slots.begin; slot < slots.end; ++row) {
      for (; slot < std::min(slots.end, (row + 1) * per_row); ++slot, sums += kLanes) {
        const Interval own = index::tile_of<std::int64_t>(plan.columns, kLanes, slot - row * per_row);
        const Floats values = own.size() == kLanes ? load(sums) : load_first(sums + width - own.size(), own.size());
        store_first(output + row * plan.columns + own.begin, canonical(values), own.size());
      }
    }
  }
};

// Scratch holds the slots' offsets and then the tree's stack.
template <class Layout>
void sum_slots(const SumPlan& plan, std::int64_t task, float* scratch) {
  const Interval slots = plan.task_slots(task);
  const Interval terms = plan.task_terms(task);
  auto* offsets = reinterpret_cast<std::int64_t*>(scratch);
  Layout::locate(plan, slots, offsets);
  const std::int64_t lanes = slots.size() * kLanes;
  const RowStack stack{scratch + 2 * lanes, lanes};
  PairTree tree(terms.size() <= plan.group ? 1 : index::ceil_div(terms.size(), plan.group));
  for (std::int64_t term = terms.begin; term < terms.end; carry(stack, tree.push(), lanes)) {
    const std::int64_t run_end = std::min(terms.end, term + plan.group);
    float* const sums = stack.level(tree.depth());
    std::fill_n(sums, lanes, 0.0F);
    while (term < run_end) {
      const SumPlan::Stretch stretch = plan.stretch_at(term, run_end);
      Layout::add_terms(plan, plan.input + stretch.offset, stretch.count, offsets, slots.size(), sums);
      term += stretch.count;
    }
  }
  Layout::write(plan, slots, stack.level(0), plan.output + plan.task_part(task) * plan.outputs);
}

}  // namespace

void sum_columns(const SumPlan& plan, std::int64_t task, float* scratch) { sum_slots<Columns>(plan, task, scratch); }
void sum_rows(const SumPlan& plan, std::int64_t task, float* scratch) { sum_slots<Rows>(plan, task, scratch); }

SAMEBITS_TARGET_END
