#include "reference/ops/norm.hpp"

#include "operations/cases.hpp"
#include "operations/forms.hpp"
#include "operations/plain.hpp"
#include "samebits/norm.hpp"
#include "samebits/partial.hpp"

namespace samebits::operations {
namespace {

constexpr Input<> kX{{"input", "A batch: [N, C, ...]", "X"}};
constexpr Input<> kDy{{"grad_output", "The gradient for the normalisation's output: [N, C, ...]", "DY"}};
constexpr Input<> kMean{{"running_mean", "Each channel's mean: [C]", "MEAN"}};
constexpr Input<> kVariance{{"running_var", "Each channel's variance: [C]", "VARIANCE"}};
constexpr Input<> kWeight{{.name = "weight", .help = "A factor for each channel: [C]", .optional = true}};
constexpr Input<> kBias{{.name = "bias", .help = "A bias of shape [C]", .optional = true}};
constexpr Attribute<float> kEps{{"eps", "What is added to the variance", 1e-5F}};

void batches(Cases& cases) {
  const auto add = [&](const Shape& shape, Fill fill, bool affine) -> Case& {
    Case& added = cases.add().with(kX, cases.input('x', shape, fill)).with(kDy, cases.input('d', shape, fill));
    added.with(kMean, cases.input('m', {shape[1]})).with(kVariance, cases.input('v', {shape[1]}, Fill::positive));
    if (affine) added.with(kWeight, cases.input('w', {shape[1]})).with(kBias, cases.input('b', {shape[1]}));
    return added;
  };
  if (cases.fixed()) {
    add({3, 5, 9, 19}, Fill::special, true);
    add({13, 35}, Fill::ordinary, true);
    add({2, 4, 11}, Fill::tiny, false);
  } else {
    add({4, 64, 56, 56}, Fill::ordinary, true);
  }
}

void batches_whole_and_in_parts(Cases& cases) {
  batches(cases);
  for (Case& each : std::deque(cases.all())) cases.all().push_back(each.with(kGroup, 16).in_form("in_parts", 2));
}

void fast_batch_norm(const Call& c, const Options& options) {
  batch_norm(c[kX], {c[kMean], c[kVariance], c.find(kWeight), c.find(kBias), c[kEps]}, c[kOutput], options);
}

void plain_batch_norm(const Plain& p) {
  p.put(kOutput, reference::batch_norm(p[kX], p[kMean], p[kVariance], p.find(kWeight), p.find(kBias), p[kEps]));
}

Operation batch_norm_row() {
  return {
      .name = "batch_norm",
      .summary = "Normalise each channel by stored statistics, as in evaluation mode",
      .example = "x.npy mean.npy variance.npy -o y.npy",
      .inputs = {&kX, &kMean, &kVariance, &kWeight, &kBias},
      .attributes = {&kEps},
      .outputs = {{&kOutput, shape_of<kX>}},
      .fast = fast_batch_norm,
      .reference = plain_batch_norm,
      .cases = {{batches}},
  };
}

Operation input_grad_row() {
  return {
      .name = "batch_norm_input_grad",
      .summary = "The gradient for a batch normalisation's input",
      .example = "x.npy variance.npy -o dx.npy",
      .inputs = {&kDy, &kVariance, &kWeight},
      .attributes = {&kEps},
      .outputs = {{&kOutput, shape_of<kDy>}},
      .fast =
          [](const Call& c, const Options& options) {
            batch_norm_input_grad(c[kDy], c[kVariance], c.find(kWeight), c[kEps], c[kOutput], options);
          },
      .reference =
          [](const Plain& p) {
            p.put(kOutput, reference::batch_norm_input_grad(p[kDy], p[kVariance], p.find(kWeight), p[kEps]));
          },
      .cases = {{batches}},
  };
}

Shape weight_grad_shape(const Call& c) {
  return batch_norm_weight_grad_shape(c[kX].shape(), c[kDy].shape(), c[kMean].shape(), c[kVariance].shape(), c[kEps]);
}

Operation weight_grad_row() {
  return {
      .name = "batch_norm_weight_grad",
      .summary = "The gradient for a batch normalisation's weight",
      .example = "x.npy x.npy mean.npy variance.npy -o dw.npy",
      .inputs = {&kX, &kDy, &kMean, &kVariance},
      .attributes = {&kEps, &kGroup},
      .outputs = {{&kOutput, weight_grad_shape}},
      .fast =
          [](const Call& c, const Options& options) {
            batch_norm_weight_grad(c[kX], c[kDy], c[kMean], c[kVariance], c[kEps], c[kGroup], c[kOutput], options);
          },
      .reference =
          [](const Plain& p) {
            p.put(kOutput,
                  reference::batch_norm_weight_grad(p[kX], p[kDy], p[kMean], p[kVariance], p[kEps], p[kGroup]));
          },
      .forms = {kInParts},
      .partial =
          [](const Call& c, const ImageRange& images, const Options& options) {
            return batch_norm_weight_grad_partial(c[kX], c[kDy], c[kMean], c[kVariance], c[kEps], images, c[kGroup],
                                                  options);
          },
      .cases = {{batches_whole_and_in_parts}},
  };
}

Operation bias_grad_row() {
  return {
      .name = "batch_norm_bias_grad",
      .summary = "The gradient for a batch normalisation's bias",
      .inputs = {&kDy},
      .attributes = {&kGroup},
      .outputs = {{&kOutput, [](const Call& c) { return batch_norm_bias_grad_shape(c[kDy].shape()); }}},
      .fast = [](const Call& c,
                 const Options& options) { batch_norm_bias_grad(c[kDy], c[kGroup], c[kOutput], options); },
      .reference = [](const Plain& p) { p.put(kOutput, reference::batch_norm_bias_grad(p[kDy], p[kGroup])); },
      .forms = {kInParts},
      .partial =
          [](const Call& c, const ImageRange& images, const Options& options) {
            return batch_norm_bias_grad_partial(c[kDy], images, c[kGroup], options);
          },
      .cases = {{batches_whole_and_in_parts}},
  };
}

}  // namespace

std::vector<Operation> norm_rows() { return {batch_norm_row(), input_grad_row(), weight_grad_row(), bias_grad_row()}; }

}  // namespace samebits::operations
