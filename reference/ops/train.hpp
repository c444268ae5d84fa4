// The loss, the optimiser and the random numbers of a training step. docs/training.md gives their orders.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <utility>
#include <vector>

#include "reference/ops/checks.hpp"
#include "reference/ops/orders.hpp"
#include "reference/ops/scalar.hpp"

namespace samebits::reference {

template <class Scalar>
struct CrossEntropyOf {
  TensorOf<Scalar> losses;    // [N]
  TensorOf<Scalar> gradient;  // [N, C], of the mean loss of all `batch` images
};

using CrossEntropy = CrossEntropyOf<Real>;

template <class Scalar = Real>
CrossEntropyOf<Scalar> cross_entropy(const TensorOf<Scalar>& logits, const Indices& labels, std::int64_t batch) {
  check_tensor("logits", logits);
  if (logits.shape.size() != 2 || logits.shape[1] == 0) {
    reject_shape("logits", logits.shape, "it must be [N, C] with at least one class");
  }
  const std::int64_t images = logits.shape[0];
  const std::int64_t classes = logits.shape[1];
  check_tensor("labels", labels, {images});
  check_range("batch", batch, images == 0 ? 0 : 1, std::int64_t{1} << 40);
  const DefaultFloatMode mode;
  CrossEntropyOf<Scalar> result{zeros<Scalar>({images}), zeros<Scalar>(logits.shape)};
  for (std::int64_t image = 0; image < images; ++image) {
    const Scalar* x = &logits.values[image * classes];
    const std::int64_t label = labels.values[image];
    check_range("a label", label, 0, classes - 1);
    Scalar largest(-std::numeric_limits<float>::infinity());
    for (std::int64_t c = 0; c < classes; ++c) largest = larger(largest, x[c]);
    Sequence<Scalar> powers;
    for (std::int64_t c = 0; c < classes; ++c) powers.add(exponential(x[c] - largest));
    result.losses.values[image] = canonical(logarithm(powers.total()) - (x[label] - largest));
    for (std::int64_t c = 0; c < classes; ++c) {
      const Scalar probability = exponential(x[c] - largest) / powers.total();
      const Scalar wanted(c == label ? 1.0F : 0.0F);
      result.gradient.values[image * classes + c] =
          canonical((probability - wanted) / Scalar(static_cast<float>(batch)));
    }
  }
  return result;
}
SAMEBITS_PLAIN_OPERATION(cross_entropy);

// A whole batch's losses [N], added as a gradient adds its images, then one division by N. No images give +0.0.
template <class Scalar = Real>
Scalar mean_loss(const TensorOf<Scalar>& losses) {
  const std::int64_t images = std::ssize(losses.values);
  check_tensor("losses", losses, {images});
  if (images == 0) return Scalar(0.0F);
  const DefaultFloatMode mode;
  const Scalar total =
      over_rows<Scalar>(images, [&](Sequence<Scalar>& run, std::int64_t image) { run.add(losses.values[image]); });
  return canonical(total / Scalar(static_cast<float>(images)));
}
SAMEBITS_PLAIN_OPERATION(mean_loss);

struct SgdOptions {
  float learning_rate = 0;
  float momentum = 0;
  float weight_decay = 0;
  bool nesterov = false;
};

template <class Scalar>
struct SgdStateOf {
  TensorOf<Scalar> parameter;
  TensorOf<Scalar> velocity;  // neither read nor changed without momentum
};

using SgdState = SgdStateOf<Real>;

template <class Scalar = Real>
SgdStateOf<Scalar> sgd_step(SgdStateOf<Scalar> state, const TensorOf<Scalar>& gradient, const SgdOptions& options) {
  const DefaultFloatMode mode;
  check_not_negative("learning_rate", options.learning_rate);
  check_not_negative("momentum", options.momentum);
  check_not_negative("weight_decay", options.weight_decay);
  const bool has_momentum = options.momentum != 0.0F;
  if (options.nesterov && !has_momentum) reject("momentum", "0", "nesterov needs a momentum above 0");
  check_tensor("parameter", state.parameter);
  check_tensor("gradient", gradient, state.parameter.shape);
  if (has_momentum) check_tensor("velocity", state.velocity, state.parameter.shape);

  const Scalar momentum(options.momentum);
  for (std::size_t i = 0; i < gradient.values.size(); ++i) {
    Scalar& parameter = state.parameter.values[i];
    Scalar step = gradient.values[i];
    if (options.weight_decay != 0.0F) step = step + Scalar(options.weight_decay) * parameter;
    if (has_momentum) {
      Scalar& velocity = state.velocity.values[i];
      velocity = canonical(momentum * velocity + step);
      step = options.nesterov ? step + momentum * velocity : velocity;
    }
    parameter = canonical(parameter - Scalar(options.learning_rate) * step);
  }
  return state;
}
SAMEBITS_PLAIN_OPERATION(sgd_step);

// Threefry-2x32 with 20 rounds. The first word of a key, a counter or a block is its low half.
inline std::uint64_t threefry(std::uint64_t key, std::uint64_t counter) {
  Heartbeat::beat();
  constexpr std::array kRotations{13, 15, 26, 6, 17, 29, 16, 24};
  std::array<std::uint32_t, 3> keys{static_cast<std::uint32_t>(key), static_cast<std::uint32_t>(key >> 32), 0};
  keys[2] = 0x1bd11bdaU ^ keys[0] ^ keys[1];
  std::uint32_t first = static_cast<std::uint32_t>(counter) + keys[0];
  std::uint32_t second = static_cast<std::uint32_t>(counter >> 32) + keys[1];
  for (std::uint32_t round = 1; round <= 20; ++round) {
    first += second;
    second = std::rotl(second, kRotations[(round - 1) % 8]) ^ first;
    if (round % 4 == 0) {
      first += keys[(round / 4) % 3];
      second += keys[(round / 4 + 1) % 3] + round / 4;
    }
  }
  return (static_cast<std::uint64_t>(second) << 32) + first;
}

// The generator works on words, so each draw from [0, 1) enters as a constant, which 24 bits make exact.
template <class Scalar = Real>
TensorOf<Scalar> random_uniform(std::uint64_t seed, std::uint64_t stream, float low, float high, const Extents& shape) {
  const DefaultFloatMode mode;
  check_not_negative("high - low", high - low);
  const std::uint64_t key = threefry(seed, stream);
  TensorOf<Scalar> result = zeros<Scalar>(shape);
  for (std::size_t i = 0; i < result.values.size(); ++i) {
    const std::uint32_t top_24_bits = static_cast<std::uint32_t>(threefry(key, i)) / 256;
    const Scalar unit(static_cast<float>(top_24_bits) / 16777216.0F);
    result.values[i] = Scalar(low) + unit * (Scalar(high) - Scalar(low));
  }
  return result;
}
SAMEBITS_PLAIN_OPERATION(random_uniform);

// Fisher and Yates's shuffle, from the last place down.
inline Indices random_permutation(std::uint64_t seed, std::uint64_t stream, std::int64_t count) {
  Indices order{{count}, std::vector<std::int64_t>(element_count({count}, "the permutation"))};
  for (std::int64_t i = 0; i < count; ++i) order.values[i] = i;
  const std::uint64_t key = threefry(seed, stream);
  for (std::int64_t i = count - 1; i > 0; --i) std::swap(order.values[i], order.values[threefry(key, i) % (i + 1)]);
  return order;
}

}  // namespace samebits::reference
