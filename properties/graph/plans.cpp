// A planned run has the bits of the nodes, run one at a time on the reference.
#include "graph/runner.hpp"
#include "properties/graph/drawn_graph.hpp"
#include "properties/support/equivalence.hpp"
#include "samebits/norm.hpp"

namespace samebits::properties {
namespace {

using graph::Integers;
using graph::Runner;
using graph::Sketch;
using operations::Engine;

void require_same_outputs(const std::vector<Array>& found, const std::vector<Array>& expected) {
  REQUIRE(found.size() == expected.size());
  for (std::size_t place = 0; place < found.size(); ++place) {
    REQUIRE(found[place].shape() == expected[place].shape());
    require_same_bits(found[place].as<float>().values(), expected[place].as<float>().values(),
                      "output " + std::to_string(place));
  }
}

PROPERTY(DrawnGraphs, ThePlannedRunIsThePlainOne, 1500) {
  const Sketch sketch = draw_graph();
  const Runner runner(sketch.graph, {Fused{draw_fused()}});
  const std::vector<Array> expected = runner.run_plainly(sketch.feeds(), Engine::reference, {});
  std::vector<graph::StepTime> steps;
  const Trace trace = for_every_variant([&](const Options& options) {
    steps.clear();
    require_same_outputs(runner.run(sketch.feeds(), options, &steps), expected);
  });
  require_same_outputs(runner.run_plainly(sketch.feeds(), Engine::fast, {}), expected);
  for (const char* kernel :
       {"chain_elements", "depthwise_channels", "max_pool_channels", "conv_packed", "conv_direct"}) {
    count_kind(kernel, ran(trace, kernel));
  }
  count_kind("four nodes in one step",
             std::ranges::any_of(steps, [](const auto& step) { return step.nodes.size() >= 4; }));
}

// The names of the nodes in each step of the plan.
std::vector<std::string> steps_of(const Sketch& sketch) {
  const Runner runner(sketch.graph, {});
  std::vector<graph::StepTime> steps;
  require_same_outputs(runner.run(sketch.feeds(), {}, &steps),
                       runner.run_plainly(sketch.feeds(), Engine::reference, {}));
  std::vector<std::string> names;
  for (const graph::StepTime& step : steps) {
    std::string& name = names.emplace_back();
    for (const graph::CheckedNode* node : step.nodes) name.append(name.empty() ? "" : " ").append(node->row->name);
  }
  return names;
}

TEST(Plans, ALayerTakesTheNodesThatAloneReadIt) {
  Sketch s(20);
  const std::string x = s.input("x", s.noise({5, 24})), wide = s.node("MatMul", {x, s.weight(s.noise({24, 24}))});
  const std::string gated = s.node("Mul", {wide, s.node("Sigmoid", {wide})});
  s.output("y", s.node("Relu", {s.node("Add", {gated, x})}));
  EXPECT_EQ(steps_of(s), std::vector<std::string>{"MatMul Sigmoid Mul Add Relu"});
  s.output("gated", gated);
  EXPECT_EQ(steps_of(s), (std::vector<std::string>{"MatMul Sigmoid Mul", "Add Relu"}));
  s.output("wide", wide);
  EXPECT_EQ(steps_of(s), (std::vector<std::string>{"MatMul", "Sigmoid Mul", "Add Relu"}));
}

TEST(Plans, ALongRunOfNodesIsCutIntoChains) {
  Sketch s(20);
  std::string x = s.input("x", s.noise({3, 40}));
  for (int round = 0; round < 30; ++round) x = s.node("Mul", {x, s.node("Tanh", {x})});
  s.output("y", x);
  EXPECT_EQ(steps_of(s).size(), 6U);
}

TEST(Plans, AResidualIsOverwrittenOnlyByItsLastReader) {
  for (const bool is_read_again : {false, true}) {
    Sketch s(20);
    const auto conv = [&](const std::string& x) { return s.node("Conv", {x, s.weight(s.noise({16, 16, 1, 1}))}); };
    const std::string residual = conv(s.input("x", s.noise({1, 16, 5, 5})));
    const std::string sum = s.node("Add", {conv(conv(residual)), residual});
    s.output("y", is_read_again ? s.node("Max", {sum, residual}) : sum);
    EXPECT_EQ(steps_of(s)[2], "Conv Add");
  }
}

TEST(Plans, OneWeightMayBePackedInTwoWays) {
  Sketch s(20);
  const std::string weight = s.weight(s.noise({6, 6})), x = s.node("MatMul", {s.input("x", s.noise({2, 6})), weight});
  s.output("y", s.node("MatMul", {x, s.node("Transpose", {weight})}));
  EXPECT_EQ(steps_of(s), (std::vector<std::string>{"MatMul", "MatMul"}));
}

TEST(Plans, BatchNormalizationHasTheBitsOfTheOperation) {
  Sketch s(15);
  const Tensor x = s.noise({2, 5, 7}), weight = s.noise({5}), bias = s.noise({5}), mean = s.noise({5}),
               variance = s.noise({5}, 0, 2);
  s.output("y", s.node("BatchNormalization",
                       {s.input("x", x), s.weight(weight), s.weight(bias), s.weight(mean), s.weight(variance)}));
  require_same_outputs(Runner(s.graph, {}).run(s.feeds(), {}), {batch_norm(x, {mean, variance, weight, bias})});
}

TEST(Plans, APlanHoldsOnlyForTheElementsThatDecidedItsShapes) {
  Sketch s(20);
  const std::string shape = s.node("Abs", {s.input("shape", IndexTensor({2}))});
  s.output("y", s.node("Reshape", {s.input("x", s.noise({12})), shape}));
  const Runner runner(s.graph, {});
  for (const std::int64_t rows : {2, 3, 2, 12}) {
    const auto outputs = runner.run({{"x", s.inputs.at("x")}, {"shape", IndexTensor::of({2}, {-rows, 12 / rows})}}, {});
    EXPECT_EQ(outputs[0].shape(), (Shape{rows, 12 / rows}));
  }
}

}  // namespace
}  // namespace samebits::properties
