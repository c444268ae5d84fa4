// A loaded model: what `samebits::Model`, the command and Python all run.
#pragma once

#include <list>

#include "graph/plan/program.hpp"
#include "graph/walk.hpp"

namespace samebits::graph {

// The time of one step of a planned run.
struct StepTime {
  std::vector<const CheckedNode*> nodes;
  double seconds;
};

// Is shown each node of a plain run with its outputs, and with `compares` the reference's for the same inputs.
struct NodeWatcher {
  std::function<void(const CheckedNode&, const std::vector<Array>& outputs, const std::vector<Array>& reference)> see;
  bool compares = false;
};

// Any number of threads may use one at once. Outputs are in the model's order.
class Runner {
 public:
  // Checks the graph, and runs the nodes that depend on no input.
  Runner(const Graph& graph, const ModelOptions& settings, const Options& options = {});
  Runner(const Runner&) = delete;

  const CheckedGraph& graph() const { return graph_; }
  // Without those that have a default.
  const std::vector<TensorInfo>& inputs() const { return inputs_; }
  const std::vector<TensorInfo>& outputs() const { return outputs_; }
  // Shows each weight, in the order of its value.
  void for_each_weight(const std::function<void(const Array&)>& see) const;

  // By a plan. `times` receives each step's.
  std::vector<Array> run(const Feeds& feeds, const Options& options, std::vector<StepTime>* times = nullptr) const;
  // One node at a time, with no plan. This is what defines a model's bits.
  std::vector<Array> run_plainly(const Feeds& feeds, operations::Engine engine, const Options& options,
                                 const NodeWatcher& watcher = {}) const;

 private:
  struct Arena {
    std::shared_ptr<void> memory;
    std::int64_t bytes = 0;
  };

  Builder builder(operations::Engine engine, const Options& options, PackedStore* packed = nullptr) const;
  void fold_constants(const Options& options);
  void find_deciding_inputs();
  std::shared_ptr<const Program> program_for(const std::vector<Value>& inputs, const Options& options) const;
  Program plan(const std::vector<Value>& inputs, const Options& options) const;
  Arena take_arena(std::int64_t bytes) const;

  Fused fused_;
  Budget budget_;
  CheckedGraph graph_;
  std::vector<TensorInfo> inputs_, outputs_;
  Walk folded_;                        // After the nodes that depend on no input.
  std::vector<std::size_t> unfolded_;  // The other nodes.
  std::vector<bool> decides_shape_;    // For each input: whether a plan holds only for the same elements of it.

  mutable PackedStore packed_;
  mutable std::mutex mutex_;
  mutable std::list<std::shared_ptr<const Program>> programs_;  // The last used first.
  mutable std::vector<Arena> arenas_;                           // Those that no run is using.
};

}  // namespace samebits::graph
