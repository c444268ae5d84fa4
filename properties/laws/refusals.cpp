// What the reference refuses, and what it says then.
#include <functional>
#include <string>
#include <vector>

#include "properties/laws/laws.hpp"
#include "reference/mirrored/mirrored.hpp"
#include "reference/model/bendtorch/axis.hpp"
#include "reference/ops/ops.hpp"

namespace samebits::properties {
namespace {

using namespace reference;

void expect_refusal(const std::function<void()>& call, const std::string& message) {
  try {
    call();
    ADD_FAILURE() << "accepted, instead of: " << message;
  } catch (const Rejected& rejected) {
    EXPECT_EQ(rejected.what(), message);
  }
}

TEST(Refusals, NameTheArgumentItsValueAndTheRule) {
  const Tensor x = filled({1, 4, 4}, 1);
  expect_refusal([&] { permute(x, {7, 7}); }, "axes is [7, 7], but it must list each of x's 3 axes");
  expect_refusal([&] { permute(x, {0, 0, 3}); }, "axes is [0, 0, 3], but axis 3 is out of range for rank 3");
  expect_refusal([&] { permute(x, {0, 2, -1}); }, "axes is [0, 2, -1], but axis 2 may not be repeated");
  expect_refusal([&] { sum(x, {Axes{}}); }, "axes is [], but it must list at least one axis");
  expect_refusal([&] { sum(x, {.group = 0}); }, "group is 0, but it must be at least 1");
  expect_refusal([&] { conv2d_bias_grad(x, 0); }, "group is 0, but it must be at least 1");
  expect_refusal([&] { sum({{3}, {1}}); }, "the number of values in x is 1, but its shape [3] holds 3");
  expect_refusal([&] { sum({{-1}, {}}); }, "x is [-1], but no extent may be negative");
  expect_refusal([&] { sum({Extents(65, 1), {1}}); }, "the rank of x is 65, but it must be at most 64");
  expect_refusal(
      [&] {
        sum({{0, kTwoTo32, 257}, {}});
      },
      "x is [0, 4294967296, 257], but its nonzero extents may multiply to at most 2^40");
  expect_refusal([&] { max_pool2d({{1}, {1}}, {}); }, "the shape of x is [1], but pooling needs two axes");
  expect_refusal([&] { max_pool2d(x, square_window(2, 0, 0)); },
                 "stride along the height is 0, but it must be at least 1");
  expect_refusal(
      [&] {
        max_pool2d_grad(filled({1, 1}, 1), {{1, 1}, {4}}, {2, 2});
      },
      "an entry of indices is 4, but it must be at most 3");
  expect_refusal(
      [&] {
        conv2d(x, filled({1, 2, 1, 1}, 1));
      },
      "the shape of weight is [1, 2, 1, 1], but it must be [1, 1, 1, 1]");
  expect_refusal(
      [&] {
        conv2d(x, filled({2, 1, 1, 1}, 1), {}, {}, 2);
      },
      "groups is 2, but it must divide the 1 input channels");
}

TEST(Refusals, OfALinearLayerSpeakOfItsOwnShapes) {
  const Tensor x = filled({2, 3, 4}, 1);
  const Tensor weight = filled({5, 4}, 1);
  const Tensor scalar = filled({}, 1);
  const Tensor no_inputs = filled({2, 0}, 1);
  const Tensor wide = filled({0, 1 << 16}, 1);
  expect_refusal([&] { linear(scalar, weight); }, "the shape of x is [], but a linear layer needs at least one axis");
  expect_refusal([&] { linear(x, x); }, "the shape of weight is [2, 3, 4], but it must be [outputs, inputs]");
  expect_refusal(
      [&] {
        linear(x, filled({5, 3}, 1));
      },
      "the shape of x is [2, 3, 4], but its last extent must be the weight's 3 inputs");
  expect_refusal([&] { linear(x, weight, scalar); }, "the shape of bias is [], but it must be [5]");
  expect_refusal([&] { linear(no_inputs, no_inputs); },
                 "the shape of weight is [2, 0], but a linear layer needs at least one input and one output");
  expect_refusal([&] { linear_input_grad(x, weight); },
                 "the shape of dy is [2, 3, 4], but its last extent must be the weight's 5 outputs");
  expect_refusal(
      [&] {
        linear_weight_grad(x, filled({6, 5}, 1));
      },
      "the shape of dy is [6, 5], but it must be [2, 3, 5]");
  expect_refusal(
      [&] { linear_weight_grad(wide, wide); },
      "the shape of the weight that x and dy imply is [65536, 65536], but it may hold at most 2^30 elements");
  expect_refusal([&] { linear_bias_grad(scalar); },
                 "the shape of dy is [], but a linear layer needs at least one axis");
}

TEST(Refusals, OfSamePaddingNameWhatConflictsWithIt) {
  const Tensor x = filled({1, 4, 4}, 1);
  const Tensor weight = filled({1, 1, 3, 3}, 1);
  expect_refusal(
      [&] {
        conv2d(x, weight, {}, {{}, {.stride = 2}, false, true});
      },
      "stride along the width is 2, but it must be 1 with \"same\" padding");
  expect_refusal(
      [&] {
        conv2d(x, weight, {}, {{.pad_after = 1}, {}, false, true});
      },
      "padding along the height is [0, 1], but it must be 0 with \"same\" padding");
  expect_refusal(
      [&] {
        conv2d(x, weight, {}, {{.dilation = kTwoTo32 << 30}, {}, false, true});
      },
      "dilation along the height is 4611686018427387904, but it must be at most 2147483647");
  expect_refusal([&] { max_pool2d(x, {{}, {}, false, true}); }, "padding is \"same\", but only a convolution has it");
}

TEST(Refusals, OfTheMirrorSayWhyAPoolingIsBeyondIt) {
  const auto expect_beyond = [](const Extents& shape, const Window& window, const std::string& message) {
    EXPECT_FALSE(mirrored::covers_pooling(shape, window));
    expect_refusal([&] { mirrored::max_pool2d(filled(shape, 1), window); }, message);
  };
  const std::string one_number = ", but the documents take one number for it, of at most 2^30";
  expect_beyond({4, 4}, {{2}, {3}}, "kernel is [2, 3]" + one_number);
  expect_beyond({4, 4}, {{1, 2}, {1, 1}}, "stride is [2, 1]" + one_number);
  expect_beyond({4, 4}, square_window(1, (1 << 30) + 1, 0), "stride is [1073741825, 1073741825]" + one_number);
  expect_beyond({4, 4}, {{}, {.pad_after = 1}}, "padding is [0, 0, 0, 1]" + one_number);
  expect_beyond({4, 4}, {{}, {.dilation = 2}}, "dilation is [1, 2], but the documents have no dilation");
  expect_beyond({4, 4}, {{}, {}, true}, "ceil mode is on, but the documents do not have it");
  expect_beyond({0, 4097, 4096}, {},
                "the shape of x is [0, 4097, 4096], but in the mirror a plane may hold at most 2^24 cells, before, "
                "during and after pooling");
  EXPECT_TRUE(mirrored::covers_pooling({0, 4096, 4096}, {}));
}

// The message of a refusal, or nothing.
std::string refusal_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Rejected& rejected) {
    return rejected.what();
  }
  return "";
}

// Mostly of the given rank, with extents that are now and then 0.
Tensor draw_loosely(std::int64_t rank) {
  return filled(draw_extents(draw_one_in(6) ? draw(0, 5) : rank, draw_one_in(6) ? 0 : 1, 2), 1);
}

PROPERTY(Refusals, AreTheSameOnThePlainLoopsAndThroughTheMirror, 500) {
  const Tensor x = draw_loosely(4);
  const Tensor dy = draw_bool() ? x : draw_loosely(4);
  const Axes axes = draw_bool() ? draw_permutation(4) : draw_extents(draw(0, 4), -5, 4);
  const std::int64_t group = draw(0, 5);
  const Window window = square_window(draw(0, 3), draw(0, 3), draw(-1, 2));
  const Window conv_window = draw_bool() ? Window{} : window;
  const auto require_alike = [](const std::string& name, const auto& plain, const auto& through_mirror) {
    const std::string message = refusal_of(plain);
    count_kind(name + " accepted", message.empty());
    count_kind(name + " refused", !message.empty());
    REQUIRE(message == refusal_of(through_mirror));
  };
#define REQUIRE_ALIKE(operation, ...) \
  require_alike(                      \
      #operation, [&] { reference::operation(__VA_ARGS__); }, [&] { mirrored::operation(__VA_ARGS__); })
  REQUIRE_ALIKE(permute, x, axes);
  REQUIRE_ALIKE(sum, x, {.axes = axes, .group = group});
  REQUIRE_ALIKE(max_pool2d, x, window);
  REQUIRE_ALIKE(avg_pool2d, x, window);
  REQUIRE_ALIKE(conv2d_bias_grad, dy, group);
  REQUIRE_ALIKE(conv2d_weight_grad, x, dy, conv_window, 1, group);
  REQUIRE_ALIKE(linear_bias_grad, dy);
  REQUIRE_ALIKE(linear_weight_grad, x, dy);
#undef REQUIRE_ALIKE
}

// The documents' permute refuses nothing, but with other axes than these it reads index 0 for every cell.
PROPERTY(Refusals, APermuteIsAdmittedExactlyWhenItsAxesScatter, 500) {
  const std::int64_t rank = draw(0, 3);
  const Axes axes = draw_extents(rank, 0, rank);
  std::vector<Nat> naturals;
  for (const std::int64_t axis : axes) naturals.emplace_back(axis);
  const bool scatters = bendtorch::axis::scatter(Nat(rank), List<Nat>(naturals), List<Nat>(naturals)).has_value();
  count_kind("admitted", scatters && rank > 1);
  count_kind("refused", !scatters);
  REQUIRE(scatters != throws<Rejected>([&] { permute_shape(Extents(rank, 2), axes); }));
}

PROPERTY(Refusals, ALinearLayerIsAdmittedExactlyWhenItsConvolutionIs, 500) {
  const auto draw_width = [] { return (std::int64_t{1} << draw_from({0, 1, 15, 29, 30})) + draw(-1, 1); };
  const Extents weight{draw_width(), draw_width()};
  const bool refused = throws<Rejected>([&] { conv2d_shape({0, weight[1], 1, 1}, {weight[0], weight[1], 1, 1}); });
  count_kind("admitted", !refused);
  count_kind("refused", refused);
  REQUIRE(refused == throws<Rejected>([&] { linear_weight_grad_shape({0, weight[1]}, {0, weight[0]}); }));
}

}  // namespace
}  // namespace samebits::properties
