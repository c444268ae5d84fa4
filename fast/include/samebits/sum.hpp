#pragma once

#include <optional>

#include "samebits/group.hpp"
#include "samebits/options.hpp"
#include "samebits/tensor.hpp"

namespace samebits {

/// The order in which each output of a sum adds its elements, taken in row-major order.
enum class SumOrder {
  strict,   ///< From +0.0, left to right: the bits of a plain loop, with a plain loop's drift on long inputs.
  grouped,  ///< Runs of `group` elements left to right, then the runs in pairs. More accurate, and faster.
};

/// What to add, and in which order.
struct SumSpec {
  std::optional<Axes> axes = std::nullopt;  ///< The axes to add over, in any order; all if absent. Not empty.
  bool keepdims = false;                    ///< Whether the added axes stay, with extent 1.
  SumOrder order = SumOrder::strict;        ///< The order of the additions.
  std::int64_t group = kDefaultGroup;       ///< The run length of the grouped order. At least 1.
};

/// The shape of a sum. Throws Error for an empty list of axes, an axis out of range or repeated, or a bad `group`.
SAMEBITS_API Shape sum_shape(const Shape& input, const SumSpec& spec = {});

/// Adds `input` over the chosen axes into `output`. A sum of nothing is +0.0, and any NaN is `0x7fc00000`.
SAMEBITS_API void sum(const ConstView& input, const SumSpec& spec, const View& output, const Options& options = {});

/// `sum` into a new tensor.
SAMEBITS_API Tensor sum(const ConstView& input, const SumSpec& spec = {}, const Options& options = {});

}  // namespace samebits
