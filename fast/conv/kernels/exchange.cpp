// The copies around a convolution whose input and weights trade places; exchange.hpp says why its bits are the
// reference's. Operands are only moved. Results are never -0.0, and take their bias last.

#include <algorithm>

#include "fast/conv/plan.hpp"
#include "fast/simd/simd.hpp"

SAMEBITS_TARGET_BEGIN
namespace {

// Copies `change(value)` for each cell of a plane.
template <class Change>
SAMEBITS_INLINE void copy_plane(const ExchangePlan& plan, const float* from, float* to, const Change& change) {
  const auto [height, width] = plan.plane;
  const std::int64_t cells = height * width;
  if (plan.pitches.cell == 1 && plan.dilation == 1 && cells >= kLanes) {
    for (std::int64_t begin = 0; begin < cells; begin += kLanes) {
      const std::int64_t at = index::stepped_back<std::int64_t>(cells, kLanes, begin);
      store(to + at, change(plan.reverses ? reversed(load(from + cells - kLanes - at)) : load(from + at)));
    }
    return;
  }
  const Size2 spread = plan.spread();
  if (plan.dilation != 1) std::fill_n(to, spread.height * spread.width, 0.0F);
  for (std::int64_t row = 0, cell = 0; row < height; ++row) {
    for (std::int64_t column = 0; column < width; ++column, ++cell) {
      to[row * plan.dilation.height * spread.width + column * plan.dilation.width] =
          change(from[(plan.reverses ? cells - 1 - cell : cell) * plan.pitches.cell]);
    }
  }
}

// Adds up all that passes. The sums are finite only if all of that is.
struct Witness {
  Floats& vectors;
  float& scalars;

  SAMEBITS_INLINE Floats operator()(Floats values) const { return vectors = add(vectors, values), values; }
  SAMEBITS_INLINE float operator()(float value) const { return scalars = add(scalars, value), value; }
};

}  // namespace

void conv_exchange(const ExchangePlan& plan, std::int64_t task, float* /*scratch*/) {
  const conv::Range planes = plan.planes.take(task);
  const ExchangePlan::Pitches& pitches = plan.pitches;
  const std::int64_t cells = plan.spread().height * plan.spread().width;
  Floats vectors{};
  float scalars = 0.0F;
  for (std::int64_t plane = planes.begin; plane < planes.end; ++plane) {
    const std::int64_t first = plane % plan.firsts;
    const std::int64_t group = plane / plan.firsts % plan.groups;
    const std::int64_t second = plane / plan.firsts / plan.groups;
    const float* const from = plan.source + first * pitches.first + group * pitches.group +
                              second / kPanelChannels * pitches.second_panel + second % kPanelChannels * pitches.second;
    if (plan.doubts != nullptr) {
      copy_plane(plan, from, plan.target + plane * cells, Witness{vectors, scalars});
    } else {
      const float bias = plan.bias != nullptr ? plan.bias[group * plan.firsts + first] : 0.0F;
      copy_plane(plan, from, plan.target + plane * cells,
                 [bias](auto sum) SAMEBITS_INLINED { return canonical(add(sum, bias)); });
    }
  }
  if (plan.doubts != nullptr && !all(is_finite(add(vectors, scalars)))) plan.doubts->store(true);
}

SAMEBITS_TARGET_END
