// Which value each name stands for, and an order in which the nodes can run.
#pragma once

#include <unordered_map>

#include "graph/operators/operator.hpp"

namespace samebits::graph {

// It refers to the graph's names. Throws Error for a name that is given twice or never, and for a cycle.
class Wiring {
 public:
  explicit Wiring(const Graph& graph);

  std::size_t values() const { return makers_.size(); }
  // CheckedNode::kAbsent for the empty name.
  std::size_t number_of(const std::string& name) const;
  std::vector<std::size_t> numbers_of(const std::vector<std::string>& names) const;
  // The file's order, if that is one.
  const std::vector<std::size_t>& order() const { return order_; }

 private:
  void define(const std::string& name, std::size_t maker);
  void sort(const Graph& graph);

  std::unordered_map<std::string_view, std::size_t> numbers_;
  std::vector<std::size_t> makers_;  // The node that gives each value, if any.
  std::vector<std::size_t> order_;
};

// A node's own name, or else its first output's.
const std::string& name_of(const Node& node);
// Such as "node 'conv1' (Conv)".
std::string describe_node(std::string_view name, std::string_view op_type);

}  // namespace samebits::graph
