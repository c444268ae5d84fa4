// Eigen and oneDNN add in other orders, and oneDNN fuses. Any such sum of `n` products and a bias lies within
// gamma(n + 1) * (the sum of the magnitudes) of the true one, where gamma(k) = k u / (1 - k u) and u = 2^-24, as long
// as nothing underflows. So two of them differ by at most twice that, and on small integers not at all.
#include <dnnl.h>

#include <Eigen/Core>
#include <cmath>

#include "properties/equivalence/conv/layers.hpp"
#include "samebits/conv.hpp"

namespace samebits::properties {
namespace {

using Values = std::vector<float>;

struct Inputs {
  Layer layer = draw_layer(100'000);
  bool exact = draw_bool();
  Values x = drawn(layer.input_shape());
  Values w = drawn(layer.weight_shape());
  Values bias = drawn(layer.bias_shape());
  Values dy = drawn(layer.output_shape());

  Values drawn(const Shape& shape) const {
    return draw_values(exact ? ValueKind::small_integers : ValueKind::normal, element_count(shape));
  }
};

struct Results {
  explicit Results(const Inputs& in) : y(in.dy.size()), dx(in.x.size()) {}
  Values y;
  Values dx;
};

Results ours(const Inputs& in) {
  const Layer& layer = in.layer;
  const ConstView w(in.w, layer.weight_shape());
  Results out(in);
  conv2d({in.x, layer.input_shape()}, w, ConstView(in.bias, layer.bias_shape()), layer.window,
         View(out.y, layer.output_shape()));
  conv2d_input_grad({in.dy, layer.output_shape()}, w, layer.window, View(out.dx, layer.input_shape()));
  return out;
}

void require_close(const Values& actual, const Values& peer, const Values& magnitudes, std::int64_t terms) {
  const double k_u = double(terms + 1) * 0x1p-24;
  const double gamma = k_u / (1 - k_u);
  // The magnitudes are themselves a rounded sum, and at least 1 - gamma of the true one.
  for (std::size_t at = 0; at < actual.size(); ++at) {
    REQUIRE(std::abs(double(actual[at]) - peer[at]) <= 2 * gamma * magnitudes[at] / (1 - gamma));
  }
}

void require_agreement(Results (*peer)(const Inputs&)) {
  Inputs in;
  const Results actual = ours(in);
  const Results expected = peer(in);
  count_kind("small integers", in.exact);
  count_kind("other bits than the peer's", actual.y != expected.y || actual.dx != expected.dx);
  if (in.exact) return REQUIRE(actual.y == expected.y && actual.dx == expected.dx);
  for (Values* values : {&in.x, &in.w, &in.bias, &in.dy}) {
    for (float& value : *values) value = std::abs(value);
  }
  const Results magnitudes = peer(in);
  const std::int64_t taps = in.layer.kernel.height * in.layer.kernel.width;
  require_close(actual.y, expected.y, magnitudes.y, in.layer.inputs * taps);
  require_close(actual.dx, expected.dx, magnitudes.dx, in.layer.outputs * taps);
}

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

// Through the C interface, whose header costs a fraction of the C++ one's to compile.
class OneDnn {
 public:
  OneDnn() {
    REQUIRE(dnnl_engine_create(&engine_, dnnl_cpu, 0) == dnnl_success);
    REQUIRE(dnnl_stream_create(&stream_, engine_, dnnl_stream_default_flags) == dnnl_success);
  }
  ~OneDnn() {
    for (dnnl_memory_t memory : memories_) dnnl_memory_destroy(memory);
    dnnl_stream_destroy(stream_);
    dnnl_engine_destroy(engine_);
  }
  OneDnn(const OneDnn&) = delete;
  OneDnn& operator=(const OneDnn&) = delete;

  static dnnl_memory_desc_t layout(const reference::Extents& shape) {
    dnnl_memory_desc_t result;
    REQUIRE(dnnl_memory_desc_init_by_strides(&result, int(shape.size()), shape.data(), dnnl_f32, nullptr) ==
            dnnl_success);
    return result;
  }

  dnnl_exec_arg_t argument(int role, const dnnl_memory_desc_t& layout, const Values& values) {
    void* const data = const_cast<float*>(values.data());
    REQUIRE(dnnl_memory_create(&memories_.emplace_back(), &layout, engine_, data) == dnnl_success);
    return {role, memories_.back()};
  }

  void run(const dnnl_convolution_desc_t& operation, const std::vector<dnnl_exec_arg_t>& arguments) {
    dnnl_primitive_desc_t plan = nullptr;
    dnnl_primitive_t primitive = nullptr;
    const bool done =
        dnnl_primitive_desc_create(&plan, &operation, nullptr, engine_, nullptr) == dnnl_success &&
        dnnl_primitive_create(&primitive, plan) == dnnl_success &&
        dnnl_primitive_execute(primitive, stream_, int(arguments.size()), arguments.data()) == dnnl_success &&
        dnnl_stream_wait(stream_) == dnnl_success;
    dnnl_primitive_destroy(primitive);
    dnnl_primitive_desc_destroy(plan);
    REQUIRE(done);
  }

 private:
  dnnl_engine_t engine_ = nullptr;
  dnnl_stream_t stream_ = nullptr;
  std::vector<dnnl_memory_t> memories_;
};

Results with_onednn(const Inputs& in) {
  const Layer& layer = in.layer;
  const auto& [stride, padding, dilation, groups] = layer.window;
  const dnnl_dims_t strides{stride.height, stride.width};
  const dnnl_dims_t gaps{dilation.height - 1, dilation.width - 1};
  const dnnl_dims_t before{padding.top, padding.left};
  const dnnl_dims_t after{padding.bottom, padding.right};
  const auto x = OneDnn::layout(layer.input_shape());
  const auto w = OneDnn::layout({groups, layer.outputs, layer.inputs, layer.kernel.height, layer.kernel.width});
  const auto bias = OneDnn::layout(layer.bias_shape());
  const auto y = OneDnn::layout(layer.output_shape());
  dnnl_convolution_desc_t forward;
  dnnl_convolution_desc_t backward;
  REQUIRE(dnnl_dilated_convolution_forward_desc_init(&forward, dnnl_forward_inference, dnnl_convolution_direct, &x, &w,
                                                     &bias, &y, strides, gaps, before, after) == dnnl_success);
  REQUIRE(dnnl_dilated_convolution_backward_data_desc_init(&backward, dnnl_convolution_direct, &x, &w, &y, strides,
                                                           gaps, before, after) == dnnl_success);
  Results out(in);
  OneDnn library;
  library.run(forward, {library.argument(DNNL_ARG_SRC, x, in.x), library.argument(DNNL_ARG_WEIGHTS, w, in.w),
                        library.argument(DNNL_ARG_BIAS, bias, in.bias), library.argument(DNNL_ARG_DST, y, out.y)});
  library.run(backward, {library.argument(DNNL_ARG_DIFF_DST, y, in.dy), library.argument(DNNL_ARG_WEIGHTS, w, in.w),
                         library.argument(DNNL_ARG_DIFF_SRC, x, out.dx)});
  return out;
}

PROPERTY(ConvPeers, AgreesWithEigen, 80) { require_agreement(with_eigen); }

PROPERTY(ConvPeers, AgreesWithOneDnn, 80) { require_agreement(with_onednn); }

}  // namespace
}  // namespace samebits::properties
