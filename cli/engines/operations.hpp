// Each operation as a Computation. These throw Error for arguments that do not fit, before anything is allocated.
#pragma once

#include "cli/engines/computation.hpp"
#include "samebits/samebits.hpp"

namespace samebits::cli::bind {

Computation permute(const ConstView& x, const Axes& axes);
Computation sum(const ConstView& x, const SumSpec& spec);

Computation max_pool(const ConstView& x, const MaxPoolSpec& spec);
Computation max_pool_with_indices(const ConstView& x, const MaxPoolSpec& spec);
Computation avg_pool(const ConstView& x, const AvgPoolSpec& spec);
// The fast engine reads `x` from bands of `band_rows` rows.
Computation banded_max_pool(const ConstView& x, const MaxPoolSpec& spec, std::int64_t band_rows);
Computation banded_avg_pool(const ConstView& x, const AvgPoolSpec& spec, std::int64_t band_rows);
// With an operation on the elements' bits that is neither associative nor commutative.
Computation generic_pool(const ConstView& x, const PoolWindow& window, float pad);
// Each engine finds the indices of `x` for itself.
Computation max_pool_grad(const ConstView& x, const ConstView& dy, const MaxPoolSpec& spec);
Computation avg_pool_grad(const ConstView& dy, const AvgPoolSpec& spec, const Shape& input);

Computation conv(const ConstView& x, const ConstView& weight, const OptionalBias& bias, const ConvWindow& window);
Computation packed_conv(const ConstView& x, const ConstView& weight, const OptionalBias& bias,
                        const ConvWindow& window);
Computation input_grad(const ConstView& dy, const ConstView& weight, Size2 input_size, const ConvWindow& window);
Computation bias_grad(const ConstView& dy, std::int64_t group);
Computation weight_grad(const ConstView& x, const ConstView& dy, const WeightGradSpec& spec);
// The fast engine computes these in parts of `part_images` images, and merges the parts.
Computation bias_grad_in_parts(const ConstView& dy, std::int64_t group, std::int64_t part_images);
Computation weight_grad_in_parts(const ConstView& x, const ConstView& dy, const WeightGradSpec& spec,
                                 std::int64_t part_images);

Computation linear(const ConstView& x, const ConstView& weight, const OptionalBias& bias);
Computation linear_input_grad(const ConstView& dy, const ConstView& weight);
Computation linear_bias_grad(const ConstView& dy);
Computation linear_weight_grad(const ConstView& x, const ConstView& dy);
Computation linear_weight_grad_in_parts(const ConstView& x, const ConstView& dy, std::int64_t part_images);

Computation batch_norm(const ConstView& x, const BatchNormSpec& spec);

Computation exp(const ConstView& x);
Computation log(const ConstView& x);
// Image `i` has the label `7 * i % C`. The result is flat: the losses, the gradient, and the mean loss.
Computation cross_entropy(const ConstView& logits);
// The result is flat: the new parameter, and the new velocity.
Computation sgd_step(const ConstView& parameter, const ConstView& gradient, const ConstView& velocity,
                     const SgdSpec& spec);
Computation random_uniform(const RandomStream& random, float low, float high, const Shape& shape);
// The positions as floats, which hold them exactly up to 2^24.
Computation random_permutation(const RandomStream& random, std::int64_t count);

}  // namespace samebits::cli::bind
