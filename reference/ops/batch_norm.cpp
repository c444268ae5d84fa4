#include "reference/ops/batch_norm.hpp"

#include "reference/ops/arithmetic.hpp"
#include "reference/ops/checks.hpp"

namespace samebits::reference {

Tensor batch_norm(const Tensor& x, const Tensor& mean, const Tensor& variance, const std::optional<Tensor>& weight,
                  const std::optional<Tensor>& bias, float epsilon) {
  const DefaultFloatMode mode;
  check_tensor("x", x);
  if (x.shape.size() < 2) reject("the shape of x", to_text(x.shape), "it must have at least two axes");
  const std::int64_t channels = x.shape[1];
  const auto check_per_channel = [&](const char* argument, const Tensor& tensor) {
    check_tensor(argument, tensor);
    check_shape_is(argument, tensor.shape, {channels});
  };
  check_per_channel("mean", mean);
  check_per_channel("variance", variance);
  if (weight) check_per_channel("weight", *weight);
  if (bias) check_per_channel("bias", *bias);
  if (!std::isfinite(epsilon) || epsilon < 0) {
    reject("epsilon", std::to_string(epsilon), "it must be finite and not negative");
  }

  const std::int64_t plane = element_count({x.shape.begin() + 2, x.shape.end()});
  Tensor y = zeros(x.shape);
  for (std::int64_t cell = 0; cell < std::ssize(y.values); ++cell) {
    const std::int64_t channel = cell / plane % channels;
    const float deviation = std::sqrt(variance.values[channel] + epsilon);
    const float scale = (weight ? weight->values[channel] : 1.0F) / deviation;
    const float scaled = (x.values[cell] - mean.values[channel]) * scale;
    y.values[cell] = canonical(bias ? scaled + bias->values[channel] : scaled);
  }
  return y;
}

}  // namespace samebits::reference
