#include "samebits/conv_check.hpp"

#include <optional>

#include "fast/conv/shape_rules.hpp"
#include "fast/runtime/validate.hpp"

namespace samebits::fast {
namespace {

constexpr std::uint64_t kLargestDimension = 0xffffffff;

// Keeps the first complaint.
class FirstBrokenRule {
 public:
  void positive(const std::string& name, std::uint64_t value) {
    if (value == 0) note(name + " is 0; it must be at least 1");
  }
  void at_most(const std::string& name, std::uint64_t value, const std::string& limit_name, std::uint64_t limit) {
    if (value > limit) note(name + " is " + text_of(value) + past(limit_name, limit));
  }
  // For a capped product, of which only a lower bound is known once it has reached the cap.
  void fits(const std::string& name, std::uint64_t elements, std::uint64_t capacity) {
    if (elements <= capacity) return;
    const std::string count = elements < kLargestDimension ? text_of(elements) : "at least " + text_of(elements);
    note("the length of " + name + " is " + count + past("the capacity limit", capacity));
  }
  void note(const std::string& complaint) {
    if (text_.empty()) text_ = complaint;
  }
  const std::string& text() const { return text_; }

 private:
  static std::string past(const std::string& limit_name, std::uint64_t limit) {
    return "; it must be at most " + limit_name + ", " + text_of(limit);
  }

  std::string text_;
};

struct NamedAxis {
  std::string name;
  index::AxisShape<std::uint64_t> axis;
};

std::array<NamedAxis, 2> named_axes(const ConvShape& shape) {
  return {{{"height", shape.rows}, {"width", shape.columns}}};
}

std::string broken_length_rule(const ConvShape& shape, const ConvLengths& lengths) {
  const std::uint64_t channel_pairs = shape.output_channels * shape.input_channels;
  if (!index::is_product(lengths.input, shape.input_channels, shape.rows.size * shape.columns.size)) {
    return "the length of the input is " + text_of(lengths.input) + "; it must be input channels * height * width";
  }
  if (!index::is_product(lengths.weight, channel_pairs, shape.taps)) {
    return "the length of the weights is " + text_of(lengths.weight) +
           "; it must be output channels * input channels * kernel * kernel";
  }
  return "the length of the bias is " + text_of(lengths.bias) + "; it must be the number of output channels, " +
         text_of(shape.output_channels);
}

std::string broken_packed_rule(const ShapeLimits& limits, const ConvShape& shape) {
  FirstBrokenRule rule;
  rule.fits("the packed input", index::packed_input_elements(shape), limits.capacity);
  rule.fits("the packed output", index::packed_output_elements(shape), limits.capacity);
  return rule.text();
}

std::uint64_t checked_dimension(const char* name, std::uint64_t value) {
  if (value > kLargestDimension) {
    refuse(ErrorCode::limit_exceeded, name, " is ", value, "; it must be at most ", kLargestDimension);
  }
  return value;
}

ShapeLimits checked_limits(const MachineLimits& limits) {
  require_range("the capacity limit", limits.capacity, 8, kWidestLimits.capacity);
  require_range("the dimension limit", limits.dimension, 0, limits.capacity);
  require_range("the coordinate limit", limits.coordinate, std::int64_t{2} * limits.dimension,
                kWidestLimits.coordinate);
  return {limits.dimension, limits.capacity, limits.coordinate};
}

// Without `lengths`, the buffers are as long as the dimensions say, even if 64 bits cannot hold that.
ConvCheck check(const ConvDimensions& given, const std::optional<ConvLengths>& lengths, const MachineLimits& machine) {
  const ShapeLimits limits = checked_limits(machine);
  const ConvShape shape = index::square_shape(
      checked_dimension("input channels", given.input_channels),
      checked_dimension("output channels", given.output_channels), checked_dimension("height", given.height),
      checked_dimension("width", given.width), checked_dimension("kernel", given.kernel),
      checked_dimension("stride", given.stride), checked_dimension("padding", given.padding));
  const std::uint64_t input = lengths ? lengths->input : index::input_elements(shape);
  const std::uint64_t weight = lengths ? lengths->weight : index::weight_elements(shape);

  ConvCheck result;
  result.output_height = index::axis_size(shape.rows);
  result.output_width = index::axis_size(shape.columns);
  result.valid = lengths ? index::valid(shape, input, weight, lengths->bias) : index::dimensions_are_valid(shape);
  result.direct = index::direct_bounds(limits, shape, input, weight);
  result.packed = index::packed_bounds(limits, shape, input, weight);
  if (!index::dimensions_are_valid(shape)) {
    result.failed_rule = broken_dimension_rule(shape);
  } else if (lengths && !result.valid) {
    result.failed_rule = broken_length_rule(shape, *lengths);
  } else if (!result.direct) {
    result.failed_rule = broken_direct_rule(limits, shape, input, weight);
  } else if (!result.packed) {
    result.failed_rule = broken_packed_rule(limits, shape);
  }
  return result;
}

}  // namespace

std::string broken_dimension_rule(const ConvShape& shape) {
  FirstBrokenRule rule;
  rule.positive("the number of input channels", shape.input_channels);
  rule.positive("the number of output channels", shape.output_channels);
  for (const auto& [name, axis] : named_axes(shape)) {
    rule.positive(name, axis.size);
    rule.positive("kernel", axis.span);
    rule.positive("stride", axis.stride);
    rule.at_most("the kernel's span along the " + name, axis.span, "the padded " + name, index::padded_size(axis));
  }
  return rule.text();
}

std::string broken_direct_rule(const ShapeLimits& limits, const ConvShape& shape, std::uint64_t input_length,
                               std::uint64_t weight_length) {
  FirstBrokenRule rule;
  const auto dimension = [&](const std::string& name, std::uint64_t value) {
    rule.at_most(name, value, "the dimension limit", limits.dimension);
  };
  dimension("the number of input channels", shape.input_channels);
  dimension("the number of output channels", shape.output_channels);
  for (const auto& [name, axis] : named_axes(shape)) {
    dimension(name, axis.size);
    dimension("the kernel's span along the " + name, axis.span);
    dimension("stride along the " + name, axis.stride);
    dimension("padding along the " + name, std::max(axis.pad_before, axis.pad_after));
  }
  rule.fits("the input", input_length, limits.capacity);
  rule.fits("the weights", weight_length, limits.capacity);
  rule.fits("the output", index::output_elements(shape), limits.capacity);
  for (const auto& [name, axis] : named_axes(shape)) {
    rule.at_most("output " + name + " * stride + span", index::axis_reach(axis), "the coordinate limit",
                 limits.coordinate);
  }
  return rule.text();
}

}  // namespace samebits::fast

namespace samebits {

ConvCheck check_conv(const ConvDimensions& dimensions, const ConvLengths& lengths, const MachineLimits& limits) {
  return fast::check(dimensions, lengths, limits);
}

ConvCheck check_conv(const ConvDimensions& dimensions, const MachineLimits& limits) {
  return fast::check(dimensions, std::nullopt, limits);
}

}  // namespace samebits
