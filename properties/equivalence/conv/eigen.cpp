#include <Eigen/Core>

#include "properties/equivalence/conv/peers.hpp"

namespace samebits::properties::peers {
namespace {

// One matrix product for each group, output cell and tap.
Results with_eigen(const Inputs& in) {
  using Step = Eigen::InnerStride<>;
  using Vector = Eigen::Map<Eigen::VectorXf, 0, Step>;
  using ConstVector = Eigen::Map<const Eigen::VectorXf, 0, Step>;
  using Strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  const Layer& layer = in.layer;
  const reference::Window window = reference_window(layer.window, layer.kernel);
  const reference::Extents output = layer.output_shape();
  const std::int64_t cells = output[2] * output[3];
  const std::int64_t plane = layer.plane.height * layer.plane.width;
  const std::int64_t taps = layer.kernel.height * layer.kernel.width;
  Results out(in);
  for (std::size_t at = 0; at < out.y.size(); ++at) out.y[at] = in.bias[at / cells % in.bias.size()];
  for (std::int64_t part = 0; part < layer.images * layer.window.groups; ++part) {
    for (std::int64_t tap = 0; tap < taps; ++tap) {
      const Eigen::Map<const Eigen::MatrixXf, 0, Strides> w(
          &in.w[part % layer.window.groups * layer.outputs * layer.inputs * taps + tap], layer.outputs, layer.inputs,
          Strides(taps, layer.inputs * taps));
      for (std::int64_t cell = 0; cell < cells; ++cell) {
        const std::int64_t row = window.rows.coordinate(cell / output[3], tap / layer.kernel.width);
        const std::int64_t column = window.columns.coordinate(cell % output[3], tap % layer.kernel.width);
        if (row < 0 || row >= layer.plane.height || column < 0 || column >= layer.plane.width) continue;
        const std::int64_t x_at = part * layer.inputs * plane + row * layer.plane.width + column;
        const std::int64_t y_at = part * layer.outputs * cells + cell;
        Vector(&out.y[y_at], layer.outputs, Step(cells)) +=
            w.lazyProduct(ConstVector(&in.x[x_at], layer.inputs, Step(plane)));
        Vector(&out.dx[x_at], layer.inputs, Step(plane)) +=
            w.transpose().lazyProduct(ConstVector(&in.dy[y_at], layer.outputs, Step(cells)));
      }
    }
  }
  return out;
}

PROPERTY(ConvPeers, AgreesWithEigen, 80) { require_agreement(with_eigen); }

}  // namespace
}  // namespace samebits::properties::peers
