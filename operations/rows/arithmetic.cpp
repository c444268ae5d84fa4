#include "samebits/arithmetic.hpp"

#include "operations/cases.hpp"
#include "operations/plain.hpp"
#include "reference/ops/elementwise.hpp"

namespace samebits::operations {
namespace {

using reference::canonical;
using reference::power;
using reference::Real;

constexpr Input<> kLeft{{.name = "input", .help = "A tensor of any shape", .symbol = "X", .takes_number = true}};
constexpr Input<> kRight{
    {.name = "other", .help = "A tensor that broadcasts with X", .symbol = "Y", .takes_number = true}};
constexpr Input<bool> kCondition{{"condition", "Booleans that broadcast with X and Y", "C"}};
constexpr Output<bool> kTruths{{"output", "The result"}};

void pairs(Cases& cases) {
  const auto add = [&](const Shape& left, Fill left_fill, const Shape& right, Fill right_fill) {
    Case& added =
        cases.add().with(kLeft, cases.input('x', left, left_fill)).with(kRight, cases.input('y', right, right_fill));
    added.with(kCondition, cases.mask(cases.all().size() % 2 == 0 ? left : right));
  };
  using enum Fill;
  if (!cases.fixed()) return add({3, 54, 500}, ordinary, {54, 500}, modest);
  add({9, 53}, special, {53}, modest);
  add({3, 1, 21}, positive, {3, 5, 1}, modest);
  add({7, 19}, ties, {7, 19}, ties);
  add({11, 3}, tiny, {3}, tiny);
  add({70}, any_size, {}, modest);
}

Shape shape_of_both(const Call& c) { return broadcast_shape(c[kLeft].shape(), c[kRight].shape()); }

template <class Result>
using FastFunction = void (*)(const ConstView&, const ConstView&, const BasicView<Result>&, const Options&);

Operation pair_row(std::string_view name, std::string_view summary, const OutputInfo& output,
                   decltype(Operation::fast) fast, decltype(Operation::reference) plain) {
  return {.name = name,
          .summary = summary,
          .example = "x.npy x.npy -o y.npy",
          .inputs = {&kLeft, &kRight},
          .outputs = {{&output, shape_of_both}},
          .fast = fast,
          .reference = plain,
          .cases = {{pairs}}};
}

void put_numbers(const Plain& p, Real (*steps)(Real, Real)) {
  p.put(kOutput,
        reference::each_pair<Real>(p[kLeft], p[kRight], [&](Real a, Real b) { return canonical(steps(a, b)); }));
}

void put_truths(const Plain& p, bool (*holds)(float, float)) {
  p.put(kTruths,
        reference::each_pair<bool>(p[kLeft], p[kRight], [&](Real a, Real b) { return holds(float(a), float(b)); }));
}

template <FastFunction<float> kFast, class Steps>
Operation arithmetic_row(std::string_view name, std::string_view summary, Steps /*steps*/) {
  return pair_row(
      name, summary, kOutput,
      [](const Call& c, const Options& options) { kFast(c[kLeft], c[kRight], c[kOutput], options); },
      [](const Plain& p) { put_numbers(p, Steps()); });
}

template <FastFunction<bool> kFast, class Holds>
Operation comparison_row(std::string_view name, std::string_view summary, Holds /*holds*/) {
  return pair_row(
      name, summary, kTruths,
      [](const Call& c, const Options& options) { kFast(c[kLeft], c[kRight], c[kTruths], options); },
      [](const Plain& p) { put_truths(p, Holds()); });
}

}  // namespace

std::vector<Operation> arithmetic_rows() {
  return {
      arithmetic_row<add>("add", "The sum of each pair of elements", [](Real a, Real b) { return a + b; }),
      arithmetic_row<sub>("sub", "The difference of each pair of elements", [](Real a, Real b) { return a - b; }),
      arithmetic_row<mul>("mul", "The product of each pair of elements", [](Real a, Real b) { return a * b; }),
      arithmetic_row<div>("div", "The quotient of each pair of elements", [](Real a, Real b) { return a / b; }),
      arithmetic_row<pow>("pow", "The power of each pair of elements", [](Real a, Real b) { return power(a, b); }),
      arithmetic_row<maximum>("maximum", "The greater of each pair of elements",
                              [](Real a, Real b) { return reference::larger_or_nan(a, b); }),
      arithmetic_row<minimum>("minimum", "The lesser of each pair of elements",
                              [](Real a, Real b) { return reference::smaller_or_nan(a, b); }),
      comparison_row<eq>("eq", "Whether each element equals another", [](float a, float b) { return a == b; }),
      comparison_row<ne>("ne", "Whether each element differs from another", [](float a, float b) { return a != b; }),
      comparison_row<lt>("lt", "Whether each element is less than another", [](float a, float b) { return a < b; }),
      comparison_row<le>("le", "Whether each element is at most another", [](float a, float b) { return a <= b; }),
      comparison_row<gt>("gt", "Whether each element is greater than another", [](float a, float b) { return a > b; }),
      comparison_row<ge>("ge", "Whether each element is at least another", [](float a, float b) { return a >= b; }),
      {.name = "where",
       .summary = "Choose each element from one of two tensors",
       .example = "mask.npy x.npy x.npy -o y.npy",
       .inputs = {&kCondition, &kLeft, &kRight},
       .outputs = {{&kOutput, [](const Call& c) { return broadcast_shape(c[kCondition].shape(), shape_of_both(c)); }}},
       .fast = [](const Call& c,
                  const Options& options) { where(c[kCondition], c[kLeft], c[kRight], c[kOutput], options); },
       .reference = [](const Plain& p) { p.put(kOutput, reference::where(p[kCondition], p[kLeft], p[kRight])); },
       .cases = {{pairs}}},
  };
}

}  // namespace samebits::operations
