// Batch normalisation. Each cell is (x - mean) * scale + shift, and for the terms of the weight's gradient `dy` times
// that. These are the reference's roundings, and they involve no other cell, so neither lanes nor tasks change a bit.

#include "fast/blocks/vector_loop.hpp"
#include "fast/norm/plan.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

// Cells of one channel.
struct OneChannel {
  Floats mean, scale, shift;

  SAMEBITS_INLINE Floats normalised(Floats x, VectorSlot /*slot*/) const {
    return add(mul(sub(x, mean), scale), shift);
  }
};

// One cell of each of some neighbouring channels.
struct ManyChannels {
  const float *mean, *scale, *shift;

  SAMEBITS_INLINE Floats normalised(Floats x, VectorSlot slot) const {
    return OneChannel{slot.read(mean), slot.read(scale), slot.read(shift)}.normalised(x, slot);
  }
};

template <bool kTimesDy, class Channels>
SAMEBITS_INLINE void normalise_cells(const NormPlan& plan, std::int64_t first, std::int64_t count,
                                     const Channels& channels) {
  const float* input = plan.input + first;
  const float* dy = kTimesDy ? plan.dy + first : nullptr;
  float* output = plan.output + first;
  cover_with_vectors(count, [&](VectorSlot slot) SAMEBITS_INLINED {
    Floats result = channels.normalised(slot.read(input), slot);
    if constexpr (kTimesDy) result = mul(slot.read(dy), result);
    slot.write(output, result);
  });
}

template <bool kTimesDy>
void by_planes(const NormPlan& plan, const index::Interval<std::int64_t>& share) {
  std::int64_t channel = share.begin / plan.plane_cells % plan.channels;
  std::int64_t plane_end = index::round_up(share.begin + 1, plan.plane_cells);
  for (std::int64_t cell = share.begin; cell < share.end; cell = plane_end, plane_end += plan.plane_cells) {
    const OneChannel terms{broadcast(plan.mean[channel]), broadcast(plan.scale[channel]),
                           broadcast(plan.shift[channel])};
    normalise_cells<kTimesDy>(plan, cell, index::smaller(plane_end, share.end) - cell, terms);
    if (++channel == plan.channels) channel = 0;
  }
}

template <bool kTimesDy>
void by_channels(const NormPlan& plan, const index::Interval<std::int64_t>& share) {
  std::int64_t channel = share.begin % plan.channels;
  for (std::int64_t cell = share.begin; cell < share.end; cell += plan.channels - channel, channel = 0) {
    const ManyChannels terms{plan.mean + channel, plan.scale + channel, plan.shift + channel};
    normalise_cells<kTimesDy>(plan, cell, index::smaller(plan.channels - channel, share.end - cell), terms);
  }
}

}  // namespace

void batch_norm_planes(const NormPlan& plan, std::int64_t task, float* /*scratch*/) {
  (plan.dy != nullptr ? by_planes<true> : by_planes<false>)(plan, index::share_of(plan.cells, plan.tasks, task));
}

// For planes of one cell.
void batch_norm_channels(const NormPlan& plan, std::int64_t task, float* /*scratch*/) {
  (plan.dy != nullptr ? by_channels<true> : by_channels<false>)(plan, index::share_of(plan.cells, plan.tasks, task));
}

SAMEBITS_TARGET_END
