#include <Eigen/Core>

#include "properties/equivalence/gradient/peers.hpp"

namespace samebits::properties::peers {
namespace {

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// A row for each position of each image, and a column for each weight of one output of `group`.
Matrix windows_of(const Layer& layer, const std::vector<float>& x, std::int64_t group) {
  const auto& [stride, padding, dilation, groups] = layer.spec.window;
  Matrix windows(layer.images * layer.positions(), layer.group_inputs * layer.taps());
  for (std::int64_t row = 0; row < windows.rows(); ++row) {
    const std::int64_t position = row % layer.positions();
    for (std::int64_t column = 0; column < windows.cols(); ++column) {
      const std::int64_t plane =
          (row / layer.positions() * groups + group) * layer.group_inputs + column / layer.taps();
      const std::int64_t tap = column % layer.taps();
      const std::int64_t down =
          position / layer.output.width * stride.height + tap / layer.spec.kernel.width * dilation.height - padding.top;
      const std::int64_t across =
          position % layer.output.width * stride.width + tap % layer.spec.kernel.width * dilation.width - padding.left;
      const bool inside = 0 <= down && down < layer.input.height && 0 <= across && across < layer.input.width;
      windows(row, column) = inside ? x[(plane * layer.input.height + down) * layer.input.width + across] : 0.0F;
    }
  }
  return windows;
}

Gradients by_eigen(const Layer& layer, const std::vector<float>& x, const std::vector<float>& dy) {
  Gradients gradients;
  for (std::int64_t group = 0; group < layer.groups(); ++group) {
    Matrix factors(layer.group_outputs, layer.images * layer.positions());
    for (std::int64_t image = 0; image < layer.images; ++image) {
      for (std::int64_t output = 0; output < layer.group_outputs; ++output) {
        const std::int64_t plane = (image * layer.groups() + group) * layer.group_outputs + output;
        std::copy_n(&dy[plane * layer.positions()], layer.positions(), &factors(output, image * layer.positions()));
      }
    }
    const Matrix weights = factors.lazyProduct(windows_of(layer, x, group));
    gradients.weights.insert(gradients.weights.end(), weights.data(), weights.data() + weights.size());
    for (std::int64_t output = 0; output < factors.rows(); ++output)
      gradients.bias.push_back(factors.row(output).sum());
  }
  return gradients;
}

PROPERTY(GradientPeers, AgreeWithEigen, 120) { require_agreement(by_eigen); }

}  // namespace
}  // namespace samebits::properties::peers
