// The plain loops on a scalar that only records expressions. It has no value to branch on or to turn into a float, so
// a loop that tried either would not compile.
#include <algorithm>
#include <functional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace samebits::properties::recording {

// An expression as text, and a way to work it out later.
template <class Value>
struct Recorded {
  Recorded(std::string recorded_text, std::function<Value()> recorded_steps)
      : text(std::move(recorded_text)), evaluate(std::move(recorded_steps)) {}

  explicit Recorded(float constant)
      : text((std::ostringstream() << constant).str()), evaluate([constant] { return constant; }) {}

  std::string text;
  std::function<Value()> evaluate;
};

using Term = Recorded<float>;
using Truth = Recorded<bool>;

}  // namespace samebits::properties::recording

// Compiles every operation for Term, whether or not a test below names it.
#define SAMEBITS_PLAIN_OPERATION(operation)                    \
  extern template decltype(operation<float>) operation<float>; \
  template decltype(operation<properties::recording::Term>) operation<properties::recording::Term>

#include "reference/ops/scalar.hpp"

namespace samebits::properties::recording {

template <class Step>
auto infix(const Term& a, const char* sign, const Term& b, Step step) {
  return Recorded<decltype(step(0.0F, 0.0F))>('(' + a.text + sign + b.text + ')',
                                              [=] { return step(a.evaluate(), b.evaluate()); });
}

template <class Value>
Recorded<Value> call(const char* name, Value (*function)(float), const Term& a) {
  return {name + ('[' + a.text + ']'), [=] { return function(a.evaluate()); }};
}

Term operator+(const Term& a, const Term& b) { return infix(a, " + ", b, std::plus()); }
Term operator-(const Term& a, const Term& b) { return infix(a, " - ", b, std::minus()); }
Term operator*(const Term& a, const Term& b) { return infix(a, " * ", b, std::multiplies()); }
Term operator/(const Term& a, const Term& b) { return infix(a, " / ", b, std::divides()); }
Truth operator<(const Term& a, const Term& b) { return infix(a, " < ", b, std::less()); }
Truth is_nan(const Term& a) { return call("nan", reference::is_nan, a); }
Term canonical(const Term& a) { return call("", reference::canonical, a); }
Term square_root(const Term& a) { return call("sqrt", reference::square_root, a); }
Term exponential(const Term& a) { return call("exp", reference::exponential, a); }
Term logarithm(const Term& a) { return call("log", reference::logarithm, a); }

Term fused_multiply_add(const Term& a, const Term& b, const Term& total) {
  return {"fma[" + a.text + ", " + b.text + ", " + total.text + ']',
          [=] { return reference::fused_multiply_add(a.evaluate(), b.evaluate(), total.evaluate()); }};
}

Term select(const Truth& condition, const Term& a, const Term& b) {
  return {'(' + condition.text + " ? " + a.text + " : " + b.text + ')',
          [=] { return condition.evaluate() ? a.evaluate() : b.evaluate(); }};
}

}  // namespace samebits::properties::recording

#include "properties/laws/laws.hpp"
#include "reference/ops/ops.hpp"

namespace samebits::properties {
namespace {

using namespace reference;
using recording::Term;
using Texts = std::vector<std::string>;

// A tensor of variables. Each reads its cell of `floats` when it is evaluated.
struct Variables {
  Variables(const std::string& name, const Extents& shape) : floats(filled(shape, 0)), terms{shape, {}} {
    for (const float& cell : floats.values) {
      terms.values.emplace_back(name + std::to_string(terms.values.size()), [&cell] { return cell; });
    }
  }

  Tensor floats;
  TensorOf<Term> terms;
};

Texts texts(const TensorOf<Term>& tensor) {
  Texts all;
  for (const Term& term : tensor.values) all.push_back(term.text);
  return all;
}

// Square brackets alone stand for `canonical`.
TEST(OtherScalar, RecordsTheOrdersOfTheManual) {
  const Variables x("x", {1, 1, 3});
  const Variables w("w", {1, 1, 1, 3});
  const Variables b("b", {1});
  EXPECT_EQ(texts(permute(x.terms, {2, 1, 0})), (Texts{"x0", "x1", "x2"}));
  EXPECT_EQ(texts(sum(x.terms)), Texts{"[(((0 + x0) + x1) + x2)]"});
  EXPECT_EQ(texts(sum(x.terms, {.order = SumOrder::kGrouped, .group = 2})), Texts{"[(((0 + x0) + x1) + (0 + x2))]"});
  EXPECT_EQ(texts(avg_pool2d(x.terms, {{}, {2, 2}})), Texts{"[((0 + ((0 + x0) + x1)) / 2)]"});
  EXPECT_EQ(texts(conv2d(x.terms, w.terms, b.terms)), Texts{"[((((0 + (x0 * w0)) + (x1 * w1)) + (x2 * w2)) + b0)]"});
  EXPECT_EQ(texts(conv2d_input_grad(x.terms, w.terms, 1, 5)).at(1), "[(((0 + (0 * w2)) + (x0 * w1)) + (x1 * w0))]");
  EXPECT_EQ(texts(batch_norm(x.terms, Variables("m", {1}).terms, Variables("v", {1}).terms, {}, b.terms, 0.5F)).at(0),
            "[(((x0 - m0) * (1 / sqrt[(v0 + 0.5)])) + b0)]");
  EXPECT_EQ(mean_loss(Variables("l", {3}).terms).text, "[((((0 + l0) + (0 + l1)) + (0 + l2)) / 3)]");
}

// Records run(a, b, c) before the variables have values. Then it draws them, and compares with the run on floats.
template <class Run>
void require_replays(const Extents& a_shape, const Extents& b_shape, const Extents& c_shape, const Run& run) {
  Variables inputs[] = {{"a", a_shape}, {"b", b_shape}, {"c", c_shape}};
  const TensorOf<Term> recorded = run(inputs[0].terms, inputs[1].terms, inputs[2].terms);
  for (Variables& input : inputs) {
    std::ranges::copy(draw_values(std::ssize(input.floats.values)), input.floats.values.begin());
    count_value_kinds(input.floats.values);
  }
  Tensor replayed{recorded.shape, {}};
  for (const Term& term : recorded.values) replayed.values.push_back(term.evaluate());
  require_same(replayed, run(inputs[0].floats, inputs[1].floats, inputs[2].floats));
}

#define REQUIRE_REPLAYS(a_shape, b_shape, c_shape, ...)                               \
  require_replays(a_shape, b_shape, c_shape,                                          \
                  [&]([[maybe_unused]] const auto& a, [[maybe_unused]] const auto& b, \
                      [[maybe_unused]] const auto& c) { return __VA_ARGS__; })

PROPERTY(OtherScalar, AnExpressionRecordedWithoutValuesGivesTheFloatsBits, 20) {
  const Extents none{0};
  const Extents x{2, 2, 2, 3};
  const Extents y{2, 2, 1, 2};
  const Extents weight{2, 2, 2, 2};
  const Extents matrix{2, 3};
  const Extents channels{2};
  const Window window = square_window(2, 1, 0);
  const NanRule nans = draw_from({NanRule::kPropagate, NanRule::kIgnore});
  const Indices labels{channels, {2, 0}};
  REQUIRE_REPLAYS(x, none, none, permute(a, {3, 1, 0, 2}));
  REQUIRE_REPLAYS(x, none, none, sum(a, {Axes{0, 3}}));
  REQUIRE_REPLAYS(x, none, none, sum(a, {.order = SumOrder::kGrouped, .group = 5}));
  REQUIRE_REPLAYS(matrix, none, none, max_pool2d(a, window, nans));
  REQUIRE_REPLAYS(x, none, none, avg_pool2d(a, window));
  REQUIRE_REPLAYS(y, none, none, max_pool2d_grad(a, {y, {1, 1, 0, -1, 4, 5, 3, 3}}, x));
  REQUIRE_REPLAYS(y, none, none, avg_pool2d_grad(a, x, window));
  REQUIRE_REPLAYS(x, weight, channels, conv2d(a, b, c));
  REQUIRE_REPLAYS(y, weight, none, conv2d_input_grad(a, b, 2, 3));
  REQUIRE_REPLAYS(x, y, none, conv2d_weight_grad(a, b, window));
  REQUIRE_REPLAYS(x, none, none, conv2d_bias_grad(a, 2));
  REQUIRE_REPLAYS(x, matrix, channels, linear(a, b, c));
  REQUIRE_REPLAYS(y, matrix, none, linear_input_grad(a, b));
  REQUIRE_REPLAYS(matrix, matrix, none, linear_weight_grad(a, b));
  REQUIRE_REPLAYS(x, none, none, linear_bias_grad(a));
  REQUIRE_REPLAYS(x, channels, channels, batch_norm(a, b, c, b, c, 0.25F));
  REQUIRE_REPLAYS(x, channels, channels, batch_norm_input_grad(a, b, c, 0.25F));
  REQUIRE_REPLAYS(y, y, channels, batch_norm_weight_grad(a, b, c, c, 0.25F));
  REQUIRE_REPLAYS(matrix, none, none, reference::log(reference::exp(a)));
  REQUIRE_REPLAYS(matrix, none, none, cross_entropy(a, labels, 5).losses);
  REQUIRE_REPLAYS(matrix, none, none, cross_entropy(a, labels, 5).gradient);
  REQUIRE_REPLAYS(matrix, matrix, matrix, sgd_step({a, b}, c, {0.1F, 0.9F, 0.01F, true}).parameter);
}

}  // namespace
}  // namespace samebits::properties
