#pragma once

// Several elementwise operations in one pass, alone or on the results of a layer while those are still in the cache.
// Each is rounded as it would be by itself, so a chain gives the bits of its operations run one after another.
//
// The model runner and the PyTorch mode call these. They are not installed, and may change.

#include <optional>
#include <span>

#include "samebits/conv.hpp"

namespace samebits::fast {

inline constexpr std::size_t kMostLinks = 16;

// One operation on the running value `x`. Those up to `div_into` have an operand `y`.
enum class LinkFunction {
  add,
  sub,
  mul,
  div,
  take,      // y
  gate,      // +0.0 where y is below the first parameter, and otherwise x
  sub_from,  // y - x
  div_into,  // y / x
  square,
  keep,  // Leaves `x` as it is, and makes it the operand of later links that have none of their own.
  clamp,
  leaky_relu,
  hardswish,
  sigmoid,
  tanh,
  erf,
  exp,
  gelu,
};

constexpr bool has_operand(LinkFunction function) { return function <= LinkFunction::div_into; }
// What most layers are followed by. A micro-kernel does these in its registers.
constexpr bool is_plain(LinkFunction function) {
  return function == LinkFunction::add || function == LinkFunction::clamp;
}

struct Link {
  LinkFunction function;
  std::optional<ConstView> operand = std::nullopt;  // It broadcasts to the output.
  float parameters[2] = {};                         // The bounds, the threshold or the slope.
};

using Chain = std::span<const Link>;

// With `options.in_place`, the output may be the input's memory.
SAMEBITS_API void run_chain(const ConstView& input, Chain chain, const View& output, const Options& options);

// With `options.in_place`, the output of this layer and the next may be the memory of an operand, if every link is
// plain and no operand repeats along the last axis.
SAMEBITS_API void linear_and_chain(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias,
                                   Fused fused, Chain chain, const View& output, const Options& options);

// Whether `conv2d_channels_last` takes this layer. It does wherever a lane is best an output channel.
SAMEBITS_API bool suits_channels_last(const Shape& input, const Shape& weight, const ConvWindow& window);

// `conv2d` into `[N, H, W, O]`. The input is `[N, C, H, W]`, and is not copied if its memory is `[N, H, W, C]`.
SAMEBITS_API void conv2d_channels_last(const ConstView& input, const PackedWeights& weight, const OptionalBias& bias,
                                       const ConvWindow& window, Fused fused, Chain chain, const View& output,
                                       const Options& options);

// `max_pool2d` from `[N, H, W, C]` to the same, so that the channels can stay last between two layers.
SAMEBITS_API void max_pool2d_channels_last(const ConstView& input, const PoolWindow& window, const View& output,
                                           const Options& options);

}  // namespace samebits::fast
