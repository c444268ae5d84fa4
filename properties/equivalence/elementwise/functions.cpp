#include <cmath>

#include "properties/support/drawn_call.hpp"
#include "properties/support/drawn_lines.hpp"
#include "samebits/activation.hpp"
#include "samebits/arithmetic.hpp"

namespace samebits::properties {
namespace {

constexpr float kInf = HUGE_VALF, kNan = kCanonicalNan;

PROPERTY(Functions, OfOneInputEqualTheReference, 1200) {
  REQUIRE(!require_equivalent(
               unary_line(draw_from<std::string>(
                              {"abs",      "neg",        "sign",       "floor",       "ceil",      "round",     "trunc",
                               "sqrt",     "rsqrt",      "reciprocal", "exp2",        "expm1",     "log2",      "log10",
                               "log1p",    "sin",        "cos",        "tan",         "tanh",      "erf",       "erfc",
                               "erfinv",   "sigmoid",    "silu",       "hardsigmoid", "hardswish", "gelu",      "gelu",
                               "softplus", "leaky_relu", "elu",        "clamp",       "to_int64",  "to_float32"}),
                          draw_from({200, 200, 9000})),
               INT64_MAX)
               .rejected);
}

PROPERTY(Functions, OfInputsThatBroadcastEqualTheReference, 1200) {
  const std::string name = draw_from<std::string>(
      {"add", "sub", "mul", "div", "pow", "maximum", "minimum", "eq", "ne", "lt", "le", "gt", "ge", "pow", "where"});
  REQUIRE(!require_equivalent(broadcasting_line(name, draw_from({200, 200, 9000}))).rejected);
}

TEST(Functions, KeepTheirAccuracyInTheTails) {
  require_everywhere(
      [](auto& options) {
        return gelu(row_of({-6, -10, kInf, -kInf, -0.0F}), GeluForm::erf, options);
      },
      {-5.9195258e-9F, -7.619853e-23F, kInf, -0.0F, -0.0F});
  require_everywhere(
      [](auto& options) {
        return gelu(row_of({12, -12, 1e20F, -1e20F}), GeluForm::tanh, options);
      },
      {12, -0.0F, 1e20F, -0.0F});
  require_everywhere(
      [](auto& options) {
        return sigmoid(row_of({-95, -kInf, kInf, 0}), options);
      },
      {5.521e-42F, 0, 1, 0.5F});
  require_everywhere(
      [](auto& options) {
        return softplus(row_of({-95, 30, 0}), 1, 20, options);
      },
      {5.521e-42F, 30, 0.693147182F});
  require_everywhere(
      [](auto& options) {
        return sin(row_of({0x1p30F, 0x1p100F, -0.0F, kInf}), options);
      },
      {-0.617326415F, -0.872183605F, -0.0F, kNan});
  require_everywhere([](auto& options) { return log10(row_of({1e10F, 1, 0, -1}), options); }, {10, 0, -kInf, kNan});
}

TEST(Functions, PowHasTheSpecialCasesOfC) {
  const Tensor edges =
      row_of({0.0F, -0.0F, 1, -1, 2, -2, 3, -3, 0.5F, -0.5F, 4, -4, 0x1p24F, 0x1p-149F, kInf, -kInf, kNan});
  std::vector<float> expected;
  for (const double base : edges.values()) {
    for (const double exponent : edges.values()) {
      const auto power = static_cast<float>(std::pow(base, exponent));
      expected.push_back(std::isnan(power) ? kNan : power);
    }
  }
  require_everywhere(
      [&](auto& options) {
        return pow(ConstView(edges.data(), {edges.size(), 1}), edges, options);
      },
      expected);
}

// The C library's double precision stands in for the true value.
PROPERTY(Functions, PowIsWithinOneUnitInTheLastPlace, 200) {
  const Tensor base = abs(Operand({1000}).view());
  const Tensor exponent = div(mul(operand({1000}, ValueKind::normal).view(), row_of({40})), log(base));
  const Tensor power = pow(base, exponent);
  for (std::int64_t cell = 0; cell < power.size(); ++cell) {
    const double truth = std::pow(double{base.data()[cell]}, double{exponent.data()[cell]});
    const float result = power.data()[cell];
    REQUIRE(std::isnan(truth) ? std::isnan(result)
                              : std::nextafter(result, -kInf) <= truth && truth <= std::nextafter(result, kInf));
  }
}

TEST(Functions, ExtremesKeepTheFirstOfEqualsAndSpreadNan) {
  const Tensor a = row_of({0.0F, -0.0F, kNan, 1, 1}), b = row_of({-0.0F, 0.0F, 1, -kNan, 2});
  require_everywhere([&](auto& options) { return maximum(a, b, options); }, {0.0F, -0.0F, kNan, kNan, 2});
  require_everywhere([&](auto& options) { return minimum(a, b, options); }, {0.0F, -0.0F, kNan, kNan, 1});
  require_everywhere([&](auto& options) { return clamp(b, 0, 1.5F, options); }, {-0.0F, 0.0F, 1, kNan, 1.5F});
}

TEST(Functions, ACastSaturatesAndTakesNanToZero) {
  const IndexTensor integers = to_int64(row_of({-1.9F, 5e9F, 1e30F, -kInf, kNan}));
  EXPECT_EQ(std::vector(integers.values().begin(), integers.values().end()),
            (std::vector<std::int64_t>{-1, 5'000'000'000, INT64_MAX, INT64_MIN, 0}));
}

PROPERTY(Functions, InPlaceGiveTheSameBits, 100) {
  const Operand x({draw(1, 4), draw(1, 70)}), y({x.plain.shape[1]});
  const Tensor expected = tanh(sub(x.view(), y.view()));
  for_every_variant([&](Options options) {
    Tensor cells(x.view());
    require_error(ErrorCode::overlap, [&] { sub(cells, y.view(), cells, options); });
    options.in_place = true;
    sub(cells, y.view(), cells, options);
    tanh(cells, cells, options);
    require_same_bits(cells.values(), expected.values());
  });
}

TEST(Functions, RefuseShapesThatDoNotBroadcastAndAnInputThatIsPartOfTheOutput) {
  Tensor x({2, 3});
  EXPECT_EQ(require_error(ErrorCode::shape_mismatch, [&] { add(x, Tensor({2})); }),
            "the shapes are [2, 3] and [2]; counted from the last, their extents must be equal or 1");
  require_error(ErrorCode::overlap, [&] { add(x, ConstView(x.data(), {3}), x, {.in_place = true}); });
  require_error(ErrorCode::invalid_argument, [&] { clamp(x, kNan, 1); });
}

}  // namespace
}  // namespace samebits::properties
