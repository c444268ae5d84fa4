// The rest of a training step. No document defines these: they are the plainest loops for docs/training.md.
#pragma once

#include <cstdint>

#include "reference/ops/tensor.hpp"

namespace samebits::reference {

Tensor exp(const Tensor& x);
Tensor log(const Tensor& x);

struct CrossEntropy {
  Tensor losses;    // [N]
  Tensor gradient;  // [N, C], of the mean loss of all `batch` images.
};

CrossEntropy cross_entropy(const Tensor& logits, const Indices& labels, std::int64_t batch);

// The pair tree over a whole batch's losses [N], then one division by N. +0.0 for no images.
float mean_loss(const Tensor& losses);

struct SgdOptions {
  float learning_rate = 0;
  float momentum = 0;
  float weight_decay = 0;
  bool nesterov = false;
};

struct SgdState {
  Tensor parameter;
  Tensor velocity;  // Neither read nor changed without momentum.
};

SgdState sgd_step(SgdState state, const Tensor& gradient, const SgdOptions& options);

// Threefry-2x32 with 20 rounds. The first word of a key, a counter or a block is its low half.
std::uint64_t threefry(std::uint64_t key, std::uint64_t counter);

Tensor random_uniform(std::uint64_t seed, std::uint64_t stream, float low, float high, const Extents& shape);
Indices random_permutation(std::uint64_t seed, std::uint64_t stream, std::int64_t count);

}  // namespace samebits::reference
