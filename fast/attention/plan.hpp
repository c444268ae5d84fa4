#pragma once

#include <cstdint>
#include <string>

#include "fast/matmul/plan.hpp"

namespace samebits::fast {

// A matrix for each head. `data` is null for a mask that is absent.
template <class Element>
struct HeadMatrices {
  const Element* data = nullptr;
  LoopNest heads;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;

  const Element* of(std::int64_t head) const { return data == nullptr ? nullptr : data + heads.offset_at(head); }
};

// A task is some heads and a block of their queries. Its scratch holds the block's scores, and then the products'.
struct AttentionPlan {
  static constexpr std::int64_t kMostBlockQueries = 128;

  explicit AttentionPlan(const Call& call) : product(call), fused(call.fused()) {}

  SerialProduct product;
  Fused fused;
  HeadMatrices<float> query, key, value, bias;  // The rows of the first three are contiguous.
  HeadMatrices<bool> mask;
  bool is_causal;
  float scale;
  Cut heads;
  Cut queries;
  std::int64_t keys;
  std::int64_t depth;
  std::int64_t value_depth;
  float* output;

  std::int64_t score_floats() const { return index::round_up(queries.largest() * keys, kCacheLineFloats); }
};

std::string describe(const AttentionPlan& plan);

#define SAMEBITS_KERNEL SAMEBITS_DECLARE_KERNEL
#include "fast/attention/kernels.inc"
#undef SAMEBITS_KERNEL

}  // namespace samebits::fast
