// Attention of queries [..., L, E] to keys [..., S, E] with values [..., S, V]. The leading axes broadcast.
#pragma once

#include <limits>

#include "reference/ops/broadcast.hpp"
#include "reference/ops/orders.hpp"

namespace samebits::reference {

// The bias is of floats whatever the scalar is, since the loops branch on its -inf.
struct AttentionOptions {
  std::optional<TensorOf<bool>> mask = std::nullopt;
  std::optional<TensorOf<float>> bias = std::nullopt;
  bool is_causal = false;
  std::optional<float> scale = std::nullopt;
  bool grouped_heads = false;
  bool fused = false;
};

// Each head of `x` stands as often, side by side, as it takes to make `heads`.
template <class Scalar>
TensorOf<Scalar> repeat_heads(TensorOf<Scalar> x, std::int64_t heads) {
  Extents shape = x.shape;
  if (shape.end()[-3] == 0 || heads == 0 || heads % shape.end()[-3] != 0) {
    reject_shape("key", shape, "its heads must divide the query's " + std::to_string(heads));
  }
  x.shape.insert(x.shape.end() - 2, 1);
  Extents repeated = x.shape;
  repeated.end()[-3] = heads / shape.end()[-3];
  shape.end()[-3] = heads;
  return {shape, broadcast(x, repeated).values};
}

// The result for one query, from the scores and the values of the keys that it sees.
template <class Scalar>
void attend(const std::vector<Scalar>& scores, const std::vector<const Scalar*>& values, std::span<Scalar> result,
            bool fused) {
  if (scores.empty()) return;
  Scalar maximum(-std::numeric_limits<float>::infinity());
  for (const Scalar& score : scores) maximum = larger(maximum, score);
  Sequence<Scalar> total;
  std::vector<Sequence<Scalar>> sums(result.size(), Sequence<Scalar>(fused));
  for (std::size_t key = 0; key < scores.size(); ++key) {
    const Scalar weight = exponential(scores[key] - maximum);
    total.add(weight);
    for (std::size_t i = 0; i < result.size(); ++i) sums[i].add_product(weight, values[key][i]);
  }
  for (std::size_t i = 0; i < result.size(); ++i) result[i] = canonical(sums[i].total() / total.total());
}

template <class Scalar>
TensorOf<Scalar> attention(TensorOf<Scalar> q, TensorOf<Scalar> k, TensorOf<Scalar> v,
                           const AttentionOptions& options) {
  for (const TensorOf<Scalar>* x : {&q, &k, &v}) {
    if (std::ssize(x->shape) < (options.grouped_heads ? 3 : 2))
      reject_shape("an input", x->shape, "it needs more axes");
  }
  const std::int64_t queries = q.shape.end()[-2], keys = k.shape.end()[-2], depth = q.shape.back(),
                     width = v.shape.back();
  if (depth == 0 || k.shape.back() != depth)
    reject_shape("key", k.shape, "its last extent must be the query's, and not 0");
  if (v.shape.end()[-2] != keys) reject_shape("value", v.shape, "there must be a value for each key");
  if (options.grouped_heads) {
    if (v.shape.end()[-3] != k.shape.end()[-3]) reject_shape("value", v.shape, "it needs the key's heads");
    k = repeat_heads(k, q.shape.end()[-3]);
    v = repeat_heads(v, q.shape.end()[-3]);
  }
  Extents leading;
  for (const TensorOf<Scalar>* x : {&q, &k, &v})
    leading = common_shape(leading, Extents(x->shape.begin(), x->shape.end() - 2));
  const auto matrices = [&](std::int64_t rows, std::int64_t columns) {
    Extents shape = leading;
    shape.insert(shape.end(), {rows, columns});
    return shape;
  };
  q = broadcast(q, matrices(queries, depth));
  k = broadcast(k, matrices(keys, depth));
  v = broadcast(v, matrices(keys, width));
  const auto mask = broadcast(options.mask.value_or(TensorOf<bool>{{}, {true}}), matrices(queries, keys)).values;
  const auto bias = broadcast(options.bias.value_or(TensorOf<float>{{}, {0.0F}}), matrices(queries, keys)).values;

  const DefaultFloatMode mode;
  const Scalar scale(options.scale.value_or(1.0F / std::sqrt(static_cast<float>(depth))));
  TensorOf<Scalar> y = zeros<Scalar>(matrices(queries, width));
  for (std::int64_t row = 0; row * width < std::ssize(y.values); ++row) {
    std::vector<Scalar> scores;
    std::vector<const Scalar*> values;
    for (std::int64_t key = 0; key < keys; ++key) {
      const std::int64_t pair = row * keys + key, key_row = row / queries * keys + key;
      if (options.is_causal && key > row % queries) continue;
      if (!mask[pair] || bias[pair] == -std::numeric_limits<float>::infinity()) continue;
      Sequence<Scalar> dot(options.fused);
      for (std::int64_t i = 0; i < depth; ++i)
        dot.add_product(q.values[row * depth + i], k.values[key_row * depth + i]);
      scores.push_back(options.bias ? dot.total() * scale + Scalar(bias[pair]) : dot.total() * scale);
      values.push_back(&v.values[key_row * width]);
    }
    attend(scores, values, std::span(y.values).subspan(row * width, width), options.fused);
  }
  return y;
}

}  // namespace samebits::reference
