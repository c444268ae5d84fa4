// Where each row first holds its extreme, which is NaN if any of its elements is.

#include <bit>

#include "fast/blocks/vector_loop.hpp"
#include "fast/reduce/plan.hpp"

SAMEBITS_TARGET_BEGIN

// Spare lanes come after the cell that is sought, so they are never first.
void locate_in_rows(const LocatePlan& plan, std::int64_t task, float* /*scratch*/) {
  const auto rows = plan.block(task);
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    for (std::int64_t first = 0;; first += kLanes) {
      const VectorSlot slot{first, index::smaller<std::int64_t>(kLanes, plan.length - first)};
      const Floats values = slot.read(plan.input + row * plan.length);
      const unsigned found = lane_bits(is_equal(values, plan.targets[row])) | lane_bits(is_nan(values));
      // The second test ends the search even if another thread has changed the input.
      if (found == 0 && first + kLanes < plan.length) continue;
      plan.output[row] = first + index::smaller<std::int64_t>(std::countr_zero(found), slot.lanes - 1);
      break;
    }
  }
}

SAMEBITS_TARGET_END
