#include "reference/ops/sum.hpp"

#include "operations/axes.hpp"
#include "operations/cases.hpp"
#include "operations/plain.hpp"
#include "reference/mirrored/mirrored.hpp"
#include "samebits/sum.hpp"

namespace samebits::operations {
namespace {

constexpr std::string_view kOrders[] = {"strict", "grouped"};
constexpr Attribute<SumOrder> kOrder{
    {.name = "order", .help = "Left to right, or in runs and then pairs", .words = kOrders}};

constexpr std::string_view kNotes =
    "The strict order has the bits of a plain loop, and its drift: 512 x 512 values of 0.1 add up to 26149.62.\n"
    "The grouped order gives 26214.4 to within 0.1, and is faster. Pick it unless you must match a plain loop.";

bool is_strict(const Call& c) { return c[kOrder] == SumOrder::strict; }

SumSpec spec_of(const Call& c) { return {c.find(kDim), c[kKeepdim], c[kOrder], c[kGroup]}; }

template <auto kSum>
void plain_sum(const Plain& p) {
  const auto order = is_strict(p.call) ? reference::SumOrder::kStrict : reference::SumOrder::kGrouped;
  p.put(kOutput, kSum(p[kInput], {p.find(kDim), p[kKeepdim], order, p[kGroup]}));
}

std::int64_t terms_of_an_output(const Call& c) {
  return c[kInput].size() / std::max<std::int64_t>(element_count(c.output_shape(0)), 1);
}

template <SumOrder kChosen>
void sums(Cases& cases) {
  using enum Fill;
  const auto add = [&](const Shape& shape, Fill fill = ordinary) -> Case& {
    return cases.add().with(kInput, cases.input('x', shape, fill)).with(kOrder, kChosen);
  };
  if (cases.fixed()) {
    add({40003});
    add({1031}, tiny).with(kGroup, 7);
    add({37, 301}, special).with(kDim, {1}).with(kGroup, 16);
    add({301, 37}).with(kDim, {0}).with(kGroup, 16);
    add({5, 9, 7, 11}).with(kDim, {0, 2, 3}).with(kGroup, 1);
    add({50, 3}, ties).with(kDim, {-1});
    add({3, 0}).with(kDim, {1});
  } else {
    add({4, 64, 56, 56});
    add({8, 64, 28, 28}).with(kDim, {0, 2, 3});
    add({64, 1024}).with(kDim, {1});
  }
}

}  // namespace

std::vector<Operation> sum_rows() {
  return {{
      .name = "sum",
      .summary = "Add all elements, or those along some axes",
      .notes = kNotes,
      .example = "x.npy --axes 2,3 --order grouped -o y.npy",
      .title =
          [](const Call& c) { return is_strict(c) ? "strict sum" : "sum in groups of " + std::to_string(c[kGroup]); },
      .inputs = {&kInput},
      .attributes = {&kDim, &kKeepdim, &kOrder, &kGroup},
      .outputs = {{&kOutput, [](const Call& c) { return sum_shape(c[kInput].shape(), spec_of(c)); }}},
      .idle = {{&kGroup, is_strict, "unless the order is grouped"}},
      .fast = [](const Call& c, const Options& options) { sum(c[kInput], spec_of(c), c[kOutput], options); },
      .reference = plain_sum<reference::sum<reference::Real>>,
      .spec = {plain_sum<reference::mirrored::sum>, terms_of_an_output},
      .cases = {{sums<SumOrder::strict>, "sum_strict"}, {sums<SumOrder::grouped>, "sum_grouped"}},
  }};
}

}  // namespace samebits::operations
