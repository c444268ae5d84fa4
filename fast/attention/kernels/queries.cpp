// Attention for a block of queries. Both products are matrix products, which add in sequence, and a lane takes a
// query's maximum and total in sequence too. A key that is shut out gets the weight +0.0. That changes no sum unless
// its value is not finite, and then the sums are taken again without it.

#include <algorithm>
#include <bit>

#include "fast/attention/plan.hpp"
#include "fast/blocks/micro_kernel.hpp"
#include "fast/blocks/row_reduction.hpp"
#include "fast/blocks/vector_loop.hpp"
#include "fast/elementwise/kernels/exp_log.hpp"

SAMEBITS_TARGET_BEGIN

using matmul::Range;

namespace {

// The masks of one query, from some first key on.
struct QueryMasks {
  const bool* mask;
  std::int64_t mask_step;
  const float* bias;
  std::int64_t bias_step;
  std::int64_t end;  // The keys from here on are shut out.

  bool shuts_out(std::int64_t key) const {
    return key >= end || (mask != nullptr && !mask[key * mask_step]) ||
           (bias != nullptr && is_equal(bias[key * bias_step], kMinusInfinity));
  }

  // Spare lanes are shut out too.
  SAMEBITS_INLINE Ints shuts_out(VectorSlot slot) const {
    Ints shut = lane_numbers() >= broadcast_int(index::smaller(end - slot.first, slot.lanes));
    if (mask != nullptr) shut |= ~slot.read(mask, mask_step);
    if (bias != nullptr) shut |= static_cast<Ints>(is_equal(slot.read(bias, bias_step), kMinusInfinity));
    return shut;
  }
};

struct Block {
  Block(const AttentionPlan& whole, std::int64_t head, Range some)
      : plan(whole), queries(some), mask(plan.mask.of(head)), bias(plan.bias.of(head)) {
    // The keys at either end that no query sees are left out.
    Range seen{plan.keys, 0};
    for (std::int64_t row = queries.size(); row-- > 0;) {
      const QueryMasks masks = masks_of(row);
      std::int64_t begin = 0, end = masks.end;
      while (begin < index::smaller(seen.begin, end) && masks.shuts_out(begin)) ++begin;
      if (begin == end) continue;
      while (end > seen.end && masks.shuts_out(end - 1)) --end;
      seen = {begin, index::larger(seen.end, end)};
    }
    keys = {seen.begin, index::larger(seen.begin, seen.end)};
  }

  QueryMasks masks_of(std::int64_t row) const {
    const std::int64_t query = queries.begin + row;
    const auto from = [&](const auto* matrix, const auto& layout) {
      return matrix == nullptr ? nullptr : matrix + (query * layout.row_stride + keys.begin * layout.column_stride);
    };
    const std::int64_t end = plan.is_causal ? index::smaller(query + 1, keys.end) : keys.end;
    return {from(mask, plan.mask), plan.mask.column_stride, from(bias, plan.bias), plan.bias.column_stride,
            index::larger<std::int64_t>(end - keys.begin, 0)};
  }

  const AttentionPlan& plan;
  Range queries;
  const bool* mask;
  const float* bias;
  Range keys{0, plan.keys};
};

// What the division needs of each query.
struct Totals {
  float of[AttentionPlan::kMostBlockQueries];
  std::int64_t open_keys[AttentionPlan::kMostBlockQueries];
};

struct KeepGreater {
  SAMEBITS_INLINE Floats operator()(Floats kept, Floats value) const { return greater_of(value, kept); }
};

// Turns the dot products of up to kLanes queries into weights.
SAMEBITS_INLINE void weigh(const Block& block, Range rows, const StridedOutputRows scores, Totals& totals) {
  const std::int64_t keys = block.keys.size();
  const float scale = block.plan.scale;
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    const QueryMasks masks = block.masks_of(row);
    float* const cells = scores[row];
    std::int64_t open = 0;
    for_each_vector({0, keys}, [&](VectorSlot slot) SAMEBITS_INLINED {
      Floats score = mul(slot.read(cells), scale);
      if (masks.bias != nullptr) score = add(score, slot.read(masks.bias, masks.bias_step));
      const Ints shut = masks.shuts_out(slot);
      open += kLanes - std::popcount(lane_bits(shut));
      slot.write_unchanged(cells, select(shut, broadcast(kMinusInfinity), score));
    });
    totals.open_keys[row] = open;
  }
  const StridedRows some{scores[rows.begin], keys};
  const Floats maxima = fold_some_rows(some, rows.size(), keys, broadcast(kMinusInfinity), KeepGreater());
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    const QueryMasks masks = block.masks_of(row);
    const float maximum = maxima[row - rows.begin];
    float* const cells = scores[row];
    if (totals.open_keys[row] == masks.end) {
      map_vectors<kLongChainsTogether>(
          masks.end, cells, [&](VectorSlot slot) SAMEBITS_INLINED { return exp_of(sub(slot.read(cells), maximum)); });
    } else {
      for_each_long_step(masks.end, [&](VectorSlot slot) SAMEBITS_INLINED {
        const Ints shut = masks.shuts_out(slot);
        slot.write_unchanged(cells, all(shut) ? Floats{} : zero_where(shut, exp_of(sub(slot.read(cells), maximum))));
      });
    }
    std::fill(cells + masks.end, cells + keys, 0.0F);
  }
  VectorSlot{rows.begin, rows.size()}.write_unchanged(totals.of, fold_some_rows(some, rows.size(), keys, Floats{}));
}

bool are_finite(const float* cells, std::int64_t count) {
  Floats total{};
  for_each_vector({0, count}, [&](VectorSlot slot) SAMEBITS_INLINED { total = add(total, slot.read(cells)); });
  return all(is_finite(total));
}

template <class MultiplyAdd>
[[gnu::noinline]] void add_open_keys(const QueryMasks& masks, const float* weights, const matmul::Right& values,
                                     float* sums) {
  std::fill_n(sums, values.columns, 0.0F);
  for (std::int64_t key = 0; key < values.rows; ++key) {
    if (masks.shuts_out(key)) continue;
    for_each_vector({0, values.columns}, [&](VectorSlot slot) SAMEBITS_INLINED {
      slot.write_unchanged(sums,
                           MultiplyAdd::apply(weights[key], slot.read(values.matrix.at(key, 0)), slot.read(sums)));
    });
  }
}

void attend(const Block& block, std::int64_t head, float* scratch) {
  const AttentionPlan& plan = block.plan;
  const std::int64_t rows = block.queries.size(), keys = block.keys.size(), width = plan.value_depth;
  const StridedOutputRows output{plan.output + (head * plan.queries.count + block.queries.begin) * width, width};
  if (keys == 0) return void(std::fill_n(output.first, rows * width, 0.0F));
  const auto from = [&](const HeadMatrices<float>& matrices, std::int64_t row) {
    return matmul::Matrix{matrices.of(head) + row * matrices.row_stride, matrices.row_stride, 1};
  };
  const StridedOutputRows scores{scratch, keys};
  float* const spare = scratch + plan.score_floats();
  plan.product(from(plan.query, block.queries.begin), rows,
               {from(plan.key, block.keys.begin).transposed(), plan.depth, keys}, scores.first, spare);
  Totals totals;
  for (std::int64_t row = 0; row < rows; row += kLanes)
    weigh(block, {row, index::smaller(row + kLanes, rows)}, scores, totals);
  const matmul::Right values{from(plan.value, block.keys.begin), keys, width};
  plan.product({scores.first, keys, 1}, rows, values, output.first, spare);

  const bool sees_all = std::count(totals.open_keys, totals.open_keys + rows, keys) == rows;
  const bool stands = sees_all || are_finite(output.first, rows * width);
  for (std::int64_t row = 0; row < rows; ++row) {
    if (totals.open_keys[row] == 0) {
      std::fill_n(output[row], width, 0.0F);
      continue;
    }
    if (!stands) {
      with_multiply_add(plan.fused, [&]<class Add>(Add) {
        add_open_keys<Add>(block.masks_of(row), scores[row], values, output[row]);
      });
    }
    // Adding +0.0 turns a fused sum of -0.0 into +0.0.
    const float total = totals.of[row];
    for_each_vector({0, width}, [&](VectorSlot slot) SAMEBITS_INLINED {
      slot.write(output[row], div(add(slot.read(output[row]), 0.0F), total));
    });
  }
}

}  // namespace

void attention_queries(const AttentionPlan& plan, std::int64_t task, float* scratch) {
  const Range queries = plan.queries.take(task), heads = plan.heads.take(task);
  for (std::int64_t head = heads.begin; head < heads.end; ++head) attend(Block(plan, head, queries), head, scratch);
}

SAMEBITS_TARGET_END
