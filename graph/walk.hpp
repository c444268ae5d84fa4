// Takes a graph's nodes through a Builder, and lets go of each value after its last reader.
#pragma once

#include "graph/load/check.hpp"

namespace samebits::graph {

class Walk {
 public:
  // It begins with the weights, and refers to the graph.
  explicit Walk(const CheckedGraph& graph);

  Value& operator[](std::size_t value) { return values_[value]; }
  std::span<const Value> values() const { return values_; }

  // The node with its inputs as they are now.
  Site site(std::size_t node) const;
  // Builds a node, and keeps its outputs for their readers. Returns those that it names.
  std::vector<Value> advance(Builder& b, std::size_t node);

 private:
  const CheckedGraph* graph_;
  std::vector<Value> values_;
  std::vector<std::size_t> readers_;  // How often each value is still to be read.
};

// The outputs that the node names.
std::vector<Value> build_node(Builder& b, const Site& site);

// Throws the error again, with the node's name in front.
[[noreturn]] void blame(const CheckedNode& node, const Error& error);

}  // namespace samebits::graph
