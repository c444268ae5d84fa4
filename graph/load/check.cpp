#include "graph/load/check.hpp"

#include <algorithm>

#include "graph/load/node_check.hpp"
#include "graph/load/stored.hpp"
#include "graph/load/wiring.hpp"
#include "graph/support/text.hpp"

namespace samebits::graph {
namespace {

constexpr std::size_t kAbsent = CheckedNode::kAbsent;

class Checker {
 public:
  Checker(const Graph& graph, const Builder& b)
      : graph_(graph), b_(b), wiring_(graph), types_(wiring_.values()), stored_(wiring_.values()) {}

  CheckedGraph run() {
    if (!graph_.opset && std::ranges::any_of(graph_.nodes, &std::string::empty, &Node::domain)) {
      refuse(ErrorCode::bad_file, "the model names no opset; it must");
    }
    const std::int64_t opset = graph_.opset.value_or(kNewestOpset);
    if (opset < kOldestOpset || opset > kNewestOpset) {
      lacks_.add("opset " + std::to_string(opset) + " (only " + std::to_string(kOldestOpset) + " to " +
                 std::to_string(kNewestOpset) + " are)");
    }
    for (const Declaration& input : graph_.inputs) types_[wiring_.number_of(input.name)] = lacks_.type(input.type);
    for (const StoredTensor& weight : graph_.weights) {
      const std::size_t value = wiring_.number_of(weight.name);
      agree("the input", weight.name, types_[value], lacks_.type(weight.type));
      types_[value] = data_type_of(weight.type);
      stored_[value] = &weight;
    }
    for (const std::size_t number : wiring_.order()) add_node(graph_.nodes[number], opset);
    for (const Declaration& output : graph_.outputs) {
      if (output.type != 0)
        agree("the output", output.name, lacks_.type(output.type), types_[wiring_.number_of(output.name)]);
    }
    lacks_.refuse_if_any();

    checked_.inputs = ports(graph_.inputs);
    checked_.outputs = ports(graph_.outputs);
    keep_what_is_needed();
    return std::move(checked_);
  }

 private:
  static void agree(std::string_view what, const std::string& name, std::optional<DataType> declared,
                    std::optional<DataType> found) {
    if (!declared || !found || declared == found) return;
    refuse(ErrorCode::bad_file, what, " ", named(name), " is declared as ", to_string(*declared), " but is ",
           to_string(*found));
  }

  void add_node(const Node& node, std::int64_t opset) {
    CheckedNode checked{nullptr, name_of(node), wiring_.numbers_of(node.inputs), wiring_.numbers_of(node.outputs),
                        node.attributes};
    check_node(node, opset, checked, types_, lacks_);
    std::shared_ptr<const StoredTensor> tensor = value_attribute(node);
    if (node.op_type == "Constant" && !checked.outputs.empty() && checked.outputs[0] != kAbsent) {
      stored_[checked.outputs[0]] = tensor.get();
    }
    if (node.op_type == "Dropout" && checked.inputs.size() > 2 && may_be_true(checked.inputs[2])) {
      lacks_.add("Dropout with a training_mode that is not a constant false");
    }
    checked_.nodes.push_back(std::move(checked));
    tensors_.push_back(std::move(tensor));
  }

  bool may_be_true(std::size_t value) const {
    if (value == kAbsent) return false;
    if (stored_[value] == nullptr || stored_[value]->type != kBool) return true;
    const Value truth = load_tensor(b_, *stored_[value], graph_.file);
    return truth.size() != 1 || *truth.data<bool>();
  }

  std::vector<CheckedGraph::Port> ports(const std::vector<Declaration>& declarations) const {
    std::vector<CheckedGraph::Port> all;
    for (const Declaration& declared : declarations) {
      const std::size_t value = wiring_.number_of(declared.name);
      all.push_back({{declared.name, *types_[value], declared.axes}, value});
    }
    return all;
  }

  void keep_what_is_needed() {
    std::vector<bool> is_needed(wiring_.values());
    for (const CheckedGraph::Port& output : checked_.outputs) is_needed[output.value] = true;
    for (std::size_t number = checked_.nodes.size(); number-- > 0;) {
      CheckedNode& node = checked_.nodes[number];
      if (tensors_[number]) node.tensor = load_tensor(b_, *tensors_[number], graph_.file);
      if (std::ranges::none_of(node.outputs, [&](std::size_t value) { return value != kAbsent && is_needed[value]; })) {
        node.row = nullptr;
        continue;
      }
      for (const std::size_t value : node.inputs) {
        if (value != kAbsent) is_needed[value] = true;
      }
    }
    std::erase_if(checked_.nodes, [](const CheckedNode& node) { return node.row == nullptr; });
    checked_.weights.resize(wiring_.values());
    for (const StoredTensor& weight : graph_.weights) {
      checked_.weights[wiring_.number_of(weight.name)] = load_tensor(b_, weight, graph_.file);
    }
  }

  const Graph& graph_;
  const Builder& b_;
  Wiring wiring_;
  ValueTypes types_;
  std::vector<const StoredTensor*> stored_;                   // For each value that the file gives.
  std::vector<std::shared_ptr<const StoredTensor>> tensors_;  // For each node.
  Lacks lacks_;
  CheckedGraph checked_;
};

}  // namespace

CheckedGraph check(const Graph& graph, const Builder& b) {
  fast::require_range("the number of nodes", std::ssize(graph.nodes), 0, kMaxNodes);
  if (graph.outputs.empty()) refuse(ErrorCode::bad_file, "the model has no output; it needs at least one");
  return Checker(graph, b).run();
}

}  // namespace samebits::graph
