// `samebits::Model` and the functions for files, as a program uses them.
#include <cfenv>
#include <thread>

#include "graph/files/onnx.hpp"
#include "graph/runner.hpp"
#include "graph/samples/samples.hpp"
#include "properties/files/scratch.hpp"
#include "properties/support/equivalence.hpp"

namespace samebits::properties {
namespace {

using graph::Sketch;

std::string digest_of(const Model& model, const Feeds& feeds, const Options& options = {}) {
  return digest(model.run(feeds, options).begin()->second);
}

TEST(Model, AFileGivesTheBitsOfTheGraphThatItWasWrittenFrom) {
  for (const graph::Sample& sample : graph::samples()) {
    const Sketch s = sample.make();
    for (const Fused fused : {Fused::no, Fused::yes}) {
      EXPECT_EQ(digest_of(Model::from_bytes(to_onnx(s.graph), {fused}), s.feeds()),
                digest(graph::Runner(s.graph, {fused}).run_plainly(s.feeds(), operations::Engine::reference, {})[0]));
    }
  }
}

TEST(Model, ServesManyThreadsAndGivesAnImageItsBitsInAnyBatch) {
  Sketch s = graph::samples()[0].make();
  const Model model = Model::from_bytes(to_onnx(s.graph));
  const Tensor images = s.noise({6, 3, 32, 32});
  const auto first_images = [&](std::int64_t count) { return ConstView(images.data(), {count, 3, 32, 32}); };
  std::vector<std::vector<std::string>> digests(6);
  std::vector<std::thread> threads;
  for (int thread = 0; thread < 6; ++thread) {
    threads.emplace_back([&, thread] {
      for (int round = 0; round < 12; ++round) {
        const auto outputs = model.run({{"x", first_images(1 + (thread + round) % 6)}});
        digests[thread].push_back(digest(ConstView(outputs.at("probabilities").as<float>().data(), {10})));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const auto& each : digests) EXPECT_EQ(each, std::vector(12, digest_of(model, {{"x", first_images(1)}})));
}

TEST(Model, IgnoresTheCallersRoundingAndTheStridesOfAFeed) {
  Sketch s(19);
  const Tensor x = s.noise({1, 7, 5}), transposed(x.view().permuted({0, 2, 1}));
  const std::string scales = s.weight(Tensor::of({3}, {1, 1.3F, 2.7F}));
  s.output("y", s.node("Resize", {s.input("x", x), "", scales}, {{"mode", "cubic"}}));
  const std::string expected = digest_of(Model::from_bytes(to_onnx(s.graph)), s.feeds());
  std::fesetround(FE_UPWARD);
  const std::string found =
      digest_of(Model::from_bytes(to_onnx(s.graph)), {{"x", transposed.view().permuted({0, 2, 1})}});
  const int left = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(found, expected);
  EXPECT_EQ(left, FE_UPWARD);
}

TEST(Model, DescribesItsTensorsAndKeepsToItsLimit) {
  const Sketch s = graph::samples()[1].make();
  const Model model = Model::from_bytes(to_onnx(s.graph), {.max_bytes = 1 << 20});
  const TensorInfo& tokens = model.inputs().at(0);
  EXPECT_EQ(std::tuple(tokens.name, tokens.type, tokens.axes->at(1).name), std::tuple("tokens", DataType::int64, "n1"));
  EXPECT_EQ(model.outputs().at(0).name, "states");
  require_error(ErrorCode::limit_exceeded, [&] { model.run({{"tokens", IndexTensor({20, 100})}}); });
  EXPECT_EQ(model.run(s.feeds()).at("states").shape(), (Shape{2, 21, 48}));
  require_error(ErrorCode::limit_exceeded, [&] { Model::from_bytes(to_onnx(s.graph), {.max_bytes = 1000}); });
  require_error(ErrorCode::invalid_argument, [&] { model.run(s.feeds()).at("states").as<bool>(); });
}

TEST(Model, CanBeStopped) {
  struct : Stopper {
    bool should_stop() override { return true; }
  } stopper;
  const Sketch s = graph::samples()[0].make();
  const Model model = Model::from_bytes(to_onnx(s.graph));
  const std::string expected = digest_of(model, s.feeds());
  require_error(ErrorCode::stopped, [&] { model.run(s.feeds(), {.stopper = &stopper}); });
  EXPECT_EQ(digest_of(model, s.feeds()), expected);
}

using ArrayFiles = cli::InScratchDirectory;

TEST_F(ArrayFiles, KeepEachTypeAndItsDigest) {
  const Tensor matrix = Tensor::of({2, 2}, {1, 2, 3, -0.0F});
  const auto narrow = BasicTensor<std::int32_t>::of({2}, {-1, 7});
  const IndexTensor empty({3, 0});
  const MaskTensor truth({}, true);
  for (const ArrayView& array :
       {ArrayView(matrix.view().transposed()), ArrayView(narrow), ArrayView(empty), ArrayView(truth)}) {
    save_npy("array.npy", array);
    const Array loaded = load_npy("array.npy");
    EXPECT_EQ(std::tuple(loaded.type(), loaded.shape(), digest(loaded)),
              std::tuple(array.type(), array.shape(), digest(array)));
  }
  EXPECT_EQ(digest(Tensor({1}, 1)).substr(0, 16), "e00e5eb9444182f3");
  require_error(ErrorCode::bad_file, [] { load_npy("absent.npy"); });
  require_error(ErrorCode::bad_file, [] { Model("array.npy"); });
  require_error(ErrorCode::bad_file, [&] { save_npy("absent/array.npy", matrix); });
}

}  // namespace
}  // namespace samebits::properties
