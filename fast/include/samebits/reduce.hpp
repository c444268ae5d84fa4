#pragma once

#include <optional>

#include "samebits/group.hpp"
#include "samebits/options.hpp"
#include "samebits/tensor.hpp"

// Reductions over axes, and running totals along one. An output takes its elements in row-major order, and its sums and
// products are grouped, in runs of `kDefaultGroup`.
namespace samebits {

/// What to reduce.
struct ReduceSpec {
  std::optional<Axes> axes = std::nullopt;  ///< In any order; all if absent. Not empty.
  bool keepdims = false;                    ///< Whether those axes stay, with extent 1.
};

/// The shape of a reduction. Throws Error for an empty list of axes, or an axis out of range or repeated.
SAMEBITS_API Shape reduce_shape(const Shape& input, const ReduceSpec& spec);

/// The sum in runs of `group`, divided once by the count.
SAMEBITS_API void mean(const ConstView& input, const ReduceSpec& spec, std::int64_t group, const View& output,
                       const Options& options = {});
/// `mean` into a new tensor.
SAMEBITS_API Tensor mean(const ConstView& input, const ReduceSpec& spec, std::int64_t group,
                         const Options& options = {});

/// The sum of the squared differences from the mean, divided once by the count less `correction`, or by 0 if that is
/// less.
SAMEBITS_API void var(const ConstView& input, const ReduceSpec& spec, float correction, const View& output,
                      const Options& options = {});
/// `var` into a new tensor.
SAMEBITS_API Tensor var(const ConstView& input, const ReduceSpec& spec, float correction, const Options& options = {});

/// The `ord`-th root of the sum of the magnitudes to that power. Infinities give their extremes, and 0 counts the
/// nonzeros.
SAMEBITS_API void vector_norm(const ConstView& input, const ReduceSpec& spec, float ord, const View& output,
                              const Options& options = {});
/// `vector_norm` into a new tensor.
SAMEBITS_API Tensor vector_norm(const ConstView& input, const ReduceSpec& spec, float ord, const Options& options = {});

/// The product. That of nothing is 1.
SAMEBITS_API void prod(const ConstView& input, const ReduceSpec& spec, const View& output, const Options& options = {});
/// `prod` into a new tensor.
SAMEBITS_API Tensor prod(const ConstView& input, const ReduceSpec& spec, const Options& options = {});

/// The greatest element, or NaN if there is one. Of equal ones the first stays. Throws Error if there are none.
SAMEBITS_API void amax(const ConstView& input, const ReduceSpec& spec, const View& output, const Options& options = {});
/// `amax` into a new tensor.
SAMEBITS_API Tensor amax(const ConstView& input, const ReduceSpec& spec, const Options& options = {});

/// The least element, by the rules of `amax`.
SAMEBITS_API void amin(const ConstView& input, const ReduceSpec& spec, const View& output, const Options& options = {});
/// `amin` into a new tensor.
SAMEBITS_API Tensor amin(const ConstView& input, const ReduceSpec& spec, const Options& options = {});

/// The place, among an output's elements, of the first NaN, or else of the first that is greatest.
SAMEBITS_API void argmax(const ConstView& input, const ReduceSpec& spec, const IndexView& output,
                         const Options& options = {});
/// `argmax` into a new tensor.
SAMEBITS_API IndexTensor argmax(const ConstView& input, const ReduceSpec& spec, const Options& options = {});

/// The same for the least.
SAMEBITS_API void argmin(const ConstView& input, const ReduceSpec& spec, const IndexView& output,
                         const Options& options = {});
/// `argmin` into a new tensor.
SAMEBITS_API IndexTensor argmin(const ConstView& input, const ReduceSpec& spec, const Options& options = {});

/// Each total so far of a sum in sequence along `axis`.
SAMEBITS_API void cumsum(const ConstView& input, std::int64_t axis, const View& output, const Options& options = {});
/// `cumsum` into a new tensor.
SAMEBITS_API Tensor cumsum(const ConstView& input, std::int64_t axis, const Options& options = {});

/// Each total so far of a product in sequence along `axis`.
SAMEBITS_API void cumprod(const ConstView& input, std::int64_t axis, const View& output, const Options& options = {});
/// `cumprod` into a new tensor.
SAMEBITS_API Tensor cumprod(const ConstView& input, std::int64_t axis, const Options& options = {});

}  // namespace samebits
