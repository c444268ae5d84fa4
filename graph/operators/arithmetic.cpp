// The operators that work element by element.
#include <cmath>

#include "graph/operators/operator.hpp"

namespace samebits::graph {
namespace {

using Integer = std::int64_t;

Operator of_floats(std::string_view name, std::string_view operation, int since = kOldestOpset) {
  return {name, since, kFloats, "X:T -> Y:T", [=](Builder& b, const Site& s) { return b.each(operation, {s[0]}); }};
}

// `of_integer` gives the operator's meaning for integers.
Operator of_numbers(std::string_view name, std::string_view operation, Integer (*of_integer)(Integer)) {
  return {name, kOldestOpset, kNumbers, "X:T -> Y:T", [=](Builder& b, const Site& s) {
            return s[0].is_float() ? b.each(operation, {s[0]})
                                   : map_exactly<Integer, Integer>(b, s[0].type, s[0], of_integer);
          }};
}

Integer negated(Integer x) { return integer_function("sub")(0, x); }

Value from_left_to_right(Builder& b, std::string_view operation, const std::vector<Value>& inputs) {
  Value total = inputs[0];
  for (std::size_t place = 1; place < inputs.size(); ++place) total = arithmetic(b, operation, total, inputs[place]);
  return total;
}

Operator folding(std::string_view name, std::string_view operation, std::string_view signature = "A:T B:T -> C:T") {
  return {name, kOldestOpset, kNumbers, signature,
          [=](Builder& b, const Site& s) { return from_left_to_right(b, operation, s.inputs); }};
}

Operator comparing(std::string_view name, std::string_view operation, int since, Types types = kNumbers) {
  return {name, since, types, "A:T B:T -> C:B",
          [=](Builder& b, const Site& s) { return comparison(b, operation, s[0], s[1]); }};
}

Operator logical(std::string_view name, std::string_view signature, bool (*function)(bool, bool)) {
  return {name, kOldestOpset, kTruths, signature, [=](Builder& b, const Site& s) {
            return map_exactly<bool, bool>(b, DataType::boolean, s[0], s.inputs.back(), function);
          }};
}

std::optional<float> known_float(const Value& value) {
  return value.is_known() && value.size() == 1 ? std::optional(*value.data<float>()) : std::nullopt;
}

// A square is a product, as it is in PyTorch.
Value float_power(Builder& b, const Value& x, const Value& y) {
  const std::optional<float> exponent = known_float(y);
  if (exponent == 2.0F) return broadcast(b.each("mul", {x, x}), common_shape(std::array{x, y}));
  const Value power = b.each("pow", {x, y});
  return exponent ? power : select(b, b.each("eq", {y, b.real(2)}), b.each("mul", {x, x}), power);
}

Results power(Builder& b, const Site& s) {
  const Value &x = s[0], &y = s[1];
  if (!x.is_float() && !y.is_float()) return arithmetic(b, "pow", x, y);
  const Value of_floats = float_power(b, cast(b, x, DataType::float32), cast(b, y, DataType::float32));
  if (x.is_float()) return of_floats;
  // A float cannot hold every power of an integer.
  const Value is_whole = b.each("eq", {b.each("floor", {y}), y});
  const Value whole = select(b, is_whole, cast(b, y, DataType::int64), b.number(DataType::int64, 1));
  return select(b, is_whole, arithmetic(b, "pow", x, whole), cast(b, of_floats, x.type));
}

// The C library's `fmod` is exact, so it is the same everywhere.
Results modulo(Builder& b, const Site& s) {
  const bool follows_divisor = s.integer("fmod") == 0;
  if (s[0].is_float()) {
    return map_exactly<float, float>(b, s[0].type, s[0], s[1], [=](float x, float y) {
      const float rest = std::fmod(x, y);
      if (!follows_divisor) return fast::canonical(rest);
      return fast::canonical(rest == 0 ? std::copysign(rest, y) : (rest < 0) != (y < 0) ? rest + y : rest);
    });
  }
  return map_exactly<Integer, Integer>(b, s[0].type, s[0], s[1], [=](Integer x, Integer y) {
    if (y == 0) refuse(ErrorCode::invalid_argument, x, " is divided by 0; that leaves no remainder");
    const Integer rest = y == -1 ? 0 : x % y;
    return follows_divisor && rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
  });
}

// `clamp` is quicker, and has the bits of the two steps.
Results clip(Builder& b, const Site& s) {
  const Value least = s[1] ? s.scalar(1) : Value(), most = s[2] ? s.scalar(2) : Value();
  Value x = s[0];
  if (x.is_float()) {
    const float low = least ? known_float(least).value_or(NAN) : -HUGE_VALF;
    const float high = most ? known_float(most).value_or(NAN) : HUGE_VALF;
    if (!std::isnan(low) && !std::isnan(high)) return b.each("clamp", {x}, {{"min", low}, {"max", high}});
  }
  if (least) x = arithmetic(b, "maximum", x, least);
  return most ? arithmetic(b, "minimum", x, most) : x;
}

Results mean(Builder& b, const Site& s) {
  return b.each("div", {from_left_to_right(b, "add", s.inputs), b.real(float(s.inputs.size()))});
}

Results parametric_relu(Builder& b, const Site& s) {
  const Value& x = s[0];
  return select(b, comparison(b, "lt", x, b.number(x.type, 0)), arithmetic(b, "mul", x, broadcast(s[1], x.shape)), x);
}

Results hard_sigmoid(Builder& b, const Site& s) {
  const Value line =
      b.each("add", {b.each("mul", {s[0], b.real(s.real("alpha", 0.2F))}), b.real(s.real("beta", 0.5F))});
  return b.each("clamp", {line}, {{"min", 0.0F}, {"max", 1.0F}});
}

Results is_infinite(Builder& b, const Site& s) {
  const bool above = s.integer("detect_positive", 1) != 0, below = s.integer("detect_negative", 1) != 0;
  return b.each("eq", {above && below ? b.each("abs", {s[0]}) : s[0], b.real(above   ? HUGE_VALF
                                                                             : below ? -HUGE_VALF
                                                                                     : NAN)});
}

Operator with_alpha(std::string_view name, std::string_view operation, std::string_view setting, float fallback) {
  const auto build = [=](Builder& b, const Site& s) {
    return b.each(operation, {s[0]}, {{setting, s.real("alpha", fallback)}});
  };
  return {name, kOldestOpset, kFloats, "X:T -> Y:T", build, {real("alpha")}};
}

// These two concern only the types of 8 bits.
std::vector<AttributeRule> cast_rules(std::vector<AttributeRule> rules) {
  rules.push_back(flag("saturate").since(19));
  rules.push_back(choice("round_mode", {"up", "down", "nearest"}).since(24));
  return rules;
}

}  // namespace

Operators arithmetic_operators() {
  constexpr std::string_view kMany = "data:T* -> result:T", kPair = "A:T B:T -> C:T";
  return {
      folding("Add", "add"),
      folding("Sub", "sub"),
      folding("Mul", "mul"),
      folding("Div", "div"),
      folding("Min", "minimum", kMany),
      folding("Max", "maximum", kMany),
      folding("Sum", "add", kMany),
      {"Mean", 11, kFloats, kMany, mean},
      {"Pow", 11, kNumbers, "X:T Y:N -> Z:T", power},
      {"Mod", 11, kNumbers, kPair, modulo, {flag("fmod")}},
      {"Clip", 11, kNumbers, "input:T min:T? max:T? -> output:T", clip},
      of_numbers("Neg", "neg", negated),
      of_numbers("Abs", "abs", [](Integer x) { return x < 0 ? negated(x) : x; }),
      of_numbers("Sign", "sign", [](Integer x) { return std::clamp<Integer>(x, -1, 1); }),
      of_numbers("Relu", "relu", [](Integer x) { return std::max<Integer>(x, 0); }),
      of_floats("Reciprocal", "reciprocal"),
      of_floats("Sqrt", "sqrt"),
      of_floats("Floor", "floor"),
      of_floats("Ceil", "ceil"),
      of_floats("Round", "round"),
      of_floats("Exp", "exp"),
      of_floats("Log", "log"),
      of_floats("Sin", "sin"),
      of_floats("Cos", "cos"),
      of_floats("Tanh", "tanh"),
      of_floats("Erf", "erf"),
      of_floats("Sigmoid", "sigmoid"),
      of_floats("Softplus", "softplus"),
      of_floats("HardSwish", "hardswish", 14),
      with_alpha("LeakyRelu", "leaky_relu", "negative_slope", 0.01F),
      with_alpha("Elu", "elu", "alpha", 1.0F),
      {"PRelu", 11, kNumbers, "X:T slope:T -> Y:T", parametric_relu},
      {"HardSigmoid", 11, kFloats, "X:T -> Y:T", hard_sigmoid, {real("alpha"), real("beta")}},
      {"Gelu",
       20,
       kFloats,
       "X:T -> Y:T",
       [](Builder& b, const Site& s) {
         return b.each("gelu", {s[0]}, {{"approximate", s.word("approximate")}});
       },
       {choice("approximate", {"none", "tanh"})}},
      comparing("Equal", "eq", 11, kAnyType),
      comparing("Less", "lt", 11),
      comparing("LessOrEqual", "le", 12),
      comparing("Greater", "gt", 11),
      comparing("GreaterOrEqual", "ge", 12),
      logical("And", kPair, [](bool x, bool y) { return x && y; }),
      logical("Or", kPair, [](bool x, bool y) { return x || y; }),
      logical("Xor", kPair, [](bool x, bool y) { return x != y; }),
      logical("Not", "X:T -> Y:T", [](bool x, bool) { return !x; }),
      {"Where", 11, kAnyType, "condition:B X:T Y:T -> output:T",
       [](Builder& b, const Site& s) { return select(b, s[0], s[1], s[2]); }},
      {"IsNaN", 11, kFloats, "X:T -> Y:B",
       [](Builder& b, const Site& s) {
         return b.each("ne", {s[0], s[0]});
       }},
      {"IsInf", 11, kFloats, "X:T -> Y:B", is_infinite, {flag("detect_negative"), flag("detect_positive")}},
      {"Cast", 11, kAnyType, "input:T -> output:V",
       [](Builder& b, const Site& s) { return cast(b, s[0], s.node.given_type); },
       cast_rules({integer("to").required()})},
      {"CastLike", 15, kAnyType, "input:T target_type:A~ -> output:2",
       [](Builder& b, const Site& s) { return cast(b, s[0], s[1].type); }, cast_rules({})},
  };
}

}  // namespace samebits::graph
