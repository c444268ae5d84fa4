#include <unsupported/Eigen/CXX11/Tensor>

#include "properties/equivalence/pool/pool_cases.hpp"

namespace samebits::properties {
namespace {

// Eigen takes each plane as an image of one channel, cuts it into patches, and reduces them in an order of its own.
// The values hold no NaN and no -0.0, so that order cannot show.
PROPERTY(PoolEquivalence, MaximumAgreesWithEigen, 100) {
  PoolWindow window = draw_bool() ? draw_window() : draw_common_window();
  window.ceil_mode = false;
  const PoolCase pooling = fitted(1, draw(1, 10), {draw(1, 12), draw(1, 40)}, window);
  std::vector<float> x = draw_values(ValueKind::normal, element_count(pooling.shape));
  const reference::WindowAxis rows = pooling.plain_window().rows;
  const reference::WindowAxis columns = pooling.plain_window().columns;
  // In column-major order, Eigen's rows are our columns.
  const Eigen::TensorMap<Eigen::Tensor<float, 4>> images(x.data(), 1, pooling.width(), pooling.height(),
                                                         pooling.shape[1]);
  const Eigen::Tensor<float, 3> maxima =
      images
          .extract_image_patches(columns.kernel, rows.kernel, columns.stride, rows.stride, columns.dilation,
                                 rows.dilation, 1, 1, columns.pad_before, columns.pad_after, rows.pad_before,
                                 rows.pad_after, -kInfinity)
          .maximum(std::array<Eigen::Index, 2>{1, 2});
  require_same_bits(max_pool2d(ConstView(x, pooling.shape), {window}).values(),
                    {maxima.data(), static_cast<std::size_t>(maxima.size())});
}

}  // namespace
}  // namespace samebits::properties
