// The table of ONNX's operators. A row says what a node may look like from some opset on, and turns it into steps.
#pragma once

#include <functional>
#include <span>

#include "graph/steps/copies.hpp"
#include "graph/steps/integers.hpp"

namespace samebits::graph {

inline constexpr int kOldestOpset = 11;
inline constexpr int kNewestOpset = 29;

// Sets of types, with a bit for each DataType.
enum Types : unsigned { kFloats = 1, kLongs = 4, kIntegers = 6, kTruths = 8, kNumbers = 7, kAnyType = 15 };

// An input or an output. A row lists them as words of the form NAME:TYPE, where TYPE is a letter:
//   T  one type of the row's set, the same for all      F  float32      L  int64      B  bool
//   I  either integer      N  any number      A  any type      V  the type that the attribute `to` or `value` gives
//   2  the type of the second input
// After it, `?` makes it optional and `*` repeats it. An input's elements decide a shape if it has `!`, and are never
// read if it has `~`.
struct Parameter {
  std::string_view name;
  char type;
  bool is_optional, repeats, decides_shape, is_unread;
};

struct AttributeRule {
  enum Kind : std::size_t { other, integer, real, word, integers, reals, tensor };  // In the order of Attribute.

  std::string_view name;
  Kind kind;
  std::vector<std::string_view> words = {};  // All that are supported. The first is the default.
  Integers numbers = {};                     // If not empty, all that are supported.
  int first_opset = kOldestOpset;
  bool is_required = false;

  AttributeRule since(int opset) &&;
  AttributeRule required() &&;
};

inline AttributeRule integer(std::string_view name, Integers supported = {}) {
  return {name, AttributeRule::integer, {}, std::move(supported)};
}
inline AttributeRule flag(std::string_view name) { return integer(name, {0, 1}); }
inline AttributeRule real(std::string_view name) { return {name, AttributeRule::real}; }
inline AttributeRule list(std::string_view name) { return {name, AttributeRule::integers}; }
inline AttributeRule choice(std::string_view name, std::vector<std::string_view> words) {
  return {name, AttributeRule::word, std::move(words)};
}

class Site;

// A node's outputs. There may be more than it asks for.
struct Results : std::vector<Value> {
  using vector::vector;
  Results(Value only) : vector{std::move(only)} {}
};

struct Operator {
  using Build = std::function<Results(Builder&, const Site&)>;
  // From the attributes alone: what is not supported about them together, if anything.
  using Objection = std::string_view (*)(const Site&);

  Operator(std::string_view its_name, int since, Types its_types, std::string_view signature, Build its_build,
           std::vector<AttributeRule> its_attributes = {}, Objection its_objection = nullptr);

  // The parameter of an input or an output, or null past the last.
  static const Parameter* at(const std::vector<Parameter>& parameters, std::size_t place);

  std::string_view name;
  int first_opset;
  Types types;
  std::vector<Parameter> inputs, outputs;  // In a signature, `->` stands between them.
  Build build;
  std::vector<AttributeRule> attributes;
  Objection objection;
};

// Sorted by name, and then by opset.
std::span<const Operator> operators();
// Null if there is none at that opset.
const Operator* find_operator(std::string_view name, std::int64_t opset);

// Each file of this folder has the rows of one family.
using Operators = std::vector<Operator>;
Operators arithmetic_operators();
Operators shape_operators();
Operators indexing_operators();
Operators reduction_operators();
Operators product_operators();
Operators pooling_operators();
Operators resize_operators();
Operators norm_operators();

// A node that has passed the checks. Its values are known by their numbers.
struct CheckedNode {
  static constexpr std::size_t kAbsent = SIZE_MAX;

  const Operator* row;
  std::string name;  // Its own, or else its first output's.
  std::vector<std::size_t> inputs, outputs;
  std::vector<std::pair<std::string, Attribute>> attributes;
  Value tensor = {};                        // Its attribute `value`, in whichever form that has.
  DataType given_type = DataType::float32;  // What `V` stands for.
};

// A node with its inputs.
class Site {
 public:
  Site(const CheckedNode& its_node, std::vector<Value> its_inputs) : node(its_node), inputs(std::move(its_inputs)) {}

  // An absent value past the last input.
  const Value& operator[](std::size_t place) const;
  // Refuses an input of another rank.
  const Value& ranked(std::size_t place, std::int64_t least, std::int64_t most = kMaxRank) const;
  // Refuses an input of another shape, unless it is absent.
  const Value& shaped(std::size_t place, const Integers& shape) const;
  // An input of one element, without its axes.
  Value scalar(std::size_t place) const;
  bool wants(std::size_t output) const;

  std::int64_t integer(std::string_view name, std::int64_t fallback = 0) const;
  float real(std::string_view name, float fallback) const;
  std::string_view word(std::string_view name) const;
  std::optional<Integers> list(std::string_view name) const;
  // A list that is an attribute at some opsets and the input of that name at others.
  std::optional<Integers> list(Builder& b, std::string_view name) const;
  // A list of `count` numbers from `least` to 2^31 - 1, or else that many of `least`.
  Integers per_axis(std::string_view name, std::int64_t count, std::int64_t least) const;

  const CheckedNode& node;
  const std::vector<Value> inputs;

 private:
  template <class Type>
  const Type* find(std::string_view name) const;
  [[noreturn]] void refuse_shape(std::size_t place, const std::string& rule) const;
};

// Refuses a list of another length.
void require_length(std::string_view name, std::size_t length, std::int64_t needed);

}  // namespace samebits::graph
