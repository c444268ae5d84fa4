#include "reference/ops/reduce.hpp"

#include "operations/axes.hpp"
#include "operations/cases.hpp"
#include "operations/plain.hpp"
#include "samebits/reduce.hpp"

namespace samebits::operations {
namespace {

using Terms = std::vector<reference::Real>;

constexpr Attribute<float> kCorrection{{"correction", "Taken from the count before the division", 1.0F}};
constexpr Attribute<float> kOrd{{"ord", "The power; inf and -inf give extremes, and 0 counts the nonzeros", 2.0F}};
constexpr Output<std::int64_t> kPlaces{{"output", "The result"}};

void reductions(Cases& cases) {
  using enum Fill;
  const auto add = [&](const Shape& shape, Fill fill = ordinary) -> Case& {
    return cases.add().with(kInput, cases.input('x', shape, fill));
  };
  if (!cases.fixed()) {
    add({270, 1000}).with(kDim, {1});
    add({8, 600, 5}, modest).with(kDim, {1}).with(kAxis, 1);
    return;
  }
  add({19, 13}, modest).with(kDim, {1}).with(kGroup, 4);
  add({7, 301}, special).with(kDim, {-1}).with(kKeepdim, true).with(kCorrection, 0.0F).with(kOrd, 1.0F);
  add({1300}).with(kOrd, 3.0F);
  add({5, 9, 7, 11}, modest).with(kDim, {2, 0}).with(kAxis, 1).with(kOrd, -HUGE_VALF);
  add({200, 2}, any_size).with(kDim, {1});
  add({60, 2}, ties).with(kDim, {1}).with(kOrd, 0.0F);
  add({3, 41}, tiny).with(kDim, {0}).with(kAxis, 0).with(kOrd, HUGE_VALF);
}

ReduceSpec spec_of(const Call& c) { return {c.find(kDim), c[kKeepdim]}; }
reference::SumOptions plain_options(const Plain& p) { return {p.find(kDim), p[kKeepdim]}; }

void put_reduced(const Plain& p, const std::function<reference::Real(const Terms&)>& reduce) {
  p.put(kOutput, reference::reduce_axes(p[kInput], plain_options(p), reduce));
}

void put_extremes(const Plain& p, bool is_maximum) {
  reference::check_not_empty(p.call[kInput].shape().to_vector(), plain_options(p));
  put_reduced(p, [&](const Terms& terms) { return reference::extreme_of(terms, is_maximum); });
}

void put_norms(const Plain& p) {
  const float ord = p[kOrd];
  if (std::isnan(ord)) reference::reject("ord", "NaN", "it must be a number");
  if (std::isinf(ord)) reference::check_not_empty(p.call[kInput].shape().to_vector(), plain_options(p));
  put_reduced(p, [&](const Terms& terms) { return reference::norm_of(terms, ord); });
}

Operation reduction_row(std::string_view name, std::string_view summary, std::vector<const AttributeInfo*> attributes,
                        decltype(Operation::fast) fast, decltype(Operation::reference) plain,
                        const OutputInfo& output = kOutput) {
  attributes.insert(attributes.begin(), {&kDim, &kKeepdim});
  return {.name = name,
          .summary = summary,
          .example = "x.npy --dim 2,3 -o y.npy",
          .inputs = {&kInput},
          .attributes = std::move(attributes),
          .outputs = {{&output, [](const Call& c) { return reduce_shape(c[kInput].shape(), spec_of(c)); }}},
          .fast = fast,
          .reference = plain,
          .cases = {{reductions}}};
}

template <bool kIsMaximum>
Operation place_row(std::string_view name, std::string_view summary) {
  return reduction_row(
      name, summary, {},
      [](const Call& c, const Options& options) {
        kIsMaximum ? argmax(c[kInput], spec_of(c), c[kPlaces], options)
                   : argmin(c[kInput], spec_of(c), c[kPlaces], options);
      },
      [](const Plain& p) { p.put(kPlaces, reference::locate_extreme(p[kInput], plain_options(p), kIsMaximum)); },
      kPlaces);
}

template <bool kMultiplies>
Operation running_row(std::string_view name, std::string_view summary) {
  return {
      .name = name,
      .summary = summary,
      .inputs = {&kInput},
      .attributes = {&kAxis},
      .outputs = {{&kOutput, shape_of<kInput>}},
      .fast =
          [](const Call& c, const Options& options) {
            kMultiplies ? cumprod(c[kInput], c[kAxis], c[kOutput], options)
                        : cumsum(c[kInput], c[kAxis], c[kOutput], options);
          },
      .reference = [](const Plain& p) { p.put(kOutput, reference::running_totals(p[kInput], p[kAxis], kMultiplies)); },
      .cases = {{reductions}}};
}

}  // namespace

std::vector<Operation> reduce_rows() {
  return {
      reduction_row(
          "mean", "The mean of all elements, or along some axes", {&kGroup},
          [](const Call& c, const Options& options) { mean(c[kInput], spec_of(c), c[kGroup], c[kOutput], options); },
          [](const Plain& p) {
            reference::check_group(p[kGroup]);
            put_reduced(p, [&](const Terms& terms) { return reference::mean_of(terms, p[kGroup]); });
          }),
      reduction_row(
          "var", "The variance of all elements, or along some axes", {&kCorrection},
          [](const Call& c, const Options& options) {
            var(c[kInput], spec_of(c), c[kCorrection], c[kOutput], options);
          },
          [](const Plain& p) {
            put_reduced(p, [&](const Terms& terms) { return reference::variance_of(terms, p[kCorrection]); });
          }),
      reduction_row(
          "vector_norm", "The norm of all elements, or along some axes", {&kOrd},
          [](const Call& c, const Options& options) {
            vector_norm(c[kInput], spec_of(c), c[kOrd], c[kOutput], options);
          },
          put_norms),
      reduction_row(
          "prod", "The product of all elements, or along some axes", {},
          [](const Call& c, const Options& options) { prod(c[kInput], spec_of(c), c[kOutput], options); },
          [](const Plain& p) { put_reduced(p, reference::product_of<reference::Real>); }),
      reduction_row(
          "amax", "The greatest of all elements, or along some axes", {},
          [](const Call& c, const Options& options) { amax(c[kInput], spec_of(c), c[kOutput], options); },
          [](const Plain& p) { put_extremes(p, true); }),
      reduction_row(
          "amin", "The least of all elements, or along some axes", {},
          [](const Call& c, const Options& options) { amin(c[kInput], spec_of(c), c[kOutput], options); },
          [](const Plain& p) { put_extremes(p, false); }),
      place_row<true>("argmax", "Where the greatest element first stands"),
      place_row<false>("argmin", "Where the least element first stands"),
      running_row<false>("cumsum", "The running sum along an axis"),
      running_row<true>("cumprod", "The running product along an axis"),
  };
}

}  // namespace samebits::operations
