#include "graph/walk.hpp"

#include "graph/load/wiring.hpp"

namespace samebits::graph {

constexpr std::size_t kAbsent = CheckedNode::kAbsent;

Walk::Walk(const CheckedGraph& graph) : graph_(&graph), values_(graph.weights), readers_(values_.size()) {
  for (const CheckedGraph::Port& output : graph.outputs) ++readers_[output.value];
  for (const CheckedNode& node : graph.nodes) {
    for (const std::size_t value : node.inputs) {
      if (value != kAbsent) ++readers_[value];
    }
  }
}

Site Walk::site(std::size_t node) const {
  std::vector<Value> inputs;
  for (const std::size_t value : graph_->nodes[node].inputs)
    inputs.push_back(value == kAbsent ? Value() : values_[value]);
  return {graph_->nodes[node], std::move(inputs)};
}

std::vector<Value> Walk::advance(Builder& b, std::size_t number) {
  const CheckedNode& node = graph_->nodes[number];
  b.node = number;
  std::vector<Value> outputs = build_node(b, site(number));
  auto next = outputs.begin();
  for (const std::size_t value : node.outputs) {
    if (value == kAbsent) continue;
    if (readers_[value] > 0) values_[value] = *next;
    ++next;
  }
  for (const std::size_t value : node.inputs) {
    if (value != kAbsent && --readers_[value] == 0) values_[value] = {};
  }
  return outputs;
}

std::vector<Value> build_node(Builder& b, const Site& site) try {
  poll(b.options());
  const Results results = site.node.row->build(b, site);
  std::vector<Value> outputs;
  for (std::size_t place = 0; place < site.node.outputs.size(); ++place) {
    if (!site.wants(place)) continue;
    b.budget().require_tensor(results[place].shape, results[place].element_bytes());
    outputs.push_back(results[place]);
  }
  return outputs;
} catch (const Error& error) {
  blame(site.node, error);
}

void blame(const CheckedNode& node, const Error& error) {
  throw Error(error.code(), describe_node(node.name, node.row->name) + ": " + error.what());
}

}  // namespace samebits::graph
