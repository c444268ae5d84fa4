#include "fast/conv/pointwise.hpp"

#include <algorithm>

#include "fast/conv/cells.hpp"
#include "fast/matmul/plan.hpp"
#include "fast/permute/contiguous.hpp"

namespace samebits::fast::conv {
namespace {

// Smaller planes leave too many lanes empty, and do not repay unpacking the weights. With few inputs the other routes
// spend most of their time on transposing, so shorter planes will do.
constexpr Tunable kFewestCells{"conv.pointwise_cells", 512, 4};

// A strided layer goes some images at a time, so that their picked cells stay in the cache.
constexpr Tunable kPickedFloats{"conv.picked_floats", 1 << 18, 64};

// A stride leaves a pointwise layer of the cells that it picks. The gradient of the others is +0.0.
void run_picked(const Call& call, const ConvGeometry& geometry, const WeightMatrix& weights, const Buffers& buffers) {
  const std::int64_t image = geometry.input_channels() * geometry.input_plane();
  const std::int64_t picked_image = geometry.input_channels() * geometry.output_plane();
  const std::int64_t other_image = geometry.output_channels() * geometry.output_plane();
  // The weights are read again for each few images.
  const std::int64_t room = std::max(call.size(kPickedFloats), 4 * weights.packed_floats());
  Cut images{geometry.images};
  images.limit(room / picked_image);
  const Scratch picked(images.largest() * picked_image);
  ConvGeometry strided = geometry, pointwise = geometry;
  pointwise.rows = {};
  pointwise.columns = {.input = geometry.output_plane(), .output = geometry.output_plane()};
  for (std::int64_t piece = 0; piece < images.pieces; ++piece) {
    const Range some = index::share_of(images.count, images.pieces, piece);
    strided.images = pointwise.images = some.size();
    if (weights.transposed) {
      run(call, pointwise, weights, {buffers.input + some.begin * other_image, nullptr, picked.data()});
      move_cells(call, strided, true, nullptr, {picked.data(), nullptr, buffers.output + some.begin * image});
    } else {
      move_cells(call, strided, false, nullptr, {buffers.input + some.begin * image, nullptr, picked.data()});
      run(call, pointwise, weights, {picked.data(), buffers.bias, buffers.output + some.begin * other_image});
    }
  }
}

}  // namespace

bool try_pointwise(const Call& call, const ConvGeometry& geometry, const WeightMatrix& weights,
                   const Buffers& buffers) {
  const std::int64_t cells = geometry.input_plane();
  if (!geometry.rows.picks_cells() || !geometry.columns.picks_cells()) return false;
  const std::int64_t groups = weights.groups, outputs = weights.outputs, inputs = weights.inputs;
  if (outputs * inputs == 1) {
    move_cells(call, geometry, weights.transposed, weights.data, buffers);
    return true;
  }
  if (!geometry.is_pointwise()) {
    run_picked(call, geometry, weights, buffers);
    return true;
  }
  if (cells < std::min(call.size(kFewestCells), 64 + 4 * inputs)) return false;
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
