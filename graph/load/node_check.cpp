#include "graph/load/node_check.hpp"

#include <algorithm>

#include "graph/load/stored.hpp"
#include "graph/load/wiring.hpp"
#include "graph/support/text.hpp"

namespace samebits::graph {
namespace {

constexpr std::size_t kAbsent = CheckedNode::kAbsent;

unsigned types_of(const Operator& row, char letter) {
  constexpr std::string_view kLetters = "FLBINA";
  constexpr Types kSets[] = {kFloats, kLongs, kTruths, kIntegers, kNumbers, kAnyType};
  return letter == 'T' ? row.types : kSets[kLetters.find(letter)];
}

struct NodeCheck {
  const Node& node;
  CheckedNode& checked;
  const Operator& row;
  ValueTypes& types;
  Lacks& lacks;
  std::optional<DataType> shared = std::nullopt;  // What `T` stands for.
  std::optional<DataType> given = DataType::float32;

  template <class... Parts>
  [[noreturn]] void reject(const Parts&... parts) const {
    refuse(ErrorCode::bad_file, describe_node(checked.name, row.name), parts...);
  }
  void lack(const std::string& what) const { lacks.add(std::string(row.name) + " with " + what); }

  void attributes(std::int64_t opset) {
    constexpr std::string_view kKinds[] = {"", "an integer", "a float", "a string", "integers", "floats", "a tensor"};
    std::set<std::string_view> seen;
    for (const auto& [name, value] : node.attributes) {
      const auto rule = std::ranges::find(row.attributes, name, &AttributeRule::name);
      if (rule == row.attributes.end() || rule->first_opset > opset) {
        lack("the attribute " + named(name));
        given = std::nullopt;
        continue;
      }
      if (!seen.insert(name).second) reject(" has the attribute ", name, " twice");
      if (value.index() != rule->kind)
        reject(" has another kind of ", name, "; that attribute must be ", kKinds[rule->kind]);
      const auto* const word = std::get_if<std::string>(&value);
      const auto* const number = std::get_if<std::int64_t>(&value);
      if (word != nullptr && std::ranges::count(rule->words, *word) == 0) lack(name + " " + named(*word));
      if (number != nullptr && !rule->numbers.empty() && std::ranges::count(rule->numbers, *number) == 0) {
        lack(name + " " + std::to_string(*number));
      }
      if (name == "to") given = lacks.type(int(std::clamp<std::int64_t>(*number, 0, INT32_MAX)));
    }
    for (const AttributeRule& rule : row.attributes) {
      if (rule.is_required && !seen.contains(rule.name)) reject(" lacks the attribute ", rule.name);
    }
    if (row.name == "Constant" && node.attributes.size() != 1) reject(" must have exactly one attribute");
    if (const auto tensor = given ? value_attribute(node) : nullptr) given = lacks.type(tensor->type);
    checked.given_type = given.value_or(DataType::float32);
    const std::string_view objection = row.objection != nullptr ? row.objection({checked, {}}) : "";
    if (!objection.empty()) lack(std::string(objection));
  }

  void inputs() {
    for (std::size_t place = 0; place < std::max(checked.inputs.size(), row.inputs.size()); ++place) {
      const std::size_t value = place < checked.inputs.size() ? checked.inputs[place] : kAbsent;
      const Parameter* const parameter = Operator::at(row.inputs, place);
      if (parameter == nullptr) reject(" has ", checked.inputs.size(), " inputs; it may have ", row.inputs.size());
      if (value == kAbsent && !parameter->is_optional) reject(" lacks its input ", parameter->name);
      if (value == kAbsent || !types[value]) continue;
      const DataType type = *types[value];
      if ((types_of(row, parameter->type) >> int(type) & 1) == 0) {
        lack(std::string(parameter->name) + " of type " + std::string(to_string(type)));
      }
      if (parameter->type != 'T') continue;
      if (shared.value_or(type) != type) {
        reject(" has inputs of types ", to_string(*shared), " and ", to_string(type), "; they must be of one");
      }
      shared = type;
    }
  }

  void outputs() {
    if (checked.outputs.empty()) reject(" has no output");
    for (std::size_t place = 0; place < checked.outputs.size(); ++place) {
      const std::size_t value = checked.outputs[place];
      if (value == kAbsent) continue;
      const Parameter* const parameter = Operator::at(row.outputs, place);
      if (parameter == nullptr) return lack("more outputs than " + std::to_string(row.outputs.size()));
      const char letter = parameter->type;
      types[value] = letter == 'T'   ? shared
                     : letter == 'V' ? given
                     : letter == '2' ? types[checked.inputs[1]]
                                     : DataType(std::bit_width(types_of(row, letter)) - 1);
    }
  }
};

}  // namespace

std::optional<DataType> Lacks::type(int code) {
  const std::optional<DataType> type = data_type_of(code);
  if (!type) add("the type " + type_name(code));
  return type;
}

void Lacks::refuse_if_any() const {
  // Far more than any real model has, so that only a hostile file's list is cut.
  constexpr std::size_t kMostListed = 300;
  if (items_.empty()) return;
  std::vector<std::string> listed(items_.begin(), std::next(items_.begin(), std::min(items_.size(), kMostListed)));
  if (items_.size() > kMostListed) listed.push_back("and " + std::to_string(items_.size() - kMostListed) + " more");
  refuse(ErrorCode::unsupported, "the model needs what is not supported: ", joined(listed, "; "));
}

std::shared_ptr<const StoredTensor> value_attribute(const Node& node) {
  if (!node.op_type.starts_with("Constant") || node.attributes.empty()) return nullptr;
  const Attribute& value = node.attributes[0].second;
  if (const auto* const tensor = std::get_if<std::shared_ptr<const StoredTensor>>(&value)) return *tensor;
  StoredTensor made{.name = name_of(node), .type = kInt64};
  if (const auto* const number = std::get_if<std::int64_t>(&value)) made.integers = {*number};
  if (const auto* const numbers = std::get_if<Integers>(&value)) made.shape = {std::ssize(made.integers = *numbers)};
  if (const auto* const number = std::get_if<float>(&value)) made.floats = {*number};
  if (const auto* const numbers = std::get_if<std::vector<float>>(&value))
    made.shape = {std::ssize(made.floats = *numbers)};
  if (node.attributes[0].first.starts_with("value_float")) made.type = kFloat32;
  return std::make_shared<const StoredTensor>(std::move(made));
}

void check_node(const Node& node, std::int64_t opset, CheckedNode& checked, ValueTypes& types, Lacks& lacks) {
  if (!node.domain.empty() && node.domain != "ai.onnx") {
    return lacks.add("the operator " + named(node.domain + "." + node.op_type));
  }
  checked.row = find_operator(node.op_type, std::max<std::int64_t>(opset, kOldestOpset));
  if (checked.row == nullptr) {
    const bool is_later = find_operator(node.op_type, kNewestOpset) != nullptr;
    return lacks.add("the operator " + named(node.op_type) + (is_later ? " at opset " + std::to_string(opset) : ""));
  }
  // At another opset a node may rightly have another form.
  if (opset < kOldestOpset || opset > kNewestOpset) return;
  NodeCheck check{node, checked, *checked.row, types, lacks};
  check.attributes(opset);
  check.inputs();
  check.outputs();
}

}  // namespace samebits::graph
