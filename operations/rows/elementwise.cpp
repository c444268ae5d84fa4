#include "reference/ops/elementwise.hpp"

#include <limits>

#include "operations/cases.hpp"
#include "operations/plain.hpp"
#include "samebits/activation.hpp"

namespace samebits::operations {
namespace {

using reference::Real;
using FastFunction = void (*)(const ConstView&, const View&, const Options&);

constexpr float kInfinity = std::numeric_limits<float>::infinity();

constexpr std::string_view kGeluForms[] = {"none", "tanh"};
constexpr Attribute<GeluForm> kApproximate{
    {.name = "approximate", .help = "The exact function, or its approximation by tanh", .words = kGeluForms}};
constexpr Attribute<float> kBeta{{"beta", "Multiplies the input, and divides the result", 1.0F}};
constexpr Attribute<float> kThreshold{{"threshold", "Where beta x is above it, the result is x", 20.0F}};
constexpr Attribute<float> kSlope{{"negative_slope", "The factor below zero", 0.01F}};
constexpr Attribute<float> kAlpha{{"alpha", "The factor below zero", 1.0F}};
constexpr Attribute<float> kMin{{.name = "min", .help = "The lower bound", .if_absent = "none"}};
constexpr Attribute<float> kMax{{.name = "max", .help = "The upper bound", .if_absent = "none"}};
constexpr Input<std::int64_t> kIntegers{{"input", "Integers of any shape", "X"}};
constexpr Output<std::int64_t> kIntegerOutput{{"output", "The result"}};

// Every other case has the attributes that are not the defaults.
void each_size(Cases& cases) {
  if (!cases.fixed()) {
    cases.add().with(kInput, cases.input('x', {81, 1000}));
  } else {
    each_matrix(cases);
    for (const Fill fill : {Fill::any_size, Fill::modest, Fill::any_size, Fill::modest, Fill::modest}) {
      cases.add().with(kInput, cases.input('x', {std::ssize(cases.all()), 53}, fill));
    }
  }
  for (std::size_t index = 0; index < cases.all().size(); index += 2) {
    Case& each = cases.all()[index].with(kApproximate, GeluForm::tanh).with(kBeta, 0.3F).with(kThreshold, 5.0F);
    each.with(kSlope, 0.3F).with(kAlpha, 1.7F).with(kMin, 0.0F).with(kMax, 6.0F);
  }
}

void integers(Cases& cases) {
  for (const std::int64_t end : {std::int64_t{1} << 26, INT64_MAX}) {
    cases.add().with(kIntegers, cases.indices({cases.fixed() ? 7 : 1200, 67}, end));
  }
}

Operation unary_row(std::string_view name, std::string_view summary, std::vector<const AttributeInfo*> attributes,
                    decltype(Operation::fast) fast, decltype(Operation::reference) plain, Suite suite = {each_size}) {
  return {.name = name,
          .summary = summary,
          .inputs = {&kInput},
          .attributes = std::move(attributes),
          .outputs = {{&kOutput, shape_of<kInput>}},
          .fast = fast,
          .reference = plain,
          .cases = {suite}};
}

template <FastFunction kFast>
void fast_function(const Call& c, const Options& options) {
  kFast(c[kInput], c[kOutput], options);
}

void put_each(const Plain& p, const std::function<Real(const Real&)>& function) {
  p.put(kOutput, reference::each(p[kInput], function));
}

// For the operations whose digests are of `each_matrix`.
template <FastFunction kFast, auto kReference>
Operation matrix_row(std::string_view name, std::string_view summary) {
  return unary_row(name, summary, {}, fast_function<kFast>,
                   [](const Plain& p) { p.put(kOutput, kReference(p[kInput])); }, {each_matrix});
}

template <FastFunction kFast, Real (*kSteps)(const Real&)>
Operation function_row(std::string_view name, std::string_view summary) {
  return unary_row(name, summary, {}, fast_function<kFast>, [](const Plain& p) { put_each(p, kSteps); });
}

using reference::evaluate;
using reference::square_root;

template <float (*kFunction)(float)>
Real swept(const Real& x) {
  return evaluate(kFunction, x);
}
Real root(const Real& x) { return square_root(x); }
Real inverse_root(const Real& x) { return reference::reciprocal(root(x)); }

}  // namespace

std::vector<Operation> elementwise_rows() {
  return {
      matrix_row<exp, reference::exp<Real>>("exp", "e to the power of each element"),
      matrix_row<log, reference::log<Real>>("log", "The natural logarithm of each element"),
      matrix_row<relu, reference::relu<Real>>("relu", "Each element, or zero if it is below zero"),
      function_row<abs, swept<reference::abs_of>>("abs", "The magnitude of each element"),
      function_row<neg, swept<reference::neg_of>>("neg", "Each element with the other sign"),
      function_row<sign, swept<reference::sign_of>>(
          "sign", "1 for each element above zero, -1 for each below, and otherwise +0.0"),
      function_row<floor, swept<reference::floor_of>>("floor", "Each element rounded down to a whole number"),
      function_row<ceil, swept<reference::ceil_of>>("ceil", "Each element rounded up to a whole number"),
      function_row<round, swept<reference::round_of>>("round", "Each element rounded to the nearest whole number"),
      function_row<trunc, swept<reference::trunc_of>>("trunc", "Each element rounded toward zero to a whole number"),
      function_row<sqrt, root>("sqrt", "The square root of each element"),
      function_row<rsqrt, inverse_root>("rsqrt", "One over the square root of each element"),
      function_row<reciprocal, reference::reciprocal<Real>>("reciprocal", "One over each element"),
      function_row<exp2, swept<reference::exp2_of>>("exp2", "2 to the power of each element"),
      function_row<expm1, swept<reference::expm1_of>>("expm1", "e to the power of each element, less 1"),
      function_row<log2, swept<reference::log2_of>>("log2", "The logarithm of each element to base 2"),
      function_row<log10, swept<reference::log10_of>>("log10", "The logarithm of each element to base 10"),
      function_row<log1p, swept<reference::log1p_of>>("log1p", "The natural logarithm of 1 plus each element"),
      function_row<sin, swept<reference::sin_of>>("sin", "The sine of each element"),
      function_row<cos, swept<reference::cos_of>>("cos", "The cosine of each element"),
      function_row<tan, swept<reference::tan_of>>("tan", "The tangent of each element"),
      function_row<tanh, swept<reference::tanh_of>>("tanh", "The hyperbolic tangent of each element"),
      function_row<erf, swept<reference::erf_of>>("erf", "The error function of each element"),
      function_row<erfc, swept<reference::erfc_of>>("erfc", "1 less the error function of each element"),
      function_row<erfinv, swept<reference::erfinv_of>>("erfinv", "The inverse error function of each element"),
      function_row<sigmoid, swept<reference::sigmoid_of>>("sigmoid", "1 / (1 + e^-x) for each element"),
      function_row<silu, swept<reference::silu_of>>("silu", "Each element times its sigmoid"),
      function_row<hardsigmoid, reference::hardsigmoid<Real>>("hardsigmoid", "x + 3, held between 0 and 6, over 6"),
      function_row<hardswish, reference::hardswish<Real>>("hardswish",
                                                          "Each element times x + 3 held between 0 and 6, over 6"),
      unary_row(
          "gelu", "The Gaussian error linear unit of each element", {&kApproximate},
          [](const Call& c, const Options& options) { gelu(c[kInput], c[kApproximate], c[kOutput], options); },
          [](const Plain& p) {
            put_each(p, p[kApproximate] == GeluForm::tanh ? swept<reference::tanh_gelu_of> : swept<reference::gelu_of>);
          }),
      unary_row(
          "softplus", "log(1 + e^x) for each element", {&kBeta, &kThreshold},
          [](const Call& c, const Options& options) {
            softplus(c[kInput], c[kBeta], c[kThreshold], c[kOutput], options);
          },
          [](const Plain& p) { put_each(p, [&](Real x) { return reference::softplus(x, p[kBeta], p[kThreshold]); }); }),
      unary_row(
          "leaky_relu", "Each element, times a slope unless it is above zero", {&kSlope},
          [](const Call& c, const Options& options) { leaky_relu(c[kInput], c[kSlope], c[kOutput], options); },
          [](const Plain& p) { put_each(p, [&](Real x) { return reference::leaky_relu(x, p[kSlope]); }); }),
      unary_row(
          "elu", "Each element above zero, and alpha (e^x - 1) for the others", {&kAlpha},
          [](const Call& c, const Options& options) { elu(c[kInput], c[kAlpha], c[kOutput], options); },
          [](const Plain& p) { put_each(p, [&](Real x) { return reference::elu(x, p[kAlpha]); }); }),
      unary_row(
          "clamp", "Each element, held between two bounds", {&kMin, &kMax},
          [](const Call& c, const Options& options) {
            clamp(c[kInput], c.find(kMin).value_or(-kInfinity), c.find(kMax).value_or(kInfinity), c[kOutput], options);
          },
          [](const Plain& p) {
            p.put(kOutput,
                  reference::clamp(p[kInput], p.find(kMin).value_or(-kInfinity), p.find(kMax).value_or(kInfinity)));
          }),
      {.name = "to_int64",
       .summary = "Each element as an integer, rounded toward zero",
       .inputs = {&kInput},
       .outputs = {{&kIntegerOutput, shape_of<kInput>}},
       .fast = [](const Call& c, const Options& options) { to_int64(c[kInput], c[kIntegerOutput], options); },
       .reference = [](const Plain& p) { p.put(kIntegerOutput, reference::to_int64(p[kInput])); },
       .cases = {{each_size}}},
      {.name = "to_float32",
       .summary = "The float nearest to each integer",
       .example = "labels.npy -o y.npy",
       .inputs = {&kIntegers},
       .outputs = {{&kOutput, shape_of<kIntegers>}},
       .fast = [](const Call& c, const Options& options) { to_float32(c[kIntegers], c[kOutput], options); },
       .reference = [](const Plain& p) { p.put(kOutput, reference::to_float32(p[kIntegers])); },
       .cases = {{integers}}},
  };
}

}  // namespace samebits::operations
