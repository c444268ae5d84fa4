#include "reference/mirrored/conv_shape.hpp"

#include <limits>

#include "reference/ops/checks.hpp"
#include "reference/spec/kernel_shape.hpp"

namespace samebits::reference::mirrored {
namespace {

using model::Nat;
using model::U32;
namespace doc = spec::kernel_shape;

constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();

Nat natural(const char* argument, std::int64_t value) {
  check_range(argument, value, 0, kLargest);
  return Nat(value);
}

doc::Dimensions<Nat> natural(const ConvDimensions& d) {
  return {natural("input channels", d.input_channels),
          natural("output channels", d.output_channels),
          natural("height", d.height),
          natural("width", d.width),
          natural("kernel", d.kernel),
          natural("stride", d.stride),
          natural("padding", d.padding)};
}

doc::Machine::Limits machine_limits(const Limits& limits) {
  check_range("the capacity limit", limits.capacity, 8, kWidestLimits.capacity);
  check_range("the dimension limit", limits.dimension, 0, limits.capacity);
  check_range("the coordinate limit", limits.coordinate, 2 * limits.dimension, kWidestLimits.coordinate);
  const U32 half_word(2 * limits.capacity);
  return doc::Machine::make(U32(limits.dimension), U32(limits.capacity), U32(limits.coordinate), half_word).value();
}

std::int64_t output_extent(const char* name, const Nat& size, const doc::Dimensions<Nat>& shape) {
  const Nat extent = doc::axis_size(size, shape.kernel, shape.stride, shape.padding);
  if (extent > Nat(kLargest)) reject(name, extent.to_string(), "it must be below 2^63");
  return static_cast<std::int64_t>(extent.to_uint64());
}

ConvVerdict verdict(const doc::Dimensions<Nat>& shape, const Nat& input, const Nat& weight, const Nat& bias,
                    const Limits& limits) {
  const doc::Machine::Limits machine = machine_limits(limits);
  return {output_extent("the output height", shape.height, shape),
          output_extent("the output width", shape.width, shape), doc::valid(shape, input, weight, bias),
          doc::supports_direct(machine, shape, input, weight), doc::supports_packed(machine, shape, input, weight)};
}

}  // namespace

ConvVerdict check_conv_shape(const ConvDimensions& dimensions, const Limits& limits) {
  const doc::Dimensions<Nat> shape = natural(dimensions);
  const auto& [ci, co, height, width, kernel, stride, padding] = shape;
  return verdict(shape, Nat::mul(ci, Nat::mul(height, width)), Nat::mul(Nat::mul(co, ci), Nat::mul(kernel, kernel)), co,
                 limits);
}

ConvVerdict check_conv_buffers(const ConvDimensions& dimensions, const ConvLengths& lengths, const Limits& limits) {
  return verdict(natural(dimensions), natural("the input length", lengths.input),
                 natural("the weight length", lengths.weight), natural("the bias length", lengths.bias), limits);
}

}  // namespace samebits::reference::mirrored
