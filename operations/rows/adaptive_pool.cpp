#include "reference/ops/adaptive_pool.hpp"

#include "operations/cases.hpp"
#include "operations/plain.hpp"
#include "samebits/pool.hpp"

namespace samebits::operations {
namespace {

constexpr Input<> kX{{"input", "A tensor of rank 2 or more; the last two axes are pooled", "X"}};
constexpr Input<> kDy{{"grad_output", "The gradient for the pooling's output", "DY"}};
constexpr Attribute<Size2> kOutputSize{{"output_size", "The planes of the result: one number or H,W"}};
constexpr Attribute<Dims> kInputSize{{"input_size", "The shape of the pooling's input"}};

void poolings(Cases& cases) {
  const auto add = [&](const Shape& shape, Size2 size, Fill fill = Fill::ordinary) {
    Case& added = cases.add().with(kX, cases.input('x', shape, fill)).with(kOutputSize, size);
    added.with(kDy, cases.input('d', adaptive_pool2d_shape(shape, size), fill)).with(kInputSize, shape);
  };
  if (!cases.fixed()) return add({2, 8, 125, 100}, {56, 45});
  add({2, 3, 23, 37}, {7, 10});
  add({3, 30, 41}, {4, 3}, Fill::special);
  add({2, 5, 4}, {12, 7}, Fill::tiny);
  add({4, 12, 20}, {3, 5});
}

Operation forward_row() {
  return {
      .name = "adaptive_avg_pool2d",
      .summary = "Average each plane down, or up, to a given size",
      .example = "x.npy --output-size 3,5 -o y.npy",
      .inputs = {&kX},
      .attributes = {&kOutputSize},
      .outputs = {{&kOutput, [](const Call& c) { return adaptive_pool2d_shape(c[kX].shape(), c[kOutputSize]); }}},
      .fast = [](const Call& c, const Options& options) { adaptive_avg_pool2d(c[kX], c[kOutput], options); },
      .reference =
          [](const Plain& p) {
            p.put(kOutput, reference::adaptive_avg_pool2d(p[kX], p[kOutputSize].height, p[kOutputSize].width));
          },
      .cases = {{poolings}},
  };
}

Operation gradient_row() {
  return {
      .name = "adaptive_avg_pool2d_grad",
      .summary = "The gradient for an adaptive average pooling's input",
      .example = "dy.npy --input-size 2,4,11,19 -o dx.npy",
      .inputs = {&kDy},
      .attributes = {&kInputSize},
      .outputs = {{&kOutput, value_of<kInputSize>}},
      .fast = [](const Call& c, const Options& options) { adaptive_avg_pool2d_grad(c[kDy], c[kOutput], options); },
      .reference = [](const Plain& p) { p.put(kOutput, reference::adaptive_avg_pool2d_grad(p[kDy], p[kInputSize])); },
      .cases = {{poolings}},
  };
}

}  // namespace

std::vector<Operation> adaptive_pool_rows() { return {forward_row(), gradient_row()}; }

}  // namespace samebits::operations
