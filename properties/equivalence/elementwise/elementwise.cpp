#include "samebits/elementwise.hpp"

#include <bit>
#include <limits>

#include "properties/support/strided.hpp"
#include "reference/ops/elementwise.hpp"

namespace samebits::properties {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::bit_cast<float>(0x7fc00000U);

using PlainFunction = reference::Tensor (*)(const reference::Tensor&);
using FastFunction = void (*)(const ConstView&, const View&, const Options&);

// One case of a function of one input: of any values, of one task or several, and in any layout.
void compare_function(PlainFunction plain, FastFunction fast) {
  const StridedOperand x({draw(0, 4), draw(1, 4), draw_one_in(20) ? draw(1500, 1600) : draw(1, 70)});
  count_value_kinds(x.plain.values);
  const Outcome outcome = require_equivalent({
      .reference = [&] { return plain(x.plain); },
      .shape = [&] { return x.view().shape(); },
      .fast = [&](const View& output, const Options& options) { fast(x.view(), output, options); },
  });
  REQUIRE(!outcome.rejected);
  count_kind("several workers", outcome.trace.threads > 1);
  count_kind("contiguous", x.view().size() > 1 && x.view().is_contiguous());
  count_kind("rows that are read in place",
             !x.view().is_contiguous() && x.view().strides()[2] == 1 && x.plain.shape[2] > 1);
}

PROPERTY(Elementwise, ExpEqualsTheReference, 400) { compare_function(reference::exp, exp); }
PROPERTY(Elementwise, LogEqualsTheReference, 400) { compare_function(reference::log, log); }
PROPERTY(Elementwise, ReluEqualsTheReference, 400) { compare_function(reference::relu, relu); }

TEST(Elementwise, ExpAndLogKeepTheirEdges) {
  for_every_variant([](const Options& options) {
    require_same_bits(
        exp(Tensor::of({8}, {0.0F, -0.0F, -kInfinity, kInfinity, -kNan, 88.8F, -103.9F, -104.0F}), options).values(),
        std::vector{1.0F, 1.0F, 0.0F, kInfinity, kNan, kInfinity, 0x1p-149F, 0.0F});
    require_same_bits(log(Tensor::of({7}, {1.0F, 0.0F, -0.0F, -1.0F, kInfinity, -kNan, 0x1p-149F}), options).values(),
                      std::vector{0.0F, -kInfinity, -kInfinity, kNan, kInfinity, kNan, -103.278930F});
  });
}

TEST(Elementwise, ReluKeepsItsEdgesAtEveryLength) {
  const std::pair<float, float> edges[] = {{-0.0F, -0.0F},         {0.0F, 0.0F},       {-0x1p-149F, 0.0F},
                                           {0x1p-149F, 0x1p-149F}, {-kInfinity, 0.0F}, {kInfinity, kInfinity},
                                           {-kNan, kNan}};
  for_every_variant([&](const Options& options) {
    for (const auto& [x, y] : edges) {
      for (std::int64_t length = 1; length <= 33; ++length) {
        require_same_bits(relu(Tensor({length}, x), options).values(), std::vector(length, y));
      }
    }
  });
}

TEST(Elementwise, ReadsLongRowsWithoutACopy) {
  const Tensor wide({5, 100});
  Trace trace{.kernels = {}, .record_plans = true};
  exp(ConstView(wide.data(), {5, 64}, {100, 1}), {.trace = &trace});
  ASSERT_EQ(trace.plans.size(), 1U);
  EXPECT_NE(trace.plans[0].find(" rows=5 "), std::string::npos) << trace.plans[0];
}

TEST(Elementwise, RefusesAnOutputThatOverlapsHasStridesOrHasAnotherShape) {
  Tensor x({2, 2});
  Tensor y({2, 2});
  require_error(ErrorCode::overlap, [&] { exp(x, x.view()); });
  require_error(ErrorCode::invalid_argument, [&] { exp(x, y.view().transposed()); });
  require_error(ErrorCode::shape_mismatch, [&] { exp(x, View(y.data(), {4})); });
}

}  // namespace
}  // namespace samebits::properties
