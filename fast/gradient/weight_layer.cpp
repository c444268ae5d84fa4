// Finds the simplest layer that has a weight gradient's bits, and plans a linear layer's.

#include <algorithm>

#include "fast/conv/cells.hpp"
#include "fast/conv/trim.hpp"
#include "fast/gradient/plan.hpp"
#include "fast/sum/plan.hpp"

namespace samebits::fast::gradient {
namespace {

// Measured on Zen 4.
constexpr std::int64_t kProductsPerNanosecond = 50;
constexpr std::int64_t kFewestProductRows = 16;
constexpr Tunable kMostProductRows{"outer_product.task_rows", OuterProductPlan::kMostRows, 4};
constexpr Tunable kMostProductColumns{"outer_product.task_columns", OuterProductPlan::kMostColumns, kCacheLineFloats};
// Leaving out taps takes two more kernels, which fewer products than this do not repay.
constexpr Tunable kFewestTrimmedProducts{"weight_grad.trimmed_products", 50'000, 1};

// Whether many planes are mixed into one, cell by cell. The input and `dy` can then trade places to fill the lanes,
// since a product does not depend on the order of its factors.
bool is_single_projection(const ConvGeometry& layer) {
  return layer.group_outputs == 1 && layer.group_inputs > 1 && layer.is_pointwise();
}

void run_outer_products(const Call& call, const float* input, const float* dy, const ConvGeometry& layer, int workers,
                        float* output) {
  constexpr std::int64_t kRowsAtOnce = OuterProductPlan::kMostRowsAtOnce;
  OuterProductPlan plan;
  plan.input = input;
  plan.dy = dy;
  Tiling& tiling = plan.tiling;
  tiling.images = {layer.images, layer.images};
  tiling.rows = even_blocks(layer.group_outputs, call.size(kMostProductRows), kRowsAtOnce);
  tiling.columns = even_blocks(layer.group_inputs * layer.taps(), call.size(kMostProductColumns), kCacheLineFloats);
  share_images(tiling, workers, call.size(kFewestPositionsPerSubtree));
  share_blocks(tiling, tiling.rows, workers, kFewestProductRows, kRowsAtOnce);
  const std::int64_t k_blocks = index::ceil_div(tiling.images.size, OuterProductPlan::kBlockImages);
  plan.stack_pitch = k_blocks > 1 ? (PairTree::most_waiting(k_blocks) + 1) * OuterProductPlan::kMostColumns : 0;
  run_tiled(call, kernels::weight_grad_rows, plan, workers, plan.scratch_floats(), output);
}

// Saturates, since the weights and the positions may each number 2^40.
std::int64_t count_products(const ConvGeometry& layer) {
  const std::int64_t positions = layer.images * layer.output_plane();
  const std::int64_t weights = layer.output_channels() * layer.group_inputs * layer.taps();
  std::int64_t products = 0;
  return __builtin_mul_overflow(positions, weights, &products) ? kMaxElements : std::min(products, kMaxElements);
}

// A tap that meets only padding has the gradient +0.0 if `dy` is finite. It is if the other taps' gradients are, since
// each of those adds a product of every `dy` of its output. False, with nothing written, if they may not be.
bool try_trimmed(const Call& call, const float* input, const float* dy, const ConvGeometry& layer, std::int64_t group,
                 float* output) {
  const auto [kept, first_tap] = conv::Trimmed(layer);
  if (layer.taps() > conv::kMostPaddedCells ||
      count_products(layer) - count_products(kept) < call.size(kFewestTrimmedProducts)) {
    return false;
  }
  const std::int64_t kernels = layer.output_channels() * layer.group_inputs;
  const Scratch gradient(kernels * kept.taps());
  run_weight_grad(call, input, dy, kept, group, gradient.data());
  if (!are_surely_finite(call, gradient.data(), kernels * kept.taps())) return false;
  conv::pad_planes(call, kernels, {kept.rows.kernel, kept.columns.kernel}, first_tap,
                   {layer.rows.kernel, layer.columns.kernel}, {gradient.data(), nullptr, output});
  return true;
}

}  // namespace

void run_weight_grad(const Call& call, const float* input, const float* dy, const ConvGeometry& layer,
                     std::int64_t group, float* output) {
  if (layer.is_linear()) {
    return run_outer_products(call, input, dy, layer, call.workers_for(count_products(layer) / kProductsPerNanosecond),
                              output);
  }

  if (is_single_projection(layer)) {
    ConvGeometry swapped = layer;
    std::swap(swapped.group_inputs, swapped.group_outputs);
    return run_weight_grad(call, dy, input, swapped, group, output);
  }

  if (try_trimmed(call, input, dy, layer, group, output)) return;
  const Runs runs = index::runs_of(layer.rows.output, layer.columns.output, group);
  // Runs of whole rows are stretches of the plane, and so are also the runs of one long row.
  if (const ConvGeometry flat = layer.as_one_row(); runs.lines == 1 && flat.rows.output < layer.rows.output) {
    return run_weight_grad(call, input, dy, flat, runs.length, output);
  }
  run_windows(call, input, dy, layer, runs, output);
}

}  // namespace samebits::fast::gradient

std::string samebits::fast::describe(const OuterProductPlan& plan) { return describe(plan.tiling); }
