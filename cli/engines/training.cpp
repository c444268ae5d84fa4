#include "reference/ops/elementwise.hpp"
#include "reference/ops/train.hpp"

#include <algorithm>

#include "cli/engines/operations.hpp"
#include "cli/engines/single.hpp"

namespace samebits::cli::bind {
namespace {

reference::Tensor joined(std::initializer_list<std::vector<float>> parts) {
  std::vector<float> values;
  for (const std::vector<float>& part : parts) values.insert(values.end(), part.begin(), part.end());
  return {{std::ssize(values)}, values};
}

}  // namespace

Computation exp(const ConstView& x) {
  return single(
      "exp", x.shape(), x.shape(), [=](const View& y, const Options& options) { samebits::exp(x, y, options); },
      [=] { return reference::exp(plain(x)); });
}

Computation log(const ConstView& x) {
  return single(
      "log", x.shape(), x.shape(), [=](const View& y, const Options& options) { samebits::log(x, y, options); },
      [=] { return reference::log(plain(x)); });
}

Computation cross_entropy(const ConstView& logits) {
  const std::int64_t batch = logits.shape()[0];
  IndexTensor labels({batch});
  for (std::int64_t image = 0; image < batch; ++image) labels.data()[image] = 7 * image % logits.shape()[1];
  return single(
      "cross-entropy", logits.shape(), {batch + logits.size() + 1},
      [=](const View& all, const Options& options) {
        const View losses(all.data(), {batch}), gradient(all.data() + batch, logits.shape());
        samebits::cross_entropy(logits, labels, batch, losses, gradient, options);
        all.values().back() = mean_loss({image_sum_partial(losses, {batch, 0, batch}, options)}, options);
      },
      [=] {
        const auto [losses, gradient] =
            reference::cross_entropy(plain(logits), plain(std::as_const(labels).view()), batch);
        return joined({losses.values, gradient.values, {reference::mean_loss(losses)}});
      });
}

Computation sgd_step(const ConstView& parameter, const ConstView& gradient, const ConstView& velocity,
                     const SgdSpec& spec) {
  const std::int64_t size = parameter.size();
  return single(
      "gradient descent", parameter.shape(), {2 * size},
      [=](const View& both, const Options& options) {
        const View new_parameter(both.data(), parameter.shape()), new_velocity(both.data() + size, parameter.shape());
        std::copy_n(parameter.data(), size, new_parameter.data());
        std::copy_n(velocity.data(), size, new_velocity.data());
        samebits::sgd_step(new_parameter, gradient, spec.momentum == 0 ? std::nullopt : std::optional(new_velocity),
                           spec, options);
      },
      [=] {
        const reference::SgdState state =
            reference::sgd_step({plain(parameter), plain(velocity)}, plain(gradient),
                                {spec.learning_rate, spec.momentum, spec.weight_decay, spec.nesterov});
        return joined({state.parameter.values, state.velocity.values});
      });
}

Computation random_uniform(const RandomStream& random, float low, float high, const Shape& shape) {
  return single(
      "uniform numbers", shape, shape,
      [=](const View& y, const Options& options) { samebits::random_uniform(random, low, high, y, options); },
      [=] { return reference::random_uniform(random.seed, random.stream, low, high, shape.to_vector()); });
}

Computation random_permutation(const RandomStream& random, std::int64_t count) {
  return single(
      "permutation", {count}, {count},
      [=](const View& y, const Options&) {
        std::copy_n(samebits::random_permutation(random, count).data(), count, y.data());
      },
      [=] {
        const reference::Indices order = reference::random_permutation(random.seed, random.stream, count);
        return reference::Tensor{order.shape, {order.values.begin(), order.values.end()}};
      });
}

}  // namespace samebits::cli::bind
