#include "graph/samples/sketch.hpp"

#include "fast/simd/float_mode.hpp"

namespace samebits::graph {

Sketch::Sketch(std::int64_t opset, std::uint64_t seed) : state_(seed) { graph.opset = opset; }

Tensor Sketch::noise(const Integers& shape, float least, float most) {
  const fast::FloatMode mode;
  Tensor tensor = Tensor::uninitialized(shape);
  for (float& value : tensor.values()) {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;  // Knuth's MMIX generator, whose high bits are good.
    value = least + (most - least) * (static_cast<float>(state_ >> 40) * 0x1p-24F);
  }
  return tensor;
}

std::string Sketch::input(const std::string& name, Array array, std::size_t varying) {
  constexpr int kCodes[] = {kFloat32, kInt32, kInt64, kBool};
  std::vector<AxisInfo> axes;
  for (const std::int64_t extent : array.shape()) {
    axes.push_back(axes.size() < varying ? AxisInfo{std::nullopt, "n" + std::to_string(axes.size())}
                                         : AxisInfo{extent, ""});
  }
  graph.inputs.push_back({name, kCodes[static_cast<int>(array.type())], axes});
  inputs.emplace(name, std::move(array));
  return name;
}

std::string Sketch::weight(const Tensor& tensor) {
  StoredTensor stored{"w" + std::to_string(graph.weights.size()), kFloat32, tensor.shape().to_vector()};
  stored.floats.assign(tensor.values().begin(), tensor.values().end());
  return graph.weights.emplace_back(std::move(stored)).name;
}

std::string Sketch::list(const Integers& numbers) {
  return graph.weights
      .emplace_back(
          StoredTensor{"w" + std::to_string(graph.weights.size()), kInt64, {std::ssize(numbers)}, {}, {}, numbers})
      .name;
}

std::string Sketch::node(const std::string& op_type, std::vector<std::string> operands, Attributes attributes) {
  const std::string result = op_type + "_" + std::to_string(graph.nodes.size());
  graph.nodes.push_back({op_type, std::move(operands), {result}, std::move(attributes)});
  return result;
}

void Sketch::output(const std::string& name, const std::string& value, int type) {
  graph.nodes.push_back({"Identity", {value}, {name}});
  graph.outputs.push_back({name, type});
}

}  // namespace samebits::graph
