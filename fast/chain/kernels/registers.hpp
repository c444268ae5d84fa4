#pragma once

// A layer's last steps, on the sums in a micro-kernel's registers: the bias, and then the links of a plain chain.

#include "fast/blocks/rows.hpp"
#include "fast/chain/plan.hpp"
#include "fast/elementwise/kernels/piecewise.hpp"

SAMEBITS_TARGET_BEGIN

// The block begins at `row` and `column` of the chain's one plane, and the last vector of each row has `last_lanes`.
// `bias` begins at the block too, and is padded to whole vectors.
template <class Kernel>
SAMEBITS_INLINE void finish_sums(Kernel& kernel, const float* bias, std::span<const LaidChain::Step> links,
                                 std::int64_t row, std::int64_t column, std::int64_t last_lanes) {
  const auto each = [&](const auto& function) SAMEBITS_INLINED {
    Kernel::for_each([&](int r, int v)
                         SAMEBITS_INLINED { kernel.sums[r][v] = function(kernel.sums[r][v], r, v * kLanes); });
  };
  each([&](Floats sum, int /*r*/, int lane) SAMEBITS_INLINED { return add(sum, load(bias + lane)); });
  for (const LaidChain::Step& link : links) {
    if (link.function == LinkFunction::clamp) {
      const float least = link.parameters[0], most = link.parameters[1];
      each([&](Floats sum, int /*r*/, int /*lane*/) SAMEBITS_INLINED { return clamp_of(sum, least, most); });
      continue;
    }
    const StridedRows addend{link.operand + row * link.row_stride + column, link.row_stride};
    each([&](Floats sum, int r, int lane) SAMEBITS_INLINED {
      return add(sum, lane + kLanes < Kernel::kNr ? load(addend[r] + lane) : load_first(addend[r] + lane, last_lanes));
    });
  }
  each([&](Floats sum, int /*r*/, int /*lane*/) SAMEBITS_INLINED { return canonical(sum); });
}

SAMEBITS_TARGET_END
