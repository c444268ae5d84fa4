#include "reference/ops/attention.hpp"

#include <limits>

#include "operations/cases.hpp"
#include "operations/plain.hpp"
#include "samebits/attention.hpp"

namespace samebits::operations {
namespace {

constexpr Input<> kQuery{{"query", "Queries: [..., L, E]", "Q"}};
constexpr Input<> kKey{{"key", "Keys: [..., S, E]", "K"}};
constexpr Input<> kValue{{"value", "Values: [..., S, V]", "V"}};
constexpr Input<bool> kMask{
    {.name = "attn_mask", .help = "Booleans that broadcast to [..., L, S]; false shuts a key out", .optional = true}};
constexpr Input<> kBias{
    {.name = "attn_bias", .help = "Floats that are added to the scores; -inf shuts a key out", .optional = true}};
constexpr Attribute<bool> kIsCausal{{"is_causal", "Shut out the keys after key i for query i", false}};
constexpr Attribute<float> kScale{{.name = "scale", .help = "Multiplies each score", .if_absent = "1 / sqrt(E)"}};
constexpr Attribute<bool> kEnableGqa{
    {"enable_gqa", "Let neighbouring heads of the query share a head of the keys and values", false}};

// A third of it is -inf.
AnyConstView bias_with_gaps(Cases& cases, const Shape& shape) {
  Tensor bias(cases.input('b', shape, Fill::modest));
  for (std::int64_t cell = 0; cell < bias.size(); cell += 3)
    bias.data()[cell] = -std::numeric_limits<float>::infinity();
  return cases.keep(std::move(bias));
}

void attentions(Cases& cases) {
  const auto add = [&](const Shape& query, const Shape& key, std::int64_t width, Fill fill = Fill::ordinary) -> Case& {
    Shape value = key;
    value[value.size() - 1] = width;
    Case& added = cases.add().with(kQuery, cases.input('q', query, Fill::modest));
    return added.with(kKey, cases.input('k', key, Fill::modest)).with(kValue, cases.input('v', value, fill));
  };
  if (!cases.fixed()) {
    add({2, 3, 70, 12}, {2, 3, 90, 12}, 12).with(kMask, cases.mask({2, 1, 70, 90}));
    add({9, 1, 64}, {3, 100, 64}, 64).with(kEnableGqa, true);
    return;
  }
  add({2, 7, 5}, {2, 19, 5}, 6);
  add({4, 9, 8}, {2, 9, 8}, 17, Fill::special).with(kIsCausal, true).with(kEnableGqa, true).with(kScale, 0.3F);
  add({3, 1, 6}, {21, 6}, 16).with(kMask, cases.mask({3, 1, 21}));
  add({2, 6, 3}, {1, 2, 3}, 5, Fill::tiny)
      .with(kMask, cases.mask({2, 6, 2}))
      .with(kBias, bias_with_gaps(cases, {6, 2}));
}

AttentionSpec spec_of(const Call& c) {
  return {c.find(kMask), c.find(kBias), c[kIsCausal], c.find(kScale), c[kEnableGqa], fused_of(c)};
}

void plain_attention(const Plain& p) {
  reference::AttentionOptions options{p.find(kMask), {}, p[kIsCausal], p.find(kScale), p[kEnableGqa], p[kFused]};
  if (p.call.has(kBias)) {
    const Tensor bias(p.call[kBias]);
    options.bias = {bias.shape().to_vector(), {bias.values().begin(), bias.values().end()}};
  }
  p.put(kOutput, reference::attention(p[kQuery], p[kKey], p[kValue], options));
}

}  // namespace

std::vector<Operation> attention_rows() {
  return {{
      .name = "scaled_dot_product_attention",
      .summary = "For each query, the values weighted by a softmax of its scores",
      .example = "x.npy x.npy x.npy --is-causal -o y.npy",
      .inputs = {&kQuery, &kKey, &kValue, &kMask, &kBias},
      .attributes = {&kIsCausal, &kScale, &kEnableGqa, &kFused},
      .outputs = {{&kOutput,
                   [](const Call& c) {
                     return scaled_dot_product_attention_shape(c[kQuery].shape(), c[kKey].shape(), c[kValue].shape(),
                                                               spec_of(c));
                   }}},
      .fast =
          [](const Call& c, const Options& options) {
            scaled_dot_product_attention(c[kQuery], c[kKey], c[kValue], spec_of(c), c[kOutput], options);
          },
      .reference = plain_attention,
      .steps =
          [](const Call& c) {
            const Shape result = c.output_shape(0), &key = c[kKey].shape();
            const std::int64_t queries = element_count(std::span(result.begin(), result.end() - 1));
            return capped_product(capped_product(queries, key.end()[-2]), key.end()[-1] + result.end()[-1]);
          },
      .cases = {{attentions}, {in_fused_order<attentions>, "scaled_dot_product_attention_fused"}},
  }};
}

}  // namespace samebits::operations
