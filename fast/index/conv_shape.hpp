#pragma once

#include "fast/index/partition.hpp"

// The shape checks of a convolution, on unsigned 64-bit numbers. While every dimension is below 2^32 and every limit
// is at most 2^31, nothing here wraps or divides by zero, and each answer is the one that unbounded numbers give.
namespace samebits::fast::index {

// One axis of a window. The specification has `span` for its kernel and the same padding on both sides.
template <class Number>
struct AxisShape {
  Number size;
  Number span;
  Number stride;
  Number pad_before;
  Number pad_after;
};

// One group of one image. `taps` counts the weights that join one input channel to one output channel.
// Stands for: kernel_shape.Dimensions
template <class Number>
struct ConvShape {
  Number input_channels;
  Number output_channels;
  AxisShape<Number> rows;
  AxisShape<Number> columns;
  Number taps;
};

template <class Number>
struct ShapeLimits {
  Number dimension;
  Number capacity;
  Number coordinate;
};

// The specification's seven dimensions.
template <class Number>
constexpr ConvShape<Number> square_shape(const Number& input_channels, const Number& output_channels,
                                         const Number& height, const Number& width, const Number& kernel,
                                         const Number& stride, const Number& padding) {
  return {input_channels,
          output_channels,
          {height, kernel, stride, padding, padding},
          {width, kernel, stride, padding, padding},
          kernel * kernel};
}

// For `kernel >= 1`.
template <class Number>
constexpr Number window_span(const Number& kernel, const Number& dilation) {
  return dilation * (kernel - Number(1)) + Number(1);
}

// `a * b` if that is below 2^32 - 1, and otherwise some number that is not below it. So it compares with a limit as
// the true product does, also when it is a factor of another.
template <class Number>
constexpr Number capped_product(const Number& a, const Number& b) {
  const Number cap(0xffffffffU);
  return smaller(a, cap) * smaller(b, cap);
}

// Whether `product` is `a * b`, for `a >= 1`.
template <class Number>
constexpr auto is_product(const Number& product, const Number& a, const Number& b) {
  const Number divisor = larger(a, Number(1));
  return product % divisor == Number(0) && product / divisor == b;
}

template <class Number>
constexpr Number padded_size(const AxisShape<Number>& axis) {
  return axis.size + axis.pad_before + axis.pad_after;
}

// Stands for: kernel_shape.axis_size
template <class Number>
constexpr Number axis_size(const AxisShape<Number>& axis) {
  const Number room = larger(padded_size(axis), axis.span) - axis.span;
  return Number(1) + select(axis.stride == Number(0), Number(0), room / larger(axis.stride, Number(1)));
}

// A bound on the coordinates that a walk along the axis forms.
template <class Number>
constexpr Number axis_reach(const AxisShape<Number>& axis) {
  return axis_size(axis) * axis.stride + axis.span;
}

// The next six are capped products.
template <class Number>
constexpr Number input_elements(const ConvShape<Number>& shape) {
  return capped_product(shape.input_channels, capped_product(shape.rows.size, shape.columns.size));
}

template <class Number>
constexpr Number weight_elements(const ConvShape<Number>& shape) {
  return capped_product(shape.output_channels, capped_product(shape.input_channels, shape.taps));
}

template <class Number>
constexpr Number output_positions(const ConvShape<Number>& shape) {
  return capped_product(axis_size(shape.rows), axis_size(shape.columns));
}

template <class Number>
constexpr Number output_elements(const ConvShape<Number>& shape) {
  return capped_product(shape.output_channels, output_positions(shape));
}

template <class Number>
constexpr Number packed_input_elements(const ConvShape<Number>& shape) {
  return capped_product(round_up(output_positions(shape), Number(8)), capped_product(shape.input_channels, shape.taps));
}

template <class Number>
constexpr Number packed_output_elements(const ConvShape<Number>& shape) {
  return capped_product(round_up(output_positions(shape), Number(8)), shape.output_channels);
}

template <class Number>
constexpr auto axis_is_valid(const AxisShape<Number>& axis) {
  return Number(0) < axis.size && Number(0) < axis.span && Number(0) < axis.stride && axis.span <= padded_size(axis);
}

// The part of `valid` that does not look at the buffers.
template <class Number>
constexpr auto dimensions_are_valid(const ConvShape<Number>& shape) {
  return Number(0) < shape.input_channels && Number(0) < shape.output_channels && axis_is_valid(shape.rows) &&
         axis_is_valid(shape.columns);
}

// Stands for: kernel_shape.valid
template <class Number>
constexpr auto valid(const ConvShape<Number>& shape, const Number& input_length, const Number& weight_length,
                     const Number& bias_length) {
  return dimensions_are_valid(shape) &&
         is_product(input_length, shape.input_channels, shape.rows.size * shape.columns.size) &&
         is_product(weight_length, shape.output_channels * shape.input_channels, shape.taps) &&
         bias_length == shape.output_channels;
}

template <class Number>
constexpr auto axis_bounds(const ShapeLimits<Number>& limits, const AxisShape<Number>& axis) {
  return axis.size <= limits.dimension && axis.span <= limits.dimension && axis.stride <= limits.dimension &&
         axis.pad_before <= limits.dimension && axis.pad_after <= limits.dimension &&
         axis_reach(axis) <= limits.coordinate;
}

// Stands for: kernel_shape.direct_bounds, kernel_shape.supports_direct
template <class Number>
constexpr auto direct_bounds(const ShapeLimits<Number>& limits, const ConvShape<Number>& shape,
                             const Number& input_length, const Number& weight_length) {
  return shape.input_channels <= limits.dimension && shape.output_channels <= limits.dimension &&
         axis_bounds(limits, shape.rows) && axis_bounds(limits, shape.columns) && input_length <= limits.capacity &&
         weight_length <= limits.capacity && output_elements(shape) <= limits.capacity;
}

// Stands for: kernel_shape.packed_bounds, kernel_shape.supports_packed
template <class Number>
constexpr auto packed_bounds(const ShapeLimits<Number>& limits, const ConvShape<Number>& shape,
                             const Number& input_length, const Number& weight_length) {
  return direct_bounds(limits, shape, input_length, weight_length) && packed_input_elements(shape) <= limits.capacity &&
         packed_output_elements(shape) <= limits.capacity;
}

}  // namespace samebits::fast::index
