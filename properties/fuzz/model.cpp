// Any bytes are a model or a refusal on one line. A model that runs by a plan gives the bits of its plain run.
#include "graph/arrays.hpp"
#include "graph/files/onnx.hpp"
#include "graph/runner.hpp"
#include "graph/support/text.hpp"
#include "properties/fuzz/target.hpp"

namespace samebits::properties {
namespace {

constexpr std::int64_t kMostBytes = 1 << 16;
constexpr std::int64_t kMostInputElements = 4096;

// Small whole numbers serve as floats, indices and extents alike.
template <class Element>
Array counted(const Shape& shape) {
  BasicTensor<Element> tensor(shape);
  for (std::int64_t i = 0; i < tensor.size(); ++i) tensor.data()[i] = static_cast<Element>((i + 1) % 3);
  return tensor;
}

void run(const graph::Runner& runner) {
  std::map<std::string, Array> inputs;
  for (const auto& [name, type, axes] : runner.inputs()) {
    Shape shape;
    for (const AxisInfo& axis : axes.value_or(std::vector<AxisInfo>())) shape.push_back(axis.extent.value_or(2));
    if (element_count(shape) > kMostInputElements) return;
    constexpr Array (*kMakers[])(const Shape&) = {counted<float>, counted<std::int32_t>, counted<std::int64_t>,
                                                  counted<bool>};
    inputs.emplace(name, kMakers[static_cast<int>(type)](shape));
  }
  const Feeds feeds(inputs.begin(), inputs.end());
  const std::vector<Array> planned = runner.run(feeds, {.threads = 1});
  const std::vector<Array> plain = runner.run_plainly(feeds, operations::Engine::fast, {.threads = 1});
  for (std::size_t place = 0; place < planned.size(); ++place) {
    claim(planned[place].type() == runner.outputs()[place].type, "an output has the type that loading gave it");
    claim(planned[place].shape() == plain[place].shape() &&
              graph::bytes_of(planned[place]) == graph::bytes_of(plain[place]),
          "the planned run gives the plain run's bits");
  }
}

}  // namespace
}  // namespace samebits::properties

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace samebits;
  const graph::Graph graph = graph::parse_onnx({reinterpret_cast<const char*>(data), size}, std::nullopt);
  properties::run(graph::Runner(graph, {.max_bytes = properties::kMostBytes}, {.threads = 1}));
  return 0;
} catch (const samebits::Error& refusal) {
  samebits::properties::claim(samebits::graph::printable(refusal.what()) == refusal.what(),
                              "a message is one printable line");
  return 0;
}
