#pragma once

#include <optional>

#include "reference/ops/tensor.hpp"

namespace samebits::reference {

// Batch normalisation with stored statistics. x is [N, C, ...] and the other tensors are [C]. An absent weight is 1,
// and an absent bias is not added. Epsilon is finite and not negative.
Tensor batch_norm(const Tensor& x, const Tensor& mean, const Tensor& variance, const std::optional<Tensor>& weight,
                  const std::optional<Tensor>& bias, float epsilon);

}  // namespace samebits::reference
