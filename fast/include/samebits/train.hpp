#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "samebits/elementwise.hpp"
#include "samebits/error.hpp"
#include "samebits/options.hpp"
#include "samebits/partial.hpp"
#include "samebits/tensor.hpp"

// The rest of a training step: the loss, the update, and seeded random numbers. Nothing here calls the C library's
// mathematics, whose bits differ between platforms. docs/training.md gives every step.
namespace samebits {

/// Softmax cross-entropy of `logits` `[N, C]` against `labels` `[N]`, for `N` of the `batch` images of a batch.
/// `losses` `[N]` receives each image's own loss, and `gradient` `[N, C]` that of the whole batch's mean loss.
/// A `batch` of 1 gives the gradient of each image's own loss. Throws Error for a label outside `[0, C)`, or for
/// images with a `batch` below 1.
SAMEBITS_API void cross_entropy(const ConstView& logits, const ConstIndexView& labels, std::int64_t batch,
                                const View& losses, const View& gradient, const Options& options = {});

/// The two results of `cross_entropy`.
struct CrossEntropy {
  Tensor losses;    ///< `[N]`: each image's loss.
  Tensor gradient;  ///< `[N, C]`: the gradient of the batch's mean loss for the logits.
};

/// `cross_entropy` into new tensors.
SAMEBITS_API CrossEntropy cross_entropy(const ConstView& logits, const ConstIndexView& labels, std::int64_t batch,
                                        const Options& options = {});

/// A batch's mean loss, from the `image_sum_partial` of each range's losses: the pair tree's sum, divided once by the
/// number of images. +0.0 for no images. Throws Error as `finish_partials` does, and unless each part is of a scalar.
SAMEBITS_API float mean_loss(const std::vector<PartialGradient>& parts, const Options& options = {});

/// The same mean for a whole batch's `losses` `[N]`, into the scalar `output`.
SAMEBITS_API void mean_loss(const ConstView& losses, const View& output, const Options& options = {});

/// The settings of gradient descent. Each number must be finite and not negative.
struct SgdSpec {
  float learning_rate = 0;  ///< What the step is multiplied by.
  float momentum = 0;       ///< How much of the velocity stays. With 0 there is no velocity.
  float weight_decay = 0;   ///< How much of the parameter is added to its gradient. With 0 nothing is added.
  bool nesterov = false;    ///< Whether the step looks ahead along the velocity. Needs momentum.
};

/// Updates `parameter` and `velocity` in place, rounding after each product and each sum:
/// `g = gradient + weight_decay * parameter`, `velocity = momentum * velocity + g`, then
/// `parameter = parameter - learning_rate * velocity`. Nesterov's form steps along `g + momentum * velocity`.
/// A velocity starts as +0.0. Throws Error unless it is given exactly when `momentum` is not 0.
SAMEBITS_API void sgd_step(const View& parameter, const ConstView& gradient, const std::optional<View>& velocity,
                           const SgdSpec& spec, const Options& options = {});

/// Names one sequence of random numbers.
struct RandomStream {
  std::uint64_t seed = 0;    ///< The run's seed.
  std::uint64_t stream = 0;  ///< Tells apart the uses of one seed, such as layers or epochs.
};

/// Fills `output` with numbers spread evenly from `low` to `high`. An element depends on its row-major position, and
/// not on the shape. Throws Error unless `low <= high` and `high - low` is finite.
SAMEBITS_API void random_uniform(const RandomStream& random, float low, float high, const View& output,
                                 const Options& options = {});

/// `random_uniform` into a new tensor of this shape.
SAMEBITS_API Tensor random_uniform(const RandomStream& random, float low, float high, const Shape& shape,
                                   const Options& options = {});

/// Fills `output` `[N]` with the numbers from 0 to `N - 1`, shuffled. Throws Error for another rank.
SAMEBITS_API void random_permutation(const RandomStream& random, const IndexView& output);

/// `random_permutation` into a new tensor of `count` numbers.
SAMEBITS_API IndexTensor random_permutation(const RandomStream& random, std::int64_t count);

}  // namespace samebits
