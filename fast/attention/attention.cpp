#include "samebits/attention.hpp"

#include "fast/attention/plan.hpp"
#include "fast/permute/contiguous.hpp"
#include "samebits/arithmetic.hpp"

namespace samebits {
namespace {

using namespace fast;

// A block's scores stay in the second-level cache, unless that leaves too few queries to repay packing the keys.
constexpr Tunable kScoreFloats{"attention.score_floats", 1 << 17, 64};
constexpr Tunable kFewestQueries{"attention.fewest_queries", 16, 2};
// A causal block forms the scores that its last query needs, so smaller blocks waste less.
constexpr std::int64_t kMostCausalQueries = 64;

// The axes before the matrix, with `heads` on the last of them if that is not 0.
Shape leading_axes(const Shape& shape, std::int64_t heads = 0) {
  Shape leading = std::span(shape.begin(), shape.end() - 2);
  if (heads != 0) leading[leading.size() - 1] = heads;
  return leading;
}

Shape with_matrix(Shape leading, std::int64_t rows, std::int64_t columns) {
  leading.push_back(rows);
  leading.push_back(columns);
  return leading;
}

// An input whose rows are contiguous: the caller's own, or a copy.
struct WithContiguousRows {
  WithContiguousRows(const Call& call, const ConstView& given) : view(given) {
    if (given.is_contiguous() || given.strides().end()[-1] == 1) return;
    view = {copy.emplace(call, given).data(), given.shape()};
  }

  ConstView view;
  std::optional<Contiguous<float>> copy;
};

// The last leading axis is walked as `group` heads of the result for each of `heads / group`. A view has either number.
template <class Element>
void lay_out(const BasicView<const Element>& view, const Shape& leading, std::int64_t group,
             HeadMatrices<Element>& matrices) {
  const Shape& shape = view.shape();
  std::int64_t strides[kMaxRank];
  write_strides(view, strides);
  const auto stride = [&](std::size_t back) {
    return back < shape.size() && shape[shape.size() - 1 - back] != 1 ? strides[shape.size() - 1 - back] : 0;
  };
  matrices.data = view.data();
  matrices.row_stride = stride(1);
  matrices.column_stride = stride(0);
  if (leading.empty()) return;
  for (std::size_t axis = 0; axis + 1 < leading.size(); ++axis) {
    matrices.heads.append({leading[axis], stride(leading.size() + 1 - axis)});
  }
  const std::int64_t heads = leading.end()[-1];
  const bool is_shared = shape.size() < 3 || shape.end()[-3] != heads;
  matrices.heads.append({heads / group, is_shared ? stride(2) : stride(2) * group});
  matrices.heads.append({group, is_shared ? 0 : stride(2)});
}

Work share_out(const Call& call, AttentionPlan& plan) {
  const std::int64_t most = plan.is_causal ? kMostCausalQueries : AttentionPlan::kMostBlockQueries;
  plan.queries.limit(std::min(std::max(call.size(kScoreFloats) / plan.keys, call.size(kFewestQueries)), most));
  const double per_key = double(plan.queries.count + 8) * double(plan.depth + plan.value_depth + 32) / 48;
  const double per_head = per_key * double(plan.keys) + 500;
  plan.heads.limit(static_cast<std::int64_t>(1e5 / per_head));
  const int workers = call.workers_for(static_cast<std::int64_t>(std::min(per_head * double(plan.heads.count), 1e15)));
  return {cut_for_workers(workers, plan.heads, plan.queries), workers,
          plan.score_floats() + plan.product.scratch_floats(plan.value_depth)};
}

}  // namespace

std::string fast::describe(const AttentionPlan& plan) {
  return fields("heads", plan.heads, "queries", plan.queries, "keys", plan.keys, "depth", plan.depth, "value_depth",
                plan.value_depth, "fused", plan.fused == Fused::yes);
}

Shape scaled_dot_product_attention_shape(const Shape& query, const Shape& key, const Shape& value,
                                         const AttentionSpec& spec) {
  const std::size_t least_rank = spec.grouped_heads ? 3 : 2;
  for (const auto& [name, shape] : {std::pair{"query", &query}, {"key", &key}, {"value", &value}}) {
    count_elements(name, *shape);
    if (shape->size() >= least_rank) continue;
    refuse(ErrorCode::invalid_argument, name, " has shape ", *shape, "; it needs at least ", least_rank, " axes");
  }
  if (query.end()[-1] != key.end()[-1] || query.end()[-1] == 0) {
    refuse(ErrorCode::shape_mismatch, "query has shape ", query, " and key ", key,
           "; their last extents must be equal, and not 0");
  }
  if (key.end()[-2] != value.end()[-2]) {
    refuse(ErrorCode::shape_mismatch, "key has shape ", key, " and value ", value,
           "; there must be a value for each key");
  }
  const std::int64_t heads = spec.grouped_heads ? query.end()[-3] : 0;
  if (spec.grouped_heads &&
      (heads == 0 || key.end()[-3] == 0 || heads % key.end()[-3] != 0 || key.end()[-3] != value.end()[-3])) {
    refuse(ErrorCode::shape_mismatch, "key has shape ", key, " and value ", value,
           "; they need one number of heads, which divides the query's ", heads);
  }
  const Shape leading =
      broadcast_shape(leading_axes(query), broadcast_shape(leading_axes(key, heads), leading_axes(value, heads)));
  const Shape scores = with_matrix(leading, query.end()[-2], key.end()[-2]);
  const auto require_fit = [&](const char* name, const Shape& mask) {
    const auto fits = [](std::int64_t own, std::int64_t wanted) { return own == 1 || own == wanted; };
    if (mask.size() <= scores.size() && std::equal(mask.begin(), mask.end(), scores.end() - mask.size(), fits)) return;
    refuse(ErrorCode::shape_mismatch, name, " has shape ", mask, "; it must broadcast to the scores' ", scores);
  };
  if (spec.mask) require_fit("the mask", spec.mask->shape());
  if (spec.bias) require_fit("the bias", spec.bias->shape());
  const Shape result = with_matrix(leading, query.end()[-2], value.end()[-1]);
  count_elements("the result", result);
  return result;
}

void scaled_dot_product_attention(const ConstView& query, const ConstView& key, const ConstView& value,
                                  const AttentionSpec& spec, const View& output, const Options& options) {
  const Shape shape = scaled_dot_product_attention_shape(query.shape(), key.shape(), value.shape(), spec);
  with_call(options, spec.fused, [&](const Call& call) {
    checked_output("output", output, shape,
                   {checked_input("query", query), checked_input("key", key), checked_input("value", value),
                    checked_input("the mask", spec.mask), checked_input("the bias", spec.bias)});
    AttentionPlan plan(call);
    plan.keys = key.shape().end()[-2];
    if (output.size() == 0 || plan.keys == 0) return void(std::fill_n(output.data(), output.size(), 0.0F));
    const Shape leading = leading_axes(shape);
    const std::int64_t group = spec.grouped_heads ? query.shape().end()[-3] / key.shape().end()[-3] : 1;
    const WithContiguousRows queries(call, query), keys(call, key), values(call, value);
    lay_out(queries.view, leading, group, plan.query);
    lay_out(keys.view, leading, group, plan.key);
    lay_out(values.view, leading, group, plan.value);
    if (spec.mask) lay_out(*spec.mask, leading, group, plan.mask);
    if (spec.bias) lay_out(*spec.bias, leading, group, plan.bias);
    plan.is_causal = spec.is_causal;
    plan.depth = query.shape().end()[-1];
    plan.value_depth = shape.end()[-1];
    plan.scale = spec.scale ? *spec.scale : fast::div(1.0F, square_root(to_float(plan.depth)));
    plan.heads.count = element_count(leading);
    plan.queries.count = shape.end()[-2];
    plan.output = output.data();
    call.run(kernels::attention_queries, plan, share_out(call, plan));
  });
}

Tensor scaled_dot_product_attention(const ConstView& query, const ConstView& key, const ConstView& value,
                                    const AttentionSpec& spec, const Options& options) {
  return new_result(
      scaled_dot_product_attention_shape(query.shape(), key.shape(), value.shape(), spec),
      [&](const auto& output) { scaled_dot_product_attention(query, key, value, spec, output, options); });
}

}  // namespace samebits
