#include <cmath>

#include "properties/support/drawn_call.hpp"
#include "properties/support/drawn_lines.hpp"
#include "samebits/arithmetic.hpp"
#include "samebits/reduce.hpp"
#include "samebits/row_norm.hpp"
#include "samebits/sum.hpp"

namespace samebits::properties {
namespace {

std::int64_t draw_size() { return draw_from({300, 3000, 3000, 20000}); }

PROPERTY(Reduce, ReductionsEqualTheReference, 1000) {
  const std::string name =
      draw_from<std::string>({"mean", "var", "vector_norm", "vector_norm", "prod", "amax", "amin", "argmax", "argmin"});
  count_kind("an extreme of nothing is rejected", require_equivalent(reduction_line(name, draw_size())).rejected);
}

PROPERTY(Reduce, OperationsAlongAnAxisEqualTheReference, 600) {
  REQUIRE(!require_equivalent(
               along_axis_line(draw_from<std::string>({"cumsum", "cumprod", "softmax", "log_softmax"}), draw_size()))
               .rejected);
}

PROPERTY(Reduce, NormsEqualTheReference, 600) {
  REQUIRE(
      !require_equivalent(
           norm_line(draw_from<std::string>({"layer_norm", "rms_norm", "group_norm", "instance_norm"}), draw_size()))
           .rejected);
}

PROPERTY(Reduce, BadArgumentsAreRejectedAlike, 20) {
  for (const char* line :
       {"mean 2,3 dim=2", "var 2,3 dim=1,-1", "vector_norm 3 ord=nan", "softmax 2,3 dim=-3", "cumsum 4 dim=1",
        "layer_norm 2,3 normalized_shape=2", "layer_norm 2,3 normalized_shape=3 bias=2",
        "rms_norm 2,3 normalized_shape=3 eps=-1", "group_norm 2,3,4 num_groups=2", "instance_norm 3"}) {
    REQUIRE(require_equivalent(line).rejected);
  }
}

PROPERTY(Reduce, AMeanIsTheGroupedSumOverTheCount, 50) {
  const Operand x({draw(1, 3), draw(1, 2000)});
  const Tensor total = sum(x.view(), {.axes = Axes{1}, .order = SumOrder::grouped});
  require_same_bits(mean(x.view(), {Axes{1}}, kDefaultGroup).values(),
                    div(total, row_of({static_cast<float>(x.plain.shape[1])})).values());
}

// Drawn values seldom have a zero as their extreme.
TEST(Reduce, OfZerosAnExtremeIsTheFirstHoweverARowIsSplit) {
  for (const std::int64_t length : {3, 40, 700, 5000, 300000}) {
    for (const float first : {0.0F, -0.0F}) {
      Tensor x({length}, -first);
      x.values()[0] = first;
      require_everywhere([&](auto& options) { return amax(x, {}, options); }, {first});
      require_everywhere([&](auto& options) { return amin(x, {}, options); }, {first});
    }
  }
}

TEST(Reduce, ANormLosesNothingAtALargeMean) {
  const Tensor x = Tensor::of({1, 3}, {1e5F, 1e5F + 1, 1e5F + 2});
  for (const NormKind kind : {NormKind::layer, NormKind::group}) {
    require_everywhere([&](auto& options) { return normalize(x, {kind}, options); }, {-1.2247356F, 0, 1.2247356F});
  }
}

TEST(Reduce, GivesKnownResults) {
  const Tensor x = row_of({3, -4, 0, 3});
  require_everywhere([&](auto& options) { return var(x, {}, 1, options); }, {11});
  require_everywhere([&](auto& options) { return vector_norm(x, {}, 0, options); }, {3});
  require_everywhere([&](auto& options) { return cumprod(x, 0, options); }, {3, -12, -0.0F, -0.0F});
  require_everywhere([&](auto& options) { return amax(row_of({-0.0F, 0.0F}), {}, options); }, {-0.0F});
  require_everywhere([&](auto& options) { return prod(row_of({}), {}, options); }, {1});
  require_everywhere([&](auto& options) { return softmax(row_of({7, -HUGE_VALF, 7}), 0, options); }, {0.5F, 0, 0.5F});
  EXPECT_EQ(argmax(x, {}).values()[0], 0);
  EXPECT_EQ(argmin(row_of({1, NAN, -1, NAN}), {}).values()[0], 1);
}

}  // namespace
}  // namespace samebits::properties
