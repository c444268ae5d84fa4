// Drawn shapes, windows, layouts and forms, beyond the bounds of documents.cpp. The values are never drawn.

#include <algorithm>
#include <random>

#include "properties/symbolic/prove/line.hpp"
#include "properties/symbolic/tests/generic_pool.hpp"
#include "properties/symbolic/tests/support.hpp"
#include "samebits/conv.hpp"
#include "samebits/pool.hpp"

namespace samebits::symbolic {
namespace {

using namespace properties;
using std::to_string;
using Numbers = std::vector<std::int64_t>;

// Mostly small, so that several extents of a case are seldom large at once.
std::int64_t draw_extent(std::int64_t most) {
  return draw(1, draw_from<std::int64_t>({std::min<std::int64_t>(most, 4), (most + 3) / 4, most}));
}

Numbers draw_shape(std::int64_t rank, std::int64_t most_extent, std::int64_t most_elements) {
  Numbers shape(rank);
  for (const std::int64_t axis : draw_permutation(rank)) {
    shape[axis] = draw_extent(std::min(most_extent, most_elements));
    most_elements /= shape[axis];
  }
  return shape;
}

std::string flag(const char* name) { return std::string(" ") + name + (draw_bool() ? "=true" : "=false"); }
std::string pair(const char* name, Size2 size) {
  return std::string(" ") + name + "=" + commas({size.height, size.width});
}
std::string sides(const Padding& padding) {
  return " padding=" + commas({padding.top, padding.left, padding.bottom, padding.right});
}
std::string draw_group() { return " group=" + to_string(draw_from<std::int64_t>({draw(1, 9), draw(1, 70), 256})); }

PROPERTY(DrawnShapes, Permute, 400) {
  const std::int64_t rank = draw(2, 5);
  prove_in_some_layout("permute " + commas(draw_shape(rank, 150, 20000)) + " axes=" + commas(draw_permutation(rank)));
}

PROPERTY(DrawnShapes, Sum, 500) {
  const std::int64_t rank = draw(1, 4);
  Numbers axes = draw_permutation(rank);
  axes.resize(draw(1, rank));
  prove_in_some_layout("sum " + commas(draw_shape(rank, 600, 12000)) + " axes=" + commas(axes) +
                       (draw_one_in(4) ? "" : " order=grouped" + draw_group()));
}

// Rows of whole runs, which the kernels take as streams.
PROPERTY(DrawnShapes, SumOfWholeRuns, 40) {
  const std::int64_t group = draw(2, 40);
  prove_in_some_layout("sum " + commas({draw(40, 130), group * draw(1, 5)}) +
                       " axes=1 order=grouped group=" + to_string(group));
}

struct Pooling {
  Pooling() {
    const bool is_plain = draw_bool();
    const auto axis = [&](std::int64_t most) {
      const std::int64_t kernel = draw_one_in(8) ? draw(1, 13) : draw(1, 4),
                         dilation = !is_plain && draw_one_in(4) ? draw(2, 3) : 1;
      const std::int64_t before = draw(0, is_plain ? kernel / 2 : kernel + 1),
                         after = is_plain ? before : draw(0, kernel);
      const std::int64_t least = std::max<std::int64_t>((kernel - 1) * dilation + 1 - before - after, 1);
      return Numbers{least + draw_extent(most) - 1, kernel, draw(1, is_plain ? 2 : 5), dilation, before, after};
    };
    const Numbers rows = axis(20);
    Numbers columns = axis(100);
    if (is_plain) std::copy(rows.begin() + 1, rows.end(), columns.begin() + 1);
    columns[0] = std::max(columns[0], is_plain ? rows[1] : 1);
    shape = {draw(1, 2), draw_extent(std::clamp<std::int64_t>(2500 / (rows[0] * columns[0]), 1, 40)), rows[0],
             columns[0]};
    window = {{rows[1], columns[1]},
              Size2{rows[2], columns[2]},
              {rows[4], columns[4], rows[5], columns[5]},
              {rows[3], columns[3]},
              draw_one_in(4)};
    if (draw_one_in(6)) window = {{rows[0], columns[0]}, Size2{1, 1}};
  }

  std::string keys() const {
    return pair("kernel_size", window.kernel) + pair("stride", window.stride.value_or(1)) + sides(window.padding) +
           pair("dilation", window.dilation) + (window.ceil_mode ? " ceil_mode=true" : "");
  }

  Shape shape;
  PoolWindow window{1};
};

PROPERTY(DrawnShapes, MaxPooling, 200) {
  const Pooling pooling;
  prove_in_some_layout("max_pool2d " + commas(pooling.shape) + pooling.keys() + flag("ignore_nan"));
}

PROPERTY(DrawnShapes, AveragePooling, 300) {
  const Pooling pooling;
  prove_in_some_layout("avg_pool2d " + commas(pooling.shape) + pooling.keys() + flag("count_include_pad"));
}

PROPERTY(DrawnShapes, GenericPooling, 60) {
  const Pooling pooling;
  note("pool2d " + commas(pooling.shape) + pooling.keys());
  prove_in_some_layout(generic_pooling(ConstView(nullptr, pooling.shape), pooling.window));
}

PROPERTY(DrawnShapes, AveragePoolingGradient, 200) {
  const Pooling pooling;
  prove_in_some_layout("avg_pool2d_grad " + commas(pool2d_shape(pooling.shape, pooling.window)) +
                       " input_size=" + commas(pooling.shape) + pooling.keys() + flag("count_include_pad"));
}

PROPERTY(DrawnShapes, AdaptivePoolingAndItsGradient, 60) {
  const Numbers input{draw_extent(5), draw_extent(20), draw_extent(40)}, size{draw_extent(12), draw_extent(30)};
  prove_in_some_layout("adaptive_avg_pool2d " + commas(input) + " output_size=" + commas(size));
  prove_in_some_layout("adaptive_avg_pool2d_grad " + commas({input[0], size[0], size[1]}) +
                       " input_size=" + commas(input));
}

// The indices are part of the case, as a shape is.
PROPERTY(DrawnShapes, MaxPoolingGradient, 100) {
  const Shape result{draw(1, 4), draw_extent(12), draw_extent(20)};
  const bool is_large = draw_one_in(4);  // Small planes go another way.
  const std::int64_t height = is_large ? draw(23, 30) : draw_extent(30),
                     width = is_large ? draw(23, 30) : draw_extent(30);
  NamedCase named("max_pool2d_grad " + commas(result) + " input_size=" + commas({result[0], height, width}));
  IndexTensor indices(result);
  std::mt19937_64 random(draw_seed());
  for (std::int64_t& index : indices.values()) index = static_cast<std::int64_t>(random() % (height * width + 1)) - 1;
  named.subject.call.inputs[1] = std::as_const(indices).view();
  prove_in_some_layout(named.subject);
}

struct Layer {
  Layer() {
    constexpr std::int64_t kProducts = 40000;
    const bool is_plain = draw_bool();
    const std::int64_t side = draw_from<std::int64_t>({1, 3, 3, 2, 5});
    const Size2 kernel = is_plain ? Size2(side) : Size2{draw(1, 4), draw(1, 7)};
    window = is_plain ? ConvWindow{draw_from<std::int64_t>({1, 1, 2}), draw_one_in(4) ? 0 : side / 2}
                      : ConvWindow{{draw(1, 3), draw(1, 4)},
                                   {draw(0, 3), draw(0, 3), draw(0, 3), draw(0, 3)},
                                   {draw(1, 2), draw(1, 2)}};
    const bool is_depthwise = draw_one_in(5);
    const Numbers sizes = draw_shape(5, 70, kProducts / (kernel.height * kernel.width));
    window.groups = is_depthwise ? sizes[1] : draw_one_in(5) ? 2 : 1;
    const std::int64_t inputs = is_depthwise ? 1 : sizes[1],
                       outputs = is_depthwise ? draw_from<std::int64_t>({1, 1, 2}) : sizes[2];
    const auto extent = [](std::int64_t span, std::int64_t padding, std::int64_t more) {
      return std::max<std::int64_t>(span - padding, 1) + more - 1;
    };
    const Padding& padding = window.padding;
    input = {std::min<std::int64_t>(sizes[0], 9), inputs * window.groups,
             extent((kernel.height - 1) * window.dilation.height + 1, padding.top + padding.bottom, sizes[3]),
             extent((kernel.width - 1) * window.dilation.width + 1, padding.left + padding.right, sizes[4])};
    weight = {outputs * window.groups, inputs, kernel.height, kernel.width};
    output = conv2d_shape(input, weight, window);
  }

  std::string keys() const {
    return pair("stride", window.stride) + sides(window.padding) + pair("dilation", window.dilation) +
           " groups=" + to_string(window.groups);
  }

  Shape input, weight, output;
  ConvWindow window;
};

PROPERTY(DrawnShapes, Convolution, 200) {
  const Layer layer;
  prove_in_some_layout("conv2d " + commas(layer.input) + " weight=" + commas(layer.weight) +
                       (draw_bool() ? " bias=" + to_string(layer.weight[0]) : "") + layer.keys());
}

PROPERTY(DrawnShapes, InputGradient, 120) {
  const Layer layer;
  prove_in_some_layout("conv2d_input_grad " + commas(layer.output) + " weight=" + commas(layer.weight) +
                       " input_size=" + commas(layer.input) + layer.keys());
}

PROPERTY(DrawnShapes, WeightGradient, 200) {
  const Layer layer;
  prove_in_some_layout("conv2d_weight_grad " + commas(layer.input) + " grad_output=" + commas(layer.output) +
                       " weight_size=" + commas(layer.weight) + layer.keys() + draw_group());
}

PROPERTY(DrawnShapes, BiasGradient, 300) {
  prove_in_some_layout("bias-grad " + commas(draw_shape(4, 70, 12000)) + draw_group());
}

PROPERTY(DrawnShapes, LinearLayersAndTheirGradients, 120) {
  const Numbers sizes = draw_shape(3, 150, 20000);
  const std::string x = commas({sizes[0], sizes[1]}), weight = commas({sizes[2], sizes[1]}),
                    dy = commas({sizes[0], sizes[2]});
  prove_in_some_layout("linear " + x + " weight=" + weight + (draw_bool() ? " bias=" + to_string(sizes[2]) : ""));
  prove_in_some_layout("linear_input_grad " + dy + " weight=" + weight);
  prove_in_some_layout("linear_weight_grad " + x + " grad_output=" + dy);
  prove_in_some_layout("linear_bias_grad " + dy);
}

PROPERTY(DrawnShapes, MatrixProducts, 150) {
  const Numbers sizes = draw_shape(5, 150, 15000);
  Numbers left{std::min<std::int64_t>(sizes[3], 3), std::min<std::int64_t>(sizes[4], 3), sizes[0], sizes[1]};
  Numbers right{left[0], left[1], sizes[1], sizes[2]};
  for (int axis = 0; axis < 2; ++axis) {
    if (draw_bool()) (draw_bool() ? left : right)[axis] = 1;
  }
  if (draw_one_in(3)) right.erase(right.begin(), right.begin() + 2);
  prove_in_some_layout("matmul " + commas(left) + " other=" + commas(right) +
                           draw_from({"", " transposed=input", " transposed=other", " transposed=input,other"}),
                       right.size() == 2);
}

// Planes that are smaller than the kernel, so that the input and the weights may trade places.
PROPERTY(DrawnShapes, ConvolutionsOfMostlyPadding, 12) {
  const std::int64_t groups = draw(1, 2), kernel = draw(4, 7), stride = draw(1, 2), dilation = draw_from({1, 1, 2});
  const std::int64_t span = (kernel - 1) * dilation + 1, images = draw(1, 3), outputs = groups * draw_extent(18);
  const Numbers weight{outputs, draw(1, 2), kernel, kernel};
  const std::string keys = " weight=" + commas(weight) + " stride=" + to_string(stride) +
                           " dilation=" + to_string(dilation) + " groups=" + to_string(groups);
  prove_in_some_layout("conv2d " + commas({images, groups * weight[1], draw(1, 2), draw(1, 2)}) + keys +
                       " padding=" + to_string(span - draw(0, 1)) + " bias=" + to_string(outputs));
  const Size2 dy{draw(1, 2), draw(1, 2)};
  const std::int64_t padding = draw(0, 1);
  const auto extent = [&](std::int64_t windows) { return (windows - 1) * stride + span - 2 * padding; };
  prove_in_some_layout("conv2d_input_grad " + commas({images, outputs, dy.height, dy.width}) + keys + " padding=" +
                       to_string(padding) + " input_size=" + commas({extent(dy.height), extent(dy.width)}));
}

PROPERTY(DrawnShapes, BatchNormAndItsGradients, 60) {
  const Numbers shape = draw_shape(draw(2, 5), 50, 3000);
  const std::string channels = "=" + to_string(shape[1]), variance = commas(shape) + " running_var" + channels;
  const std::string weight = draw_bool() ? " weight" + channels : "";
  prove_in_some_layout("batch_norm " + variance + " running_mean" + channels + weight +
                       (draw_bool() ? " bias" + channels : ""));
  prove_in_some_layout("batch_norm_input_grad " + variance + weight);
  prove_in_some_layout("batch_norm_weight_grad " + variance + " running_mean" + channels + draw_group());
  prove_in_some_layout("batch_norm_bias_grad " + commas(shape) + draw_group());
}

PROPERTY(DrawnShapes, FunctionsOfOneElement, 60) {
  prove_in_some_layout(draw_from<std::string>({"exp ", "log ", "relu "}) + commas(draw_shape(draw(1, 3), 70, 1000)));
}

// The labels are part of the case.
PROPERTY(DrawnShapes, CrossEntropy, 40) {
  const std::int64_t images = draw_extent(40), classes = draw_extent(70);
  NamedCase named("cross_entropy_with_grad " + commas({images, classes}) + " labels=" + to_string(images));
  IndexTensor labels({images});
  for (std::int64_t& label : labels.values()) label = draw(0, classes - 1);
  named.subject.call.inputs[1] = std::as_const(labels).view();
  prove_in_some_layout(named.subject);
}

// A step updates its tensors in place, so they have one layout.
PROPERTY(DrawnShapes, Update, 40) {
  const std::string shape = commas(draw_shape(2, 70, 1000));
  require_proved("sgd_step " + shape + " lr=0.1" + (draw_bool() ? " weight_decay=0.01" : "") +
                 (draw_bool() ? " momentum=0.9 velocity=" + shape + flag("nesterov") : ""));
}

}  // namespace
}  // namespace samebits::symbolic
