#include "graph/load/wiring.hpp"

#include <unordered_set>

#include "graph/support/text.hpp"

namespace samebits::graph {
namespace {

constexpr std::size_t kAbsent = CheckedNode::kAbsent;
constexpr std::string_view kUndefined = ", which is no input, weight or output of a node";

}  // namespace

const std::string& name_of(const Node& node) {
  return node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name;
}

std::string describe_node(std::string_view name, std::string_view op_type) {
  const std::string type = named(op_type);
  return "node " + named(name) + " (" + type.substr(1, type.size() - 2) + ")";
}

Wiring::Wiring(const Graph& graph) {
  for (const Declaration& input : graph.inputs) define(input.name, kAbsent);
  // An input may have a weight as its default.
  std::unordered_set<std::string_view> without_default;
  for (const Declaration& input : graph.inputs) without_default.insert(input.name);
  for (const StoredTensor& weight : graph.weights) {
    if (without_default.erase(weight.name) == 0) define(weight.name, kAbsent);
  }
  for (std::size_t node = 0; node < graph.nodes.size(); ++node) {
    for (const std::string& output : graph.nodes[node].outputs) {
      if (!output.empty()) define(output, node);
    }
  }
  for (const Declaration& output : graph.outputs) {
    if (!numbers_.contains(output.name))
      refuse(ErrorCode::bad_file, "the model returns ", named(output.name), kUndefined);
  }
  sort(graph);
}

void Wiring::define(const std::string& name, std::size_t maker) {
  if (name.empty()) refuse(ErrorCode::bad_file, "an input or a weight has no name; each needs one");
  if (!numbers_.emplace(name, makers_.size()).second) {
    refuse(ErrorCode::bad_file, "two tensors are called ", named(name), "; each needs a name of its own");
  }
  makers_.push_back(maker);
}

std::size_t Wiring::number_of(const std::string& name) const { return name.empty() ? kAbsent : numbers_.at(name); }

std::vector<std::size_t> Wiring::numbers_of(const std::vector<std::string>& names) const {
  std::vector<std::size_t> numbers;
  for (const std::string& name : names) numbers.push_back(number_of(name));
  return numbers;
}

// Depth first, on a stack of its own, since a chain of nodes may be of any length.
void Wiring::sort(const Graph& graph) {
  enum State : char { waiting, open, placed };
  std::vector<State> states(graph.nodes.size(), waiting);
  std::vector<std::pair<std::size_t, std::size_t>> stack;  // A node, and its next input.
  const auto enter = [&](std::size_t number) {
    const Node& node = graph.nodes[number];
    if (states[number] == open) {
      refuse(ErrorCode::bad_file, describe_node(name_of(node), node.op_type),
             " needs its own result; a graph may have no cycle");
    }
    if (states[number] == placed) return;
    states[number] = open;
    stack.emplace_back(number, 0);
  };
  for (std::size_t first = 0; first < graph.nodes.size(); ++first) {
    for (enter(first); !stack.empty();) {
      const std::size_t number = stack.back().first, place = stack.back().second++;
      const Node& node = graph.nodes[number];
      if (place == node.inputs.size()) {
        states[number] = placed;
        order_.push_back(number);
        stack.pop_back();
      } else if (const auto found = numbers_.find(node.inputs[place]); found != numbers_.end()) {
        if (makers_[found->second] != kAbsent) enter(makers_[found->second]);
      } else if (!node.inputs[place].empty()) {
        refuse(ErrorCode::bad_file, describe_node(name_of(node), node.op_type), " reads ", named(node.inputs[place]),
               kUndefined);
      }
    }
  }
}

}  // namespace samebits::graph
