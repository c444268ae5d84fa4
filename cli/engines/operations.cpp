#include "cli/engines/operations.hpp"

#include "cli/engines/single.hpp"
#include "reference/mirrored/mirrored.hpp"
#include "reference/ops/ops.hpp"

namespace samebits::cli::bind {
namespace {

ConstView images_of(const ConstView& batch, const ImageRange& images) {
  Shape shape = batch.shape();
  shape[0] = images.end - images.begin;
  return {batch.data() + batch.size() / images.batch * images.begin, shape};
}

Computation in_parts(Computation whole, std::int64_t part_images,
                     const std::function<PartialGradient(const ImageRange&, const Options&)>& part) {
  whole.fast = [=, batch = whole.input[0]](Result& result, const Options& options) {
    std::vector<PartialGradient> parts;
    for (std::int64_t end = batch; end > 0; end -= part_images) {
      parts.push_back(part({batch, std::max<std::int64_t>(end - part_images, 0), end}, options));
    }
    finish_partials(parts, result.values, options);
  };
  return whole;
}

}  // namespace

Computation permute(const ConstView& x, const Axes& axes) {
  return single(
      "permute to " + to_string(axes), x.shape(), permute_shape(x.shape(), axes),
      [=](const View& y, const Options& options) { samebits::permute(x, axes, y, options); },
      [=] { return reference::mirrored::permute(plain(x), axes.to_vector()); }, 2 * x.size());
}

Computation sum(const ConstView& x, const SumSpec& spec) {
  const bool strict = spec.order == SumOrder::strict;
  const Shape output = sum_shape(x.shape(), spec);
  reference::SumOptions choice{std::nullopt, spec.keepdims,
                               strict ? reference::SumOrder::kStrict : reference::SumOrder::kGrouped, spec.group};
  if (spec.axes) choice.axes = spec.axes->to_vector();
  return single(
      strict ? "strict sum" : "sum in groups of " + std::to_string(spec.group), x.shape(), output,
      [=](const View& y, const Options& options) { samebits::sum(x, spec, y, options); },
      [=] { return reference::mirrored::sum(plain(x), choice); },
      x.size() / std::max<std::int64_t>(element_count(output), 1));
}

Computation conv(const ConstView& x, const ConstView& weight, const OptionalBias& bias, const ConvWindow& window) {
  return single(
      "convolution", x.shape(), conv2d_shape(x.shape(), weight.shape(), window),
      [=](const View& y, const Options& options) { conv2d(x, weight, bias, window, y, options); },
      [=] { return reference::conv2d(plain(x), plain(weight), plain(bias), plain(window), window.groups); });
}

Computation packed_conv(const ConstView& x, const ConstView& weight, const OptionalBias& bias,
                        const ConvWindow& window) {
  Computation computation = conv(x, weight, bias, window);
  computation.title = "convolution with packed weights";
  computation.fast = [=](Result& result, const Options& options) {
    conv2d(x, PackedWeights(weight, window.groups, options), bias, window, result.values, options);
  };
  return computation;
}

Computation input_grad(const ConstView& dy, const ConstView& weight, Size2 input_size, const ConvWindow& window) {
  return single(
      "input gradient", dy.shape(), conv2d_input_grad_shape(dy.shape(), weight.shape(), input_size, window),
      [=](const View& dx, const Options& options) { conv2d_input_grad(dy, weight, window, dx, options); },
      [=] {
        return reference::conv2d_input_grad(plain(dy), plain(weight), input_size.height, input_size.width,
                                            plain(window), window.groups);
      });
}

Computation bias_grad(const ConstView& dy, std::int64_t group) {
  return single(
      "bias gradient in groups of " + std::to_string(group), dy.shape(), conv2d_bias_grad_shape(dy.shape()),
      [=](const View& db, const Options& options) { conv2d_bias_grad(dy, group, db, options); },
      [=] { return reference::mirrored::conv2d_bias_grad(plain(dy), group); }, dy.size());
}

Computation weight_grad(const ConstView& x, const ConstView& dy, const WeightGradSpec& spec) {
  const Shape output = conv2d_weight_grad_shape(x.shape(), dy.shape(), spec);
  return single(
      "weight gradient in groups of " + std::to_string(spec.group), x.shape(), output,
      [=](const View& dw, const Options& options) { conv2d_weight_grad(x, dy, spec, dw, options); },
      [=] {
        return reference::mirrored::conv2d_weight_grad(plain(x), plain(dy), plain(spec.window, spec.kernel),
                                                       spec.window.groups, spec.group);
      },
      element_count(output));
}

Computation bias_grad_in_parts(const ConstView& dy, std::int64_t group, std::int64_t part_images) {
  return in_parts(bias_grad(dy, group), part_images, [=](const ImageRange& images, const Options& options) {
    return conv2d_bias_grad_partial(images_of(dy, images), images, group, options);
  });
}

Computation weight_grad_in_parts(const ConstView& x, const ConstView& dy, const WeightGradSpec& spec,
                                 std::int64_t part_images) {
  return in_parts(weight_grad(x, dy, spec), part_images, [=](const ImageRange& images, const Options& options) {
    return conv2d_weight_grad_partial(images_of(x, images), images_of(dy, images), images, spec, options);
  });
}

Computation linear(const ConstView& x, const ConstView& weight, const OptionalBias& bias) {
  return single(
      "linear layer", x.shape(), linear_shape(x.shape(), weight.shape()),
      [=](const View& y, const Options& options) { samebits::linear(x, weight, bias, y, options); },
      [=] { return reference::linear(plain(x), plain(weight), plain(bias)); });
}

Computation linear_input_grad(const ConstView& dy, const ConstView& weight) {
  return single(
      "linear input gradient", dy.shape(), linear_input_grad_shape(dy.shape(), weight.shape()),
      [=](const View& dx, const Options& options) { samebits::linear_input_grad(dy, weight, dx, options); },
      [=] { return reference::linear_input_grad(plain(dy), plain(weight)); });
}

Computation linear_bias_grad(const ConstView& dy) {
  return single(
      "linear bias gradient", dy.shape(), linear_bias_grad_shape(dy.shape()),
      [=](const View& db, const Options& options) { samebits::linear_bias_grad(dy, db, options); },
      [=] { return reference::mirrored::linear_bias_grad(plain(dy)); });
}

Computation linear_weight_grad(const ConstView& x, const ConstView& dy) {
  return single(
      "linear weight gradient", x.shape(), linear_weight_grad_shape(x.shape(), dy.shape()),
      [=](const View& dw, const Options& options) { samebits::linear_weight_grad(x, dy, dw, options); },
      [=] { return reference::mirrored::linear_weight_grad(plain(x), plain(dy)); });
}

Computation linear_weight_grad_in_parts(const ConstView& x, const ConstView& dy, std::int64_t part_images) {
  return in_parts(bind::linear_weight_grad(x, dy), part_images, [=](const ImageRange& images, const Options& options) {
    return linear_weight_grad_partial(images_of(x, images), images_of(dy, images), images, options);
  });
}

Computation batch_norm(const ConstView& x, const BatchNormSpec& spec) {
  return single(
      "batch normalisation", x.shape(), batch_norm_shape(x.shape(), spec),
      [=](const View& y, const Options& options) { samebits::batch_norm(x, spec, y, options); },
      [=] {
        return reference::batch_norm(plain(x), plain(spec.mean), plain(spec.variance), plain(spec.weight),
                                     plain(spec.bias), spec.epsilon);
      });
}

}  // namespace samebits::cli::bind
