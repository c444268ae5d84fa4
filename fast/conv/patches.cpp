#include "fast/conv/patches.hpp"

#include "fast/matmul/plan.hpp"
#include "fast/permute/contiguous.hpp"

namespace samebits::fast::conv {
namespace {

// Small images go several at a time, while their products stay in the cache for the permutation.
constexpr Tunable kPatchFloats{"conv.patch_floats", 1 << 17, 64};

bool is_cut_into_patches(const ConvAxis& axis) {
  return axis.stride == axis.kernel && axis.dilation == 1 && axis.pad_before == 0 &&
         axis.output * axis.kernel == axis.input;
}

}  // namespace

bool try_by_patches(const Call& call, const ConvGeometry& geometry, const WeightMatrix& weights,
                    const Buffers& buffers) {
  const ConvAxis &rows = geometry.rows, &columns = geometry.columns;
  const std::int64_t patch = weights.outputs * weights.taps;
  if (!weights.transposed || weights.groups != 1 || !is_cut_into_patches(rows) || !is_cut_into_patches(columns) ||
      weights.outputs >= kPanelChannels || patch < kPanelChannels) {
    return false;
  }
  const std::int64_t patches = geometry.output_plane(), image = patches * patch, dy_image = weights.inputs * patches;
  const std::int64_t at_once = std::clamp<std::int64_t>(call.size(kPatchFloats) / image, 1, geometry.images);
  const Scratch products(at_once * image);
  for (std::int64_t first = 0; first < geometry.images; first += at_once) {
    const std::int64_t images = std::min(at_once, geometry.images - first);
    const ConstView dy(buffers.input + first * dy_image, {images, patches, weights.inputs}, {dy_image, 1, patches});
    matmul::run(call, dy, {{weights.data, patch, 1}, weights.inputs, patch}, nullptr, products.data());
    copy_row_major(
        call, products.data(), {images, weights.outputs, rows.output, rows.kernel, columns.output, columns.kernel},
        {image, weights.taps, columns.output * patch, columns.kernel, patch, 1}, 1, buffers.output + first * image);
  }
  return true;
}

}  // namespace samebits::fast::conv
