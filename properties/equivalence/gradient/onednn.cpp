#include "properties/support/onednn.hpp"

#include "properties/equivalence/gradient/peers.hpp"

namespace samebits::properties::peers {
namespace {

Gradients by_onednn(const Layer& layer, const std::vector<float>& x, const std::vector<float>& dy) {
  const auto& [stride, padding, dilation, groups] = layer.spec.window;
  const Extents weight_shape{groups, layer.group_outputs, layer.group_inputs, layer.spec.kernel.height,
                             layer.spec.kernel.width};
  const auto source = onednn::row_major(layer.input_shape());
  const auto weights = onednn::row_major(weight_shape);
  const auto bias = onednn::row_major({groups * layer.group_outputs});
  const auto target = onednn::row_major(layer.dy_shape());
  const Extents strides{stride.height, stride.width};
  const Extents gaps{dilation.height - 1, dilation.width - 1};
  const Extents before{padding.top, padding.left};
  const Extents after{padding.bottom, padding.right};

  constexpr auto kDirect = dnnl::algorithm::convolution_direct;
  const auto forward = onednn::describe<dnnl::convolution_forward>(dnnl::prop_kind::forward_training, kDirect, source,
                                                                   weights, bias, target, strides, gaps, before, after);
  const auto backward = onednn::describe_backward<dnnl::convolution_backward_weights>(
      forward, kDirect, source, weights, bias, target, strides, gaps, before, after);

  Gradients gradients{std::vector<float>(element_count(weight_shape)),
                      std::vector<float>(groups * layer.group_outputs)};
  onednn::run(backward, {{DNNL_ARG_SRC, x.data()},
                         {DNNL_ARG_DIFF_DST, dy.data()},
                         {DNNL_ARG_DIFF_WEIGHTS, gradients.weights.data()},
                         {DNNL_ARG_DIFF_BIAS, gradients.bias.data()}});
  return gradients;
}

PROPERTY(GradientPeers, AgreeWithOneDnn, 120) { require_agreement(by_onednn); }

}  // namespace
}  // namespace samebits::properties::peers
