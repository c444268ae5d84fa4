#include "samebits/spatial.hpp"
#include "properties/support/drawn_call.hpp"
#include "properties/support/drawn_lines.hpp"
#include "samebits/resize.hpp"

namespace samebits::properties {
namespace {

void count_outcome(const Outcome& outcome) {
  count_kind("accepted", !outcome.rejected);
  count_kind("a window that does not fit is rejected", outcome.rejected);
}

PROPERTY(Spatial, ConvolutionsEqualTheReference, 500) {
  count_outcome(
      require_equivalent(conv_line(draw_from<std::string>({"conv1d", "conv3d", "conv3d", "conv_transpose1d",
                                                           "conv_transpose2d", "conv_transpose3d", "conv_transpose3d"}),
                                   10000)));
}

PROPERTY(Spatial, PoolingsEqualTheReference, 900) {
  count_outcome(require_equivalent(
      pool_line(draw_from<std::string>({"max_pool1d", "max_pool3d", "avg_pool1d", "avg_pool3d", "adaptive_max_pool1d",
                                        "adaptive_max_pool2d", "adaptive_max_pool3d", "adaptive_avg_pool1d",
                                        "adaptive_avg_pool3d"}),
                4000)));
}

PROPERTY(Spatial, ResizesEqualTheReference, 700) { count_outcome(require_equivalent(resize_line(20000))); }

PROPERTY(Spatial, BadArgumentsAreRejectedAlike, 10) {
  for (const char* line :
       {"conv1d 2,3,9 weight=4,2,3", "conv1d 2,3,9 weight=4,3,3,3", "conv3d 1,2,4,4,4 weight=2,2,2,2,2 stride=1,1",
        "conv3d 1,2,4,4,4 weight=2,2,2,2,2 bias=3", "conv_transpose1d 2,5 weight=2,1,3 output_padding=1",
        "conv_transpose2d 3,5,5 weight=3,1,3,3 groups=2", "max_pool3d 4,4 kernel_size=2", "avg_pool1d 4 kernel_size=0",
        "adaptive_avg_pool3d 2,0,2 output_size=1", "interpolate 1,1,4", "interpolate 1,1,4 size=2 scale_factor=2",
        "interpolate 4,4 size=2", "interpolate 1,1,4 scale_factor=nan",
        "interpolate 1,1,4 size=2 align_corners=true"}) {
    REQUIRE(require_equivalent(line).rejected);
  }
}

TEST(Spatial, GivesKnownResults) {
  const ConvSpecNd transposed{.rank = 1, .stride = {2}, .padding = {1}, .output_padding = {1}};
  require_everywhere(
      [&](auto& options) {
        return conv_transpose_nd(Tensor::of({1, 2}, {1, 2}), Tensor::of({1, 1, 3}, {1, 10, 100}), std::nullopt,
                                 transposed, options);
      },
      {10, 102, 20, 200});
  require_everywhere(
      [](auto& options) {
        return avg_pool_nd(row_of({1, 2, 4, 8, 16}), {.rank = 1, .output_size = Dims{3}}, options);
      },
      {1.5F, 4.6666665F, 12});
  const Tensor x = Tensor::of({1, 1, 2}, {0, 4});
  require_everywhere(
      [&](auto& options) { return interpolate(x, {.size = {4}, .mode = Interpolation::linear}, options); },
      {0, 1, 3, 4});
  require_everywhere([&](auto& options) { return interpolate(x, {.size = {3}}, options); }, {0, 0, 4});
  require_everywhere(
      [&](auto& options) { return interpolate(x, {.size = {3}, .mode = Interpolation::nearest_exact}, options); },
      {0, 4, 4});
}

}  // namespace
}  // namespace samebits::properties
