#include "fast/conv/trim.hpp"

#include <algorithm>

#include "fast/conv/route.hpp"
#include "fast/permute/contiguous.hpp"
#include "fast/simd/cache.hpp"
#include "fast/sum/plan.hpp"

namespace samebits::fast::conv {
namespace {

// What checking and copying the weights take to plan and start.
constexpr Tunable kSetUpCycles{"conv.trim_cycles", 4000, 1};

// Returns the first tap that is kept. At least one is, and no padding becomes negative.
std::int64_t trim(ConvAxis& axis) {
  const std::int64_t last_window = (axis.output - 1) * axis.stride;
  const std::int64_t end = std::min(axis.kernel, index::ceil_div(axis.pad_before + axis.input, axis.dilation));
  const std::int64_t first =
      std::min({index::ceil_div(std::max<std::int64_t>(axis.pad_before - last_window, 0), axis.dilation),
                axis.pad_before / axis.dilation, end - 1});
  axis.kernel = end - first;
  axis.pad_before -= first * axis.dilation;
  axis.pad_after = std::max<std::int64_t>(
      last_window + index::window_span(axis.kernel, axis.dilation) - axis.pad_before - axis.input, 0);
  return first;
}

}  // namespace

Trimmed::Trimmed(const ConvGeometry& whole) : layer(whole), first_tap(trim(layer.rows), trim(layer.columns)) {}

bool try_trimmed(const Call& call, const ConvGeometry& geometry, const WeightMatrix& weights, const Buffers& buffers,
                 double cycles) {
  const auto [layer, first_tap] = Trimmed(geometry);
  if (layer.taps() == weights.taps) return false;
  WeightMatrix kept = weights;
  kept.taps = layer.taps();
  // A kernel of packed weights has a panel's width of floats for each tap.
  const std::int64_t width = weights.packed ? weights.panel_width() : 1;
  const std::int64_t kernels = weights.groups * weights.inputs * (weights.packed ? weights.panels() : weights.outputs);
  const std::int64_t whole = kernels * weights.taps * width, floats = kernels * kept.taps * width;
  const double copying = double(call.size(kSetUpCycles)) + double(weights.are_finite ? 0 : whole) / 4 + double(floats);
  if (choose_route(call, layer.as_one_row(), kept).cycles + copying > cycles) return false;
  if (!weights.are_finite && !are_surely_finite(call, weights.data, whole)) return false;

  // The last vector of a narrow panel reaches past it.
  const Scratch copy(floats + kCacheLineFloats);
  std::fill_n(copy.data() + floats, kCacheLineFloats, 0.0F);
  const std::int64_t row = geometry.columns.kernel * width;
  copy_part(call,
            ConstView(weights.data + first_tap.height * row + first_tap.width * width,
                      {kernels, layer.rows.kernel, layer.columns.kernel * width}, {weights.taps * width, row, 1}),
            weights.data + whole, copy.data());
  kept.data = copy.data();
  kept.are_finite = true;
  run(call, layer, kept, buffers);
  return true;
}

}  // namespace samebits::fast::conv
