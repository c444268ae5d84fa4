// Writes a graph in code, with inputs for it. Its numbers come from integer arithmetic, so they are the same
// everywhere.
#pragma once

#include "graph/graph.hpp"

namespace samebits::graph {

// Each function that makes a value returns its name.
class Sketch {
 public:
  using Attributes = std::vector<std::pair<std::string, Attribute>>;

  explicit Sketch(std::int64_t opset, std::uint64_t seed = 1);

  // Spread evenly from `least` to `most`.
  Tensor noise(const Integers& shape, float least = -1, float most = 1);

  // Its first `varying` axes may have any extent.
  std::string input(const std::string& name, Array array, std::size_t varying = 0);
  std::string weight(const Tensor& tensor);
  std::string number(float value) { return weight(Tensor({}, value)); }
  std::string list(const Integers& numbers);
  std::string node(const std::string& op_type, std::vector<std::string> operands, Attributes attributes = {});
  // Makes a value an output, under another name.
  void output(const std::string& name, const std::string& value, int type = kFloat32);

  Feeds feeds() const { return {inputs.begin(), inputs.end()}; }

  Graph graph;
  std::map<std::string, Array> inputs;

 private:
  std::uint64_t state_;
};

}  // namespace samebits::graph
