#include "reference/ops/matmul.hpp"

#include "operations/cases.hpp"
#include "operations/forms.hpp"
#include "operations/plain.hpp"
#include "samebits/matmul.hpp"

namespace samebits::operations {
namespace {

constexpr Input<> kLeft{{"input", "Matrices [..., M, K], or one row [K]", "A"}};
constexpr Input<> kRight{
    {"other", "Matrices [..., K, N], or one column [K]", "B", false, InputInfo::Packable::transposed}};

void products(Cases& cases) {
  const auto add = [&](const Shape& left, const Shape& right, Fill fill = Fill::ordinary) -> Case& {
    return cases.add().with(kLeft, cases.input('a', left, fill)).with(kRight, cases.input('b', right));
  };
  if (cases.fixed()) {
    add({2, 1, 13, 29}, {3, 29, 21});
    add({50}, {50, 37});
    add({2, 40, 19}, {19});
    add({7, 33}, {33, 70}, Fill::special).in_form("packed");
    // Every product underflows, so a fused sum can come to -0.0.
    cases.add().with(kLeft, cases.input('a', {5, 3}, Fill::tiny)).with(kRight, cases.input('b', {3, 9}, Fill::tiny));
  } else {
    add({6, 64, 48}, {6, 48, 100});
    add({2, 600}, {600, 700});
    add({40, 3, 600}, {40, 600, 5});
    add({50, 3}, {3, 200});
    add({30, 600}, {600, 130}).in_form("packed");
  }
}

void fast_matmul(const Call& c, const Options& options) {
  if (c.packed != nullptr) return matmul(c[kLeft], *c.packed, fused_of(c), c[kOutput], options);
  matmul(c[kLeft], c[kRight], fused_of(c), c[kOutput], options);
}

Operation matmul_row() {
  return {
      .name = "matmul",
      .summary = "Multiply matrices; the axes before the last two broadcast",
      .example = "logits.npy matrix.npy --fused -o y.npy",
      .inputs = {&kLeft, &kRight},
      .attributes = {&kFused},
      .outputs = {{&kOutput, [](const Call& c) { return matmul_shape(c[kLeft].shape(), c[kRight].shape()); }}},
      .fast = fast_matmul,
      .reference = [](const Plain& p) { p.put(kOutput, reference::matmul(p[kLeft], p[kRight], p[kFused])); },
      .forms = {kPacked},
      .steps =
          [](const Call& c) { return capped_product(element_count(c.output_shape(0)), c[kLeft].shape().end()[-1]); },
      .cases = {{products}, {in_fused_order<products>, "matmul_fused"}},
  };
}

}  // namespace

std::vector<Operation> matmul_rows() { return {matmul_row()}; }

}  // namespace samebits::operations
