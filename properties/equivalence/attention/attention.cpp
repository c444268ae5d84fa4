#include <cmath>

#include "properties/support/drawn_call.hpp"
#include "properties/support/drawn_lines.hpp"
#include "samebits/attention.hpp"

namespace samebits::properties {
namespace {

PROPERTY(Attention, EqualsTheReference, 900) {
  REQUIRE(!require_equivalent(attention_line(draw_from({2000, 20000, 100000}))).rejected);
}

PROPERTY(Attention, BadShapesAreRejectedAlike, 10) {
  for (const char* shapes :
       {"4", "2,4 key=3,5 value=3,4", "2,4 key=3,4 value=2,4", "2,0", "3,2,4 key=2,2,4", "2,4 attn_mask=3",
        "2,4 attn_bias=2,2,2", "2,4 enable_gqa=true", "3,2,4 key=2,2,4 value=2,2,4 enable_gqa=true"}) {
    REQUIRE(require_equivalent(std::string("scaled_dot_product_attention ") + shapes).rejected);
  }
}

ConstView rows_of(const Operand& matrix, std::int64_t begin, std::int64_t end) {
  const std::int64_t width = matrix.plain.shape[1];
  return {matrix.view().data() + begin * width, {end - begin, width}};
}

// `matrix` between rows of any values.
Tensor padded(const Operand& matrix, std::int64_t before, std::int64_t after) {
  const auto [rows, width] = std::pair(matrix.plain.shape[0], matrix.plain.shape[1]);
  Tensor whole(Operand({before + rows + after, width}).view());
  std::ranges::copy(matrix.plain.values, whole.data() + before * width);
  return whole;
}

PROPERTY(Attention, ATokenHasOneResultUnderPaddingAndThroughACache, 150) {
  const std::int64_t tokens = draw_up_to({9, 70, 300}), depth = draw(1, 20), before = draw(0, 20), after = draw(0, 20);
  const Operand q = operand({tokens, depth}, ValueKind::normal), k = operand({tokens, depth}, ValueKind::normal),
                v({tokens, draw(1, 20)});
  const Fused fused{draw_fused()};
  const Tensor whole = scaled_dot_product_attention(q.view(), k.view(), v.view(), {.is_causal = true, .fused = fused});
  const std::int64_t width = whole.shape()[1], token = draw(0, tokens - 1);

  const Tensor alone = scaled_dot_product_attention(rows_of(q, token, token + 1), rows_of(k, 0, token + 1),
                                                    rows_of(v, 0, token + 1), {.fused = fused});
  require_same_bits(alone.values(), whole.values().subspan(token * width, width), "through a cache, the result");

  MaskTensor is_real({before + tokens + after});
  std::fill_n(is_real.data() + before, tokens, true);
  const Tensor among =
      scaled_dot_product_attention(padded(q, before, after), padded(k, before, after), padded(v, before, after),
                                   {.mask = is_real, .is_causal = true, .fused = fused});
  require_same_bits(among.values().subspan(before * width, whole.size()), whole.values(), "under padding, the result");
}

// Each has a head size of 1, and queries of zero.
void require_attention(std::initializer_list<float> keys, std::initializer_list<float> values,
                       const AttentionSpec& spec, const std::vector<float>& expected) {
  const Shape column{std::ssize(values), 1};
  require_everywhere(
      [&](auto& options) {
        return scaled_dot_product_attention(Tensor({std::ssize(expected), 1}), Tensor::of(column, keys),
                                            Tensor::of(column, values), spec, options);
      },
      expected);
}

TEST(Attention, AKeyThatIsShutOutTakesNoPart) {
  require_attention({0, 0}, {2, 4}, {.mask = MaskTensor::of({2, 2}, {true, true, false, false})}, {3, 0});
  const MaskTensor first = MaskTensor::of({2, 3}, {true, false, false, true, false, true});
  const Tensor bias = Tensor::of({2, 3}, {0, -HUGE_VALF, -HUGE_VALF, 0, -HUGE_VALF, 0});
  for (const AttentionSpec& spec : {AttentionSpec{.mask = first}, AttentionSpec{.bias = bias}}) {
    require_attention({0, NAN, 0}, {5, 1, 7}, spec, {5, 6});
    require_attention({0, 0, 0}, {5, NAN, 7}, spec, {5, 6});
  }
}

TEST(Attention, ACausalMaskBeginsAtTheFirstKey) {
  require_attention({0, 0, 0}, {3, 6, 12}, {.is_causal = true}, {3, 4.5F});
  require_attention({0, 0, 0}, {3, 6, 12}, {.mask = MaskTensor::of({2, 3}, {true, true, false, true, true, true})},
                    {4.5F, 7});
}

}  // namespace
}  // namespace samebits::properties
