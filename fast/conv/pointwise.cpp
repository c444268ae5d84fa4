#include "fast/conv/pointwise.hpp"

#include <algorithm>

#include "fast/chain/plan.hpp"
#include "fast/matmul/plan.hpp"
#include "fast/permute/contiguous.hpp"

namespace samebits::fast::conv {
namespace {

// Smaller planes leave too many lanes empty, and do not repay unpacking the weights. With few inputs the other routes
// spend most of their time on transposing, so shorter planes will do.
constexpr Tunable kFewestCells{"conv.pointwise_cells", 512, 4};

// One product is the same in both orders, once +0.0 is added to it.
void scale_planes(const Call& call, const Shape& shape, const WeightMatrix& weights, const Buffers& buffers) {
  static constexpr float kZero = 0.0F;
  const Shape by_plane{weights.groups, 1};
  const Link links[] = {{LinkFunction::mul, ConstView(weights.data, by_plane, {weights.row_pitch(), 1})},
                        {LinkFunction::add, ConstView(&kZero, {1})},
                        {LinkFunction::add, ConstView(buffers.bias, by_plane)}};
  run_chain(call, ConstView(buffers.input, shape), Chain(links, buffers.bias != nullptr ? 3 : 2),
            View(buffers.output, shape));
}

}  // namespace

bool try_pointwise(const Call& call, const ConvGeometry& geometry, const WeightMatrix& weights,
                   const Buffers& buffers) {
  const std::int64_t cells = geometry.input_plane();
  if (!geometry.is_pointwise() || cells < std::min(call.size(kFewestCells), 64 + 4 * weights.inputs)) return false;
  const std::int64_t groups = weights.groups, outputs = weights.outputs, inputs = weights.inputs;
  if (outputs * inputs == 1) {
    scale_planes(call, {geometry.images, groups, cells}, weights, buffers);
    return true;
  }
  const ConstView planes(buffers.input, {geometry.images, groups, inputs, cells});
  const auto multiply = [&](const float* data, const Strides& strides) {
    matmul::run_with_row_bias(call, ConstView(data, {groups, outputs, inputs}, strides), matmul::Right::of(planes),
                              {buffers.bias, groups * outputs}, buffers.output);
  };
  const std::int64_t pitch = weights.row_pitch(), width = weights.panel_width(), rows = weights.panels() * width;
  if (weights.packed) {
    const Contiguous plain(
        call, ConstView(weights.data, {groups * weights.panels(), width, inputs}, {width * inputs, 1, width}));
    multiply(plain.data(), {rows * inputs, inputs, 1});
  } else {
    multiply(weights.data, weights.transposed ? Strides{inputs * pitch, 1, pitch} : Strides{outputs * pitch, pitch, 1});
  }
  return true;
}

}  // namespace samebits::fast::conv
