#include "properties/support/onednn.hpp"

#include "properties/equivalence/conv/peers.hpp"

namespace samebits::properties::peers {
namespace {

Results with_onednn(const Inputs& in) {
  const Layer& layer = in.layer;
  const auto& [stride, padding, dilation, groups] = layer.window;
  const dnnl::memory::dims strides{stride.height, stride.width};
  const dnnl::memory::dims gaps{dilation.height - 1, dilation.width - 1};
  const dnnl::memory::dims before{padding.top, padding.left};
  const dnnl::memory::dims after{padding.bottom, padding.right};
  const auto x = onednn::row_major(layer.input_shape());
  const auto w = onednn::row_major({groups, layer.outputs, layer.inputs, layer.kernel.height, layer.kernel.width});
  const auto bias = onednn::row_major(layer.bias_shape());
  const auto y = onednn::row_major(layer.output_shape());
  constexpr auto kDirect = dnnl::algorithm::convolution_direct;
  const auto forward = onednn::describe<dnnl::convolution_forward>(dnnl::prop_kind::forward_training, kDirect, x, w,
                                                                   bias, y, strides, gaps, before, after);
  const auto backward = onednn::describe_backward<dnnl::convolution_backward_data>(forward, kDirect, x, w, y, strides,
                                                                                   gaps, before, after);
  Results out(in);
  onednn::run(forward, {{DNNL_ARG_SRC, in.x.data()},
                        {DNNL_ARG_WEIGHTS, in.w.data()},
                        {DNNL_ARG_BIAS, in.bias.data()},
                        {DNNL_ARG_DST, out.y.data()}});
  onednn::run(backward,
              {{DNNL_ARG_DIFF_DST, in.dy.data()}, {DNNL_ARG_WEIGHTS, in.w.data()}, {DNNL_ARG_DIFF_SRC, out.dx.data()}});
  return out;
}

PROPERTY(ConvPeers, AgreesWithOneDnn, 80) { require_agreement(with_onednn); }

}  // namespace
}  // namespace samebits::properties::peers
