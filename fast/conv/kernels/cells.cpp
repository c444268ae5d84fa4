// Moves the cells of a 1 x 1 layer to their places, or scales them on the way. A single product is the same in both
// orders, once +0.0 is added to it. A cell of the gradient that is under no window is +0.0, as in the reference.

#include <algorithm>

#include "fast/blocks/shuffles.hpp"
#include "fast/conv/task.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

constexpr std::size_t kFewShuffles = 4;

template <class ChangeOf>
SAMEBITS_INLINE void move_lines(const CellsPlan plan, const conv::Range lines, const ChangeOf& change_of) {
  const auto target_of = [&](std::int64_t line) {
    return plan.output + line / plan.plane_lines * plan.plane.target + line % plan.plane_lines * plan.line.target;
  };
  float* target = target_of(lines.begin);
  const float* const target_end = target_of(lines.end);
  const float* plane = plan.input + lines.begin / plan.plane_lines * plan.plane.source;
  std::int64_t line = lines.begin % plan.plane_lines, channel = lines.begin / plan.plane_lines % plan.channels;
  // Planes of a few shuffles go together, up to the end of an image.
  const bool are_tiny = plan.shuffles.words == plan.plane.target && plan.shuffles.steps.size() <= kFewShuffles;
  for (std::int64_t left = lines.size(); are_tiny && left > 0; channel = 0) {
    const std::int64_t count = plan.weights != nullptr ? std::min(left, plan.channels - channel) : left;
    copy_planes_shuffled(plan.shuffles, {plane, plan.plane.source}, plan.input_end, {target, plan.plane.target}, count,
                         [&](std::int64_t at) SAMEBITS_INLINED { return change_of(channel + at); });
    plane += count * plan.plane.source;
    target += count * plan.plane.target;
    left -= count;
  }
  while (target < target_end) {
    const std::int64_t cells = std::min(plan.line.target, plan.plane.target - line * plan.line.target);
    const std::int64_t moved = std::min(cells, plan.moved_cells);
    const float* source = plane + line * plan.line.source;
    for (std::int64_t at = 0; at < moved; at += plan.piece.target) {
      const std::int64_t words = std::min(plan.shuffles.words, moved - at);
      copy_shuffled(plan.shuffles, source, plan.input_end, target + at, words, target_end, change_of(channel));
      const std::int64_t end = at + plan.piece.target < moved ? at + plan.piece.target : cells;
      if (at + words < end) std::fill(target + at + words, target + end, 0.0F);
      source = address_past(source, plan.piece.source);
    }
    target += cells;
    if (++line < plan.plane_lines) continue;
    line = 0;
    plane += plan.plane.source;
    channel = channel + 1 < plan.channels ? channel + 1 : 0;
  }
}

}  // namespace

void conv_cells(const CellsPlan& plan, std::int64_t task, float* /*scratch*/) {
  const conv::Range lines = plan.lines.take(task);
  if (plan.weights == nullptr) return move_lines(plan, lines, [](std::int64_t /*channel*/) { return Unchanged(); });
  move_lines(plan, lines,
             [weights = plan.weights, buffers = conv::Buffers(plan)](std::int64_t channel) SAMEBITS_INLINED {
               return [weight = weights[channel], bias = conv::bias_of(buffers, channel)](auto cells)
                          SAMEBITS_INLINED { return canonical(add(mul(cells, weight), bias)); };
             });
}

SAMEBITS_TARGET_END
