#include "graph/samples/samples.hpp"

// Each call that draws numbers is a statement of its own, since C++ leaves the order of arguments open.
namespace samebits::graph {
namespace {

using Name = std::string;

Name conv_and_norm(Sketch& s, const Name& x, const Integers& weight, std::int64_t stride = 1, std::int64_t groups = 1) {
  const std::int64_t padding = weight[2] / 2;
  std::vector<Name> operands{
      s.node("Conv", {x, s.weight(s.noise(weight, -0.25F, 0.25F))},
             {{"strides", Integers(2, stride)}, {"pads", Integers(4, padding)}, {"group", groups}})};
  for (const float least : {0.5F, -1.0F, -1.0F, 0.5F}) operands.push_back(s.weight(s.noise({weight[0]}, least, 1)));
  return s.node("BatchNormalization", operands);
}

Sketch convolutional() {
  Sketch s(17);
  const Name image = s.input("x", s.noise({2, 3, 32, 32}), 1);
  Name x = s.node("Relu", {conv_and_norm(s, image, {24, 3, 5, 5})});
  x = s.node("MaxPool", {x}, {{"kernel_shape", Integers{3, 3}}, {"strides", Integers{2, 2}}, {"pads", Integers(4, 1)}});
  const Name inner = s.node("Relu", {conv_and_norm(s, x, {24, 24, 3, 3})});
  x = s.node("Relu", {s.node("Add", {conv_and_norm(s, inner, {24, 24, 3, 3}), x})});
  x = s.node("Clip", {conv_and_norm(s, x, {72, 24, 1, 1}), s.number(0), s.number(6)});
  x = s.node("HardSwish", {conv_and_norm(s, x, {72, 1, 3, 3}, 2, 72)});
  x = s.node("Flatten", {s.node("GlobalAveragePool", {conv_and_norm(s, x, {40, 72, 1, 1})})});
  x = s.node("Gemm", {x, s.weight(s.noise({10, 40}, -0.1F, 0.1F)), s.weight(s.noise({10}))},
             {{"transB", std::int64_t{1}}});
  s.output("probabilities", s.node("Softmax", {x}));
  return s;
}

Name dense(Sketch& s, const Name& x, std::int64_t inputs, std::int64_t outputs) {
  return s.node("Add", {s.node("MatMul", {x, s.weight(s.noise({inputs, outputs}, -0.25F, 0.25F))}),
                        s.weight(s.noise({outputs}))});
}

Name added_and_normed(Sketch& s, const Name& x, const Name& change, std::int64_t width) {
  return s.node("LayerNormalization",
                {s.node("Add", {change, x}), s.weight(s.noise({width}, 0.5F, 1)), s.weight(s.noise({width}))});
}

Sketch transformer() {
  constexpr std::int64_t kTokens = 21, kWords = 50, kWidth = 48, kHeads = 3;
  Sketch s(17);
  IndexTensor tokens({2, kTokens});
  for (std::int64_t i = 0; i < tokens.size(); ++i) tokens.data()[i] = i < kTokens + 13 ? 1 + i * i % (kWords - 1) : 0;
  const Name words = s.input("tokens", tokens, 2);
  Name x = s.node("Gather", {s.weight(s.noise({kWords, kWidth})), words});
  const Name is_padding = s.node("Unsqueeze", {s.node("Equal", {words, s.list({0})}), s.list({1, 2})});
  const Name mask = s.node("Where", {is_padding, s.number(-1e30F), s.number(0)});
  for (int layer = 0; layer < 2; ++layer) {
    const auto heads = [&](const Integers& order) {
      const Name split = s.node("Reshape", {dense(s, x, kWidth, kWidth), s.list({0, 0, kHeads, -1})});
      return s.node("Transpose", {split}, {{"perm", order}});
    };
    Name scores = s.node("MatMul", {heads({0, 2, 1, 3}), heads({0, 2, 3, 1})});
    scores = s.node("Softmax", {s.node("Add", {s.node("Div", {scores, s.number(4)}), mask})});
    Name mixed =
        s.node("Transpose", {s.node("MatMul", {scores, heads({0, 2, 1, 3})})}, {{"perm", Integers{0, 2, 1, 3}}});
    mixed = s.node("Reshape", {mixed, s.node("Shape", {x})});
    x = added_and_normed(s, x, dense(s, mixed, kWidth, kWidth), kWidth);
    const Name wide = dense(s, x, kWidth, 4 * kWidth);
    const Name gate = s.node("Add", {s.node("Erf", {s.node("Div", {wide, s.number(1.4142135F)})}), s.number(1)});
    const Name active = s.node("Mul", {s.node("Mul", {wide, gate}), s.number(0.5F)});
    x = added_and_normed(s, x, dense(s, active, 4 * kWidth, kWidth), kWidth);
  }
  s.output("states", x);
  return s;
}

}  // namespace

std::span<const Sample> samples() {
  static constexpr Sample kSamples[] = {{"convolutional_model", convolutional}, {"transformer_model", transformer}};
  return kSamples;
}

}  // namespace samebits::graph
