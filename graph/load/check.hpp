#pragma once

#include "graph/operators/operator.hpp"

namespace samebits::graph {

inline constexpr std::int64_t kMaxNodes = 10'000'000;

// A graph that this library can run. Its values are numbered.
struct CheckedGraph {
  struct Port {
    TensorInfo info;
    std::size_t value;
  };

  std::vector<CheckedNode> nodes;  // Those that an output needs, each after its inputs.
  std::vector<Value> weights;      // For each value. Those that are no weights are absent.
  std::vector<Port> inputs;        // With those that have a weight as their default.
  std::vector<Port> outputs;
};

// Throws Error: first for whatever makes the graph invalid, then with a list of all that is not supported, and then
// for a bad weight. Time and memory are linear in the graph's size.
CheckedGraph check(const Graph& graph, const Builder& b);

}  // namespace samebits::graph
