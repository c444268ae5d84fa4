#include "properties/graph/drawn_graph.hpp"

#include <algorithm>

#include "properties/support/property.hpp"
#include "properties/support/values.hpp"
#include "samebits/arithmetic.hpp"

namespace samebits::properties {
namespace {

using graph::Integers;
using Integer = std::int64_t;
using Name = std::string;

// Every value has four axes, so that any node can follow any other.
struct Known {
  Name name;
  Integers shape;
};

class Drawing {
 public:
  graph::Sketch run() {
    for (Integer count = draw(1, 2); count > 0; --count) {
      const Integers shape{draw(1, 2), draw_from<Integer>({3, 8, 17, 32}), draw(1, 7), draw(1, 9)};
      values_.push_back({input(shape), shape});
    }
    constexpr Known (Drawing::*kKinds[])(const Known&) = {
        &Drawing::conv, &Drawing::conv, &Drawing::product, &Drawing::pair,  &Drawing::pair,
        &Drawing::pair, &Drawing::pair, &Drawing::unary,   &Drawing::unary, &Drawing::norm,
        &Drawing::pool, &Drawing::view, &Drawing::joined,  &Drawing::rows};
    for (Integer count = draw(1, 16); count > 0; --count) {
      const Known x = draw_one_in(4) ? any_value() : values_.back();
      values_.push_back((this->*kKinds[draw(0, std::ssize(kKinds) - 1)])(x));
      std::string text = values_.back().name + " " + list_text(values_.back().shape) + " of";
      for (const Name& operand : s_.graph.nodes.back().inputs) text += " " + operand;
      note(text);
    }
    s_.output("last", values_.back().name);
    for (Integer count = draw(0, 2); count > 0; --count) s_.output("other" + std::to_string(count), any_value().name);
    return std::move(s_);
  }

 private:
  const Known& any_value() { return values_[draw(0, std::ssize(values_) - 1)]; }

  Tensor numbers(const Integers& shape) {
    if (!draw_one_in(12)) return s_.noise(shape);
    const std::vector<float> values = draw_values(element_count(shape));
    return Tensor(ConstView(values.data(), shape));
  }
  Name input(const Integers& shape) { return s_.input("x" + std::to_string(s_.inputs.size()), numbers(shape)); }
  Name parameter(const Integers& shape) { return draw_one_in(8) ? input(shape) : s_.weight(numbers(shape)); }

  // Its attributes, and the result's shape.
  graph::Sketch::Attributes window(Integers& shape, const Integers& kernel) {
    const Integers strides{draw_from<Integer>({1, 1, 2}), draw_from<Integer>({1, 1, 2})};
    const Integers pads{kernel[0] / 2, kernel[1] / 2, (kernel[0] - 1) / 2, (kernel[1] - 1) / 2};
    for (const int axis : {0, 1}) shape[2 + axis] = (shape[2 + axis] - 1) / strides[axis] + 1;
    return {{"kernel_shape", kernel}, {"strides", strides}, {"pads", pads}};
  }

  Known conv(const Known& x) {
    const Integer groups = draw_one_in(3) ? x.shape[1] : 1, side = draw_from<Integer>({1, 3, 2});
    Integers shape = x.shape;
    if (groups == 1 && draw_bool()) shape[1] = draw_from<Integer>({2, 8, 20, 32});
    auto attributes = window(shape, {side, side});
    attributes.emplace_back("group", groups);
    return {s_.node("Conv",
                    {x.name, parameter({shape[1], x.shape[1] / groups, side, side}),
                     draw_bool() ? parameter({shape[1]}) : ""},
                    attributes),
            shape};
  }

  Known pool(const Known& x) {
    Integers shape = x.shape;
    const auto attributes = window(shape, {draw(1, 3), draw(1, 3)});
    return {s_.node(draw_from({"MaxPool", "AveragePool"}), {x.name}, attributes), shape};
  }

  Known product(const Known& x) {
    Integers shape = x.shape;
    if (draw_bool()) shape[3] = draw(1, 20);
    return {s_.node("MatMul", {x.name, parameter({x.shape[3], shape[3]})}), shape};
  }

  Known pair(const Known& x) {
    const auto broadcasts = [](Integer a, Integer b) { return a == b || a == 1 || b == 1; };
    std::vector<Known> partners;
    for (auto other = values_.rbegin(); other != values_.rend(); ++other) {
      if (std::ranges::equal(other->shape, x.shape, broadcasts)) partners.push_back(*other);
    }
    Known y = partners[draw(0, std::ssize(partners) - 1)];
    if (draw_one_in(3)) {
      for (Integer& extent : y.shape) extent = draw_bool() ? 1 : extent;
      y.name = parameter(y.shape);
    }
    return {s_.node(draw_from({"Add", "Add", "Add", "Mul", "Mul", "Sub", "Div", "Max", "Pow"}),
                    draw_bool() ? std::vector{x.name, y.name} : std::vector{y.name, x.name}),
            broadcast_shape(x.shape, y.shape).to_vector()};
  }

  Known unary(const Known& x) {
    if (draw_one_in(6)) return {s_.node("Clip", {x.name, draw_bool() ? parameter({}) : "", parameter({})}), x.shape};
    if (draw_one_in(12))
      return {s_.node("Pow", {x.name, draw_bool() ? s_.number(2)
                                                  : s_.input("two" + std::to_string(values_.size()), Tensor({}, 2))}),
              x.shape};
    return {s_.node(draw_from({"Relu", "Relu", "Relu", "Sigmoid", "Tanh", "Erf", "Gelu", "HardSwish", "HardSigmoid",
                               "LeakyRelu", "Neg", "Identity"}),
                    {x.name}),
            x.shape};
  }

  Known norm(const Known& x) {
    if (draw_one_in(3)) return {s_.node("LayerNormalization", {x.name, parameter({x.shape[3]})}), x.shape};
    const Integers channels{x.shape[1]};
    return {s_.node("BatchNormalization", {x.name, parameter(channels), parameter(channels), parameter(channels),
                                           s_.weight(s_.noise(channels, 0.5F, 2))}),
            x.shape};
  }

  Known view(const Known& x) {
    const Integers axes = draw_permutation(4);
    Integers shape = x.shape;
    if (draw_one_in(3)) {
      const Integer axis = axes[0], step = draw_from<Integer>({-1, 2, -2});
      shape[axis] = (shape[axis] - 1) / std::abs(step) + 1;
      return {s_.node("Slice", {x.name, s_.list({step > 0 ? 0 : -1}), s_.list({step > 0 ? INT64_MAX : INT64_MIN}),
                                s_.list({axis}), s_.list({step})}),
              shape};
    }
    for (std::size_t place = 0; place < 4; ++place) shape[place] = x.shape[axes[place]];
    return {
        draw_bool() ? s_.node("Transpose", {x.name}, {{"perm", axes}}) : s_.node("Reshape", {x.name, s_.list(shape)}),
        shape};
  }

  Known joined(const Known& x) {
    const Integer axis = draw(0, 3);
    if (element_count(x.shape) > 4000) return unary(x);
    Integers shape = x.shape;
    shape[axis] *= 2;
    return {s_.node("Concat", {x.name, std::ranges::find(values_, x.shape, &Known::shape)->name}, {{"axis", axis}}),
            shape};
  }

  Known rows(const Known& x) {
    const Integer axis = draw(0, 3);
    if (draw_bool()) return {s_.node("Softmax", {x.name}, {{"axis", axis}}), x.shape};
    Integers shape = x.shape;
    shape[axis] = 1;
    return {s_.node(draw_from({"ReduceMean", "ReduceMax"}), {x.name, s_.list({axis})}), shape};
  }

  graph::Sketch s_{20, draw_seed()};
  std::vector<Known> values_;
};

}  // namespace

graph::Sketch draw_graph() { return Drawing().run(); }

}  // namespace samebits::properties
