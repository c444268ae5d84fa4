#include "reference/ops/row_norm.hpp"

#include <algorithm>

#include "operations/axes.hpp"
#include "operations/cases.hpp"
#include "operations/plain.hpp"
#include "samebits/error.hpp"
#include "samebits/row_norm.hpp"

namespace samebits::operations {
namespace {

constexpr Input<> kImages{{"input", "A tensor of shape [N, C, ...]", "X"}};
constexpr Input<> kWeight{{.name = "weight", .help = "Multiplies the normalised values", .optional = true}};
constexpr Input<> kBias{{.name = "bias", .help = "Is added last", .optional = true}};
constexpr Attribute<Dims> kNormalizedShape{
    {"normalized_shape", "The extents of the last axes, which share their statistics"}};
constexpr Attribute<std::int64_t> kNumGroups{
    {.name = "num_groups", .help = "Split the channels into N groups", .least = 1}};
constexpr Attribute<float> kEpsilon{{"eps", "Added to the variance", 1e-5F}};
constexpr Attribute<float> kRmsEpsilon{{"eps", "Added to the mean square", 0x1p-23F}};
constexpr Output<> kMean{{.name = "mean", .help = "Each row's mean", .optional = true}};
constexpr Output<> kRstd{{.name = "rstd", .help = "Each row's 1 / sqrt(variance + eps)", .optional = true}};

void softmaxes(Cases& cases) {
  using enum Fill;
  const auto add = [&](const Shape& shape, Fill fill, std::int64_t axis) {
    cases.add().with(kInput, cases.input('x', shape, fill)).with(kAxis, axis);
  };
  if (!cases.fixed()) return add({2, 30, 1000}, modest, -1);
  add({19, 13}, modest, -1);
  add({3, 900}, modest, 1);
  add({2, 21, 37}, special, 1);
  add({20, 3}, ties, 1);
}

template <bool kIsLog>
Operation softmax_row(std::string_view name, std::string_view summary) {
  return {.name = name,
          .summary = summary,
          .inputs = {&kInput},
          .attributes = {&kAxis},
          .outputs = {{&kOutput, shape_of<kInput>}},
          .fast =
              [](const Call& c, const Options& options) {
                kIsLog ? log_softmax(c[kInput], c[kAxis], c[kOutput], options)
                       : softmax(c[kInput], c[kAxis], c[kOutput], options);
              },
          .reference = [](const Plain& p) { p.put(kOutput, reference::softmax(p[kInput], p[kAxis], kIsLog)); },
          .cases = {{softmaxes}}};
}

enum class Norm { layer, rms, group, instance };

constexpr bool has_channels(Norm norm) { return norm >= Norm::group; }

template <Norm kNorm>
void norms(Cases& cases) {
  const auto add = [&](const Shape& shape, std::int64_t axes, std::int64_t groups, Fill fill) -> Case& {
    const ConstView x = cases.input('x', shape, fill);
    const Shape last = std::span(shape.end() - axes, shape.end());
    const Shape parameters = has_channels(kNorm) ? Shape{shape[1]} : last;
    Case& added = cases.add().with(kInput, x).with(kImages, x).with(kNormalizedShape, last).with(kNumGroups, groups);
    return added.with(kWeight, cases.input('w', parameters)).with(kBias, cases.input('b', parameters));
  };
  if (!cases.fixed()) return void(add({8, 20, 768}, 1, 4, Fill::ordinary).with(kMean).with(kRstd));
  add({3, 6, 19}, 1, 2, Fill::ordinary);
  add({2, 4, 13, 23}, 2, 1, Fill::positive).with(kMean).with(kRstd).with(kEpsilon, 0.5F).with(kRmsEpsilon, 0.5F);
  add({21, 36, 1}, 2, 9, Fill::special).with(kBias, {});
  add({2, 3, 7}, 1, 3, Fill::tiny).with(kWeight, {}).with(kBias, {});
}

template <Norm kNorm>
NormSpec spec_of(const Call& c) {
  const Shape& shape = c.inputs[0].shape();
  if constexpr (has_channels(kNorm)) {
    const std::int64_t channels = shape.size() < 2 ? 1 : std::max<std::int64_t>(shape[1], 1);
    return {NormKind::group, kNorm == Norm::group ? c[kNumGroups] : channels, c.find(kWeight), c.find(kBias),
            c[kEpsilon]};
  }
  const Dims last = c[kNormalizedShape];
  if (last.size() > shape.size() || !std::equal(last.begin(), last.end(), shape.end() - last.size())) {
    throw Error(ErrorCode::shape_mismatch, "normalized_shape is " + to_string(last) + "; the input's shape " +
                                               to_string(shape) + " must end with it");
  }
  if constexpr (kNorm == Norm::rms) return {NormKind::rms, std::ssize(last), c.find(kWeight), {}, c[kRmsEpsilon]};
  return {NormKind::layer, std::ssize(last), c.find(kWeight), c.find(kBias), c[kEpsilon]};
}

template <Norm kNorm>
void plain_norm(const Plain& p) {
  const reference::Tensor x = p[has_channels(kNorm) ? kImages : kInput];
  const auto [y, mean, scale] = [&] {
    if (kNorm == Norm::rms)
      return reference::layer_norm(x, p[kNormalizedShape], false, p.find(kWeight), {}, p[kRmsEpsilon]);
    if (kNorm == Norm::layer)
      return reference::layer_norm(x, p[kNormalizedShape], true, p.find(kWeight), p.find(kBias), p[kEpsilon]);
    const std::int64_t groups = kNorm == Norm::group ? p[kNumGroups]
                                : x.shape.size() < 2 ? 1
                                                     : std::max<std::int64_t>(x.shape[1], 1);
    return reference::group_norm(x, groups, p.find(kWeight), p.find(kBias), p[kEpsilon]);
  }();
  p.put(kOutput, y);
  if (p.call.has(kMean)) p.put(kMean, mean);
  if (p.call.has(kRstd)) p.put(kRstd, scale);
}

template <Norm kNorm>
Operation norm_row(std::string_view name, std::string_view summary, std::string_view example,
                   std::vector<const AttributeInfo*> attributes) {
  static constexpr const Input<>& kX = has_channels(kNorm) ? kImages : kInput;
  const auto statistics = [](const Call& c) { return norm_statistics_shape(c[kX].shape(), spec_of<kNorm>(c)); };
  Operation row{.name = name,
                .summary = summary,
                .example = example,
                .inputs = {&kX, &kWeight, &kBias},
                .attributes = std::move(attributes),
                .outputs = {{&kOutput, shape_of<kX>}, {&kMean, statistics}, {&kRstd, statistics}},
                .fast =
                    [](const Call& c, const Options& options) {
                      normalize(c[kX], spec_of<kNorm>(c), c[kOutput], {c.find(kMean), c.find(kRstd)}, options);
                    },
                .reference = plain_norm<kNorm>,
                .cases = {{norms<kNorm>}}};
  if (kNorm == Norm::rms) row.inputs.pop_back();
  return row;
}

}  // namespace

std::vector<Operation> row_norm_rows() {
  return {
      softmax_row<false>("softmax", "Exponentials along an axis, scaled to add up to 1"),
      softmax_row<true>("log_softmax", "The logarithm of the softmax along an axis"),
      norm_row<Norm::layer>("layer_norm", "Normalise over the last axes", "x.npy --normalized-shape 8 -o y.npy",
                            {&kNormalizedShape, &kEpsilon}),
      norm_row<Norm::rms>("rms_norm", "Divide by the root mean square over the last axes",
                          "x.npy --normalized-shape 8 -o y.npy", {&kNormalizedShape, &kRmsEpsilon}),
      norm_row<Norm::group>("group_norm", "Normalise each image's groups of channels", "x.npy --num-groups 3 -o y.npy",
                            {&kNumGroups, &kEpsilon}),
      norm_row<Norm::instance>("instance_norm", "Normalise each channel of each image", "", {&kEpsilon}),
  };
}

}  // namespace samebits::operations
