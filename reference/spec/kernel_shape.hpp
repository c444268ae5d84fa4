// Mirrors stelliferous 0.0.2.0, kernel_shape.bend: which convolution shapes are well formed, and which fit the machine.
//
// Every function is a template over its number type and never branches on a value, so a solver can run it too.
#pragma once

#include "reference/model/base/base.hpp"
#include "reference/model/stelliferous/machine_limits.hpp"

namespace samebits::reference::spec::kernel_shape {

// Its imports, tokens 50212cbe0034
namespace Machine = model::stelliferous::machine_limits;

// kernel_shape.bend:6, tokens 66e8c6154799
template <class Nat>
struct Dimensions {
  Nat input_channels;
  Nat output_channels;
  Nat height;
  Nat width;
  Nat kernel;
  Nat stride;
  Nat padding;
};

// kernel_shape.bend:9, tokens 181826559930
template <class Nat>
Nat axis_size(const Nat& size, const Nat& kernel, const Nat& stride, const Nat& padding) {
  return Nat::add(Nat(1), Nat::div(Nat::sub(Nat::add(size, Nat::mul(Nat(2), padding)), kernel), stride));
}

// kernel_shape.bend:12, tokens 6ce812d13470
template <class Nat>
typename Nat::Truth valid(const Dimensions<Nat>& shape, const Nat& input_length, const Nat& weight_length,
                          const Nat& bias_length) {
  const auto& [ci, co, height, width, kernel, stride, padding] = shape;
  return Nat::is_lt(Nat(0), ci) && Nat::is_lt(Nat(0), co) && Nat::is_lt(Nat(0), height) && Nat::is_lt(Nat(0), width) &&
         Nat::is_lt(Nat(0), kernel) && Nat::is_lt(Nat(0), stride) &&
         Nat::is_le(kernel, Nat::add(height, Nat::mul(Nat(2), padding))) &&
         Nat::is_le(kernel, Nat::add(width, Nat::mul(Nat(2), padding))) &&
         Nat::is_eq(input_length, Nat::mul(ci, Nat::mul(height, width))) &&
         Nat::is_eq(weight_length, Nat::mul(co, Nat::mul(ci, Nat::mul(kernel, kernel)))) && Nat::is_eq(bias_length, co);
}

// kernel_shape.bend:19, tokens 20e3c206a420
template <class Nat, class U32>
typename Nat::Truth direct_bounds(const U32& dimension, const U32& capacity, const U32& coordinate,
                                  const Dimensions<Nat>& shape, const Nat& input_length, const Nat& weight_length) {
  const auto& [ci, co, height, width, kernel, stride, padding] = shape;
  const Nat oh = axis_size(height, kernel, stride, padding);
  const Nat ow = axis_size(width, kernel, stride, padding);
  return Nat::is_le(ci, U32::to_nat(dimension)) && Nat::is_le(co, U32::to_nat(dimension)) &&
         Nat::is_le(height, U32::to_nat(dimension)) && Nat::is_le(width, U32::to_nat(dimension)) &&
         Nat::is_le(kernel, U32::to_nat(dimension)) && Nat::is_le(stride, U32::to_nat(dimension)) &&
         Nat::is_le(padding, U32::to_nat(dimension)) && Nat::is_le(input_length, U32::to_nat(capacity)) &&
         Nat::is_le(weight_length, U32::to_nat(capacity)) &&
         Nat::is_le(Nat::mul(co, Nat::mul(oh, ow)), U32::to_nat(capacity)) &&
         Nat::is_le(Nat::add(Nat::mul(oh, stride), kernel), U32::to_nat(coordinate)) &&
         Nat::is_le(Nat::add(Nat::mul(ow, stride), kernel), U32::to_nat(coordinate));
}

// kernel_shape.bend:31, tokens 4e0c89faf9d5
template <class Nat, class U32>
typename Nat::Truth packed_bounds(const U32& dimension, const U32& capacity, const U32& coordinate,
                                  const Dimensions<Nat>& shape, const Nat& input_length, const Nat& weight_length) {
  const auto& [ci, co, height, width, kernel, stride, padding] = shape;
  const Nat oh = axis_size(height, kernel, stride, padding);
  const Nat ow = axis_size(width, kernel, stride, padding);
  const Nat padded = Nat::mul(Nat::div(Nat::add(Nat::mul(oh, ow), Nat(7)), Nat(8)), Nat(8));
  return direct_bounds(dimension, capacity, coordinate, shape, input_length, weight_length) &&
         Nat::is_le(Nat::mul(padded, Nat::mul(ci, Nat::mul(kernel, kernel))), U32::to_nat(capacity)) &&
         Nat::is_le(Nat::mul(padded, co), U32::to_nat(capacity));
}

// kernel_shape.bend:41, tokens 3cdb0e76b8ae
template <class Nat, class Limits = Machine::Limits>
typename Nat::Truth supports_direct(const Limits& limits, const Dimensions<Nat>& shape, const Nat& input_length,
                                    const Nat& weight_length) {
  const auto& [dimension, capacity, coordinate, half_word, facts] = limits;
  return direct_bounds(dimension, capacity, coordinate, shape, input_length, weight_length);
}

// kernel_shape.bend:45, tokens da942eabb04b
template <class Nat, class Limits = Machine::Limits>
typename Nat::Truth supports_packed(const Limits& limits, const Dimensions<Nat>& shape, const Nat& input_length,
                                    const Nat& weight_length) {
  const auto& [dimension, capacity, coordinate, half_word, facts] = limits;
  return packed_bounds(dimension, capacity, coordinate, shape, input_length, weight_length);
}

}  // namespace samebits::reference::spec::kernel_shape
