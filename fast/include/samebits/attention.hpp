#pragma once

#include <optional>

#include "samebits/fused.hpp"
#include "samebits/options.hpp"
#include "samebits/tensor.hpp"

// Attention of queries `[..., L, E]` to keys `[..., S, E]` with values `[..., S, V]`. The leading axes broadcast.
namespace samebits {

/// A key that any of the three masks shuts out takes no part, whatever it and its value hold.
struct AttentionSpec {
  std::optional<ConstMaskView> mask = std::nullopt;  ///< False shuts a key out. Broadcasts to `[..., L, S]`.
  std::optional<ConstView> bias = std::nullopt;  ///< Added to the scores; -inf shuts a key out. Broadcasts likewise.
  bool is_causal = false;                        ///< Shuts out the keys after key `i` for query `i`.
  std::optional<float> scale = std::nullopt;     ///< Multiplies each score; `1 / sqrt(E)` if absent.
  bool grouped_heads = false;  ///< Neighbouring heads of the query, on axis -3, share a head of the keys and values.
  Fused fused = Fused::no;     ///< The order of both products.
};

/// `[..., L, V]`. Throws Error if the shapes do not fit.
SAMEBITS_API Shape scaled_dot_product_attention_shape(const Shape& query, const Shape& key, const Shape& value,
                                                      const AttentionSpec& spec);

/// Each query's sums go in sequence by key, so its result is the same in any batch, under any padding, and through a
/// cache. A query with no key gives +0.0. Working memory grows with `S`, not with `L * S`.
SAMEBITS_API void scaled_dot_product_attention(const ConstView& query, const ConstView& key, const ConstView& value,
                                               const AttentionSpec& spec, const View& output,
                                               const Options& options = {});
/// `scaled_dot_product_attention` into a new tensor.
SAMEBITS_API Tensor scaled_dot_product_attention(const ConstView& query, const ConstView& key, const ConstView& value,
                                                 const AttentionSpec& spec, const Options& options = {});

}  // namespace samebits
