// Checks the arguments of batch normalisation and of its gradients. The gradients for the parameters are sums in the
// order of a convolution's bias gradient, so that operation adds them.

#include "samebits/norm.hpp"

#include "fast/norm/plan.hpp"
#include "fast/permute/contiguous.hpp"
#include "fast/runtime/call.hpp"

namespace samebits {
namespace {

using namespace fast;

std::int64_t channels_of(std::string_view name, const Shape& shape) {
  count_elements(name, shape);
  if (shape.size() < 2) refuse(ErrorCode::invalid_argument, name, " has shape ", shape, "; it must be [N, C, ...]");
  return shape[1];
}

void require_one_per_channel(std::string_view name, const Shape& shape, std::int64_t channels) {
  if (shape.size() == 1 && shape[0] == channels) return;
  refuse(ErrorCode::shape_mismatch, name, " has shape ", shape, "; the input's channels need ", Shape{channels});
}

Region checked_if_present(std::string_view name, const std::optional<ConstView>& view) {
  return view ? checked_input(name, *view) : Region{};
}

const ConstView* address_of(const std::optional<ConstView>& view) { return view ? &*view : nullptr; }

std::optional<Shape> shape_of(const std::optional<ConstView>& view) {
  if (!view) return std::nullopt;
  return view->shape();
}

// Contiguous cells of shape [N, C, ...] as [N, C, H, W]. With another number of axes, each plane is one row.
ConstView as_images(const float* cells, const Shape& shape) {
  if (shape.size() == 4) return {cells, shape};
  return {cells, {shape[0], shape[1], 1, element_count(std::span(shape.begin() + 2, shape.end()))}};
}

// Returns `sum(terms)` for the terms of the weight's gradient, as images.
template <class Sum>
auto with_weight_terms(const Call& call, const ConstView& input, const ConstView& dy, const Normalisation& by,
                       const Sum& sum) {
  const Contiguous dense_dy(call, dy);
  const Scratch terms(input.size());
  normalise(call, input, by, dense_dy.data(), terms.data());
  return sum(as_images(terms.data(), input.shape()));
}

}  // namespace

Shape batch_norm_shape(const Shape& input, const BatchNormSpec& spec) {
  const std::int64_t channels = channels_of("input", input);
  require_one_per_channel("mean", spec.mean.shape(), channels);
  require_one_per_channel("variance", spec.variance.shape(), channels);
  if (spec.weight) require_one_per_channel("weight", spec.weight->shape(), channels);
  if (spec.bias) require_one_per_channel("bias", spec.bias->shape(), channels);
  require_finite_and_not_negative("epsilon", spec.epsilon);
  return input;
}

void batch_norm(const ConstView& input, const BatchNormSpec& spec, const View& output, const Options& options) {
  with_call(options, [&](const Call& call) {
    const Shape shape = batch_norm_shape(input.shape(), spec);
    checked_output(
        "output", output, shape,
        {checked_input("input", input), checked_input("mean", spec.mean), checked_input("variance", spec.variance),
         checked_if_present("weight", spec.weight), checked_if_present("bias", spec.bias)});
    const Normalisation by{&spec.mean, &spec.variance, address_of(spec.weight), address_of(spec.bias), spec.epsilon};
    normalise(call, input, by, nullptr, output.data());
  });
}

Tensor batch_norm(const ConstView& input, const BatchNormSpec& spec, const Options& options) {
  Tensor output = Tensor::uninitialized(batch_norm_shape(input.shape(), spec));
  batch_norm(input, spec, output, options);
  return output;
}

Shape batch_norm_input_grad_shape(const Shape& dy, const Shape& variance, const std::optional<Shape>& weight,
                                  float epsilon) {
  const std::int64_t channels = channels_of("dy", dy);
  require_one_per_channel("variance", variance, channels);
  if (weight) require_one_per_channel("weight", *weight, channels);
  require_finite_and_not_negative("epsilon", epsilon);
  return dy;
}

void batch_norm_input_grad(const ConstView& dy, const ConstView& variance, const std::optional<ConstView>& weight,
                           float epsilon, const View& output, const Options& options) {
  with_call(options, [&](const Call& call) {
    const Shape shape = batch_norm_input_grad_shape(dy.shape(), variance.shape(), shape_of(weight), epsilon);
    checked_output(
        "output", output, shape,
        {checked_input("dy", dy), checked_input("variance", variance), checked_if_present("weight", weight)});
    normalise(call, dy, {.variance = &variance, .weight = address_of(weight), .epsilon = epsilon}, nullptr,
              output.data());
  });
}

Tensor batch_norm_input_grad(const ConstView& dy, const ConstView& variance, const std::optional<ConstView>& weight,
                             float epsilon, const Options& options) {
  Tensor output =
      Tensor::uninitialized(batch_norm_input_grad_shape(dy.shape(), variance.shape(), shape_of(weight), epsilon));
  batch_norm_input_grad(dy, variance, weight, epsilon, output, options);
  return output;
}

Shape batch_norm_bias_grad_shape(const Shape& dy) { return {channels_of("dy", dy)}; }

void batch_norm_bias_grad(const ConstView& dy, std::int64_t group, const View& output, const Options& options) {
  with_call(options, [&](const Call& call) {
    const Shape shape = batch_norm_bias_grad_shape(dy.shape());
    require_range("group", group, 1, kMaxGroup);
    checked_output("output", output, shape, {checked_input("dy", dy)});
    const Contiguous dense(call, dy);
    conv2d_bias_grad(as_images(dense.data(), dy.shape()), group, output, options);
  });
}

Tensor batch_norm_bias_grad(const ConstView& dy, std::int64_t group, const Options& options) {
  Tensor output = Tensor::uninitialized(batch_norm_bias_grad_shape(dy.shape()));
  batch_norm_bias_grad(dy, group, output, options);
  return output;
}

PartialGradient batch_norm_bias_grad_partial(const ConstView& dy, const ImageRange& images, std::int64_t group,
                                             const Options& options) {
  return with_call(options, [&](const Call& call) {
    batch_norm_bias_grad_shape(dy.shape());
    checked_input("dy", dy);
    const Contiguous dense(call, dy);
    return conv2d_bias_grad_partial(as_images(dense.data(), dy.shape()), images, group, options);
  });
}

Shape batch_norm_weight_grad_shape(const Shape& input, const Shape& dy, const Shape& mean, const Shape& variance,
                                   float epsilon) {
  const std::int64_t channels = channels_of("input", input);
  if (dy != input) refuse(ErrorCode::shape_mismatch, "dy has shape ", dy, "; it must have the input's shape ", input);
  require_one_per_channel("mean", mean, channels);
  require_one_per_channel("variance", variance, channels);
  require_finite_and_not_negative("epsilon", epsilon);
  return {channels};
}

void batch_norm_weight_grad(const ConstView& input, const ConstView& dy, const ConstView& mean,
                            const ConstView& variance, float epsilon, std::int64_t group, const View& output,
                            const Options& options) {
  with_call(options, [&](const Call& call) {
    const Shape shape =
        batch_norm_weight_grad_shape(input.shape(), dy.shape(), mean.shape(), variance.shape(), epsilon);
    require_range("group", group, 1, kMaxGroup);
    checked_output("output", output, shape,
                   {checked_input("input", input), checked_input("dy", dy), checked_input("mean", mean),
                    checked_input("variance", variance)});
    with_weight_terms(call, input, dy, {.mean = &mean, .variance = &variance, .epsilon = epsilon},
                      [&](const ConstView& terms) { conv2d_bias_grad(terms, group, output, options); });
  });
}

Tensor batch_norm_weight_grad(const ConstView& input, const ConstView& dy, const ConstView& mean,
                              const ConstView& variance, float epsilon, std::int64_t group, const Options& options) {
  Tensor output = Tensor::uninitialized(
      batch_norm_weight_grad_shape(input.shape(), dy.shape(), mean.shape(), variance.shape(), epsilon));
  batch_norm_weight_grad(input, dy, mean, variance, epsilon, group, output, options);
  return output;
}

PartialGradient batch_norm_weight_grad_partial(const ConstView& input, const ConstView& dy, const ConstView& mean,
                                               const ConstView& variance, float epsilon, const ImageRange& images,
                                               std::int64_t group, const Options& options) {
  return with_call(options, [&](const Call& call) {
    batch_norm_weight_grad_shape(input.shape(), dy.shape(), mean.shape(), variance.shape(), epsilon);
    checked_input("input", input);
    checked_input("dy", dy);
    checked_input("mean", mean);
    checked_input("variance", variance);
    return with_weight_terms(
        call, input, dy, {.mean = &mean, .variance = &variance, .epsilon = epsilon},
        [&](const ConstView& terms) { return conv2d_bias_grad_partial(terms, images, group, options); });
  });
}

}  // namespace samebits
