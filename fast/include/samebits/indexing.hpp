#pragma once

#include <optional>

#include "samebits/options.hpp"
#include "samebits/tensor.hpp"

// Scatters and sorting along one axis.
namespace samebits {

/// What a cell does with the values that are sent to it, which come by their position in the source.
enum class ScatterFold {
  replace,  ///< Keeps the last.
  sum,      ///< Adds each to its own value, in sequence.
  prod,     ///< Multiplies likewise.
  amax,     ///< Keeps the greatest, by the rule of `maximum`.
  amin,     ///< Keeps the least, by the rule of `minimum`.
};

/// `input`, after each element of `source` has been sent along `axis` to the place that `index` has for it. Those two
/// have one shape, which is the input's on every other axis. Throws Error for an index that is negative or past the
/// axis.
SAMEBITS_API void scatter(const ConstView& input, std::int64_t axis, const ConstIndexView& index,
                          const ConstView& source, ScatterFold fold, const View& output, const Options& options = {});
/// `scatter` into a new tensor.
SAMEBITS_API Tensor scatter(const ConstView& input, std::int64_t axis, const ConstIndexView& index,
                            const ConstView& source, ScatterFold fold, const Options& options = {});

/// Equal elements, the two zeros among them, keep their order in either direction. NaNs are equal, and above all else.
struct SortSpec {
  std::int64_t axis = -1;                            ///< May have at most 2^32 elements.
  bool descending = false;                           ///< Whether the greatest come first.
  std::optional<std::int64_t> count = std::nullopt;  ///< How many to keep of each line, from the first; all if absent.
};

/// Sorted elements, and where each stood along the axis.
struct SortResult {
  Tensor values;        ///< The elements.
  IndexTensor indices;  ///< Their places.
};

/// The shape of both results. Throws Error if the axis or the count is out of range.
SAMEBITS_API Shape sort_shape(const Shape& input, const SortSpec& spec);

/// Sorts each line along an axis. With a count and `descending`, this is top-k.
SAMEBITS_API void sort(const ConstView& input, const SortSpec& spec, const View& values, const IndexView& indices,
                       const Options& options = {});
/// `sort` into new tensors.
SAMEBITS_API SortResult sort(const ConstView& input, const SortSpec& spec = {}, const Options& options = {});

}  // namespace samebits
