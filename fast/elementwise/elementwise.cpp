#include "fast/elementwise/plan.hpp"
#include "samebits/activation.hpp"

namespace samebits {
namespace {

using fast::MapFunction;
using fast::new_result;
namespace kernels = fast::kernels;

void map_one(const MapFunction& function, const ConstView& input, const View& output, const Options& options,
             const fast::Kernel<fast::MapPlan>& kernel = kernels::unary_elements) {
  fast::map(kernel, function, {{"input", input}}, input.shape(), output, options);
}

}  // namespace

#define SAMEBITS_DEFINE(name, kernel)                                                            \
  void name(const ConstView& input, const View& output, const Options& options) {                \
    map_one({MapFunction::name}, input, output, options, kernels::kernel);                       \
  }                                                                                              \
  Tensor name(const ConstView& input, const Options& options) {                                  \
    return new_result(input.shape(), [&](const View& output) { name(input, output, options); }); \
  }

SAMEBITS_DEFINE(exp, exp_elements)
SAMEBITS_DEFINE(log, log_elements)
SAMEBITS_DEFINE(relu, relu_elements)
SAMEBITS_DEFINE(abs, unary_elements)
SAMEBITS_DEFINE(neg, unary_elements)
SAMEBITS_DEFINE(sign, unary_elements)
SAMEBITS_DEFINE(floor, unary_elements)
SAMEBITS_DEFINE(ceil, unary_elements)
SAMEBITS_DEFINE(round, unary_elements)
SAMEBITS_DEFINE(trunc, unary_elements)
SAMEBITS_DEFINE(sqrt, unary_elements)
SAMEBITS_DEFINE(rsqrt, unary_elements)
SAMEBITS_DEFINE(reciprocal, unary_elements)
SAMEBITS_DEFINE(exp2, unary_elements)
SAMEBITS_DEFINE(expm1, unary_elements)
SAMEBITS_DEFINE(log2, unary_elements)
SAMEBITS_DEFINE(log10, unary_elements)
SAMEBITS_DEFINE(log1p, unary_elements)
SAMEBITS_DEFINE(sin, unary_elements)
SAMEBITS_DEFINE(cos, unary_elements)
SAMEBITS_DEFINE(tan, unary_elements)
SAMEBITS_DEFINE(tanh, unary_elements)
SAMEBITS_DEFINE(erf, unary_elements)
SAMEBITS_DEFINE(erfc, unary_elements)
SAMEBITS_DEFINE(erfinv, unary_elements)
SAMEBITS_DEFINE(sigmoid, unary_elements)
SAMEBITS_DEFINE(silu, unary_elements)
SAMEBITS_DEFINE(hardsigmoid, unary_elements)
SAMEBITS_DEFINE(hardswish, unary_elements)

void gelu(const ConstView& input, GeluForm form, const View& output, const Options& options) {
  map_one({form == GeluForm::tanh ? MapFunction::tanh_gelu : MapFunction::gelu}, input, output, options);
}
Tensor gelu(const ConstView& input, GeluForm form, const Options& options) {
  return new_result(input.shape(), [&](const View& output) { gelu(input, form, output, options); });
}

void softplus(const ConstView& input, float beta, float threshold, const View& output, const Options& options) {
  map_one({MapFunction::softplus, {beta, threshold}}, input, output, options);
}
Tensor softplus(const ConstView& input, float beta, float threshold, const Options& options) {
  return new_result(input.shape(), [&](const View& output) { softplus(input, beta, threshold, output, options); });
}

void leaky_relu(const ConstView& input, float negative_slope, const View& output, const Options& options) {
  map_one({MapFunction::leaky_relu, {negative_slope}}, input, output, options);
}
Tensor leaky_relu(const ConstView& input, float negative_slope, const Options& options) {
  return new_result(input.shape(), [&](const View& output) { leaky_relu(input, negative_slope, output, options); });
}

void elu(const ConstView& input, float alpha, const View& output, const Options& options) {
  map_one({MapFunction::elu, {alpha}}, input, output, options);
}
Tensor elu(const ConstView& input, float alpha, const Options& options) {
  return new_result(input.shape(), [&](const View& output) { elu(input, alpha, output, options); });
}

void clamp(const ConstView& input, float min, float max, const View& output, const Options& options) {
  if (fast::is_nan(min) || fast::is_nan(max)) {
    fast::refuse(ErrorCode::invalid_argument, "min is ", min, " and max is ", max, "; neither may be NaN");
  }
  map_one({MapFunction::clamp, {min, max}}, input, output, options);
}
Tensor clamp(const ConstView& input, float min, float max, const Options& options) {
  return new_result(input.shape(), [&](const View& output) { clamp(input, min, max, output, options); });
}

void to_int64(const ConstView& input, const IndexView& output, const Options& options) {
  fast::map(kernels::cast_elements, {MapFunction::to_int64}, {{"input", input}}, input.shape(), output, options);
}
IndexTensor to_int64(const ConstView& input, const Options& options) {
  return new_result<std::int64_t>(input.shape(), [&](const IndexView& output) { to_int64(input, output, options); });
}

void to_float32(const ConstIndexView& input, const View& output, const Options& options) {
  fast::map(kernels::cast_elements, {MapFunction::to_float32}, {{"input", input}}, input.shape(), output, options);
}
Tensor to_float32(const ConstIndexView& input, const Options& options) {
  return new_result(input.shape(), [&](const View& output) { to_float32(input, output, options); });
}

}  // namespace samebits
