#include "fast/conv/geometry.hpp"

#include "fast/conv/shape_rules.hpp"
#include "fast/runtime/validate.hpp"
#include "samebits/conv.hpp"
#include "samebits/conv_check.hpp"

namespace samebits::fast {
namespace {

constexpr ShapeLimits kLimits{kWidestLimits.dimension, kWidestLimits.capacity, kWidestLimits.coordinate};

struct Images {
  bool batched;
  std::int64_t count;
  std::int64_t channels;
  Size2 plane;
};

Images images_of(std::string_view name, const Shape& shape) {
  count_elements(name, shape);
  if (shape.size() == 3) return {false, 1, shape[0], {shape[1], shape[2]}};
  if (shape.size() == 4) return {true, shape[0], shape[1], {shape[2], shape[3]}};
  refuse(ErrorCode::invalid_argument, name, " has shape ", shape, "; it must be [N, C, H, W] or [C, H, W]");
}

Shape images_shape(const ConvGeometry& geometry, std::int64_t channels, std::int64_t height, std::int64_t width) {
  return geometry.batched ? Shape{geometry.images, channels, height, width} : Shape{channels, height, width};
}

std::int64_t per_group(std::string_view side, std::int64_t channels, std::int64_t groups) {
  require_range("groups", groups, 1, kMaxWindowValue);
  if (channels % groups != 0) {
    refuse(ErrorCode::invalid_argument, "groups is ", groups, "; it must divide the ", channels, " ", side,
           " channels");
  }
  if (channels == 0) refuse(ErrorCode::invalid_argument, "there are 0 ", side, " channels; there must be at least 1");
  if (channels / groups > kWidestLimits.dimension) {
    refuse(ErrorCode::limit_exceeded, "a group has ", channels / groups, " ", side, " channels; it may have at most ",
           kWidestLimits.dimension);
  }
  return channels / groups;
}

std::int64_t checked_span(std::int64_t kernel, std::int64_t dilation) {
  require_range("kernel", kernel, 1, kMaxWindowValue);
  require_range("dilation", dilation, 1, kMaxWindowValue);
  const std::int64_t span = index::window_span(kernel, dilation);
  require_range("the kernel's span", span, 1, kWidestLimits.dimension);
  return span;
}

// Brings every number below 2^32, where the shape checks are exact.
index::AxisShape<std::uint64_t> checked_axis(std::string_view name, const ConvAxis& axis) {
  require_range(name, axis.input, 1, kWidestLimits.dimension);
  require_range("stride", axis.stride, 1, kMaxWindowValue);
  require_range("padding", axis.pad_before, 0, kMaxWindowValue);
  require_range("padding", axis.pad_after, 0, kMaxWindowValue);
  const std::int64_t span = checked_span(axis.kernel, axis.dilation);
  const auto natural = [](std::int64_t value) { return static_cast<std::uint64_t>(value); };
  return {natural(axis.input), natural(span), natural(axis.stride), natural(axis.pad_before), natural(axis.pad_after)};
}

ConvGeometry admit(const Images& input, std::int64_t outputs, Size2 kernel, const ConvWindow& window) {
  const auto& [stride, padding, dilation, groups] = window;
  ConvGeometry geometry{
      .batched = input.batched,
      .images = input.count,
      .groups = groups,
      .group_inputs = per_group("input", input.channels, groups),
      .group_outputs = per_group("output", outputs, groups),
      .rows = {input.plane.height, kernel.height, stride.height, dilation.height, padding.top, padding.bottom},
      .columns = {input.plane.width, kernel.width, stride.width, dilation.width, padding.left, padding.right}};
  const ConvShape shape{static_cast<std::uint64_t>(geometry.group_inputs),
                        static_cast<std::uint64_t>(geometry.group_outputs), checked_axis("height", geometry.rows),
                        checked_axis("width", geometry.columns), static_cast<std::uint64_t>(geometry.taps())};
  if (!index::dimensions_are_valid(shape)) refuse(ErrorCode::invalid_argument, broken_dimension_rule(shape));
  const std::uint64_t input_length = index::input_elements(shape);
  const std::uint64_t weight_length = index::weight_elements(shape);
  if (!index::direct_bounds(kLimits, shape, input_length, weight_length)) {
    refuse(ErrorCode::limit_exceeded, "for one image and one group, ",
           broken_direct_rule(kLimits, shape, input_length, weight_length));
  }
  geometry.packed_admitted = index::packed_bounds(kLimits, shape, input_length, weight_length);
  geometry.rows.output = static_cast<std::int64_t>(index::axis_size(shape.rows));
  geometry.columns.output = static_cast<std::int64_t>(index::axis_size(shape.columns));
  count_elements("input", geometry.input_shape());
  count_elements("weight", geometry.weight_shape());
  count_elements("output", geometry.output_shape());
  return geometry;
}

ConvGeometry with_dy(const ConvGeometry& geometry, const Shape& dy) {
  if (dy != geometry.output_shape()) {
    refuse(ErrorCode::shape_mismatch, "dy has shape ", dy, "; the convolution of an input of shape ",
           geometry.input_shape(), " has shape ", geometry.output_shape());
  }
  return geometry;
}

}  // namespace

Shape ConvGeometry::input_shape() const { return images_shape(*this, input_channels(), rows.input, columns.input); }
Shape ConvGeometry::weight_shape() const { return {output_channels(), group_inputs, rows.kernel, columns.kernel}; }
Shape ConvGeometry::output_shape() const { return images_shape(*this, output_channels(), rows.output, columns.output); }

void check_weight_shape(const Shape& weight, std::int64_t groups) {
  if (count_elements("weight", weight) == 0 || weight.size() != 4) {
    refuse(ErrorCode::invalid_argument, "weight has shape ", weight,
           "; it must be [O, C / groups, KH, KW], with no extent of 0");
  }
  per_group("output", weight[0], groups);
}

ConvGeometry conv_geometry(const Shape& input, const Shape& weight, const ConvWindow& window) {
  const Images images = images_of("input", input);
  check_weight_shape(weight, window.groups);
  if (weight[1] * window.groups != images.channels) {
    refuse(ErrorCode::shape_mismatch, "input has ", images.channels, " channels; weight of shape ", weight,
           " with groups ", window.groups, " needs ", weight[1] * window.groups);
  }
  return admit(images, weight[0], {weight[2], weight[3]}, window);
}

ConvGeometry weight_grad_geometry(const Shape& input, const Shape& dy, Size2 kernel, const ConvWindow& window) {
  const Images images = images_of("input", input);
  return with_dy(admit(images, images_of("dy", dy).channels, kernel, window), dy);
}

ConvGeometry input_grad_geometry(const Shape& dy, const Shape& weight, Size2 input_size, const ConvWindow& window) {
  const Images given = images_of("dy", dy);
  check_weight_shape(weight, window.groups);
  const Images images{given.batched, given.count, weight[1] * window.groups, input_size};
  return with_dy(admit(images, weight[0], {weight[2], weight[3]}, window), dy);
}

}  // namespace samebits::fast

samebits::Padding samebits::same_padding(Size2 kernel, const ConvWindow& window) {
  if (window.stride != 1) {
    fast::refuse(ErrorCode::invalid_argument, "stride is ", Dims{window.stride.height, window.stride.width},
                 "; it must be 1 when padding is 'same'");
  }
  const std::int64_t rows = fast::checked_span(kernel.height, window.dilation.height) - 1;
  const std::int64_t columns = fast::checked_span(kernel.width, window.dilation.width) - 1;
  return {rows / 2, columns / 2, rows - rows / 2, columns - columns / 2};
}
